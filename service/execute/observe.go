package execute

import (
	"context"
	"slices"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// observe reads every object that is not yet final, live, and judges what is going to go.
func (r *run) observe(ctx context.Context) {
	r.watch.markClean()
	r.noteDeleted()
	r.read(ctx, r.where(func(n *node) bool { return !r.final(n) }))
	r.noteOvertaken()
	r.judge(r.stopping())
	r.lookAround(ctx)
	r.judge(r.stopping())
}

// noteDeleted takes DELETED events as the proof that they are.
func (r *run) noteDeleted() {
	for _, object := range r.watch.take() {
		if n := r.byUID[object.UID]; n == nil {
			r.unplanned = append(r.unplanned, object)
		} else if !r.final(n) {
			n.object, n.gone, n.unread = nil, true, nil
		}
	}
}

func (r *run) read(ctx context.Context, nodes []*node) {
	if len(nodes) == 0 {
		return
	}
	sightings, err := r.cluster.Observe(ctx, refsOf(nodes))
	for i, n := range nodes {
		n.sent, n.vanished = false, false
		if err != nil {
			n.object, n.unread = nil, err
		} else {
			seen := sightings[i]
			n.object, n.gone, n.replacedBy, n.unread = seen.Object, seen.Gone, seen.ReplacedBy, seen.Err
		}
		if n.untouched() {
			n.spared = n.object
		}
		r.unsure = r.unsure || n.unread != nil
	}
}

// blind marks everything unread, when the cluster cannot even be asked.
func (r *run) blind(cause error) {
	for _, n := range r.where(func(n *node) bool { return !r.final(n) }) {
		n.unread = cause
	}
	r.unsure = true
	r.judge(r.stopping())
}

// lookAround starts tracking objects that go with the cascade though the plan lacked them, and notes replacements.
// The index only suggests both, so failing to read it loses nothing that was promised.
func (r *run) lookAround(ctx context.Context) {
	var candidates []*plan.Object
	var replaced []*node
	err := r.cluster.Read(ctx, deletion.Cached, nil, func(view plan.View) error {
		candidates = r.neighbours(view)
		replaced = r.where(func(n *node) bool {
			return n.gone && n.replacedBy == "" && holdsAnother(view, n.Object)
		})
		return nil
	})
	if err != nil {
		r.Log.DebugContext(ctx, "cannot look for unplanned dependents", "deletion", r.record.ID, "error", err)
	}
	var unread []*node
	for _, object := range candidates {
		if n := r.adopt(object, *r.record.StartedAt); n != nil {
			unread = append(unread, n)
		}
	}
	// What had left the index by then is among the events.
	r.noteDeleted()
	for _, object := range r.unplanned {
		if n := r.adopt(object, *r.record.StartedAt); n != nil {
			n.gone = true
		}
	}
	r.unplanned = nil
	r.read(ctx, slices.DeleteFunc(unread, r.final))
	if !r.lease.Begun {
		r.discardGoneStrays()
	}
	r.noteSuccessors(ctx, replaced)
}

func holdsAnother(view plan.View, ref deletion.ObjectRef) bool {
	holder := view.Find(plan.KeyOf(ref))
	return holder != nil && holder.UID != ref.UID
}

// noteSuccessors asks the cluster itself, since an index that lags could offer a predecessor.
func (r *run) noteSuccessors(ctx context.Context, nodes []*node) {
	if len(nodes) == 0 {
		return
	}
	if sightings, err := r.cluster.Observe(ctx, refsOf(nodes)); err == nil {
		for i, n := range nodes {
			n.replacedBy = sightings[i].ReplacedBy
		}
	}
}

func refsOf(nodes []*node) []deletion.ObjectRef {
	return deletion.Each(nodes, func(n *node) deletion.ObjectRef { return n.Object })
}
