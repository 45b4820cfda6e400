package store

import (
	"cmp"
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
)

// Every append holds the log's head until its commit has reached the disk. So small changes that arrive together share
// a transaction, each behind a savepoint of its own: one head, one signature and one flush serve them all.
const (
	// maxSharers stays below the 64 subtransactions that Postgres tracks cheaply.
	maxSharers = 32
	// sharedCommits run at once, so that one prepares while another holds the head.
	sharedCommits = 2
	// maxSharedObjects is the size past which a record's changes would keep others waiting, and commit alone.
	maxSharedObjects = 100
)

// part writes one record's rows, and returns the entries that must be appended in the same transaction.
type part = func(tx session) ([]draft, error)

// sharer is a part that waits for a commit.
type sharer struct {
	id    string
	write part
	err   error
	done  chan struct{}
}

type commitQueue struct {
	mu      sync.Mutex
	waiting []*sharer
	running int
}

// commitAlone gives a part a transaction of its own.
func (s *Store) commitAlone(ctx context.Context, write part) error {
	return s.transact(ctx, func(tx session) error {
		drafts, err := write(tx)
		if err == nil && len(drafts) > 0 {
			_, err = s.append(tx, drafts...)
		}
		return err
	})
}

// commitPart commits a part of the record with this id, together with others' if the record has few objects.
func (s *Store) commitPart(ctx context.Context, id string, objects int64, write part) error {
	if objects > maxSharedObjects {
		return s.commitAlone(ctx, write)
	}
	q, own := &s.commits, &sharer{id: id, write: write, done: make(chan struct{})}
	q.mu.Lock()
	if q.waiting = append(q.waiting, own); q.running < sharedCommits {
		q.running++
		go s.drainCommits(context.WithoutCancel(ctx))
	}
	q.mu.Unlock()

	select {
	case <-own.done:
	case <-ctx.Done():
		if q.withdraw(own) {
			return unavailable(context.Cause(ctx))
		}
		<-own.done
	}
	return own.err
}

func (q *commitQueue) withdraw(own *sharer) (wasWaiting bool) {
	q.mu.Lock()
	defer q.mu.Unlock()
	at := slices.Index(q.waiting, own)
	if at >= 0 {
		q.waiting = slices.Delete(q.waiting, at, at+1)
	}
	return at >= 0
}

// take returns the next sharers. With none left, its caller must end.
func (q *commitQueue) take() []*sharer {
	q.mu.Lock()
	defer q.mu.Unlock()
	taken := slices.Clone(q.waiting[:min(len(q.waiting), maxSharers)])
	if q.waiting = slices.Delete(q.waiting, 0, len(taken)); len(taken) == 0 {
		q.running--
	}
	return taken
}

func (s *Store) drainCommits(ctx context.Context) {
	for sharers := s.commits.take(); len(sharers) > 0; sharers = s.commits.take() {
		// All replicas lock records in the same order.
		slices.SortStableFunc(sharers, func(a, b *sharer) int { return cmp.Compare(a.id, b.id) })
		err := s.commitAlone(ctx, func(tx session) ([]draft, error) { return writeAll(tx, sharers) })
		for _, each := range sharers {
			each.err = cmp.Or(each.err, err)
			close(each.done)
		}
	}
}

// writeAll takes back the part that fails, and no other.
func writeAll(tx session, sharers []*sharer) (all []draft, err error) {
	if len(sharers) == 1 {
		return sharers[0].run(tx)
	}
	for _, each := range sharers {
		if err := tx.Exec("SAVEPOINT part").Error; err != nil {
			return nil, err
		}
		drafts, err := each.run(tx)
		if err == nil {
			all = append(all, drafts...)
			continue
		}
		each.err = answer(tx.Statement.Context, err)
		if err := tx.Exec("ROLLBACK TO SAVEPOINT part").Error; err != nil {
			return nil, err
		}
	}
	return all, nil
}

// run keeps a panic from ending the process, as its caller's own goroutine would have.
func (s *sharer) run(tx session) (drafts []draft, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = internal(fmt.Errorf("panic: %v\n%s", p, debug.Stack()))
		}
	}()
	return s.write(tx)
}
