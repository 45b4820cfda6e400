package store

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

func idle(context.Context, *Lease) (time.Duration, error) { return time.Hour, nil }

func TestANoticeIsTriedAgainUntilItArrivesOrIsGivenUp(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		for _, name := range []string{"flaky", "gone", "busy"} {
			f.subscribers = append(f.subscribers, Subscriber{Name: name, States: []deletion.State{deletion.StateSucceeded}})
		}
		f.timing.firstRetry = time.Millisecond
		d := f.running(1)
		f.change(d.ID, st.Enter(deletion.StateSucceeded, st.Results(d.Plan.Items, deletion.OutcomeDeleted)...))
		equal(t, "notices that were queued with the change", f.count("river_job WHERE kind = 'deliver'"), 3)

		var tries atomic.Int32
		arrived := make(chan Notice, 3)
		f.work(Workers{Attempt: idle, Deliver: func(_ context.Context, to string, notice Notice) error {
			refused := errors.New("refused")
			if to != "flaky" {
				return &DeliveryError{Err: refused, Final: to == "gone", RetryAfter: time.Hour}
			}
			if arrived <- notice; tries.Add(1) < 3 {
				return refused
			}
			return nil
		}})
		first := receive(t, arrived)
		equal(t, "the notice", *first.Deletion, StateNotice{
			ID: d.ID, State: deletion.StateSucceeded, Done: true, Cluster: "default", Requester: "alice", Step: 4,
			Summary: deletion.ResultSummary{Total: 1, Deleted: 1},
		})
		equal(t, "the later tries", []Notice{receive(t, arrived), receive(t, arrived)}, []Notice{first, first})
		for _, job := range []string{"state = 'completed' AND attempt = 3", "state = 'cancelled' AND attempt = 1", "state = 'retryable' AND attempt = 1"} {
			sandboxtest.Eventually(t, job, func() bool { return f.count("river_job WHERE kind = 'deliver' AND "+job) == 1 })
		}
	})
}

func TestACheckpointIsQueuedOnceItIsDueAndNew(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.subscribers = []Subscriber{{Name: "witness", CheckpointEvery: time.Hour}, {Name: "portal"}}
		announce := func(what string, want int64) {
			st.Check(t, f.announceCheckpoint(f.ctx))
			equal(t, what, f.count("river_job WHERE kind = 'deliver'"), want)
		}
		announce("at the start", 1)
		f.running(1)
		announce("new, and not due", 1)
		f.exec("UPDATE announcements SET at = 0")
		announce("new and due", 2)
		f.exec("UPDATE announcements SET at = 0")
		announce("due, and not new", 2)
	})
}
