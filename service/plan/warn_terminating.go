package plan

import (
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/deletion"
)

// alreadyTerminating warns of targets that get no DELETE, since a second one would change the policy in force.
func alreadyTerminating(c *cascade) (warnings []deletion.Warning) {
	var byPolicy groups[policies]
	for _, n := range c.deleted {
		if n.order != nil && n.Terminating {
			byPolicy.add(n.ownPolicy(), n.Object)
		}
	}
	for _, policy := range byPolicy.keys {
		targets := byPolicy.members[policy]
		inForce := map[policies]string{
			background: "Background: dependents go once their owner is gone",
			foreground: "Foreground: dependents go first",
			orphan:     "Orphan: dependents are released",
		}[policy]
		message := names(targets) + agree(targets, " is", " are") + " already being deleted, so no DELETE is sent and the policy stays " + inForce + "."
		warnings = append(warnings, warning(deletion.WarnAlreadyTerminating, message, targets...))
	}
	return warnings
}

// policyNotApplicable warns where Orphan comes too late to save a target's dependents.
func policyNotApplicable(c *cascade) (warnings []deletion.Warning) {
	if c.in.Request.PropagationPolicy != metav1.DeletePropagationOrphan {
		return nil
	}
	for _, n := range c.deleted {
		if n.order == nil || c.orderedPolicy(n) == orphan {
			continue
		}
		var lost []*Object
		for _, e := range n.dependents {
			if d := e.dependent; c.going(d.UID) && d.item.Reason == deletion.ReasonOwnerDeleted && !d.Terminating {
				lost = append(lost, d.Object)
			}
		}
		if len(lost) > 0 {
			message := "Orphan cannot be honoured: " + n.String() + " is already being deleted under another policy, and takes " + names(lost) + " with it."
			warnings = append(warnings, warning(deletion.WarnPolicyNotApplicable, message, prepend(n.Object, lost)...))
		}
	}
	return warnings
}
