package restore

import (
	"context"
	"errors"
	"sync"

	"golang.org/x/sync/semaphore"
)

// ErrBusy says that too many are waiting at a Gate already.
var ErrBusy = errors.New("too many are waiting")

// Gate bounds the work in progress, and so its memory. One party, such as a caller or a cluster that hangs, gets at
// most half of the room, and half of the places in the queue.
type Gate struct {
	room, queue int64
	all         *semaphore.Weighted

	mu      sync.Mutex
	present int64
	parties map[string]*party
}

type party struct {
	share   *semaphore.Weighted
	present int64
}

// NewGate makes a gate with room for a weight of work, and places for a number who work or wait.
func NewGate(room, queue int64) *Gate {
	return &Gate{room: room, queue: queue, all: semaphore.NewWeighted(room), parties: map[string]*party{}}
}

// Enter waits its turn. The weight is at most half of the room.
func (g *Gate) Enter(ctx context.Context, name string, weight int64) (leave func(), err error) {
	p := g.join(name)
	if p == nil {
		return nil, ErrBusy
	}
	if err = p.share.Acquire(ctx, weight); err == nil {
		if err = g.all.Acquire(ctx, weight); err == nil {
			return func() {
				g.all.Release(weight)
				p.share.Release(weight)
				g.part(name, p)
			}, nil
		}
		p.share.Release(weight)
	}
	g.part(name, p)
	return nil, err
}

func (g *Gate) join(name string) *party {
	g.mu.Lock()
	defer g.mu.Unlock()
	p := g.parties[name]
	if p == nil {
		p = &party{share: semaphore.NewWeighted(g.room / 2)}
	}
	if g.present >= g.queue || p.present >= g.queue/2 {
		return nil
	}
	g.parties[name] = p
	g.present++
	p.present++
	return p
}

func (g *Gate) part(name string, p *party) {
	g.mu.Lock()
	defer g.mu.Unlock()
	g.present--
	if p.present--; p.present == 0 {
		delete(g.parties, name)
	}
}
