package plan

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/cascade/cascade/service/deletion"
)

// deferRights moves the DELETEs that take rights from the caller or from Cascade behind all others, in an order in
// which each is still allowed. It refuses a request that has no such order, since that would fail halfway.
func (c *cascade) deferRights() error {
	r := revocation{cascade: c, takers: map[*node][]*node{}, pending: map[*node]bool{}}
	var deferred []*node
	for _, n := range c.deleted {
		if n.Terminating || len(c.caller().losesWith(n.Object))+len(c.self().losesWith(n.Object)) == 0 {
			continue
		}
		for _, taker := range r.takersOf(n) {
			if !r.pending[taker] {
				r.pending[taker], deferred = true, append(deferred, taker)
			}
		}
		if c.self().hasAccount(n.Key()) || c.in.Self.User == "" && c.caller().hasAccount(n.Key()) {
			r.account = n
		}
	}
	// Working back from the end: a DELETE can be the last if it is allowed once all the others have taken effect.
	var backwards [][]*node
	for left := deferred; len(left) > 0; {
		last := slices.DeleteFunc(slices.Clone(left), func(n *node) bool { return !r.canBeLast(n) })
		if len(last) == 0 {
			return noOrder(left)
		}
		for _, n := range last {
			delete(r.pending, n)
		}
		backwards, left = append(backwards, last), slices.DeleteFunc(slices.Clone(left), func(n *node) bool { return !r.pending[n] })
	}
	c.appendWaves(deferred, backwards)
	return nil
}

// revocation is the search for that order.
type revocation struct {
	*cascade
	takers map[*node][]*node
	// pending are the DELETEs that have no place yet, and so come before those that have.
	pending map[*node]bool
	// account is the ServiceAccount whose token Cascade sends, if it goes.
	account *node
}

// takersOf returns the DELETEs of Cascade's that take the node: its own, and those of what it goes with.
func (r revocation) takersOf(n *node) []*node {
	if takers, known := r.takers[n]; known {
		return takers
	}
	var takers []*node
	seen := map[*node]bool{}
	for queue := []*node{n}; len(queue) > 0; queue = queue[1:] {
		next := queue[0]
		if seen[next] || !r.going(next.UID) {
			continue
		}
		if seen[next] = true; next.order != nil && !next.Terminating {
			takers = append(takers, next)
		}
		for _, e := range next.owners {
			queue = append(queue, e.owner)
		}
		for _, link := range next.causes {
			queue = append(queue, link.from)
		}
	}
	r.takers[n] = takers
	return takers
}

func (r revocation) canBeLast(n *node) bool {
	takenSooner := func(o *Object) bool {
		return r.going(o.UID) && slices.ContainsFunc(r.takersOf(r.byUID[o.UID]), func(taker *node) bool { return taker != n && r.pending[taker] })
	}
	if takenSooner(n.Object) {
		return true
	}
	if r.account != nil && takenSooner(r.account.Object) {
		return false
	}
	// A right that RBAC does not give now comes from another authorizer, and so lasts.
	keeps := func(who subject, namespace string, right rbacv1.PolicyRule) bool {
		wanted := []rbacv1.PolicyRule{right}
		return who.may(namespace, wanted, takenSooner) || !who.may(namespace, wanted, nothing)
	}
	namespace := n.Namespace
	if n.is(KindNamespace) {
		namespace = n.Name
	}
	return keeps(r.caller(), namespace, right("delete", n.Resource.Group, n.Resource.Resource, n.Name)) &&
		keeps(r.self(), "", right("impersonate", "", "users", r.in.Caller.User))
}

func right(verb, group, resource, name string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{Verbs: []string{verb}, APIGroups: []string{group}, Resources: []string{resource}, ResourceNames: []string{name}}
}

// appendWaves puts the deferred DELETEs, given from the last wave back, behind the others.
func (c *cascade) appendWaves(deferred []*node, backwards [][]*node) {
	if len(deferred) == 0 {
		return
	}
	var records []*node
	wave, isDeferred := 0, map[*node]bool{}
	for _, n := range deferred {
		isDeferred[n] = true
	}
	for _, n := range c.deleted {
		if n.order != nil && !isDeferred[n] {
			if wave = max(wave, n.wave+1); n.order.last {
				records = append(records, n)
			}
		}
	}
	// Behind a release's records, they too must wait until all else has gone. What takes other objects with it cannot
	// wait for those, so then the records do not wait either.
	canWait := !slices.ContainsFunc(deferred, func(n *node) bool { return n.fanOut() > 0 })
	if len(records) > 0 && !canWait {
		for _, n := range records {
			n.item.Wave, n.item.GoesLast = wave, false
		}
		wave++
	}
	for _, nodes := range slices.Backward(backwards) {
		for _, n := range nodes {
			n.item.Wave, n.item.GoesLast = wave, len(records) > 0 && canWait
		}
		wave++
	}
}

func noOrder(stuck []*node) error {
	return deletion.Errorf(deletion.CodeForbidden,
		"Whichever of %s is deleted first takes away the right to delete the rest, so the deletion would stop halfway: "+
			"leave one out, or have it done with rights that come from elsewhere.", names(stuck)).
		About(deletion.Each(stuck[:min(len(stuck), maxObjectsPerWarning)], func(n *node) deletion.ObjectRef { return n.Ref() })...)
}
