package e2e

import (
	"net/http"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestBadInputIsNamedAndDeletesNothing(t *testing.T) {
	w := setup(t)
	victim := w.ConfigMap(t, w.ns, "victim", sandboxtest.Labels("app", "web"))
	w.WidgetCRD(t)
	w.WidgetCRD(t)
	target := func(fields string) string {
		return `{"targets":[{"namespace":"` + w.ns + `",` + fields + `}]}`
	}
	with := func(fields string) string {
		return `{"targets":[{"kind":"cm","namespace":"` + w.ns + `","name":"victim"}]` + fields + `}`
	}
	const invalid = deletion.CodeInvalidRequest
	for _, c := range []struct {
		name, query, body string
		status            int
		code              deletion.Code
		names             string
	}{
		{"a misspelt field", "", with(`,"dryRunn":true`), 400, invalid, "dryRunn"},
		{"a field in another case", "", with(`,"dryrun":true`), 400, invalid, "dryrun"},
		{"a repeated field", "", with(`,"dryRun":true,"dryRun":false`), 400, invalid, "dryRun"},
		{"a null dryRun", "", with(`,"dryRun":null`), 400, invalid, "dryRun"},
		{"dryRun as Kubernetes spells it", "", with(`,"dryRun":["All"]`), 400, invalid, "dryRun"},
		{"dryRun in the query", "?dryRun=true", with(""), 400, invalid, "dryRun"},
		{"a repeated parameter", "?wait=1s&wait=2s", with(""), 400, invalid, "wait"},
		{"too long a wait", "?wait=61s", with(""), 400, invalid, "wait"},
		{"two documents", "", with("") + `{"dryRun":true}`, 400, invalid, "not JSON"},
		{"a cut-off body", "", strings.TrimSuffix(with(""), "}"), 400, invalid, "not JSON"},
		{"no body", "", "", 400, invalid, "targets"},
		{"a misspelt field of a target", "", target(`"kind":"cm","labelSelector":"app","olderThen":"7d"`), 400, invalid, "olderThen"},
		{"an empty name", "", target(`"kind":"cm","name":""`), 400, invalid, "targets[0].name"},
		{"no name", "", target(`"kind":"cm"`), 400, invalid, "targets[0]"},
		{"a name that is a path", "", target(`"kind":"cm","name":"victim/.."`), 400, invalid, "targets[0].name"},
		{"an empty selector", "", target(`"kind":"cm","labelSelector":""`), 400, invalid, "targets[0].labelSelector"},
		{"a blank selector", "", target(`"kind":"cm","labelSelector":" "`), 400, invalid, "targets[0].labelSelector"},
		{"an empty age", "", target(`"kind":"cm","labelSelector":"app","olderThan":""`), 400, invalid, "targets[0].olderThan"},
		{"an empty uid", "", target(`"kind":"cm","name":"victim","uid":""`), 400, invalid, "targets[0].uid"},
		{"no namespace", "", `{"targets":[{"kind":"cm","name":"victim"}]}`, 400, invalid, "targets[0].namespace"},
		{"a confined selector on a cluster-scoped kind", "", target(`"kind":"node","labelSelector":"app"`), 400, invalid, "targets[0].namespace"},
		{"an unknown policy", "", with(`,"propagationPolicy":"Orphaned"`), 400, invalid, "propagationPolicy"},
		{"an empty policy", "", with(`,"propagationPolicy":""`), 400, invalid, "propagationPolicy"},
		{"an unknown cluster", "", with(`,"cluster":"staging"`), 400, invalid, "cluster"},
		{"an empty cluster", "", with(`,"cluster":""`), 400, invalid, "cluster"},
		{"an unknown danger", "", with(`,"acknowledge":["Everything"]`), 400, invalid, "acknowledge[0]"},
		{"too long a reason", "", with(`,"reason":"` + strings.Repeat("é", 4001) + `"`), 400, invalid, "reason"},
		{"an unknown kind", "", target(`"kind":"configmop","name":"victim"`), 400, deletion.CodeUnknownKind, "configmop"},
		{"a group that is no longer served", "", target(`"apiVersion":"extensions/v1beta1","kind":"Deployment","name":"web"`), 400, deletion.CodeUnknownKind, "extensions/v1beta1"},
		{"an ambiguous kind", "", target(`"kind":"Widget","name":"victim"`), 400, deletion.CodeAmbiguousKind, "example.com"},
		{"an oversized body", "", with(`,"reason":"` + strings.Repeat("x", 2<<20) + `"`), 413, deletion.CodeTooLarge, "limit"},
	} {
		t.Run(c.name, func(t *testing.T) {
			problem := w.admin.Do(t, http.MethodPost, "/v1/deletions"+c.query, c.body).Problem(t, c.status, c.code)
			if !strings.Contains(problem.Detail, c.names) {
				t.Errorf("%q does not name %s", problem.Detail, c.names)
			}
		})
	}

	foreign := cascadetest.Start(t, w.Env, cascadetest.Options{SQLite: true}).Admin(t).Via(w.server)
	garbled, anonymous := w.admin, w.admin
	garbled.Token, anonymous.Token = "not-a-token", ""
	for _, caller := range []cascadetest.Caller{foreign, garbled, anonymous} {
		response := caller.Submit(t, cascadetest.Targets(victim))
		response.Problem(t, http.StatusUnauthorized, deletion.CodeUnauthenticated)
		equal(t, "WWW-Authenticate", response.Header.Get("WWW-Authenticate"), "Bearer")
	}

	equal(t, "records", len(list(t, w.server.User(t, deletion.GroupAuditors), "")), 0)
	w.MustBeUntouched(t, victim)
}

func TestACallerWithoutRightsLearnsAndDeletesNothing(t *testing.T) {
	w := setup(t)
	mine, other := w.ConfigMap(t, w.ns, "mine"), w.ConfigMap(t, w.ns, "other", sandboxtest.Labels("app", "web"))
	alice := w.server.User(t)
	byName := rule("", "configmaps", "delete")
	byName.ResourceNames = []string{"mine"}
	w.Grant(t, alice.User, w.ns, byName)

	for name, target := range map[string]deletion.Target{
		"an object":                 {Kind: "cm", Namespace: w.ns, Name: "other"},
		"one that does not exist":   {Kind: "cm", Namespace: w.ns, Name: "missing"},
		"a selector, without list":  {Kind: "cm", Namespace: w.ns, LabelSelector: "app"},
		"a release, without a read": {Namespace: w.ns, HelmRelease: "shop"},
	} {
		t.Run(name, func(t *testing.T) {
			request := cascadetest.Targets(mine)
			request.Targets = append(request.Targets, target)
			response := alice.Submit(t, request)
			d := refused(t, alice, response, http.StatusForbidden, deletion.CodeForbidden)
			equal(t, "summary", d.Results.Summary, deletion.ResultSummary{Total: 2, Skipped: 2})
			mustNotContain(t, "the record", alice.Do(t, http.MethodGet, "/v1/deletions/"+d.ID, nil).Body, string(other.GetUID()))

			request.DryRun = true
			equal(t, "a preview's record", alice.Submit(t, request).Problem(t, http.StatusForbidden, deletion.CodeForbidden).DeletionID, "")
		})
	}
	w.MustBeUntouched(t, mine, other)
	wantOutcome(t, alice.Delete(t, cascadetest.Targets(mine)), deletion.OutcomeDeleted, mine)
}

func TestABodyReadsTheSameHoweverItWasSaved(t *testing.T) {
	w := setup(t)
	w.ConfigMap(t, w.ns, "x")
	clean := "{\n\"targets\":[{\"kind\":\"cm\",\"namespace\":\"" + w.ns + "\",\"name\":\"x\"}],\n\"dryRun\":true,\"reason\":\"café\"}\n"
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	check(t, err)
	want := w.admin.Do(t, http.MethodPost, "/v1/deletions", clean).Deletion(t, http.StatusOK).Request
	for name, body := range map[string]string{"CRLF": strings.ReplaceAll(clean, "\n", "\r\n"), "BOM": "\ufeff" + clean, "UTF-16": utf16} {
		equal(t, name, w.admin.Do(t, http.MethodPost, "/v1/deletions", body).Deletion(t, http.StatusOK).Request, want)
	}
	// Read leniently, this reason would be kept for good with its é lost.
	latin1 := strings.Replace(clean, "é", "\xe9", 1)
	w.admin.Do(t, http.MethodPost, "/v1/deletions", latin1).Problem(t, http.StatusBadRequest, deletion.CodeInvalidRequest)
}
