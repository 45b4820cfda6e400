package auth

import (
	"cmp"
	"context"
	"crypto/tls"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"

	"k8s.io/client-go/util/cert"
)

const maxDocumentBytes = 1 << 20

// metadata is an OpenID Connect discovery document.
type metadata struct {
	Issuer                string   `json:"issuer"`
	JWKSURL               string   `json:"jwks_uri"`
	AuthorizationEndpoint string   `json:"authorization_endpoint"`
	TokenEndpoint         string   `json:"token_endpoint"`
	Scopes                []string `json:"scopes_supported"`
}

// remote reads an issuer's documents.
type remote struct {
	issuer Issuer
	// start is the one URL that the operator configured. Only its host is sent the bearer token.
	start  *url.URL
	client *http.Client
}

func newRemote(issuer Issuer) (*remote, error) {
	wellKnown := strings.TrimSuffix(issuer.URL, "/") + "/.well-known/openid-configuration"
	start, err := url.Parse(cmp.Or(issuer.JWKSURL, issuer.DiscoveryURL, wellKnown))
	if err != nil {
		return nil, fmt.Errorf("url: %w", err)
	}
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true}
	if issuer.CAFile != "" {
		roots, err := cert.NewPool(issuer.CAFile)
		if err != nil {
			return nil, fmt.Errorf("caFile: %w", err)
		}
		transport.TLSClientConfig = &tls.Config{RootCAs: roots}
	}
	if issuer.TokenFile != "" {
		if _, err := os.ReadFile(issuer.TokenFile); err != nil {
			return nil, fmt.Errorf("tokenFile: %w", err)
		}
	}
	return &remote{issuer: issuer, start: start, client: &http.Client{
		Transport: transport,
		CheckRedirect: func(next *http.Request, via []*http.Request) error {
			if len(via) >= 10 {
				return errors.New("too many redirects")
			}
			if next.URL.Host != start.Host {
				next.Header.Del("Authorization")
			}
			return checkURL(next.URL.String())
		},
	}}, nil
}

func (r *remote) discover(ctx context.Context) (metadata, error) {
	body, err := r.get(ctx, r.start.String())
	if err != nil {
		return metadata{}, err
	}
	var found metadata
	if err := json.Unmarshal(body, &found); err != nil {
		return metadata{}, fmt.Errorf("%s is not a discovery document: %w", r.start, err)
	}
	if found.Issuer != r.issuer.URL {
		return metadata{}, fmt.Errorf("%s describes the issuer %q", r.start, found.Issuer)
	}
	return found, nil
}

func (r *remote) get(ctx context.Context, address string) ([]byte, error) {
	if err := checkURL(address); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	if r.issuer.TokenFile != "" && request.URL.Host == r.start.Host {
		token, err := os.ReadFile(r.issuer.TokenFile) // Read each time, since the kubelet renews it.
		if err != nil {
			return nil, err
		}
		request.Header.Set("Authorization", "Bearer "+strings.TrimSpace(string(token)))
	}
	response, err := r.client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		return nil, fmt.Errorf("%s answered %s", address, response.Status)
	}
	return io.ReadAll(http.MaxBytesReader(nil, response.Body, maxDocumentBytes))
}

// checkURL requires https, except on loopback.
func checkURL(address string) error {
	parsed, err := url.Parse(address)
	if err != nil {
		return err
	}
	ip, _ := netip.ParseAddr(parsed.Hostname())
	loopback := ip.IsLoopback() || parsed.Hostname() == "localhost"
	if parsed.Host != "" && (parsed.Scheme == "https" || parsed.Scheme == "http" && loopback) {
		return nil
	}
	return fmt.Errorf("%q is not an https:// URL", address)
}
