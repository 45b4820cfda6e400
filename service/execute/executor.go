// Package execute drives one deletion toward its plan.
//
// It is a reconciler. Each attempt reads the record and the cluster, sends what is missing, records what it sees, and
// returns as soon as only waiting is left. An event from the cluster's index, or a timer, brings the next attempt.
// Every write to the cluster is conditional on the UID and the version that were judged, and every write to the record
// on the attempt's lease, so a repeated or overtaken attempt does no harm.
package execute

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/metrics"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/store"
)

const (
	// An attempt sends for attemptBudget, and then lets other deletions have the worker. A large deletion gets
	// setupShare times as long as it took to load, so that loading it again stays a fixed share of the work.
	attemptBudget = 30 * time.Second
	setupShare    = 10
	// maxIdleRounds bounds the rounds whose writes achieve nothing.
	maxIdleRounds = 5
)

// Executor carries out deletions. Its zero value is not usable: set every exported field.
type Executor struct {
	Store   *store.Store
	Cluster func(name string) (*cluster.Cluster, error)
	// Prepare runs before a deletion's first write to the cluster. It may end the deletion, and returns the record.
	Prepare func(context.Context, *store.Lease, *deletion.Deletion, []deletion.Item) (*deletion.Deletion, error)
	// Stale plans a deletion again, and reports whether it would now do more than its plan said.
	Stale func(context.Context, *deletion.Deletion, []deletion.Item) (bool, error)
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
	// deadline is when it stops sending, and reports is when it records its progress meanwhile.
	deadline time.Time
	reports  *time.Ticker
	// allowed says where the caller may delete.
	allowed map[deletion.Scope]bool
	// unplanned are objects that were seen to go and are not tracked, until they have been judged.
	unplanned []*plan.Object
	// refusal is why writes have stopped, before it is in the record.
	refusal *deletion.Failure
	// rechecked is set once this attempt has found the plan still current.
	rechecked bool
	// acted is set once a round has sent something, or has spared an object.
	acted bool
	// failures counts the writes that the cluster did not serve.
	failures int
	// unsure is set when a request failed in a way that a retry may cure, or that leaves its outcome unknown.
	unsure bool
}

// Attempt does what a deletion is missing, and says when to look at it again if nothing wakes it sooner.
func (e *Executor) Attempt(ctx context.Context, lease *store.Lease) (time.Duration, error) {
	r := &run{Executor: e, lease: lease, reports: time.NewTicker(reportEvery), allowed: map[deletion.Scope]bool{}}
	defer r.reports.Stop()
	again, err := r.attempt(ctx)
	switch {
	case r.record != nil && r.record.Done:
		e.forget(lease.ID)
	case r.watch != nil:
		r.watch.expiry.Reset(again + abandonAfter)
	}
	if err != nil {
		return 0, fmt.Errorf("deletion %s: %w", lease.ID, err)
	}
	return again, nil
}

func (r *run) attempt(ctx context.Context) (again time.Duration, err error) {
	began := time.Now()
	if r.record, err = r.Store.Get(ctx, r.lease.ID); err != nil || !r.record.State.Active() {
		return 0, err
	}
	items, err := r.load(ctx)
	if err != nil {
		return 0, err
	}
	switch err := r.connect(ctx, items); {
	case errors.Is(err, store.ErrLeaseLost), deletion.CodeOf(err) == deletion.CodeStoreUnavailable, ctx.Err() != nil:
		return 0, cmp.Or(err, ctx.Err())
	case err != nil:
		// Whatever keeps it from beginning, the record must say so, and the deletion must reach its deadline.
		r.Log.WarnContext(ctx, "a deletion cannot begin", "deletion", r.record.ID, "error", err)
		r.blind(err)
		return r.conclude(ctx)
	case r.record.Done:
		return 0, nil
	}
	r.observe(ctx)
	if err := r.begin(ctx); err != nil {
		return 0, err
	}
	r.deadline = time.Now().Add(max(attemptBudget, setupShare*time.Since(began)))
	return r.drive(ctx)
}

// drive sends and reads in turn, until only waiting is left or the attempt has had its time.
func (r *run) drive(ctx context.Context) (again time.Duration, err error) {
	r.reports.Reset(reportEvery)
	for idle := 0; idle < maxIdleRounds; {
		before := len(r.where((*node).untouched))
		acted, err := r.act(ctx)
		switch {
		case err != nil:
			return 0, err
		case r.overBudget():
			return 0, r.report(ctx)
		case !acted:
			return r.conclude(ctx)
		}
		if r.observe(ctx); len(r.where((*node).untouched)) >= before {
			idle++
		}
	}
	r.unsure = true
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
	return r.failed() || r.record.LastAction(deletion.ActionCancel) != nil
}

func (r *run) failed() bool { return r.refusal != nil || r.record.Error != nil }

func (r *run) overBudget() bool { return time.Now().After(r.deadline) }

func (r *run) age() time.Duration { return time.Since(*r.record.StartedAt) }

func (r *run) overdue() bool { return r.age() >= r.record.Request.Timeout() }
