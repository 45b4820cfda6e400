// Package auth turns the bearer token of a request into a Kubernetes identity.
package auth

import (
	"context"
	"crypto/ed25519"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/golang-jwt/jwt/v5"

	"github.com/cascade/cascade/service/deletion"
)

// verifier checks one issuer's tokens. Its errors are *deletion.Error.
type verifier interface {
	verify(ctx context.Context, token string) (deletion.Caller, error)
}

// Authenticator identifies callers. It is safe for concurrent use.
type Authenticator struct {
	config Config
	// verifiers is keyed by the iss claim, so a key only ever vouches for its own issuer.
	verifiers   map[string]verifier
	consoleKeys *keySet
	// consoleSecret is empty for a public client.
	consoleSecret string
	// accountClusters are the clusters whose ServiceAccounts may call, in the order of their issuers.
	accountClusters []string
}

// Sources are what an Authenticator asks besides its issuers.
type Sources struct {
	// LocalKey verifies local tokens.
	LocalKey ed25519.PublicKey
	// Revoked reports whether a user's local token of this age has been revoked.
	Revoked func(ctx context.Context, user string, issued time.Time) bool
	// Clusters review their own ServiceAccounts' tokens. The first is the default.
	Clusters []Cluster
}

// New returns an Authenticator that keeps its issuers' keys current until ctx ends. A nil cfg accepts only local
// tokens. An issuer that cannot be reached is logged and tried again.
func New(ctx context.Context, cfg *Config, sources Sources, log *slog.Logger) (*Authenticator, error) {
	if cfg == nil {
		cfg = &Config{LocalTokens: true}
	}
	if err := cfg.validate(); err != nil {
		return nil, err
	}
	a := &Authenticator{config: *cfg, verifiers: map[string]verifier{}}
	if cfg.LocalTokens {
		if len(sources.LocalKey) != ed25519.PublicKeySize {
			return nil, errors.New("local tokens need an Ed25519 key")
		}
		a.verifiers[localIssuer] = newLocalVerifier(sources)
	}
	if cfg.Console != nil && cfg.Console.ClientSecretFile != "" {
		secret, err := os.ReadFile(cfg.Console.ClientSecretFile)
		if err != nil {
			return nil, fmt.Errorf("console.clientSecretFile: %w", err)
		}
		a.consoleSecret = strings.TrimSpace(string(secret))
	}
	var keySets []*keySet
	for i, issuer := range cfg.Issuers {
		keys, err := newKeySet(ctx, issuer, log)
		if err != nil {
			return nil, fmt.Errorf("issuers[%d].%w", i, err)
		}
		keySets = append(keySets, keys)
		a.verifiers[issuer.URL] = newIssuerVerifier(issuer, keys, cfg.Issuers)
		if issuer.ServiceAccounts {
			if err := a.reviewAccounts(issuer, sources.Clusters); err != nil {
				return nil, fmt.Errorf("issuers[%d].%w", i, err)
			}
		}
		if cfg.Console != nil && cfg.Console.Issuer == issuer.URL {
			a.consoleKeys = keys
		}
	}
	var started sync.WaitGroup
	for _, keys := range keySets {
		started.Go(func() {
			go keys.keepCurrent(keys.load())
		})
	}
	started.Wait()
	return a, nil
}

// Authenticate returns the caller of a request, without SourceIP. Its error is a *deletion.Error, which is
// Unauthenticated for a bad token, or an *ImpersonationError.
func (a *Authenticator) Authenticate(r *http.Request) (deletion.Caller, error) {
	token, err := bearerToken(r.Header)
	if err != nil {
		return deletion.Caller{}, err
	}
	caller, err := a.verify(r.Context(), token)
	if err != nil {
		return deletion.Caller{}, err
	}
	if impersonates(r.Header) {
		person, refusal := a.onBehalf(caller, r.Header)
		if refusal != nil {
			return deletion.Caller{}, &ImpersonationError{Client: caller, Refusal: refusal}
		}
		caller = person
	}
	groups := append([]string{}, caller.Groups...)
	if a.isNameable(caller) && a.config.Approvers.include(caller) {
		groups = append(groups, deletion.GroupApprovers)
	}
	if a.isNameable(caller) && a.config.Auditors.include(caller) {
		groups = append(groups, deletion.GroupAuditors)
	}
	slices.Sort(groups)
	caller.Groups = slices.Compact(groups)
	return caller, nil
}

func bearerToken(header http.Header) (string, error) {
	if values := header.Values("Authorization"); len(values) == 1 {
		if words := strings.Fields(values[0]); len(words) == 2 && strings.EqualFold(words[0], "Bearer") {
			return words[1], nil
		}
	}
	return "", unauthenticated(`send one token, as "Authorization: Bearer TOKEN"`)
}

func (a *Authenticator) verify(ctx context.Context, token string) (deletion.Caller, error) {
	claims := jwt.MapClaims{}
	unverified, _, err := jwt.NewParser().ParseUnverified(token, claims)
	if err != nil {
		return deletion.Caller{}, unauthenticated("the token is not a signed JWT").Because(err)
	}
	if _, critical := unverified.Header["crit"]; critical { // RFC 7515, section 4.1.11.
		return deletion.Caller{}, unauthenticated("the token needs a JWT extension that is not supported")
	}
	issuer, _ := claims["iss"].(string)
	v, trusted := a.verifiers[issuer]
	switch {
	case trusted:
		return v.verify(ctx, token)
	case issuer == localIssuer:
		return deletion.Caller{}, unauthenticated("this server has local tokens turned off")
	default:
		return deletion.Caller{}, unauthenticated("the token's issuer is not trusted")
	}
}

// refusal says in our own words why the parser refused a token.
func refusal(err error) *deletion.Error {
	why := "the token is not valid"
	switch {
	case errors.Is(err, errNoKeys):
		why = "the keys of the token's issuer cannot be fetched at present"
	case unverifiable(err):
		why = "the token is not signed with a key and algorithm of its issuer"
	case errors.Is(err, jwt.ErrTokenRequiredClaimMissing):
		why = "the token lacks an expiry or an audience"
	case errors.Is(err, jwt.ErrTokenInvalidAudience):
		why = "the token is meant for another audience"
	case errors.Is(err, jwt.ErrTokenExpired):
		why = "the token has expired"
	case errors.Is(err, jwt.ErrTokenNotValidYet):
		why = "the token is not valid yet"
	}
	return unauthenticated("%s", why).Because(err)
}

func unverifiable(err error) bool {
	return errors.Is(err, jwt.ErrTokenUnverifiable) || errors.Is(err, jwt.ErrTokenSignatureInvalid)
}

func unauthenticated(format string, args ...any) *deletion.Error {
	return deletion.Errorf(deletion.CodeUnauthenticated, format, args...)
}
