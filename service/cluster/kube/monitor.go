package kube

import (
	"context"
	"time"
)

// discoveryPeriod finds what no watch shows, such as a new kind in an extension server.
const discoveryPeriod = 5 * time.Second

// Follower is whatever keeps a watch of each kind that the cluster serves.
type Follower interface {
	// Follow gets each catalog that is read. Recovered is set for the first after an outage.
	Follow(ctx context.Context, cat *Catalog, recovered bool)
	// FollowsDiscovery reports whether it would have seen a kind come or go, and has not lately.
	FollowsDiscovery() bool
	// KindsChanged fires when it has seen that.
	KindsChanged() <-chan struct{}
}

// Monitor keeps the catalog current, and notices when an outage begins and ends, until the context ends.
func (c *Client) Monitor(ctx context.Context, follower Follower) {
	c.outage.watched.Store(true)
	defer c.outage.watched.Store(false)
	for failing := false; ; {
		recovered := failing || c.outage.known()
		if failing {
			c.discovery.knock(ctx)
		}
		cat, err := c.discovery.await(ctx, time.Now())
		switch {
		case ctx.Err() != nil:
			return
		case err == nil:
			if follower.Follow(ctx, cat, recovered); recovered {
				c.log.InfoContext(ctx, "the cluster is available again")
			}
		case !failing:
			c.log.WarnContext(ctx, "the cluster is not available", "error", err)
		}
		failing = err != nil
		pause := discoveryPeriod
		if failing || !follower.FollowsDiscovery() {
			pause = knockPeriod
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		case <-c.outage.began:
		case <-follower.KindsChanged():
			c.discovery.outdated.Store(true)
			sleep(ctx, 100*time.Millisecond) // CRDs are installed in bursts.
		}
	}
}

// Down reports whether the cluster is known to be down.
func (c *Client) Down() bool { return c.outage.known() }
