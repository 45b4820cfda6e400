package cluster

import (
	"cmp"
	"context"

	"github.com/cascade/cascade/service/cluster/helm"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// HelmRelease reads a release as the caller. It returns nil when there is none.
func (a *Actor) HelmRelease(ctx context.Context, namespace, name string) (*plan.Release, error) {
	if a.refusal != nil {
		return nil, a.refusal
	}
	return helm.Reader{API: a.cluster.api, AsCaller: a.request, LookUp: a.cluster.holders}.Release(ctx, namespace, name)
}

// holders is lookUp for a reader that needs every answer.
func (c *Cluster) holders(ctx context.Context, refs []deletion.ObjectRef) ([]*plan.Object, error) {
	found, err := c.lookUp(ctx, refs)
	for _, holder := range found {
		err = cmp.Or(err, holder.err)
	}
	return deletion.Each(found, func(h holder) *plan.Object { return h.object }), err
}
