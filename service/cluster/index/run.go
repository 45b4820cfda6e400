package index

import (
	"context"

	"golang.org/x/sync/semaphore"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/plan"
)

// maxRelists keeps the memory that a start needs low, and leaves most slots to requests.
const maxRelists = 8

// Run keeps the index until the context ends. Without it every read is live. Only one may run at a time.
func (x *Index) Run(ctx context.Context) {
	all := &feeds{Index: x, byKind: map[*plan.Resource]*feed{}, relists: semaphore.NewWeighted(maxRelists)}
	x.api.Monitor(ctx, all)
	x.running.Store(false)
	for _, f := range all.byKind {
		f.stop()
	}
}

// feeds are those of one Run.
type feeds struct {
	*Index
	byKind  map[*plan.Resource]*feed
	relists *semaphore.Weighted
}

// Follow starts and stops feeds until there is one for each watchable kind of the catalog.
func (all *feeds) Follow(ctx context.Context, cat *kube.Catalog, recovered bool) {
	for r, f := range all.byKind {
		if cat.Resource(r.GroupKind()) != r {
			f.stop()
			delete(all.byKind, r)
		} else if recovered {
			f.hurry()
		}
	}
	for _, r := range cat.Tracked {
		if r.Collectable && all.byKind[r] == nil {
			all.byKind[r] = all.startFeed(ctx, r, all.relists)
		}
	}
	all.running.Store(true)
}

// KindsChanged implements kube.Follower.
func (all *feeds) KindsChanged() <-chan struct{} { return all.rediscover }
