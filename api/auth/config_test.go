package auth_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/cascade/cascade/api/auth"
)

func TestABadFileStopsTheStartAndNamesItsPlace(t *testing.T) {
	const (
		// Nothing is fetched from it: every case fails first.
		bare   = "issuers:\n- url: https://127.0.0.1:1\n  audiences: [a]\n"
		issuer = bare + "  username: {claim: sub, prefix: ''}\n"
		local  = "localTokens: true\n"
	)
	for _, c := range []struct{ text, want string }{
		{"issuers: []", "nobody could sign in"},
		{issuer + "  audience: b", "line 5: field audience not found"},
		{"issuers: [{url: 'http://id.invalid'}]", `issuers[0].url: "http://id.invalid" is not an https:// URL`},
		{"issuers: [{url: cascade}]", "issuers[0].url"},
		{"issuers: [{url: 'https://id.invalid'}]", "issuers[0].audiences"},
		{issuer + issuer[9:], "issuers[1].url"},
		{issuer + strings.Replace(issuer[9:], ":1", ":2", 1), "issuers[1].username.prefix: issuers[0] has"},
		{issuer + "  extra: {OID: oid}", "issuers[0].extra"},
		{issuer + "  cluster: east", "issuers[0].cluster: goes with serviceAccounts"},
		{bare + "  serviceAccounts: true\n  cluster: east", `issuers[0].cluster: "east" is not a cluster`},
		{bare, "issuers[0].username: is required"},
		{bare + "  username: {claim: sub}", "issuers[0].username.prefix: is required"},
		{issuer + "  groups: {prefix: ''}", "issuers[0].groups.claim"},
		{issuer + "  groups: {claim: g, prefix: ' '}", "issuers[0].groups.prefix"},
		{issuer + "  serviceAccounts: true", "issuers[0].serviceAccounts"},
		{issuer + "  jwksURL: http://id.invalid", "issuers[0].jwksURL"},
		{issuer + "  jwksURL: https://id.invalid\n  jwksFile: k", "at most one"},
		{issuer + "  jwksFile: auth.yaml", "issuers[0].jwksFile: not a JSON Web Key Set"},
		{issuer + "  caFile: auth.yaml", "issuers[0].caFile"},
		{issuer + "  tokenFile: absent", "issuers[0].tokenFile"},
		{issuer + "console: {issuer: x}", "console.issuer"},
		{issuer + "console: {issuer: 'https://127.0.0.1:1', clientId: b}", "console.clientId"},
		{local + "delegates: [{user: p}]", "delegates[0].impersonate.users"},
		{local + "delegates: [{user: 'p*'}]", "delegates[0].user"},
		{local + "delegates: [{user: p, impersonate: {users: ['*a*']}}]", "delegates[0].impersonate.users[0]"},
		{local + "approvers: {groups: ['']}", "approvers.groups[0]: is empty"},
	} {
		cfg, err := auth.LoadConfig(write(t, filepath.Join(t.TempDir(), "auth.yaml"), c.text))
		if err == nil {
			_, err = auth.New(t.Context(), cfg, sources, quiet)
		}
		if err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("%s\ngot %v\nwant %s", c.text, err, c.want)
		}
	}
}
