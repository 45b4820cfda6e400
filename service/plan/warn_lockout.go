package plan

import (
	"slices"

	"github.com/cascade/cascade/service/deletion"
)

func (c *cascade) caller() subject { return subject{scene: c.scene, Caller: c.in.Caller} }

// self only reads, and acts as its callers.
func (c *cascade) self() subject {
	return subject{scene: c.scene, Caller: c.in.Self, verbs: []string{"get", "list", "watch", "impersonate"}}
}

// locksOut warns where a deletion takes rights from those who would have to undo it. Rights in a namespace that goes
// are no loss.
func locksOut(c *cascade) (warnings []deletion.Warning) {
	for _, who := range []struct {
		subject
		name, consequence string
	}{
		{c.caller(), "the requester", "they may be unable to restore what is deleted"},
		{c.self(), "Cascade's own account", "it may be unable to finish this deletion, or to serve this cluster"},
	} {
		for _, n := range c.deleted {
			if !slices.ContainsFunc(who.losesWith(n.Object), func(namespace string) bool { return namespace == "" || !c.namespaceGoes(namespace) }) {
				continue
			}
			loss := " gives " + who.name + " rights that no other role or binding does"
			if n.is(KindServiceAccount) {
				loss = " is " + who.name + ", whose tokens stop working"
			}
			warnings = append(warnings, danger(deletion.WarnLocksOut, n.String()+loss+": "+who.consequence+".", n.Object))
		}
	}
	return warnings
}
