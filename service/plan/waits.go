package plan

import (
	"slices"

	"github.com/cascade/cascade/service/deletion"
)

// maxWaits is how many objects one item names in each way that it waits. Each of them is an item with waits of its own.
const maxWaits = 20

func waitOn(waitType deletion.WaitType, o *Object) deletion.Wait {
	return deletion.Wait{Type: waitType, Name: o.Name, Object: new(o.Ref())}
}

// listWaits says of each item that stays while holds last what keeps it.
func (c *cascade) listWaits() {
	var stuck *node
	for _, n := range c.deleted {
		if n.at[mayWhileHeld].gone {
			continue
		}
		if stuck == nil && (n.order == nil || !n.order.last) {
			stuck = n
		}
		if n.at[mayWhileHeld].started {
			n.item.WaitsOn = slices.Concat(n.unmetNeeds(true), n.blockingDependents())
			if !n.at[mustWhileHeld].started { // A race decides whether it gets that far.
				n.item.WaitsOn = slices.Concat(n.awaitedOwners(nil), n.item.WaitsOn)
			}
		} else {
			n.item.WaitsOn = slices.Concat(n.awaitedCauses(), n.unmetNeeds(false))
		}
	}
	for _, n := range c.deleted {
		sooner := n.Terminating || slices.ContainsFunc(n.causes, func(link *cause) bool { return link.fires(mayWhileHeld) })
		if stuck != nil && n.order != nil && n.order.last && !sooner {
			n.item.WaitsOn = append(n.item.WaitsOn, waitOn(deletion.WaitDependent, stuck.Object))
		}
	}
}

// unmetNeeds are its holds and, once it is terminating, the content that stays in it.
func (n *node) unmetNeeds(terminating bool) []deletion.Wait {
	var waits []deletion.Wait
	objects := 0
	for i, need := range n.needs {
		switch {
		case need.met(mayWhileHeld):
		case need.on == nil && need.wait.Object == nil:
			waits = append(waits, need.wait)
		case objects == maxWaits:
		case need.wait.Type != deletion.WaitDependent:
			waits, objects = append(waits, need.wait), objects+1
		case terminating && (int32(i) < n.firstNeeds || n.at[mayWhileHeld].emptied):
			waits, objects = append(waits, waitOn(deletion.WaitDependent, need.on.Object)), objects+1
		}
	}
	return waits
}

func (n *node) blockingDependents() (waits []deletion.Wait) {
	s := &n.at[mayWhileHeld]
	for _, e := range n.dependents {
		inForeground := s.policies.has(foreground) && !s.drained && !e.cleared(mayWhileHeld)
		if len(waits) < maxWaits && (inForeground || s.policies.has(orphan) && e.dependent.denied) {
			waits = append(waits, waitOn(deletion.WaitDependent, e.dependent.Object))
		}
	}
	return waits
}

// awaitedCauses are what must happen before anything sends it a DELETE.
func (n *node) awaitedCauses() (waits []deletion.Wait) {
	if n.denied {
		waits = append(waits, deletion.Wait{Type: deletion.WaitAdmission})
	}
	for _, link := range n.causes {
		switch from := &link.from.at[mayWhileHeld]; {
		case len(waits) == maxWaits || !link.fires(mayFinally) || link.fires(mayWhileHeld):
		case link.timing == laterContent && from.started && !from.emptied:
			waits = append(waits, waitOn(deletion.WaitDependent, link.from.needs[from.needsMet].on.Object))
		case link.stalled != nil && (from.gone || from.started && link.timing != afterwards):
			waits = append(waits, *link.stalled)
		case !from.gone:
			waits = append(waits, waitOn(deletion.WaitOwner, link.from.Object))
		}
	}
	return n.awaitedOwners(waits)
}

// awaitedOwners adds the owners that may stay solid while holds last.
func (n *node) awaitedOwners(waits []deletion.Wait) []deletion.Wait {
	if n.collected(mayFinally) == 0 && n.collected(mayWhileHeld) == 0 {
		return waits
	}
	for _, e := range n.owners {
		if len(waits) < maxWaits && !e.settled() && !e.owner.at[mustWhileHeld].gone &&
			!slices.ContainsFunc(waits, func(w deletion.Wait) bool { return w.Object != nil && w.Object.UID == e.owner.UID }) {
			waits = append(waits, waitOn(deletion.WaitOwner, e.owner.Object))
		}
	}
	return waits
}
