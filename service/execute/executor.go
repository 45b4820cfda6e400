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
	"github.com/cascade/cascade/service/preflight"
	"github.com/cascade/cascade/service/restore"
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
	Store    *store.Store
	Clusters cluster.Set
	Checker  *preflight.Checker
	Capturer *restore.Capturer
	// SnapshotKey encrypts snapshots.
	SnapshotKey []byte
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
	refusal *refusal
	// items are the plan's, and selection is what its request means.
	items     []deletion.Item
	selection deletion.Selection
	// clearedAt is when the guards last let the deletion run.
	clearedAt time.Time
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
	case r.record != nil && !r.record.Watched():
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
	if err := r.load(ctx); err != nil || !r.record.Watched() {
		return 0, err
	}
	if r.record.Done {
		return r.seeOut(ctx)
	}
	switch err := r.prepare(ctx); {
	case errors.Is(err, store.ErrLeaseLost), deletion.CodeOf(err) == deletion.CodeStoreUnavailable, ctx.Err() != nil:
		return 0, cmp.Or(err, ctx.Err())
	case err != nil && r.record.External() && !r.lease.Begun:
		return r.awaitSight(ctx, err)
	case err != nil:
		// Whatever keeps it from beginning, the record must say so, and the deletion must reach its deadline.
		r.Log.WarnContext(ctx, "a deletion cannot begin", "deletion", r.record.ID, "error", err)
		r.blind(err)
		return r.conclude(ctx)
	case r.record.Done:
		return 0, nil
	}
	if r.record.External() && !r.lease.Begun {
		if again, err := r.awaitRoot(ctx); err != nil || !r.lease.Begun {
			return again, err
		}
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

// load rebuilds what earlier attempts knew, from what the server's key vouches for.
func (r *run) load(ctx context.Context) error {
	verified, err := r.lease.Load(ctx)
	if err != nil {
		return err
	}
	r.record, r.items, r.selection = verified.Header, verified.Items, verified.Header.Request.Selection()
	r.tracker = newTracker(verified.Items, asStrays(r.lease.Tracked), verified.Results)
	r.ended = r.record.Done
	r.recall(verified.Attributions)
	// The work row is not signed, so it must not be able to skip the snapshots.
	if r.record.Snapshots.State == deletion.SnapshotsPending && len(r.items) > 0 && !r.stopping() {
		r.lease.Begun = false
	}
	// A deletion was cleared as it started. An attempt that follows a write cannot tell what happened since.
	if !r.lease.Begun && r.record.StartedAt != nil {
		r.clearedAt = *r.record.StartedAt
	}
	return nil
}

// connect finds the cluster that the deletion was planned for. In another, every object would seem to be gone.
func (r *run) connect(ctx context.Context) error {
	found, err := r.Clusters.Find(r.record.Cluster)
	if err != nil {
		return deletion.Errorf(deletion.CodeClusterUnavailable, "the cluster is no longer configured")
	}
	consistency := deletion.Live
	if r.isCleared() {
		consistency = deletion.Cached
	}
	same, err := found.Is(ctx, r.record.ClusterUID, consistency)
	if err == nil && !same {
		return deletion.Errorf(deletion.CodeClusterUnavailable, "the name %s now stands for another cluster", r.record.Cluster)
	}
	r.cluster, r.actor = found, found.As(r.record.Requester, r.record.ID)
	if r.record.External() {
		r.actor = found.AsReviewed(r.record.Requester, r.record.ID)
	}
	r.watch = r.follow(r)
	return err
}

// prepare clears the way for the first write.
func (r *run) prepare(ctx context.Context) error {
	if err := r.connect(ctx); err != nil || r.lease.Begun || r.stopping() || r.record.External() {
		return err
	}
	if err := r.clearToBegin(ctx); err != nil || r.record.Done {
		return err
	}
	return r.takeSnapshots(ctx)
}

// stopping reports whether writes have stopped for good.
func (r *run) stopping() bool {
	return r.ended || r.failed() || r.record.LastAction(deletion.ActionCancel) != nil
}

func (r *run) failed() bool { return r.refusal != nil || r.record.Error != nil }

func (r *run) overBudget() bool { return time.Now().After(r.deadline) }

func (r *run) age() time.Duration { return time.Since(*r.record.StartedAt) }

// overdue is also true of another tool's deletion that was cancelled, where the wait is all that a cancel can end.
func (r *run) overdue() bool {
	return r.age() >= r.record.Request.Timeout() || r.record.External() && r.stopping()
}
