// Package client calls a Cascade server. Requests and answers are the types of package deletion.
//
// Every call is safe to retry and is retried: a POST carries an idempotency key, so one whose reply was lost gives the
// same deletion again. A refusal by the server is an [*Error]. Lists are iterators that fetch a page at a time; an
// iterator yields at most one error, as its last element.
package client

import (
	"cmp"
	"errors"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"
)

const defaultRetryFor = 30 * time.Second

// Config says where a server is and how to call it. Only Server is required.
type Config struct {
	// Server is the base URL, such as https://cascade.example.com. It may have a path.
	Server string
	// Token is the bearer token. Leave it empty when HTTPClient adds one that rotates, as an oauth2 client does.
	Token string
	// HTTPClient defaults to [http.DefaultClient]. Redirects are never followed: one would turn a POST into a GET.
	// Bound calls with their context, since a Timeout here also cuts off exports.
	HTTPClient *http.Client
	// RetryFor is how long after its first failure a call is still tried again. Zero means 30 seconds; a negative
	// value turns retries off.
	RetryFor time.Duration
}

// Client calls one server as one caller. It is safe for concurrent use.
type Client struct {
	server   string
	http     *http.Client
	header   http.Header
	retryFor time.Duration
}

// New returns a client. It does not contact the server.
func New(config Config) (*Client, error) {
	base, err := url.Parse(config.Server)
	if err != nil || base.Host == "" || base.Scheme != "http" && base.Scheme != "https" || strings.ContainsAny(config.Server, "?#@") {
		return nil, errors.New("the server must be a URL such as https://cascade.example.com, without credentials or a query")
	}
	if strings.ContainsFunc(config.Token, func(r rune) bool { return r <= ' ' || r > '~' }) {
		return nil, errors.New("the token holds white space or other characters that no token has")
	}
	direct := *cmp.Or(config.HTTPClient, http.DefaultClient)
	direct.CheckRedirect = func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	c := &Client{
		server:   strings.TrimRight(config.Server, "/"),
		http:     &direct,
		header:   http.Header{"User-Agent": {"cascade-go"}},
		retryFor: cmp.Or(config.RetryFor, defaultRetryFor),
	}
	if config.Token != "" {
		c.header.Set("Authorization", "Bearer "+config.Token)
	}
	return c, nil
}

// As returns a client that calls on behalf of a user. The server must list c's own user as a delegate.
// An empty user is refused by the server; it never means the delegate itself.
func (c *Client) As(user string, groups ...string) *Client {
	delegated := *c
	delegated.header = c.header.Clone()
	delegated.header.Set("Impersonate-User", user)
	delegated.header["Impersonate-Group"] = slices.Clone(groups)
	return &delegated
}

// Option adjusts one call that changes something.
type Option func(*call)

// IdempotencyKey replaces the random key of a call. With a key of your own, such as a ticket's number, the call can
// also be repeated by another process, or after a crash, and still delete once.
func IdempotencyKey(key string) Option {
	return func(c *call) { c.header.Set(idempotencyHeader, key) }
}
