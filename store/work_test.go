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

func succeed(ctx context.Context, l *Lease) (time.Duration, error) {
	_, err := l.Update(ctx, st.Make(st.Enter(deletion.StateSucceeded)))
	return 0, err
}

func (f *fixture) awaitDone(id string) {
	f.t.Helper()
	changed, cancel := f.Changed(id)
	defer cancel()
	for !f.get(id).Done {
		receive(f.t, changed)
	}
}

func TestAttemptsGoOnUntilDone(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		d := f.running(2)
		var attempts atomic.Int32
		f.work(Workers{Attempt: func(ctx context.Context, l *Lease) (time.Duration, error) {
			switch attempts.Add(1) {
			case 1:
				l.Begun, l.Tracked = true, d.Plan.Items
				_, err := l.Update(ctx, st.Make())
				return 0, err
			case 2:
				return time.Hour, errors.New("a passing fault")
			case 3:
				panic("a bug")
			case 4:
				return 10 * time.Millisecond, nil
			case 5: // Woken while it runs.
				_, err := f.Wake(ctx, l.ID)
				return time.Hour, err
			}
			if !l.Begun || len(l.Tracked) != 2 {
				t.Errorf("the notes were lost: %v, %v", l.Begun, l.Tracked)
			}
			return succeed(ctx, l)
		}})
		f.awaitDone(d.ID)
		equal(t, "attempts", attempts.Load(), 6)
		equal(t, "active", st.Must(f.Wake(f.ctx, d.ID)), false)
	})
}

func TestASleeperIsWokenByWakeAndByAnAction(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		attempts := make(chan string, 10)
		f.work(Workers{Attempt: func(_ context.Context, l *Lease) (time.Duration, error) {
			attempts <- l.ID
			return time.Hour, nil
		}})
		d := f.running(1)
		sleeps := func() {
			t.Helper()
			equal(t, "id", receive(t, attempts), d.ID)
			sandboxtest.Eventually(t, "sleep", func() bool { return f.count("work WHERE phase = 'idle'") == 1 })
		}
		sleeps()
		equal(t, "active", st.Must(f.Wake(f.ctx, d.ID)), true)
		sleeps()
		f.change(d.ID, deletion.Change{Type: deletion.ChangeAction, Action: &deletion.Action{Type: deletion.ActionCancel}})
		sleeps()
	})
}

func TestALostJobIsMadeAgain(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		d := f.running(1)
		f.exec("DELETE FROM river_job")
		f.exec("UPDATE work SET due_at = 1")
		f.work(Workers{Attempt: succeed})
		f.awaitDone(d.ID)
	})
}

func TestAPausedHolderIsFencedOff(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		d := f.running(1)
		paused := st.Must(f.claim(f.ctx, d.ID))
		if st.Must(f.claim(f.ctx, d.ID)) != nil {
			t.Fatal("a leased deletion was claimed again")
		}
		f.exec("UPDATE work SET due_at = 1")
		st.Check(t, f.sweep(f.ctx))
		heir := st.Must(f.claim(f.ctx, d.ID))

		_, err := succeed(f.ctx, paused)
		if !errors.Is(err, ErrLeaseLost) || !errors.Is(paused.Capture().Put(f.ctx, []byte{1}), ErrLeaseLost) {
			t.Fatalf("got %v", err)
		}
		st.Check(t, paused.release(f.ctx, 0, 0))
		equal(t, "valid", paused.Valid(), false)
		equal(t, "snapshots", f.count("snapshots"), 0)
		st.Must(succeed(f.ctx, heir))
	})
}

func TestALeaseIsRenewedAndItsLossEndsTheAttempt(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.timing.lease = 3 * time.Second
		l := st.Must(f.claim(f.ctx, f.running(1).ID))
		due := func() (at int64) {
			st.Check(t, f.reader.Raw("SELECT due_at FROM work").Scan(&at).Error)
			return at
		}
		first := due()
		_, err := l.run(f.ctx, func(ctx context.Context, _ *Lease) (time.Duration, error) {
			sandboxtest.Eventually(t, "a renewal", func() bool { return due() > first })
			f.exec("UPDATE work SET fence = fence + 1")
			receive(t, ctx.Done())
			return 0, context.Cause(ctx)
		})
		if !errors.Is(err, ErrLeaseLost) || l.Valid() {
			t.Fatalf("got %v, and valid is %v", err, l.Valid())
		}
		l.extend(time.Now().Add(-f.timing.lease))
		equal(t, "valid after a long pause", l.Valid(), false)
	})
}

func TestStoppingHandsAnAttemptOver(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		f.timing.grace = 10 * time.Millisecond
		began := make(chan struct{}, 1)
		stop := f.work(Workers{Attempt: func(ctx context.Context, _ *Lease) (time.Duration, error) {
			nudge(began)
			<-ctx.Done()
			return time.Hour, ctx.Err()
		}})
		d := f.running(1)
		receive(t, began)
		stop()
		equal(t, "queued", f.count("work WHERE phase = 'queued'"), 1)
		f.work(Workers{Attempt: succeed})
		f.awaitDone(d.ID)
	})
}

func TestReplicasShareWorkAndSeeEachOthersChanges(t *testing.T) {
	t.Parallel()
	front := open(t, postgresConfig(t))
	var attempts atomic.Int32
	for range 2 {
		open(t, front.cfg).work(Workers{Attempt: func(ctx context.Context, l *Lease) (time.Duration, error) {
			attempts.Add(1)
			return succeed(ctx, l)
		}})
	}
	var ids []string
	for range 40 {
		ids = append(ids, front.running(1).ID)
	}
	for _, id := range ids {
		front.awaitDone(id)
	}
	equal(t, "attempts", attempts.Load(), 40)
}
