package execute

import (
	"slices"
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

// neighbours returns the untracked objects below or inside what is going, owners before their dependents.
func (t *tracker) neighbours(view plan.View) []*plan.Object {
	var found []*plan.Object
	seen := map[types.UID]bool{}
	collect := func(objects []*plan.Object) {
		for _, object := range objects {
			if t.byUID[object.UID] == nil && !seen[object.UID] {
				found, seen[object.UID] = append(found, object), true
			}
		}
	}
	for _, n := range t.where(func(n *node) bool { return n.doomed }) {
		collect(view.Dependents(n.asOwner()))
		if t.namespaces[n.Object.Name] == n && !n.gone {
			collect(view.InNamespace(n.Object.Name))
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
func (t *tracker) adopt(object *plan.Object, started time.Time) *node {
	if t.byUID[object.UID] != nil || t.reported[object.UID] {
		return nil
	}
	item := deletion.Item{Object: object.Ref(), Reason: deletion.ReasonOwnerDeleted}
	for _, owner := range object.Owners {
		if !t.going(owner.UID) {
			item.Via = nil
			break
		}
		item.Via = append(item.Via, owner.UID)
	}
	// Creation times are whole seconds.
	isNew := !object.Created.Before(started.Truncate(time.Second))
	switch namespace := t.namespaces[object.Namespace]; {
	case namespace != nil && namespace.doomed:
		item.Reason, item.Via = deletion.ReasonInNamespace, []types.UID{namespace.Object.UID}
	case item.Via == nil:
		return nil
	case isNew && t.anyCause(&node{Item: item}, (*node).waiting):
		if len(t.reported) >= maxRecreated {
			return nil
		}
		item.Reason = reasonRecreated
	}
	n := t.add(item)
	n.doomed = true
	return n
}

// strays returns the strays that the next attempt must know of.
func (t *tracker) strays() []deletion.Item {
	strays := t.where((*node).stray)
	// A stray that is gone is still the reason why its dependents go.
	causes := map[types.UID]bool{}
	for _, n := range strays {
		for _, uid := range n.Via {
			causes[uid] = causes[uid] || !n.gone
		}
	}
	var items []deletion.Item
	witnessed := map[types.UID]bool{}
	for _, n := range strays {
		// One re-created child is remembered for each owner, so that the blocker holds between two children.
		witness := n.Reason == reasonRecreated && !witnessed[n.Via[0]]
		if witness {
			witnessed[n.Via[0]] = true
		}
		if witness || causes[n.Object.UID] || !n.gone || n.recorded == nil {
			items = append(items, n.Item)
		}
	}
	return items
}

// asStrays makes sure that the work row, which is not signed, names nothing that Cascade would delete or patch.
func asStrays(tracked []deletion.Item) []deletion.Item {
	var strays []deletion.Item
	for _, item := range tracked {
		if len(item.Via) > 0 && !item.Direct() {
			strays = append(strays, deletion.Item{Object: item.Object, Reason: item.Reason, Via: item.Via})
		}
	}
	return strays
}

// discardGoneStrays stops tracking the strays that are gone, and leaves them without a result.
func (t *tracker) discardGoneStrays() {
	t.nodes = slices.DeleteFunc(t.nodes, func(n *node) bool {
		if !n.stray() || !n.gone {
			return false
		}
		delete(t.byUID, n.Object.UID)
		t.reported[n.Object.UID] = true
		return true
	})
}
