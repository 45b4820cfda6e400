package execute

import (
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// attribution is what is known of whose DELETE came first for one object.
type attribution struct {
	// deletedBy is set where it was seen directly, and logged once the record has that.
	deletedBy deletion.Deleter
	logged    bool
	// spared is the object as it was last read untouched, unless a DELETE has since been sent that may have worked.
	spared *plan.Object
}

// noteAnswer relies on every DELETE being conditional on a version that was not terminating: only the first succeeds.
func (n *node) noteAnswer(fault cluster.Fault) {
	switch {
	case !n.Direct():
		// Deleting a dependent for the garbage collector only carries on what its owner's DELETE began.
	case fault == "":
		n.deletedBy = deletion.ThisDeletion
	case fault == cluster.Unavailable:
		n.spared = nil
	}
}

// noteOvertaken attributes the targets that began to terminate with no DELETE of their own from this deletion. They may
// not have a result until a later attempt, which could no longer tell.
func (t *tracker) noteOvertaken() {
	all := deleters{t, map[*node]deletion.Deleter{}}
	for _, n := range t.where(func(n *node) bool { return n.Direct() && n.terminating() }) {
		n.deletedBy = all.of(n)
	}
}

// recall takes in the attributions that the record holds.
func (t *tracker) recall(logged []deletion.Attribution) {
	for _, a := range logged {
		if n := t.byUID[a.UID]; n != nil {
			n.deletedBy, n.logged = a.DeletedBy, true
		}
	}
}

// unrecordedAttributions returns what another attempt could not find out again, but for the nodes that are about to get
// a result.
func (t *tracker) unrecordedAttributions(reported []*node) (found []deletion.Attribution) {
	skip := make(map[*node]bool, len(reported))
	for _, n := range reported {
		skip[n] = true
	}
	for _, n := range t.nodes {
		if n.deletedBy != "" && !n.logged && !skip[n] && (n.recorded == nil || n.recorded.DeletedBy == "") && !t.ended {
			found = append(found, deletion.Attribution{UID: n.Object.UID, DeletedBy: n.deletedBy})
		}
	}
	return found
}

// awaitsReply stands for a deleter that is about to be known: the watch can show an object gone before the reply to its
// DELETE has come. Its result, and those of what it took along, wait for that.
const awaitsReply deletion.Deleter = "AwaitsReply"

// deleters answers whose DELETE took each object, for one reading of the cluster.
type deleters struct {
	*tracker
	known map[*node]deletion.Deleter
}

// of is empty for an object whose deletion has not begun, and where the answer is not certain.
func (d deleters) of(n *node) deletion.Deleter {
	if deleter, known := d.known[n]; known {
		return deleter
	}
	if n.Direct() && n.unanswered && n.deletedBy == "" {
		return awaitsReply
	}
	d.known[n] = n.deletedBy // This also ends a cycle of owners.
	if n.deletedBy != "" || n.Direct() && n.spared == nil {
		return n.deletedBy
	}
	var deleter deletion.Deleter
	causes := slices.DeleteFunc(d.causes(n), func(cause *node) bool {
		return cause == nil || cause.untouched() && cause.Direct() && !cause.unanswered
	})
	if len(causes) == 0 && !n.untouched() && n.unread == nil {
		deleter = deletion.SomeoneElse
	}
	for i, cause := range causes {
		if by := d.of(cause); i == 0 || by == awaitsReply {
			deleter = by
		} else if by != deleter && deleter != awaitsReply {
			deleter = ""
		}
	}
	d.known[n] = deleter
	return deleter
}

// causes are the nodes whose deletion takes the object along. A target has them when the request overlaps itself.
func (t *tracker) causes(n *node) []*node {
	if !n.Direct() {
		return deletion.Each(n.Via, func(uid types.UID) *node { return t.byUID[uid] })
	}
	owners := deletion.Each(n.spared.Owners, func(owner plan.Owner) *node { return t.byUID[owner.UID] })
	return append(owners, t.namespaces[n.Object.Namespace], t.definitions[n.Object.Resource+"."+n.Object.Group()])
}
