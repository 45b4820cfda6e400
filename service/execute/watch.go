package execute

import (
	"context"
	"slices"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

const (
	// abandonAfter is how long past its due time a watch is kept. By then another replica has the deletion.
	abandonAfter = 2 * time.Minute
	wakeTimeout  = 10 * time.Second
)

// watch listens to the index for one deletion, during and between the attempts that this replica makes.
//
// It is an accelerator: losing it delays the next attempt until the deletion is due, and changes no planned result.
type watch struct {
	wake func()

	mu          sync.Mutex
	unsubscribe func()
	// deleted are the objects seen to go since the last take.
	deleted []*plan.Object
	// dirty is set by any event since the cluster was last read.
	dirty bool
	// resting is how each object stood when the deletion went to sleep, and nil while an attempt runs.
	resting map[types.UID]*plan.Object
	// debounce gathers a burst of events into one attempt.
	debounce      time.Duration
	alarm, expiry *time.Timer
}

// alike reports whether two versions of an object agree in all that can move a deletion on, as after a status update.
func alike(a, b *plan.Object) bool {
	return a.Terminating == b.Terminating && slices.Equal(a.Finalizers, b.Finalizers) && slices.Equal(a.Owners, b.Owners)
}

// follow returns the deletion's watch, listening for the objects that the attempt tracks.
func (e *Executor) follow(r *run) *watch {
	id := r.record.ID
	e.mu.Lock()
	w := e.watches[id]
	if w == nil {
		w = &watch{wake: func() { e.wake(id) }, expiry: time.AfterFunc(abandonAfter, func() { e.forget(id) })}
		if e.watches == nil {
			e.watches = map[string]*watch{}
		}
		e.watches[id] = w
	}
	e.mu.Unlock()

	w.mu.Lock()
	w.resting = nil
	w.disarm()
	w.expiry.Stop()
	w.mu.Unlock()
	w.subscribe(r)
	return w
}

func (e *Executor) wake(id string) {
	ctx, cancel := context.WithTimeout(context.Background(), wakeTimeout)
	defer cancel()
	if active, err := e.Store.Wake(ctx, id); err != nil {
		e.Log.Debug("cannot wake a deletion; it runs when it is due", "deletion", id, "error", err)
	} else if !active {
		e.forget(id)
	}
}

func (e *Executor) forget(id string) {
	e.mu.Lock()
	w := e.watches[id]
	delete(e.watches, id)
	e.mu.Unlock()
	if w != nil {
		w.expiry.Stop()
		w.listen(nil)
	}
}

func (w *watch) subscribe(r *run) {
	uids := make([]types.UID, len(r.nodes))
	for i, n := range r.nodes {
		uids[i] = n.Object.UID
	}
	for _, blocker := range r.record.Blockers {
		// A Node's heartbeats say nothing of its pods.
		if blocker.Cause != nil && blocker.Type != deletion.WaitKubelet {
			uids = append(uids, blocker.Cause.UID)
		}
	}
	var namespaces []string
	for name, n := range r.namespaces {
		if !n.gone {
			namespaces = append(namespaces, name)
		}
	}
	w.listen(r.cluster.Subscribe(uids, namespaces, w.hear))
}

// listen ends the previous subscription only once the next has begun, so that no event falls between them.
func (w *watch) listen(unsubscribe func()) {
	w.mu.Lock()
	previous := w.unsubscribe
	w.unsubscribe = unsubscribe
	w.mu.Unlock()
	if previous != nil {
		previous()
	}
}

func (w *watch) hear(event cluster.Event) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if event.Deleted {
		w.deleted = append(w.deleted, event.Object)
	} else if before, known := w.resting[event.Object.UID]; known && alike(before, event.Object) {
		return
	}
	w.dirty = true
	if w.resting != nil {
		w.arm()
	}
}

func (w *watch) arm() {
	if w.alarm == nil {
		w.alarm = time.AfterFunc(w.debounce, func() {
			// Another replica may take the attempt, so the next event must be able to ring again.
			w.mu.Lock()
			w.alarm = nil
			w.mu.Unlock()
			w.wake()
		})
	}
}

func (w *watch) disarm() {
	if w.alarm != nil {
		w.alarm.Stop()
		w.alarm = nil
	}
}

// take returns the objects seen to go since it was last called.
func (w *watch) take() []*plan.Object {
	w.mu.Lock()
	defer w.mu.Unlock()
	deleted := w.deleted
	w.deleted = nil
	return deleted
}

// markClean forgets that there were events, because the caller is about to read the cluster.
func (w *watch) markClean() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.dirty = false
}

// sleep has the deletion woken when one of its objects changes.
func (w *watch) sleep(r *run) {
	w.subscribe(r)
	resting := map[types.UID]*plan.Object{}
	for _, n := range r.where(func(n *node) bool { return n.object != nil }) {
		resting[n.Object.UID] = n.object
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	// A long wait need not be followed as closely as a short one, and a large deletion is dearer to look at.
	w.resting, w.debounce = resting, min(r.age()/20, time.Second)+time.Duration(len(r.nodes))*100*time.Microsecond
	if w.dirty {
		w.arm()
	}
}
