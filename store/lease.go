package store

import (
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"sync"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// ErrLeaseLost says that another attempt may have the deletion by now, or that it is no longer watched. Nothing was written.
var ErrLeaseLost = errors.New("the lease on the deletion was lost")

// Lease is the sole right, for now, to drive one deletion.
type Lease struct {
	ID string
	// Begun and Tracked are the executor's notes to its next attempt. Update saves them.
	Begun   bool
	Tracked []deletion.Item

	store    *Store
	fence    int64
	failures int64
	// verified is the record's row as Load found it, or as this lease last wrote it.
	verified deletionRow

	mu      sync.Mutex
	expires time.Time // By the local clock. Zero once the lease is known to be lost.
	done    bool      // The work row went with the deletion's last result.
}

// Valid reports whether the lease certainly still holds. A process that was paused learns here that it must send nothing.
func (l *Lease) Valid() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	// The monotonic clock stops while a machine is suspended, and the wall clock can be set back: ask both.
	return now.Before(l.expires) && now.Round(0).Before(l.expires.Round(0))
}

// extend notes a claim or renewal that was sent at a time. The margin leaves a request time to arrive.
func (l *Lease) extend(sent time.Time) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.done {
		l.expires = sent.Add(l.store.timing.lease * 4 / 5)
	}
}

func (l *Lease) end(done bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.expires, l.done = time.Time{}, l.done || done
}

func (l *Lease) isDone() bool {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.done
}

// Load is Store.Verified for the lease's holder.
func (l *Lease) Load(ctx context.Context) (*Verified, error) {
	verified, row, err := l.store.verified(ctx, l.ID)
	if err == nil {
		l.verified = row
	}
	return verified, err
}

// Update is Store.Update for the lease's holder. It also saves Begun and Tracked, even when there are no changes.
func (l *Lease) Update(ctx context.Context, fn Decide) (*deletion.Deletion, error) {
	return l.update(ctx, func(_ session, r *record) ([]deletion.Change, error) { return decide(r, fn) })
}

func (l *Lease) update(ctx context.Context, fn func(session, *record) ([]deletion.Change, error)) (*deletion.Deletion, error) {
	var written *record
	d, err := l.store.update(ctx, l.ID, l.verified.Objects, nil, func(tx session, r *record) ([]deletion.Change, error) {
		if written = r; !r.Deletion.Watched() {
			return nil, passed{ErrLeaseLost}
		}
		// Someone else has written the row: rightly, as a cancel does, or not. The holder is about to act on it.
		if r.stored != l.verified {
			if _, err := l.store.verifyLogged(tx, r); err != nil {
				return nil, err
			}
		}
		changes, err := fn(tx, r)
		if err != nil {
			return nil, err
		}
		var enc encoder
		tracked := enc.text(l.Tracked)
		if enc.err != nil {
			return nil, enc.err
		}
		// This locks the row, so the lease cannot pass to another attempt before the commit.
		fenced := tx.Exec("UPDATE work SET begun = ?, tracked = ? WHERE id = ? AND fence = ? AND phase = 'leased'",
			l.Begun, tracked, l.ID, l.fence)
		if fenced.Error == nil && fenced.RowsAffected == 0 {
			return nil, passed{ErrLeaseLost}
		}
		return changes, fenced.Error
	})
	if err == nil {
		l.verified = written.stored
	}
	if done := err == nil && !d.Watched(); done || errors.Is(err, ErrLeaseLost) {
		l.end(done)
	}
	return d, err
}

// claim takes the lease on a queued deletion. It returns nil for any other.
func (s *Store) claim(ctx context.Context, id string) (*Lease, error) {
	var found []struct {
		Fence, Failures int64
		Begun           bool
		Tracked         string
	}
	var sent time.Time
	err := s.write(ctx, func(q session) error {
		sent = time.Now()
		return q.Raw(`UPDATE work SET phase = 'leased', fence = fence + 1, woken = '', due_at = ? WHERE id = ? AND phase = 'queued'
			RETURNING fence, failures, begun, tracked`, q.after(s.timing.lease), id).Scan(&found).Error
	})
	if err != nil || len(found) == 0 {
		return nil, err
	}
	l := &Lease{ID: id, Begun: found[0].Begun, store: s, fence: found[0].Fence, failures: found[0].Failures}
	l.extend(sent)
	l.Tracked, err = decode[[]deletion.Item](found[0].Tracked)
	return l, err
}

// keep renews the lease until ctx ends or the lease is lost.
func (l *Lease) keep(ctx context.Context) {
	s := l.store
	for sleep(ctx, s.timing.lease/5) && !l.isDone() {
		sent, renewed := time.Now(), false
		err := s.write(ctx, func(q session) error {
			result := q.Exec("UPDATE work SET due_at = ? WHERE id = ? AND fence = ? AND phase = 'leased'", q.after(s.timing.lease), l.ID, l.fence)
			renewed = result.RowsAffected == 1
			return result.Error
		})
		switch {
		case renewed:
			l.extend(sent)
		case err == nil, !l.Valid():
			l.end(false)
			return
		}
	}
}

// release ends the lease, and queues the deletion or lets it sleep.
func (l *Lease) release(ctx context.Context, again time.Duration, failures int64) error {
	l.end(false)
	return l.store.transact(ctx, func(tx session) error {
		var woken []string
		err := tx.Raw(`UPDATE work SET phase = 'idle', due_at = ?, failures = ? WHERE id = ? AND fence = ? AND phase = 'leased'
			RETURNING woken`, tx.after(again), failures, l.ID, l.fence).Scan(&woken).Error
		switch {
		case err != nil || len(woken) == 0:
			return err
		case woken[0] == queueRun:
			return l.store.requeue(tx, l.ID, queueRun)
		case again <= 0 || woken[0] != "" && failures == 0: // A stream of events must not defeat the back-off.
			return l.store.requeue(tx, l.ID, queueWatch)
		}
		return nil
	})
}

// attempt runs fn under a lease, and returns how long the deletion then sleeps. When the database fails it, the sweep
// makes up for it.
func (s *Store) attempt(ctx context.Context, id string, fn func(context.Context, *Lease) (time.Duration, error)) time.Duration {
	l, err := s.claim(ctx, id)
	if err != nil {
		s.log.WarnContext(ctx, "a deletion could not be claimed", "deletion", id, "error", err)
		return 0
	}
	if l == nil {
		return 0
	}
	again, err := l.run(ctx, fn)
	if l.isDone() {
		return 0
	}
	var failures int64
	switch {
	case ctx.Err() != nil: // This process is stopping, and another should go on at once.
		again = 0
	case err != nil:
		failures = l.failures + 1
		again = min(250*time.Millisecond<<min(l.failures, 10), 15*time.Second)
		s.log.WarnContext(ctx, "an attempt failed", "deletion", id, "retryIn", again, "error", err)
	}
	if err := l.release(context.WithoutCancel(ctx), again, failures); err != nil {
		s.log.WarnContext(ctx, "a lease could not be released, and will run out", "deletion", id, "error", err)
	}
	return again
}

func (l *Lease) run(ctx context.Context, fn func(context.Context, *Lease) (time.Duration, error)) (again time.Duration, err error) {
	ctx, cancel := context.WithCancelCause(ctx)
	var keeper sync.WaitGroup
	defer keeper.Wait()
	defer cancel(nil)
	keeper.Go(func() {
		if l.keep(ctx); !l.isDone() {
			cancel(ErrLeaseLost)
		}
	})
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	return fn(ctx, l)
}
