package execute

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

const (
	// reasonRecreated marks a stray that was made after its owner began to terminate.
	reasonRecreated deletion.Reason = "Recreated"
	// maxRecreated bounds the results that an operator can cause by making children without end.
	maxRecreated = 1000
)

// observe reads every object that is not yet final, live, and judges what is going to go.
func (r *run) observe(ctx context.Context) {
	deleted := r.watch.drain()
	r.noteDeleted(deleted)
	r.read(ctx, r.where(func(n *node) bool { return !r.final(n) }))
	r.judge(r.stopping())
	if found := r.findStrays(ctx, deleted); len(found) > 0 {
		r.read(ctx, found)
		r.judge(r.stopping())
	}
}

// noteDeleted takes DELETED events as the proof that they are.
func (r *run) noteDeleted(deleted []*plan.Object) {
	for _, object := range deleted {
		if n := r.byUID[object.UID]; n != nil && !r.final(n) {
			n.object, n.gone, n.unread = nil, true, nil
		}
	}
}

func (r *run) read(ctx context.Context, nodes []*node) {
	if len(nodes) == 0 {
		return
	}
	sightings, err := r.cluster.Observe(ctx, deletion.Each(nodes, func(n *node) deletion.ObjectRef { return n.Object }))
	for i, n := range nodes {
		n.sent, n.vanished = false, false
		if err != nil {
			n.object, n.unread = nil, err
		} else {
			seen := sightings[i]
			n.object, n.gone, n.replacedBy, n.unread = seen.Object, seen.Gone, seen.ReplacedBy, seen.Err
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

// findStrays starts tracking objects that go with the cascade though the plan lacked them, and notes replacements.
// It returns the strays that are yet to be read. The index only suggests them, so failing to read it loses nothing
// that was promised.
func (r *run) findStrays(ctx context.Context, deleted []*plan.Object) []*node {
	var candidates []*plan.Object
	err := r.cluster.Read(ctx, deletion.Cached, nil, func(view plan.View) error {
		candidates = r.neighbours(view)
		return nil
	})
	if err != nil {
		r.Log.DebugContext(ctx, "cannot look for unplanned dependents", "deletion", r.record.ID, "error", err)
	}
	var unread []*node
	for _, object := range candidates {
		if n := r.adopt(object); n != nil {
			unread = append(unread, n)
		}
	}
	if r.lease.Begun {
		for _, object := range deleted {
			if n := r.adopt(object); n != nil {
				n.gone = true
			}
		}
	}
	return unread
}

// neighbours returns the untracked objects below or inside what is going, owners before their dependents.
func (r *run) neighbours(view plan.View) []*plan.Object {
	var found []*plan.Object
	seen := map[types.UID]bool{}
	collect := func(objects []*plan.Object) {
		for _, object := range objects {
			if r.byUID[object.UID] == nil && !seen[object.UID] {
				found, seen[object.UID] = append(found, object), true
			}
		}
	}
	for _, n := range r.where(func(n *node) bool { return n.doomed }) {
		collect(view.Dependents(n.asOwner()))
		if r.namespaces[n.Object.Name] == n && !n.gone {
			collect(view.InNamespace(n.Object.Name))
		}
		if n.gone && n.replacedBy == "" {
			if successor := view.Find(plan.KeyOf(n.Object)); successor != nil && successor.UID != n.Object.UID {
				n.replacedBy = successor.UID
			}
		}
	}
	for i := 0; i < len(found); i++ {
		collect(view.Dependents(found[i]))
	}
	return found
}

// asOwner is enough of the object to look up its dependents, also once it is gone.
func (n *node) asOwner() *plan.Object {
	if n.object != nil {
		return n.object
	}
	kind := schema.FromAPIVersionAndKind(n.Object.APIVersion, n.Object.Kind)
	return &plan.Object{
		Resource: &plan.Resource{
			GroupVersionResource: kind.GroupVersion().WithResource(n.Object.Resource),
			Kind:                 kind.Kind, Namespaced: n.Object.Namespace != "",
		},
		Namespace: n.Object.Namespace, Name: n.Object.Name, UID: n.Object.UID,
	}
}

// adopt tracks an object if it is new and goes with the cascade.
func (r *run) adopt(object *plan.Object) *node {
	if r.byUID[object.UID] != nil || r.reported[object.UID] {
		return nil
	}
	item := deletion.Item{Object: object.Ref(), Reason: deletion.ReasonOwnerDeleted}
	for _, owner := range object.Owners {
		if !r.going(owner.UID) {
			item.Via = nil
			break
		}
		item.Via = append(item.Via, owner.UID)
	}
	// Creation times are whole seconds.
	isNew := !object.Created.Before(r.record.StartedAt.Truncate(time.Second))
	switch namespace := r.namespaces[object.Namespace]; {
	case namespace != nil && namespace.doomed:
		item.Reason, item.Via = deletion.ReasonInNamespace, []types.UID{namespace.Object.UID}
	case item.Via == nil:
		return nil
	case isNew && r.anyCause(&node{Item: item}, (*node).waiting):
		if len(r.reported) >= maxRecreated {
			return nil
		}
		item.Reason = reasonRecreated
	}
	n := r.add(item)
	n.doomed = true
	return n
}

// strays returns the strays that the next attempt must know of.
func (t *tracker) strays() []deletion.Item {
	var items []deletion.Item
	witnessed := map[types.UID]bool{}
	for _, n := range t.where((*node).stray) {
		// One re-created child is remembered for each owner, so that the blocker holds between two children.
		witness := n.Reason == reasonRecreated && !witnessed[n.Via[0]]
		if witness {
			witnessed[n.Via[0]] = true
		}
		if witness || !n.gone || n.recorded == nil {
			items = append(items, n.Item)
		}
	}
	return items
}
