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
			f.subscribers = append(f.subscribers, Subscriber{Name: name, Fingerprint: name, States: []deletion.State{deletion.StateSucceeded}})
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
				return &DeliveryError{Err: refused, Gone: to == "gone", RetryAfter: time.Hour}
			}
			if arrived <- notice; tries.Add(1) < 3 {
				return refused
			}
			return nil
		}})
		first := receive(t, arrived)
		equal(t, "the notice", *first.Deletion, StateNotice{
			ID: d.ID, State: deletion.StateSucceeded, Done: true, Cluster: "default", Source: deletion.SourceAPI, Requester: "alice", Step: 4,
			Summary: deletion.ResultSummary{Total: 1, Deleted: 1},
		})
		equal(t, "the later tries", []Notice{receive(t, arrived), receive(t, arrived)}, []Notice{first, first})
		for _, job := range []string{"state = 'completed' AND attempt = 3", "state = 'cancelled' AND attempt = 1", "state = 'retryable' AND attempt = 1"} {
			sandboxtest.Eventually(t, job, func() bool { return f.count("river_job WHERE kind = 'deliver' AND "+job) == 1 })
		}
	})
}

func TestAnEndpointThatIsGoneIsSentNothingUntilItChanges(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.subscribers = []Subscriber{{Name: "portal", Fingerprint: "old", States: []deletion.State{deletion.StateRunning}}}
		var tries atomic.Int64
		stop := f.work(Workers{Attempt: idle, Deliver: func(context.Context, string, Notice) error {
			tries.Add(1)
			return &DeliveryError{Err: errors.New("410"), Gone: true}
		}})
		for n := range int64(2) {
			f.running(1)
			sandboxtest.Eventually(t, "the notice to be given up", func() bool { return f.count("river_job WHERE state = 'cancelled'") == n+1 })
		}
		stop()
		equal(t, "tries", tries.Load(), 1)
		equal(t, "gone", st.Must(f.GoneEndpoints(f.ctx)), map[string]bool{"portal": true})
		f.subscribers[0].Fingerprint = "new"
		equal(t, "gone, once it has changed", st.Must(f.GoneEndpoints(f.ctx)), map[string]bool{"portal": false})
	})
}

func TestANoticeThatWasInFlightAtACrashIsSentAgainSoon(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.subscribers = []Subscriber{{Name: "portal", States: []deletion.State{deletion.StateRunning}}}
		f.timing.firstRetry = time.Millisecond
		d := f.running(1)
		aMinuteAgo := "datetime('now', '-1 minute')"
		if f.postgres != nil {
			aMinuteAgo = "now() - interval '1 minute'"
		}
		f.exec("UPDATE river_job SET state = 'running', attempt = 1, attempted_at = " + aMinuteAgo + " WHERE kind = 'deliver'")
		arrived := make(chan Notice, 1)
		f.work(Workers{Attempt: idle, Deliver: func(_ context.Context, _ string, notice Notice) error {
			arrived <- notice
			return nil
		}})
		equal(t, "the notice", receive(t, arrived).Deletion.ID, d.ID)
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
