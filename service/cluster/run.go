package cluster

import (
	"context"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/cascade/cascade/service/plan"
)

const (
	// discoveryPeriod finds what no watch shows, such as a new kind in an extension server.
	discoveryPeriod = 5 * time.Second
	// maxRelists keeps the memory that a start needs low, and leaves most slots to requests.
	maxRelists = 8
)

// Run keeps the watched index until the context ends. Without it every read is live. Only one may run at a time.
func (c *Cluster) Run(ctx context.Context) {
	feeds := map[*plan.Resource]*feed{}
	relists := semaphore.NewWeighted(maxRelists)
	c.api.outage.watched.Store(true)
	defer func() {
		c.index.running.Store(false)
		c.api.outage.watched.Store(false)
		for _, f := range feeds {
			f.stop()
		}
	}()

	for failing := false; ; {
		interrupted := c.api.outage.known()
		if failing {
			c.discovery.knock(ctx)
		}
		cat, err := c.discovery.await(ctx, time.Now())
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			c.follow(ctx, cat, feeds, relists, failing || interrupted)
			c.index.running.Store(true)
		case !failing:
			c.log.WarnContext(ctx, "the cluster is not available", "error", err)
		}
		failing = err != nil

		pause := discoveryPeriod
		if failing || !c.index.followsDiscovery() {
			pause = knockPeriod
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case <-c.api.outage.began:
		case <-c.index.rediscover:
			c.discovery.outdated.Store(true)
			sleep(ctx, 100*time.Millisecond) // CRDs are installed in bursts.
		}
	}
}

// follow starts and stops feeds until there is one for each watchable kind of the catalog.
func (c *Cluster) follow(ctx context.Context, cat *catalog, feeds map[*plan.Resource]*feed, relists *semaphore.Weighted, recovered bool) {
	for r, f := range feeds {
		if cat.resource(r.GroupKind()) != r {
			f.stop()
			delete(feeds, r)
		} else if recovered {
			f.hurry()
		}
	}
	for _, r := range cat.tracked {
		if r.Collectable && feeds[r] == nil {
			feeds[r] = c.startFeed(ctx, r, relists)
		}
	}
	if recovered {
		c.log.InfoContext(ctx, "the cluster is available again")
	}
}
