package execute

import (
	"context"
	"slices"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// conclude records where the deletion stands once nothing is left to send: done, blocked, or still running.
func (r *run) conclude(ctx context.Context) (again time.Duration, err error) {
	if err := ctx.Err(); err != nil {
		// What could not be read during a shutdown says nothing of the cluster.
		return 0, err
	}
	r.judge(r.stopping())
	var change deletion.Change
	change.State, change.Error = r.verdict()
	change.Blockers = []deletion.Blocker{}
	if change.State != deletion.StateSucceeded {
		change.Blockers = r.diagnose(ctx)
	}
	var nodes []*node
	nodes, change.Results = r.news(change.State != deletion.StateRunning, r.stopping())
	if change.State.Done() && r.record.Snapshots.State == deletion.SnapshotsPending {
		change.Snapshots = &deletion.Snapshots{State: deletion.SnapshotsNone}
	}
	if change.State == r.record.State {
		change.State = ""
	}
	if err := r.commitNews(ctx, change, nodes); err != nil {
		return 0, err
	}
	return r.rest(), nil
}

// rest leaves the deletion to be woken by an event, and says when to look at it without one.
func (r *run) rest() time.Duration {
	if !r.record.Watched() {
		return 0
	}
	if r.watch != nil {
		r.watch.sleep(r)
	}
	return r.patience()
}

// verdict returns the state that the deletion is in by what was last read.
func (r *run) verdict() (deletion.State, *deletion.Failure) {
	unsettled := r.where(r.unsettled)
	// Objects that the plan did not send away are waited for, to report them truly, but they block nothing.
	blocking := slices.ContainsFunc(unsettled, func(n *node) bool {
		return n.Fate == deletion.FateDelete || n.Fate == deletion.FateOrphan
	})
	// A DELETE whose reply was lost may yet take effect.
	inDoubt := r.stopping() && r.unsure && r.lease.Begun
	untouched := r.stopping() && !r.lease.Begun
	waiting := (len(unsettled) > 0 || inDoubt) && !untouched
	switch {
	case waiting && (!r.overdue() || !blocking && !r.stopping() && r.justSettled()):
		return r.record.State, nil
	case r.failed():
		return deletion.StateFailed, nil
	case r.stopping():
		return deletion.StateCancelled, nil
	case blocking && r.age() < deletion.MaxWatch:
		return deletion.StateBlocked, nil
	case blocking:
		return deletion.StateFailed, deletion.Errorf(deletion.CodeTimedOut, "It was still waiting after 30 days.").Failure()
	}
	if unmet := r.unmet(); len(unmet) > 0 {
		return deletion.StateFailed, deletion.Errorf(deletion.CodePlanNotMet,
			"The cluster settled, and %d of the objects did not meet their planned fate, such as %s.", len(unmet), unmet[0].Object,
		).Failure()
	}
	return deletion.StateSucceeded, nil
}

// justSettled reports whether a planned object went so lately that the collector may still be at what it left.
func (t *tracker) justSettled() bool {
	return slices.ContainsFunc(t.nodes, func(n *node) bool {
		return n.gone && !n.stray() && (n.recorded == nil || !n.recorded.Outcome.Gone() || time.Since(n.recorded.At) < controllerGrace)
	})
}

// patience is how long to sleep if no event comes. It grows with the deletion's age, so that old ones cost little.
func (r *run) patience() time.Duration {
	longest := time.Minute
	// The events that would wake it are lost with their replica, so one that is not yet Blocked looks often.
	if r.unsure || r.justSettled() || r.record.State == deletion.StateRunning {
		longest = controllerGrace
	}
	if r.record.Done && r.age() > deletion.MaxWatch {
		longest = time.Hour
	}
	sleep := min(max(r.age()/2, time.Second), longest)
	if r.record.State == deletion.StateRunning && !r.overdue() {
		sleep = min(sleep, r.record.Request.Timeout()-r.age())
	}
	return sleep
}
