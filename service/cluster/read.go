package cluster

import (
	"context"
	"errors"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

const (
	// newborn is the age below which an object is previewed live. Each kind has its own watch, so that the index has
	// the object does not show that it has the dependents that were made with it.
	newborn = 3 * time.Second
	// catchUp is how long a preview waits for the index to reach an object before it goes live instead.
	catchUp = 30 * time.Millisecond
	// manyNamespaces is the number of namespaces past which one list of all is cheaper than a list of each.
	manyNamespaces = 20
)

// Read runs fn on a view of the cluster that is no older than the fresh objects, which were just read live.
//
// fn must be pure, for it may run several times: what one run asks for and the view lacks is listed before the next,
// and only the run that lacks nothing counts. The view must not be used after fn returns.
func (c *Cluster) Read(ctx context.Context, consistency deletion.Consistency, fresh []*plan.Object, fn func(plan.View) error) error {
	asked := time.Now()
	cached := consistency == deletion.Cached && c.indexHas(ctx, fresh)
	cat := c.discovery.latest.Load()
	if !cached || !c.index.followsDiscovery() || c.api.outage.known() {
		var err error
		if cat, err = c.discovery.refresh(ctx, asked); err != nil {
			return c.unavailable(ctx, err)
		}
	}

	v := newView(cat, fresh)
	for {
		var err error
		if cached {
			err = c.index.lend(v, fn)
		} else {
			err = fn(v)
		}
		if len(v.missing) == 0 {
			return err
		}
		if err := c.fill(ctx, v, asked, cached); err != nil {
			return c.unavailable(ctx, err)
		}
	}
}

// Guess returns the object that the index has under a name, or nil. It may be out of date.
func (c *Cluster) Guess(ref deletion.ObjectRef) *plan.Object {
	c.index.mu.RLock()
	defer c.index.mu.RUnlock()
	return c.index.graph.Find(plan.KeyOf(ref))
}

// indexHas reports whether the index is, or in a moment gets, fit to plan for these objects.
func (c *Cluster) indexHas(ctx context.Context, fresh []*plan.Object) bool {
	born := c.discovery.serverTime().Add(-newborn)
	if !c.index.started() || slices.ContainsFunc(fresh, func(o *plan.Object) bool { return o.Created.After(born) }) {
		return false
	}
	for deadline := time.Now().Add(catchUp); !c.index.reached(fresh); {
		if time.Now().After(deadline) || !sleep(ctx, 2*time.Millisecond) {
			return false
		}
	}
	return true
}

// fill lists what the view is missing. It fails only if the cluster does.
func (c *Cluster) fill(ctx context.Context, v *view, asked time.Time, cached bool) error {
	var mu sync.Mutex
	group, ctx := errgroup.WithContext(ctx)
	for _, in := range widen(v.missing) {
		group.Go(func() error {
			var objects []*plan.Object
			var err error = &unreadable{in.resource, errHung}
			// The index keeps trying a kind that hangs, so a preview need not.
			if !cached || !c.hangs.known(in.place) {
				objects, err = c.list(ctx, in, asked)
			}
			mu.Lock()
			defer mu.Unlock()
			if failed, ok := errors.AsType[*unreadable](err); ok {
				c.log.DebugContext(ctx, "a kind cannot be read", "error", err)
				v.fail(in, failed.unread())
				return nil
			}
			if err != nil && !errors.Is(err, errUnserved) {
				return err
			}
			v.add(in, objects)
			return nil
		})
	}
	clear(v.missing)
	return group.Wait()
}

// widen returns the fewest lists that are worth sending to cover the scopes.
func widen(missing map[scope]bool) []scope {
	parts := map[*plan.Resource][]scope{}
	for in := range missing {
		parts[in.resource] = append(parts[in.resource], in)
	}
	var lists []scope
	for r, some := range parts {
		if all := (scope{place: place{resource: r}}); missing[all] || len(some) > manyNamespaces && !isEvent(r.GroupKind()) {
			some = []scope{all}
		}
		lists = append(lists, some...)
	}
	return lists
}
