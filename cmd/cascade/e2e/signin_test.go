package e2e

import (
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/golang-jwt/jwt/v5"

	"github.com/cascade/cascade/api/auth/authtest"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
)

func TestAPersonDeletesThroughSingleSignOnOrAPortal(t *testing.T) {
	provider := authtest.New(t)
	w := setup(t, "--auth", file(t, `
localTokens: true
issuers:
  - {url: "`+provider.URL+`", audiences: [cascade], username: {claim: sub, prefix: "oidc:"}, groups: {claim: groups, prefix: "oidc:"}, extra: {oid: aud}}
delegates:
  - {user: "oidc:portal", impersonate: {users: ["oidc:*@example.com"], groups: ["oidc:team-*"]}}
`))
	signIn := func(claims jwt.MapClaims) cascadetest.Caller {
		return cascadetest.Caller{URL: w.server.URL, Token: provider.Token(claims), Header: http.Header{}}
	}
	const name = "oidc:alice@example.com"
	w.Grant(t, name, w.ns, rule("", "configmaps", "delete"))
	alice, portal := signIn(jwt.MapClaims{"sub": "alice@example.com", "groups": "team-shop"}), signIn(jwt.MapClaims{"sub": "portal"})
	requester := deletion.Caller{User: name, Groups: []string{"oidc:team-shop"}, Extra: map[string]string{"oid": "cascade"}, SourceIP: "127.0.0.1"}
	own := alice.Delete(t, cascadetest.Targets(w.ConfigMap(t, w.ns, "own")))
	equal(t, "requester", own.Requester, requester)
	w.awaitClusterAudit(t, own.ID, `"extra":{"oid":["cascade"]}`)

	x := w.ConfigMap(t, w.ns, "x")
	forAlice := portal.With("Impersonate-User", name).With("Impersonate-Group", "oidc:team-shop")
	for _, caller := range []cascadetest.Caller{
		portal, portal.With("Impersonate-User", w.admin.User), forAlice.With("Impersonate-Group", "system:masters"),
		w.admin.With("Impersonate-User", name),
	} {
		caller.Submit(t, cascadetest.Targets(x)).Problem(t, http.StatusForbidden, deletion.CodeForbidden)
	}
	w.MustBeUntouched(t, x)
	var denied []string
	for _, raw := range pages[deletion.Entry](t, w.server.User(t, deletion.GroupAuditors), "/v1/audit/entries?limit=100", "") {
		if entry, _ := ledger.Decode(raw.Data); entry.Denial != nil && entry.Denial.Action.Type == deletion.ActionImpersonate {
			denied = append(denied, entry.Denial.Action.Actor+" "+entry.Denial.Action.Reason)
		}
	}
	equal(t, "who overreached", denied, deletion.Each([]string{"oidc:portal", "oidc:portal", w.admin.User}, func(user string) string { return user + " POST /v1/deletions" }))
	d := forAlice.Delete(t, cascadetest.Targets(x))
	requester.Client, requester.Extra = "oidc:portal", nil
	equal(t, "requester, as alice reads it", alice.Get(t, d.ID).Requester, requester)

	w.awaitClusterAudit(t, d.ID, `"impersonatedUser":{"username":"`+name)
}

// awaitClusterAudit waits for the cluster's own audit log to say something of a DELETE under the deletion's id.
func (w world) awaitClusterAudit(t *testing.T, id, text string) {
	t.Helper()
	sandboxtest.Eventually(t, "the cluster's audit log to say "+text, func() bool {
		log, err := os.ReadFile(w.AuditLogPath())
		check(t, err)
		for line := range strings.Lines(string(log)) {
			if strings.Contains(line, `"auditID":"`+id) && strings.Contains(line, `"verb":"delete"`) && strings.Contains(line, text) {
				return true
			}
		}
		return false
	})
}
