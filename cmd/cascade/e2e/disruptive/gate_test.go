package disruptive

import (
	"sync"
	"sync/atomic"
	"testing"
)

// gate holds calls back, so that a test can act between Cascade's decision and its effect.
type gate struct {
	waiting atomic.Int64
	// open lets all calls through, now and later.
	open func()
}

// gate holds the calls that match.
func (p *proxy) gate(t *testing.T, match func(call) bool) *gate {
	opened := make(chan struct{})
	g := &gate{}
	lift := p.apply(t, func(c call) treatment {
		if match(c) {
			g.waiting.Add(1)
			<-opened
		}
		return forward
	})
	g.open = sync.OnceFunc(func() {
		lift()
		close(opened)
	})
	t.Cleanup(g.open)
	return g
}

func (g *gate) reached() bool { return g.waiting.Load() > 0 }

// meanwhile waits until a call is at the gate, makes a change, and opens the gate.
func (g *gate) meanwhile(t *testing.T, change func()) {
	t.Helper()
	eventually(t, "a request to reach the gate", g.reached)
	change()
	g.open()
}

// treat is the rule that gives the calls that match one treatment.
func treat(match func(call) bool, how treatment) rule {
	return func(c call) treatment {
		if match(c) {
			return how
		}
		return forward
	}
}
