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

// listWaits says of each item that may stay while holds last what keeps it. Where a race decides how far its deletion
// gets, that is what it waits on either way.
func (c *cascade) listWaits() {
	var stuck *node
	for _, n := range c.deleted {
		may, must := &n.at[mayWhileHeld], &n.at[mustWhileHeld]
		if must.gone {
			continue
		}
		if stuck == nil && !may.gone && !n.item.GoesLast {
			stuck = n
		}
		if !must.started {
			n.item.WaitsOn = n.awaitedOwners(n.awaitedCauses(c.in.Denied[n.UID]))
		}
		n.item.WaitsOn = slices.Concat(n.item.WaitsOn, n.unmetNeeds(), n.blockingDependents())
	}
	for _, n := range c.deleted {
		if stuck == nil || !n.item.GoesLast || n.Terminating {
			continue
		}
		if sooner := slices.ContainsFunc(n.causes, func(link *cause) bool { return link.fires(mayWhileHeld) }); !sooner {
			n.item.WaitsOn = append(n.item.WaitsOn, waitOn(deletion.WaitDependent, stuck.Object))
		}
	}
}

// unmetNeeds are its holds and, once it is terminating, the content that stays in it.
func (n *node) unmetNeeds() []deletion.Wait {
	var waits []deletion.Wait
	may, objects := &n.at[mayWhileHeld], 0
	for i, need := range n.needs {
		switch {
		case need.met(mustWhileHeld):
		case need.on == nil && need.wait.Object == nil:
			waits = append(waits, need.wait)
		case objects == maxWaits:
		case need.wait.Type != deletion.WaitDependent:
			waits, objects = append(waits, need.wait), objects+1
		case may.started && (int32(i) < n.firstNeeds || may.emptied):
			waits, objects = append(waits, waitOn(deletion.WaitDependent, need.on.Object)), objects+1
		}
	}
	return waits
}

func (n *node) blockingDependents() (waits []deletion.Wait) {
	possible := n.at[mayWhileHeld].policies
	for _, e := range n.dependents {
		inForeground := possible.has(foreground) && !n.at[mustWhileHeld].drained && !e.cleared(mustWhileHeld)
		if len(waits) < maxWaits && (inForeground || possible.has(orphan) && e.dependent.denied) {
			waits = append(waits, waitOn(deletion.WaitDependent, e.dependent.Object))
		}
	}
	return waits
}

// awaitedCauses are what must happen before a controller other than the collector sends it a DELETE.
func (n *node) awaitedCauses(refusal Refusal) (waits []deletion.Wait) {
	if n.denied {
		waits = append(waits, refusal.Wait())
	}
	for _, link := range n.causes {
		switch from := &link.from.at[mustWhileHeld]; {
		case len(waits) == maxWaits || !link.fires(mayFinally) || link.fires(mustWhileHeld):
		case link.timing == laterContent && from.started && !from.emptied:
			waits = append(waits, waitOn(deletion.WaitDependent, link.from.needs[from.needsMet].on.Object))
		case link.stalled != nil && (from.gone || from.started && link.timing != afterwards):
			waits = append(waits, *link.stalled)
		case !from.gone:
			waits = append(waits, waitOn(deletion.WaitOwner, link.from.Object))
		}
	}
	return waits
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
