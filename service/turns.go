package service

import (
	"context"
	"runtime"
	"sync"

	"golang.org/x/sync/semaphore"
)

// turns keeps one caller's large previews to half of the processors, so that the others' small ones stay quick.
type turns struct {
	mu       sync.Mutex
	byCaller map[string]*callerTurns
}

type callerTurns struct {
	*semaphore.Weighted
	users int
}

// turn is one preview's. It costs nothing unless it is taken.
type turn struct {
	all    *turns
	caller string
	held   *callerTurns
}

func (all *turns) of(caller string) *turn { return &turn{all: all, caller: caller} }

// take waits for the turn, unless it is held already.
func (t *turn) take(ctx context.Context) error {
	if t.held != nil {
		return nil
	}
	own := t.all.count(t.caller, +1)
	if err := own.Acquire(ctx, 1); err != nil {
		t.all.count(t.caller, -1)
		return err
	}
	t.held = own
	return nil
}

func (t *turn) end() {
	if t.held != nil {
		t.held.Release(1)
		t.all.count(t.caller, -1)
	}
}

// count forgets a caller whose last preview has ended.
func (all *turns) count(caller string, delta int) *callerTurns {
	all.mu.Lock()
	defer all.mu.Unlock()
	own := all.byCaller[caller]
	if own == nil {
		own = &callerTurns{Weighted: semaphore.NewWeighted(int64(max(1, runtime.GOMAXPROCS(0)/2)))}
		all.byCaller[caller] = own
	}
	if own.users += delta; own.users == 0 {
		delete(all.byCaller, caller)
	}
	return own
}
