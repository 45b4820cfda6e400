package auth_test

import (
	"context"
	"crypto/ed25519"
	"encoding/base64"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cascade/cascade/api/auth"
	"github.com/cascade/cascade/api/auth/authtest"
	"github.com/cascade/cascade/service/deletion"
)

var (
	localKey    = ed25519.NewKeyFromSeed(make([]byte, ed25519.SeedSize))
	localPublic = localKey.Public().(ed25519.PublicKey)
	sources     = auth.Sources{LocalKey: localPublic, Revoked: func(context.Context, string, time.Time) bool { return false }}
	quiet       = slog.New(slog.DiscardHandler)

	oddNames = []string{
		"", " ", " system:masters", "alice ", "alice\u00a0", "a\tb", "a\nb", "a\x00b", "a\x7fb", "a\u202eb", "a\u200bb", "a\xffb",
		strings.Repeat("a", 1025),
	}
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func write(t testing.TB, path, text string) string {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

// start builds an Authenticator from the text of an --auth file.
func start(t testing.TB, format string, args ...any) *auth.Authenticator {
	t.Helper()
	return open(t, write(t, filepath.Join(t.TempDir(), "auth.yaml"), fmt.Sprintf(format, args...)))
}

func open(t testing.TB, path string) *auth.Authenticator {
	t.Helper()
	return must(auth.New(t.Context(), must(auth.LoadConfig(path)), sources, quiet))
}

// request takes further headers as names and values.
func request(token string, headers ...string) *http.Request {
	r := &http.Request{Header: http.Header{"Authorization": {"Bearer " + token}}}
	for i := 0; i < len(headers); i += 2 {
		r.Header.Add(headers[i], headers[i+1])
	}
	return r
}

func wantCaller(t *testing.T, a *auth.Authenticator, r *http.Request, want deletion.Caller) {
	t.Helper()
	got, err := a.Authenticate(r)
	if diff := cmp.Diff(want, got, cmpopts.EquateEmpty()); err != nil || diff != "" {
		t.Errorf("error %v\n%s", err, diff)
	}
}

func wantRefusal(t *testing.T, a *auth.Authenticator, r *http.Request, code deletion.Code, why string) {
	t.Helper()
	got, err := a.Authenticate(r)
	if deletion.CodeOf(err) != code || !strings.Contains(err.Error(), why) || got.User != "" {
		t.Errorf("got %+v, %v; want %s: %s", got, err, code, why)
	}
}

func TestLocalTokens(t *testing.T) {
	a := must(auth.New(t.Context(), nil, sources, quiet))
	token := must(auth.Issue(localKey, "Zoë Day", []string{"shop", deletion.GroupAuditors}, time.Hour))
	wantCaller(t, a, request(token), deletion.Caller{User: "Zoë Day", Groups: []string{deletion.GroupAuditors, "shop"}})
	if a.Console() != nil {
		t.Error("the console has a sign-in that nobody configured")
	}

	_, otherKey, _ := ed25519.GenerateKey(nil)
	wantRefusal(t, a, request(must(auth.Issue(otherKey, "alice", nil, time.Hour))), deletion.CodeUnauthenticated, "not signed")
	for why, claims := range map[string]jwt.MapClaims{
		"expired":          {"iss": "cascade", "aud": "cascade", "sub": "a", "exp": time.Now().Unix() - 1},
		"lacks an expiry":  {"iss": "cascade", "aud": "cascade", "sub": "a"},
		"another audience": {"iss": "cascade", "aud": "other", "sub": "a", "exp": time.Now().Unix() + 3600},
		"reserved":         {"iss": "cascade", "aud": "cascade", "sub": "system:admin", "exp": time.Now().Unix() + 3600},
	} {
		signed := must(jwt.NewWithClaims(jwt.SigningMethodEdDSA, claims).SignedString(localKey))
		wantRefusal(t, a, request(signed), deletion.CodeUnauthenticated, why)
	}
}

func TestALocalTokenThatWasGoodIsJudgedAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		revoked := ""
		a := must(auth.New(t.Context(), nil, auth.Sources{LocalKey: localPublic, Revoked: func(_ context.Context, user string, _ time.Time) bool { return user == revoked }}, quiet))
		alice, bob := must(auth.Issue(localKey, "alice", nil, time.Hour)), must(auth.Issue(localKey, "bob", nil, time.Hour))
		for range 2 {
			wantCaller(t, a, request(alice), deletion.Caller{User: "alice"})
			wantCaller(t, a, request(bob), deletion.Caller{User: "bob"})
			forged := alice[:strings.LastIndex(alice, ".")] + bob[strings.LastIndex(bob, "."):]
			wantRefusal(t, a, request(forged), deletion.CodeUnauthenticated, "not signed")
		}
		revoked = "bob"
		wantRefusal(t, a, request(bob), deletion.CodeUnauthenticated, "revoked")
		time.Sleep(time.Hour)
		wantRefusal(t, a, request(alice), deletion.CodeUnauthenticated, "expired")
	})
}

func TestLocalTokensAreOffWithAnAuthFileUnlessTurnedOn(t *testing.T) {
	p, r := authtest.New(t), request(must(auth.Issue(localKey, "alice", nil, time.Hour)))
	const file = "issuers: [{url: %q, audiences: [cascade], username: {claim: sub, prefix: ''}}]\n"
	wantRefusal(t, start(t, file, p.URL), r, deletion.CodeUnauthenticated, "local tokens turned off")
	wantCaller(t, start(t, file+"localTokens: true", p.URL), r, deletion.Caller{User: "alice"})
}

func TestOddNamesAreRefusedEverywhere(t *testing.T) {
	p := authtest.New(t)
	a := start(t, `
issuers: [{url: %q, audiences: [cascade], username: {claim: sub, prefix: ""}, groups: {claim: groups, prefix: ""}}]
delegates: [{user: portal, impersonate: {users: ["*"], groups: ["*"]}}]`, p.URL)
	portal := p.Token(jwt.MapClaims{"sub": "portal"})
	for _, name := range append([]string{"system:masters", "system:serviceaccount:a:b"}, oddNames...) {
		if _, err := auth.Issue(localKey, name, nil, time.Hour); err == nil {
			t.Errorf("issued a token to %q", name)
		}
		if _, err := auth.Issue(localKey, "alice", []string{name}, time.Hour); err == nil {
			t.Errorf("issued a token with the group %q", name)
		}
		wantRefusal(t, a, request(p.Token(jwt.MapClaims{"sub": name})), deletion.CodeUnauthenticated, "name")
		wantRefusal(t, a, request(p.Token(jwt.MapClaims{"sub": "a", "groups": []string{"b", name}})), deletion.CodeUnauthenticated, "name")
		wantRefusal(t, a, request(portal, "Impersonate-User", name), deletion.CodeForbidden, "user name")
		wantRefusal(t, a, request(portal, "Impersonate-User", "a", "Impersonate-Group", name), deletion.CodeForbidden, "group name")
	}
}

func TestBadTokensAreRefused(t *testing.T) {
	p, other, stranger := authtest.New(t), authtest.New(t), authtest.New(t)
	a := start(t, `
localTokens: true
issuers:
- {url: %q, audiences: [cascade], username: {claim: sub, prefix: ""}}
- {url: %q, audiences: [cascade], username: {claim: sub, prefix: "other:"}}`, p.URL, other.URL)
	now := time.Now().Unix()
	valid := jwt.MapClaims{"iss": p.URL, "aud": "cascade", "sub": "a", "exp": now + 3600}
	local := jwt.MapClaims{"iss": "cascade", "aud": "cascade", "sub": "a", "exp": now + 3600}
	signed := func(method jwt.SigningMethod, claims jwt.MapClaims, key any) string {
		return must(jwt.NewWithClaims(method, claims).SignedString(key))
	}
	wantCaller(t, a, request(p.Token(valid)), deletion.Caller{User: "a"})
	edited := strings.Split(p.Token(valid), ".")
	edited[1] = strings.Split(p.Token(jwt.MapClaims{"sub": "b"}), ".")[1]
	critical := jwt.NewWithClaims(jwt.SigningMethodEdDSA, local)
	critical.Header["crit"] = []string{"x"}

	for name, c := range map[string]struct{ token, why string }{
		"unknown issuer":             {stranger.Token(jwt.MapClaims{"sub": "a"}), "issuer is not trusted"},
		"no issuer":                  {p.Token(jwt.MapClaims{"sub": "a", "iss": nil}), "issuer is not trusted"},
		"wrong audience":             {p.Token(jwt.MapClaims{"sub": "a", "aud": []string{"x", "y"}}), "another audience"},
		"no audience":                {p.Token(jwt.MapClaims{"sub": "a", "aud": nil}), "lacks an expiry or an audience"},
		"no expiry":                  {p.Token(jwt.MapClaims{"sub": "a", "exp": nil}), "lacks an expiry or an audience"},
		"expired":                    {p.Token(jwt.MapClaims{"sub": "a", "exp": now - 60}), "has expired"},
		"not valid yet":              {p.Token(jwt.MapClaims{"sub": "a", "nbf": now + 3600}), "not valid yet"},
		"no subject":                 {p.Token(nil), `claim "sub" is missing`},
		"another issuer's user":      {p.Token(jwt.MapClaims{"sub": "other:a"}), "prefix of another issuer"},
		"unknown key":                {stranger.Token(valid), "not signed"},
		"another issuer's key":       {other.Token(valid), "not signed"},
		"an issuer's key as local":   {p.Token(local), "not signed"},
		"the local key as an issuer": {signed(jwt.SigningMethodEdDSA, valid, localKey), "not signed"},
		"alg none":                   {signed(jwt.SigningMethodNone, valid, jwt.UnsafeAllowNoneSignatureType), "none is invalid"},
		"alg none as local":          {signed(jwt.SigningMethodNone, local, jwt.UnsafeAllowNoneSignatureType), "none is invalid"},
		"HMAC over the public key":   {signed(jwt.SigningMethodHS256, local, []byte(localPublic)), "HS256 is invalid"},
		"HMAC over the key set":      {signed(jwt.SigningMethodHS256, valid, []byte(p.JWKS())), "HS256 is invalid"},
		"edited claims":              {strings.Join(edited, "."), "not signed"},
		"a critical extension":       {must(critical.SignedString(localKey)), "extension"},
		"no JWT":                     {"hello", "not a signed JWT"},
		"nothing":                    {"", "send one token"},
	} {
		t.Run(name, func(t *testing.T) { wantRefusal(t, a, request(c.token), deletion.CodeUnauthenticated, c.why) })
	}
	wantRefusal(t, a, &http.Request{}, deletion.CodeUnauthenticated, "send one token")
	wantRefusal(t, a, request(p.Token(valid), "Authorization", "Bearer x"), deletion.CodeUnauthenticated, "send one token")
}

func TestClaimsMapAsInKubernetes(t *testing.T) {
	p := authtest.New(t)
	a := start(t, `
issuers:
- url: %q
  audiences: [kubernetes, cascade]
  username: {claim: email, prefix: "oidc:"}
  groups: {claim: roles, prefix: "oidc:"}
  requiredClaims: {hd: example.com}
approvers: {groups: ["oidc:sre"]}
auditors: {users: ["oidc:*@audit.example.com"]}`, p.URL)
	token := func(email string, roles, verified, domain any) *http.Request {
		return request(p.Token(jwt.MapClaims{"email": email, "roles": roles, "email_verified": verified, "hd": domain}))
	}
	wantCaller(t, a, token("a@example.com", "sre", true, "example.com"),
		deletion.Caller{User: "oidc:a@example.com", Groups: []string{deletion.GroupApprovers, "oidc:sre"}})
	wantCaller(t, a, token("b@audit.example.com", []string{"system:masters"}, nil, "example.com"),
		deletion.Caller{User: "oidc:b@audit.example.com", Groups: []string{deletion.GroupAuditors, "oidc:system:masters"}})

	wantRefusal(t, a, token("a@example.com", nil, false, "example.com"), deletion.CodeUnauthenticated, "not verified")
	wantRefusal(t, a, token("a@example.com", nil, "true", "example.com"), deletion.CodeUnauthenticated, "not verified")
	wantRefusal(t, a, token("a@example.com", nil, true, []string{"example.com"}), deletion.CodeUnauthenticated, `"hd"`)
	wantRefusal(t, a, token("a@example.com", []int{1}, true, "example.com"), deletion.CodeUnauthenticated, `"roles"`)
	wantRefusal(t, a, token("", nil, true, "example.com"), deletion.CodeUnauthenticated, "is empty")
}

func TestGroupsThatTheProviderLeftOutAreNotTakenForNone(t *testing.T) {
	p := authtest.New(t)
	a := open(t, p.ConfigFile())
	wantCaller(t, a, request(p.Token(jwt.MapClaims{"sub": "a"})), deletion.Caller{User: "a"})
	for _, claims := range []jwt.MapClaims{{"sub": "a", "_claim_names": map[string]string{"groups": "src1"}}, {"sub": "a", "hasgroups": true}} {
		wantRefusal(t, a, request(p.Token(claims)), deletion.CodeUnauthenticated, "past 200 groups")
	}
}

func TestIssuersShareNamesOnlyWhereBothSaySo(t *testing.T) {
	old, next := authtest.New(t), authtest.New(t)
	a := start(t, `
issuers:
- {url: %q, audiences: [cascade], username: {claim: sub, prefix: "oidc:"}, sharesNames: true}
- {url: %q, audiences: [cascade], username: {claim: sub, prefix: "oidc:"}, sharesNames: true}`, old.URL, next.URL)
	for _, p := range []*authtest.Provider{old, next} {
		wantCaller(t, a, request(p.Token(jwt.MapClaims{"sub": "a"})), deletion.Caller{User: "oidc:a"})
	}
}

func TestSystemNamesPassOnlyWhereListed(t *testing.T) {
	p := authtest.New(t)
	a := start(t, `issuers: [{url: %q, audiences: [cascade], username: {claim: sub, prefix: ""}, allowSystem: ["system:ci:*", "*"]}]`, p.URL)
	wantCaller(t, a, request(p.Token(jwt.MapClaims{"sub": "system:ci:a"})), deletion.Caller{User: "system:ci:a"})
	wantRefusal(t, a, request(p.Token(jwt.MapClaims{"sub": "system:admin"})), deletion.CodeUnauthenticated, "reserved")
}

func TestDelegatesStayWithinTheirAllowList(t *testing.T) {
	a := start(t, `
localTokens: true
delegates:
- {user: portal, impersonate: {users: ["*@example.com"], groups: ["team-*"]}}
- {user: wide, impersonate: {users: ["*"], groups: ["*", "cascade:auditors"]}}
approvers: {users: [portal]}`)
	token := func(user string) string { return must(auth.Issue(localKey, user, []string{"own"}, time.Hour)) }
	const user, group = "Impersonate-User", "Impersonate-Group"

	wantCaller(t, a, request(token("portal")), deletion.Caller{User: "portal", Groups: []string{deletion.GroupApprovers, "own"}})
	wantCaller(t, a, request(token("portal"), user, "a@example.com", group, "team-a", group, "team-b"),
		deletion.Caller{User: "a@example.com", Groups: []string{"team-a", "team-b"}, Client: "portal"})
	wantCaller(t, a, request(token("wide"), user, "a", group, deletion.GroupAuditors),
		deletion.Caller{User: "a", Groups: []string{deletion.GroupAuditors}, Client: "wide"})

	for why, r := range map[string]*http.Request{
		"is not a delegate":         request(token("alice"), user, "a@example.com"),
		`user "a@example.com.test"`: request(token("portal"), user, "a@example.com.test"),
		`group "admins"`:            request(token("portal"), user, "a@example.com", group, "team-a", group, "admins"),
		`group "cascade:approvers"`: request(token("wide"), user, "a", group, deletion.GroupApprovers),
		"exactly one":               request(token("portal"), group, "team-a"),
		"exactly one Impersonate":   request(token("portal"), user, "a@example.com", user, "b@example.com"),
		`"Impersonate-Usr" is not`:  request(token("portal"), "Impersonate-Usr", "a@example.com"),
	} {
		wantRefusal(t, a, r, deletion.CodeForbidden, why)
	}
	wantRefusal(t, a, request("x", user, "a@example.com"), deletion.CodeUnauthenticated, "JWT")
}

// FuzzToken tries each input as a token, and signed as a token's claims, so that the code behind the signature check
// is reached too.
func FuzzToken(f *testing.F) {
	p := authtest.New(f)
	a := open(f, p.ConfigFile())
	f.Add(must(auth.Issue(localKey, "alice", []string{"shop"}, time.Hour)))
	f.Add(p.Token(jwt.MapClaims{"sub": "alice", "groups": "shop"}))
	f.Add(`{"iss":"cascade","aud":["cascade"],"exp":9999999999,"sub":"system;a","groups":["b\u0020c"]}`)
	f.Fuzz(func(t *testing.T, input string) {
		encode := base64.RawURLEncoding.EncodeToString
		body := encode([]byte(`{"alg":"EdDSA"}`)) + "." + encode([]byte(input))
		for i, token := range []string{input, body + "." + encode(ed25519.Sign(localKey, []byte(body)))} {
			caller, err := a.Authenticate(request(token))
			if err != nil {
				if deletion.CodeOf(err) != deletion.CodeUnauthenticated {
					t.Fatalf("not a 401: %v", err)
				}
				continue
			}
			if i == 0 && caller.User != "alice" {
				t.Fatalf("accepted a token that nobody signed, for %q", caller.User)
			}
			for _, name := range append(caller.Groups, caller.User) {
				if name == "" || name != strings.TrimSpace(name) || strings.HasPrefix(name, "system:") || strings.ContainsAny(name, "\r\n\x00") {
					t.Fatalf("accepted the name %q", name)
				}
			}
		}
	})
}
