// Package execute drives one deletion toward its plan.
//
// It is a reconciler. Each attempt reads the record and the cluster, sends what is missing, records what it sees, and
// returns as soon as only waiting is left. An event from the cluster's index, or a timer, brings the next attempt.
// Every write to the cluster is conditional on the UID and the version that were judged, and every write to the record
// on the attempt's lease, so a repeated or overtaken attempt does no harm.
package execute

import (
	"context"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/metrics"
	"github.com/cascade/cascade/store"
)

const (
	// attemptBudget is how long an attempt may go on sending before it lets other deletions have the worker.
	attemptBudget = 30 * time.Second
	// maxIdleRounds bounds the rounds that meet nothing but conflicts.
	maxIdleRounds = 5
)

// Executor carries out deletions. Its zero value is not usable: set every exported field.
type Executor struct {
	Store   *store.Store
	Cluster func(name string) (*cluster.Cluster, error)
	// Prepare runs before a deletion's first write to the cluster. It may end the deletion, and returns the record.
	Prepare func(context.Context, *store.Lease, *deletion.Deletion, []deletion.Item) (*deletion.Deletion, error)
	// Accelerate lets it delete dependents that it would otherwise leave to the garbage collector.
	Accelerate bool
	Metrics    *metrics.Metrics
	Log        *slog.Logger

	mu      sync.Mutex
	watches map[string]*watch
}

// run is one attempt.
type run struct {
	*Executor
	lease   *store.Lease
	record  *deletion.Deletion
	cluster *cluster.Cluster
	actor   *cluster.Actor
	watch   *watch
	tracker
	began, reportedAt time.Time
	// unsure is set when a request failed in a way that a retry may cure, or that leaves its outcome unknown.
	unsure bool
}

// Attempt does what a deletion is missing, and says when to look at it again if nothing wakes it sooner.
func (e *Executor) Attempt(ctx context.Context, lease *store.Lease) (time.Duration, error) {
	r := &run{Executor: e, lease: lease, began: time.Now(), reportedAt: time.Now()}
	again, err := r.attempt(ctx)
	if r.record != nil && r.record.Done {
		e.forget(lease.ID)
	}
	if err != nil {
		return 0, fmt.Errorf("deletion %s: %w", lease.ID, err)
	}
	return again, nil
}

func (r *run) attempt(ctx context.Context) (again time.Duration, err error) {
	if r.record, err = r.Store.Get(ctx, r.lease.ID); err != nil || !r.record.State.Active() {
		return 0, err
	}
	items, err := r.load(ctx)
	if err != nil {
		return 0, err
	}
	if err := r.connect(ctx, items); err != nil {
		if deletion.CodeOf(err) != deletion.CodeClusterUnavailable {
			return 0, err
		}
		r.blind(err)
		return r.conclude(ctx)
	}
	if r.record.Done {
		return 0, nil
	}
	for idle := 0; ; {
		r.observe(ctx)
		if err := r.begin(ctx); err != nil {
			return 0, err
		}
		if idle == maxIdleRounds {
			r.unsure = true
			break
		}
		did, err := r.act(ctx)
		switch {
		case err != nil:
			return 0, err
		case did == didNothing:
			return r.conclude(ctx)
		case r.overBudget():
			return 0, r.report(ctx)
		case did == didConflict:
			idle++
		}
	}
	return r.conclude(ctx)
}

// load rebuilds what earlier attempts knew.
func (r *run) load(ctx context.Context) ([]deletion.Item, error) {
	items, err := r.Store.Items(ctx, r.lease.ID)
	if err != nil {
		return nil, err
	}
	var results []deletion.Result
	if summary := r.record.Results.Summary; summary.Total > summary.Pending {
		if results, err = r.Store.Results(ctx, r.lease.ID); err != nil {
			return nil, err
		}
	}
	r.tracker = newTracker(items, r.lease.Tracked, results)
	return items, nil
}

// connect finds the cluster, and clears the way for the first write.
func (r *run) connect(ctx context.Context, items []deletion.Item) error {
	found, err := r.Cluster(r.record.Cluster)
	if err != nil {
		return deletion.Errorf(deletion.CodeClusterUnavailable, "the cluster is no longer configured")
	}
	r.cluster, r.actor = found, found.As(r.record.Requester, r.record.ID)
	r.watch = r.follow(r)
	if r.lease.Begun || r.stopping() {
		return nil
	}
	prepared, err := r.Prepare(ctx, r.lease, r.record, items)
	if err == nil {
		r.record = prepared
	}
	return err
}

// stopping reports whether writes have stopped for good.
func (r *run) stopping() bool {
	return r.record.Error != nil || r.record.LastAction(deletion.ActionCancel) != nil
}

func (r *run) overBudget() bool { return time.Since(r.began) > attemptBudget }

func (r *run) age() time.Duration { return time.Since(*r.record.StartedAt) }

func (r *run) overdue() bool { return r.age() >= r.record.Request.Timeout() }
