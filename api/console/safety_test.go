package console_test

import (
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/cascade/cascade/api/auth"
	"github.com/cascade/cascade/api/console"
	"github.com/cascade/cascade/service/deletion"
)

func TestThePolicyNamesNoOtherOriginButTheTokenEndpoint(t *testing.T) {
	for endpoint, want := range map[string]string{
		"":                                   "connect-src 'self'",
		"https://id.example.com:8443/t?a=b;": "connect-src 'self' https://id.example.com:8443",
		"https://id.example.com;a,b/token":   "connect-src 'self' https://id.example.com%3Ba%2Cb",
	} {
		var login *auth.ConsoleLogin
		if endpoint != "" {
			login = &auth.ConsoleLogin{TokenEndpoint: endpoint, ClientID: `"><script>`}
		}
		answer := httptest.NewRecorder()
		check(t, console.ServePage(answer, login))
		policy := answer.Header().Get("Content-Security-Policy")
		rest, ends := strings.CutSuffix(policy, want)
		if !ends || strings.Contains(rest, "unsafe") || strings.ContainsAny(rest, "*:") || !strings.Contains(rest, "frame-ancestors 'none'") {
			t.Errorf("for %q the policy is %s", endpoint, policy)
		}
		if strings.Contains(answer.Body.String(), "<script>") {
			t.Error("a setting became markup")
		}
	}
}

func TestFilesAreRevalidatedAndNothingElseIsServed(t *testing.T) {
	get := func(name, etag string) (*httptest.ResponseRecorder, error) {
		answer, request := httptest.NewRecorder(), httptest.NewRequest(http.MethodGet, "/console"+name, nil)
		request.Header.Set("If-None-Match", etag)
		return answer, console.ServeFile(answer, request, name)
	}
	first, err := get("/main.js", `"older"`)
	check(t, err)
	again, err := get("/main.js", first.Header().Get("ETag"))
	check(t, err)
	if first.Code != http.StatusOK || again.Code != http.StatusNotModified {
		t.Errorf("got %d and then %d, want 200 and then 304", first.Code, again.Code)
	}
	for _, name := range []string{"/", "/lib", "/lib/", "/../index.html", "/missing.js"} {
		if _, err := get(name, ""); deletion.CodeOf(err) != deletion.CodeNotFound {
			t.Errorf("%s: got %v, want NotFound", name, err)
		}
	}
}

// The policy catches these as they run. This finds them on paths that no test takes.
func TestNoModuleParsesMarkup(t *testing.T) {
	sinks := regexp.MustCompile(`innerHTML|outerHTML|insertAdjacentHTML|setHTML|document\.write|DOMParser|srcdoc|\beval\b|new Function`)
	modules, err := fs.Glob(os.DirFS("."), "static/*/*.js")
	check(t, err)
	for _, module := range append(modules, "static/main.js") {
		source, err := os.ReadFile(module)
		check(t, err)
		if sink := sinks.Find(source); sink != nil {
			t.Errorf("%s uses %s", module, sink)
		}
	}
}

func (w world) contentPolicy(t *testing.T) {
	b := w.browser.open(t, w.server.URL)
	b.see("Sign in")
	b.expected = []string{"TrustedHTML", "TrustedScript", "TrustedTypePolicy", "inline style"}
	for _, breach := range []string{
		`document.body.innerHTML = "<b>bold</b>"`,
		`document.createElement("script").text = "1"`,
		`trustedTypes.createPolicy("default", {})`,
	} {
		if eval[bool](b, "try { "+breach+"; true } catch { false }") {
			t.Errorf("the browser allowed %s", breach)
		}
	}
	if eval[bool](b, `document.body.setAttribute("style", "display: none"), !document.body.checkVisibility()`) {
		t.Error("the browser allowed an inline style")
	}
}

func (w world) markup(t *testing.T) {
	const markup = `<img src=x onerror="document.title='run'"><b>bold</b>`
	// A role's name may be almost anything.
	role := w.Create(t, "rbac.authorization.k8s.io/v1", "Role", w.Namespace(t), "<b>role")
	b := w.signIn(t, w.admin(t, "<b>user", deletion.GroupAuditors), "/")
	staysText := func(texts ...string) {
		t.Helper()
		b.see(texts...)
		b.shows("b, main img")
	}
	b.fill("Kind", "role")
	b.fill("Namespace", role.GetNamespace())
	b.fill("Name", role.GetName())
	b.fill("Reason", markup)
	b.fill("Labels", "note="+markup)
	b.previewFromForm()
	id := b.shownID()
	staysText("<b>role", "<b>user", "Reason "+markup, "note="+markup)

	b.click("Execute")
	b.fill("Add to the reason", "<b>more")
	staysText("Delete Role " + role.GetNamespace() + "/<b>role?")
	b.click("Delete 1 object")
	b.awaitState("Succeeded")
	staysText("<b>user executed <b>more")
	for _, page := range []string{"/deletions", "/audit"} {
		b.visit(page + "?namespace=" + role.GetNamespace())
		staysText("<b>role", markup)
	}
	b.visit("/deletions/" + id + "/restore")
	staysText("<b>role", "would come back")
}
