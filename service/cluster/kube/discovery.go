package kube

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	discoveryv2 "k8s.io/api/apidiscovery/v2"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/version"

	"github.com/cascade/cascade/service/parallel"
)

const acceptDiscovery = "application/json;g=apidiscovery.k8s.io;v=v2;as=APIGroupDiscoveryList," +
	"application/json;g=apidiscovery.k8s.io;v=v2beta1;as=APIGroupDiscoveryList,application/json"

// discovery keeps the catalog.
type discovery struct {
	api       *Client
	latest    atomic.Pointer[Catalog]
	reachable atomic.Bool
	// outdated makes the next refresh build a catalog even if the documents are the same.
	outdated atomic.Bool
	// skew is how far the server's clock is ahead of ours, less up to a second.
	skew atomic.Int64
	// everAggregated holds the name of each group that an extension server has been seen to serve.
	everAggregated sync.Map

	refreshes parallel.Shared[struct{}, *Catalog]
	documents [2]document // Of /api and /apis. Only the one running refresh touches them.
}

type document struct {
	etag   string
	groups []discoveryv2.APIGroupDiscovery
}

// refresh returns a catalog that is no older than asked. When nothing has changed it costs two empty replies.
func (d *discovery) refresh(ctx context.Context, asked time.Time) (*Catalog, error) {
	if err := d.api.outage.err(ctx); err != nil {
		return nil, err
	}
	return d.await(ctx, asked)
}

func (d *discovery) await(ctx context.Context, asked time.Time) (*Catalog, error) {
	return d.refreshes.Do(ctx, struct{}{}, asked, func(ctx context.Context, begin func()) (*Catalog, error) {
		begin()
		cat, err := d.read(ctx)
		if err != nil {
			d.outdated.Store(true)
		} else {
			d.latest.Store(cat)
		}
		if ctx.Err() == nil {
			d.api.outage.note(err == nil)
			d.reachable.Store(err == nil)
		}
		return cat, err
	})
}

func (d *discovery) read(ctx context.Context) (*Catalog, error) {
	outdated := d.outdated.Swap(false)
	changed, err := d.readDocuments(ctx)
	if err != nil {
		return nil, err
	}
	if !changed && !outdated {
		return d.latest.Load(), nil
	}

	// A server that is starting leaves custom kinds out of discovery, and a plan would silently lack their objects.
	// So only documents that were read after it had started count.
	ready, err := d.get(ctx, "/readyz", nil)
	if err != nil {
		return nil, err
	}
	if bytes.Contains(ready.body, []byte("[-]poststarthook/")) {
		return nil, errors.New("the API server is still starting")
	}
	if _, err := d.readDocuments(ctx); err != nil {
		return nil, err
	}
	aggregated, err := d.readAggregated(ctx)
	if err != nil {
		return nil, err
	}
	var server version.Info
	if _, err := d.getJSON(ctx, "/version", nil, &server); err != nil {
		return nil, err
	}
	cat := newCatalog(slices.Concat(d.documents[0].groups, d.documents[1].groups), aggregated, d.latest.Load())
	cat.Version = server.GitVersion
	if previous := d.latest.Load(); previous != nil && previous.Self.User != "" {
		cat.Self = previous.Self
	} else if cat.Self, err = d.readSelf(ctx, cat); err != nil {
		return nil, err
	}
	return cat, nil
}

func (d *discovery) readDocuments(ctx context.Context) (changed bool, err error) {
	var fresh [2]bool
	var group errgroup.Group
	for i, path := range []string{"/api", "/apis"} {
		group.Go(func() error {
			header := http.Header{"Accept": {acceptDiscovery}, "If-None-Match": {d.documents[i].etag}}
			var list discoveryv2.APIGroupDiscoveryList
			got, err := d.getJSON(ctx, path, header, &list)
			if err != nil || got.code == http.StatusNotModified {
				return err
			}
			if list.Kind != "APIGroupDiscoveryList" {
				return errors.New("the API server lacks aggregated discovery, which came with Kubernetes 1.27")
			}
			d.documents[i], fresh[i] = document{etag: got.etag, groups: list.Items}, true
			return nil
		})
	}
	err = group.Wait()
	return fresh[0] || fresh[1], err
}

// readAggregated finds out which group versions are served by extension servers.
func (d *discovery) readAggregated(ctx context.Context) (func(schema.GroupVersion) bool, error) {
	var list struct {
		Items []struct {
			Spec struct {
				Group, Version string
				Service        *struct{}
			}
		}
	}
	got, err := d.getJSON(ctx, "/apis/apiregistration.k8s.io/v1/apiservices", nil, &list)
	if got.code == http.StatusForbidden { // Then any group might be, and none of them may be sent a dry run.
		return func(gv schema.GroupVersion) bool { return !isBuiltIn(gv.Group) }, nil
	}
	if err != nil {
		return nil, err
	}
	remote := map[schema.GroupVersion]bool{}
	for _, item := range list.Items {
		if item.Spec.Service != nil {
			remote[schema.GroupVersion{Group: item.Spec.Group, Version: item.Spec.Version}] = true
			d.everAggregated.Store(item.Spec.Group, true)
		}
	}
	return func(gv schema.GroupVersion) bool { return remote[gv] }, nil
}

type reply struct {
	code int
	etag string
	body []byte
}

func (d *discovery) getJSON(ctx context.Context, path string, header http.Header, into any) (reply, error) {
	got, err := d.get(ctx, path, header)
	switch {
	case err != nil || got.code == http.StatusNotModified:
		return got, err
	case got.code != http.StatusOK:
		return got, fmt.Errorf("GET %s: %d %s", path, got.code, http.StatusText(got.code))
	}
	return got, json.Unmarshal(got.body, into)
}

func (d *discovery) get(ctx context.Context, path string, header http.Header) (reply, error) {
	return d.send(ctx, http.MethodGet, path, header, "")
}

// send uses plain HTTP, because client-go's requests do not show a reply's headers.
func (d *discovery) send(ctx context.Context, method, path string, header http.Header, content string) (reply, error) {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	var got reply
	var err error
	retry(ctx, func(first bool) bool {
		got, err = d.sendOnce(ctx, method, path, header, content)
		return got.code == http.StatusTooManyRequests || err != nil && first
	})
	return got, err
}

func (d *discovery) sendOnce(ctx context.Context, method, path string, header http.Header, content string) (reply, error) {
	req, err := http.NewRequestWithContext(ctx, method, d.api.base.JoinPath(path).String(), strings.NewReader(content))
	if err != nil {
		return reply{}, err
	}
	if header != nil {
		req.Header = header.Clone()
	}
	resp, err := d.api.http.Do(req)
	if err != nil {
		return reply{}, err
	}
	defer resp.Body.Close()
	if date, err := http.ParseTime(resp.Header.Get("Date")); err == nil {
		d.skew.Store(int64(time.Until(date)))
	}
	body, err := io.ReadAll(resp.Body)
	return reply{code: resp.StatusCode, etag: resp.Header.Get("ETag"), body: body}, err
}
