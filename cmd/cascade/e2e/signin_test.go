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
)

func TestAPersonDeletesThroughSingleSignOnOrAPortal(t *testing.T) {
	provider := authtest.New(t)
	w := setup(t, "--auth", file(t, `
localTokens: true
issuers:
  - {url: "`+provider.URL+`", audiences: [cascade], username: {claim: sub, prefix: "oidc:"}, groups: {claim: groups, prefix: "oidc:"}}
delegates:
  - {user: "oidc:portal", impersonate: {users: ["oidc:*@example.com"], groups: ["oidc:team-*"]}}
`))
	signIn := func(claims jwt.MapClaims) cascadetest.Caller {
		return cascadetest.Caller{URL: w.server.URL, Token: provider.Token(claims), Header: http.Header{}}
	}
	const name = "oidc:alice@example.com"
	w.Grant(t, name, w.ns, rule("", "configmaps", "delete"))
	alice, portal := signIn(jwt.MapClaims{"sub": "alice@example.com", "groups": "team-shop"}), signIn(jwt.MapClaims{"sub": "portal"})
	requester := deletion.Caller{User: name, Groups: []string{"oidc:team-shop"}, SourceIP: "127.0.0.1"}
	equal(t, "requester", alice.Delete(t, cascadetest.Targets(w.ConfigMap(t, w.ns, "own"))).Requester, requester)

	x := w.ConfigMap(t, w.ns, "x")
	forAlice := portal.With("Impersonate-User", name).With("Impersonate-Group", "oidc:team-shop")
	for _, caller := range []cascadetest.Caller{
		portal, portal.With("Impersonate-User", w.admin.User), forAlice.With("Impersonate-Group", "system:masters"),
		w.admin.With("Impersonate-User", name),
	} {
		caller.Submit(t, cascadetest.Targets(x)).Problem(t, http.StatusForbidden, deletion.CodeForbidden)
	}
	w.MustBeUntouched(t, x)
	d := forAlice.Delete(t, cascadetest.Targets(x))
	requester.Client = "oidc:portal"
	equal(t, "requester, as alice reads it", alice.Get(t, d.ID).Requester, requester)

	sandboxtest.Eventually(t, "the cluster's own audit log to name the person under the deletion's id", func() bool {
		log, err := os.ReadFile(w.AuditLogPath())
		check(t, err)
		for line := range strings.Lines(string(log)) {
			if strings.Contains(line, `"auditID":"`+d.ID) && strings.Contains(line, `"verb":"delete"`) && strings.Contains(line, `"impersonatedUser":{"username":"`+name) {
				return true
			}
		}
		return false
	})
}
