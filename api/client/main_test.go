package client_test

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"testing"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
)

func TestMain(m *testing.M) {
	sandboxtest.Main(m, sandbox.Options{ShareCluster: true, SharePostgres: true})
}

const (
	hold = "example.com/hold"

	authFile = `{localTokens: true, delegates: [{user: portal, impersonate: {users: ["user-*"], groups: ["team-*"]}}]}`
	policy   = `rules: [{name: review, when: '"review" in request.labels', effect: RequireApproval, message: It asks for a review}]`
)

// world is one test's namespace and caller on the server that all share.
type world struct {
	*sandboxtest.Env
	server *cascadetest.Server
	caller cascadetest.Caller
	client *client.Client
	ns     string
}

func TestAgainstAServer(t *testing.T) {
	env, dir := sandboxtest.Shared(t), t.TempDir()
	var flags []string
	for name, text := range map[string]string{"auth": authFile, "policy": policy} {
		check(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
		flags = append(flags, "--"+name, filepath.Join(dir, name))
	}
	server := cascadetest.Start(t, env, cascadetest.Options{Flags: flags})
	for name, test := range map[string]func(*testing.T, world){
		"a plan is executed, audited and restored":        planToRestore,
		"Wait stops for a person, and WaitDone does not":  waiting,
		"approvers decide and requesters cancel":          decisions,
		"iterators cross pages, and filters arrive":       paging,
		"refusals are typed and carry their evidence":     typedErrors,
		"a delegate acts as its user and never as itself": delegation,
		"a lost reply deletes once":                       lostReplies,
		"a key of one's own outlives the client":          ownKey,
		"events resume with nothing lost or repeated":     resumption,
		"a redirect is an error, and a 502 is retried":    proxyAnswers,
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			caller := server.Admin(t)
			test(t, world{Env: env, server: server, caller: caller, client: connect(t, server.URL, caller.Token), ns: env.Namespace(t)})
		})
	}
}

func connect(t *testing.T, server, token string) *client.Client {
	t.Helper()
	c, err := client.New(client.Config{Server: server, Token: token})
	check(t, err)
	return c
}

// through returns a client whose calls pass a proxy, where meddle decides what becomes of each.
func (w world) through(t *testing.T, meddle func(reply http.ResponseWriter, request *http.Request, forward http.Handler)) *client.Client {
	t.Helper()
	target, err := url.Parse(w.server.URL)
	check(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	proxy := httptest.NewServer(http.HandlerFunc(func(reply http.ResponseWriter, request *http.Request) { meddle(reply, request, forward) }))
	// On a connection that it has used before, net/http would retry by itself.
	proxy.Config.SetKeepAlivesEnabled(false)
	t.Cleanup(proxy.Close)
	return connect(t, proxy.URL, w.caller.Token)
}

// breakOff sends the start of an answer and then drops the connection.
func breakOff(reply http.ResponseWriter, start string) {
	if start != "" {
		_, _ = io.WriteString(reply, start)
		_ = http.NewResponseController(reply).Flush()
	}
	panic(http.ErrAbortHandler)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// must is called as must(f())(t), since a call with two results takes no other argument.
func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}
