package external

import (
	"sync"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// pending holds the reviews that the log does not account for yet: those under way, and those that were missed.
type pending struct {
	mu      sync.Mutex
	running map[*time.Time]bool
	missed  miss
}

// miss is the beginning of a gap that is yet to be logged. It is zero if there is none.
type miss struct {
	from   time.Time
	reason deletion.GapReason
}

// add notes a review. Settle ends it, with a reason if the request went on without its record.
func (p *pending) add(arrived time.Time) (settle func(deletion.GapReason)) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running == nil {
		p.running = map[*time.Time]bool{}
	}
	p.running[&arrived] = true
	return func(reason deletion.GapReason) {
		p.miss(miss{arrived, reason})
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.running, &arrived)
	}
}

func (p *pending) miss(m miss) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if m.reason != "" && (p.missed.reason == "" || m.from.Before(p.missed.from)) {
		p.missed = m
	}
}

// take returns what was missed, and the time before now from which reviews may still be.
func (p *pending) take(now time.Time) (missed miss, through time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	missed, p.missed, through = p.missed, miss{}, now
	for arrived := range p.running {
		if arrived.Before(through) {
			through = *arrived
		}
	}
	return missed, through
}
