package kube

import (
	"context"
	"net/http"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// LastCatalog returns the catalog that was last read, or nil. It sends nothing.
func (c *Client) LastCatalog() *Catalog { return c.discovery.latest.Load() }

// CatalogSince returns a catalog that is no older than asked.
func (c *Client) CatalogSince(ctx context.Context, asked time.Time) (*Catalog, error) {
	cat, err := c.discovery.refresh(ctx, asked)
	if err != nil {
		return nil, c.Unavailable(ctx, err)
	}
	return cat, nil
}

// CatalogWith returns a catalog that has the kinds, or else one that was just read.
func (c *Client) CatalogWith(ctx context.Context, kinds ...schema.GroupKind) (*Catalog, error) {
	cat := c.LastCatalog()
	if cat != nil && !slices.ContainsFunc(kinds, func(kind schema.GroupKind) bool { return cat.Resource(kind) == nil }) {
		return cat, nil
	}
	return c.CatalogSince(ctx, time.Now())
}

// Reachable reports whether the last reading of discovery succeeded.
func (c *Client) Reachable() bool { return c.discovery.reachable.Load() }

// ServerTime is the time on the API server's clock, or a little earlier.
func (c *Client) ServerTime() time.Time {
	return time.Now().Add(time.Duration(c.discovery.skew.Load()))
}

// ProveUndefined returns nil if a kind that is not served was a custom one whose CRD is gone, and its objects with it.
// A CRD that merely serves no version still stores them.
func (c *Client) ProveUndefined(ctx context.Context, ref deletion.ObjectRef) error {
	unproved := TryLater("%s is not served, so its objects cannot be seen", ref.GroupKind())
	cat := c.discovery.latest.Load()
	crds, name := cat.Resource(plan.KindCRD), ref.Resource+"."+ref.Group()
	_, aggregated := c.discovery.everAggregated.Load(ref.Group())
	if crds == nil || ref.Resource == "" || aggregated || isBuiltIn(ref.Group()) || cat.IsDown(ref.Group()) {
		return unproved
	}
	_, err := c.Send(ctx, Place{Resource: crds}, c.Request(http.MethodGet, crds, "", reduce.Metadata, AsMetadata).Name(name))
	if MissingName(err) != name {
		return unproved.Because(err)
	}
	return nil
}
