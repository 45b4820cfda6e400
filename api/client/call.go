package client

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
)

const idempotencyHeader = "Idempotency-Key"

// call is one request, which may be sent more than once.
type call struct {
	method, path string
	query        url.Values
	header       http.Header
	body         []byte
}

func get(path string, query url.Values) call {
	return call{method: http.MethodGet, path: path, query: query}
}

func (c call) with(options []Option) call {
	for _, option := range options {
		option(&c)
	}
	return c
}

func deletionPath(id, below string) string { return "/v1/deletions/" + url.PathEscape(id) + below }

// send makes one attempt. Without an error, the caller closes the body.
func (c *Client) send(ctx context.Context, call call) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, call.method, c.server+call.path, bytes.NewReader(call.body))
	if err != nil {
		return nil, err
	}
	request.URL.RawQuery = call.query.Encode()
	request.Header = c.header.Clone()
	maps.Copy(request.Header, call.header)
	response, err := c.http.Do(request)
	if err != nil {
		return nil, err
	}
	if response.StatusCode >= http.StatusMultipleChoices {
		defer func() { _ = response.Body.Close() }()
		return nil, errorOf(response)
	}
	return response, nil
}

// read returns a whole answer. One that breaks off is asked for again.
func (c *Client) read(ctx context.Context, call call) ([]byte, error) {
	return retry(ctx, c.retryFor, func() ([]byte, error) {
		response, err := c.send(ctx, call)
		if err != nil {
			return nil, err
		}
		defer func() { _ = response.Body.Close() }()
		return io.ReadAll(response.Body)
	})
}

func fetch[T any](ctx context.Context, c *Client, call call) (*T, error) {
	body, err := c.read(ctx, call)
	if err != nil {
		return nil, err
	}
	var value T
	if err := json.Unmarshal(body, &value); err != nil {
		return nil, fmt.Errorf("%s%s did not answer as Cascade does: %w", c.server, call.path, err)
	}
	return &value, nil
}

func post[T, B any](ctx context.Context, c *Client, path string, body B, options []Option) (*T, error) {
	encoded, err := json.Marshal(body)
	if err != nil {
		return nil, err
	}
	call := call{method: http.MethodPost, path: path, body: encoded, header: http.Header{
		"Content-Type": {"application/json"}, idempotencyHeader: {rand.Text()},
	}}
	return fetch[T](ctx, c, call.with(options))
}
