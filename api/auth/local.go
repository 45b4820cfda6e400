package auth

import (
	"cmp"
	"context"
	"crypto/ed25519"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"k8s.io/utils/lru"

	"github.com/cascade/cascade/service/deletion"
)

// localIssuer is both the issuer and the audience of local tokens. It is no URL, so no other issuer can bear it.
const localIssuer = "cascade"

type localClaims struct {
	jwt.RegisteredClaims
	Groups []string `json:"groups,omitempty"`
}

// Issue signs a local token. It refuses the names that Authenticate would.
func Issue(key ed25519.PrivateKey, user string, groups []string, ttl time.Duration) (string, error) {
	if err := checkCaller(deletion.Caller{User: user, Groups: groups}, nil); err != nil {
		return "", err
	}
	if ttl < time.Second {
		return "", fmt.Errorf("a token must last at least 1s, not %s", ttl)
	}
	now := time.Now()
	return jwt.NewWithClaims(jwt.SigningMethodEdDSA, localClaims{
		RegisteredClaims: jwt.RegisteredClaims{
			Issuer:    localIssuer,
			Audience:  jwt.ClaimStrings{localIssuer},
			Subject:   user,
			IssuedAt:  jwt.NewNumericDate(now),
			ExpiresAt: jwt.NewNumericDate(now.Add(ttl)),
		},
		Groups: groups,
	}).SignedString(key)
}

type localVerifier struct {
	Sources
	parser    *jwt.Parser
	validator *jwt.Validator
	// signed has the claims of recent tokens, by their digests. Checking a signature is a twentieth of a preview.
	signed *lru.Cache
}

func newLocalVerifier(sources Sources) localVerifier {
	const remembered = 1024
	return localVerifier{
		Sources: sources, parser: newParser([]string{"EdDSA"}, localIssuer, []string{localIssuer}, 0),
		validator: jwt.NewValidator(jwt.WithExpirationRequired()), signed: lru.New(remembered),
	}
}

// claims judges a token's times anew at each use.
func (v localVerifier) claims(token string) (claims localClaims, err error) {
	digest := sha256.Sum256([]byte(token))
	if known, seen := v.signed.Get(digest); seen {
		claims = known.(localClaims)
		return claims, v.validator.Validate(claims)
	}
	if _, err = v.parser.ParseWithClaims(token, &claims, func(*jwt.Token) (any, error) { return v.LocalKey, nil }); err == nil {
		v.signed.Add(digest, claims)
	}
	return claims, err
}

func (v localVerifier) verify(ctx context.Context, token string) (deletion.Caller, error) {
	claims, err := v.claims(token)
	if err != nil {
		return deletion.Caller{}, refusal(err)
	}
	caller := deletion.Caller{User: claims.Subject, Groups: claims.Groups}
	if err := checkCaller(caller, nil); err != nil {
		return deletion.Caller{}, unauthenticated("%v", err)
	}
	if v.Revoked(ctx, caller.User, cmp.Or(claims.IssuedAt, &jwt.NumericDate{}).Time) {
		return deletion.Caller{}, unauthenticated("the token has been revoked")
	}
	return caller, nil
}

func newParser(algorithms []string, issuer string, audiences []string, leeway time.Duration) *jwt.Parser {
	return jwt.NewParser(
		jwt.WithValidMethods(algorithms), jwt.WithIssuer(issuer), jwt.WithAudience(audiences...),
		jwt.WithExpirationRequired(), jwt.WithLeeway(leeway), jwt.WithStrictDecoding(),
	)
}
