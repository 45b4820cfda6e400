package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
)

// operatorKinds are the workloads as which operators are installed.
var operatorKinds = []schema.GroupKind{KindDeployment, KindStatefulSet, KindDaemonSet}

// willHang warns of finalizers that their operator is not going to remove.
func willHang(c *cascade) []deletion.Warning {
	return slices.Concat(c.lostOperators(), c.lostNeeds(), operatorsNote(deletion.WarnWillHang)(c))
}

func (c *cascade) lostOperators() (warnings []deletion.Warning) {
	var byOperator groups[*Operator]
	for _, n := range c.deleted {
		var removers []*Operator
		for _, finalizer := range n.Finalizers {
			if operator := c.remover(n.Object, finalizer); operator != nil && !slices.Contains(removers, operator) {
				removers = append(removers, operator)
				byOperator.add(operator, n.Object)
			}
		}
	}
	for _, operator := range byOperator.keys {
		lost := c.stops(operator, func(o *Object) bool { return c.going(o.UID) })
		if lost == nil {
			continue
		}
		held, verb := byOperator.members[operator], " may hang"
		certain := deletion.Select(held, func(o *Object) bool {
			return o.Namespace == lost.Namespace && c.byUID[o.UID].item.Reason == deletion.ReasonInNamespace && !o.Terminating && !o.is(KindPod)
		})
		if lost.runs(operator) && len(certain) == len(held) && c.podsGoFirst() {
			verb = " will hang"
		}
		message := names(held) + verb + " on a finalizer that only " + operator.Name + " removes, because " + lost.String() +
			" goes too: delete " + agree(held, "it", "them") + " first, and " + operator.Name + " afterwards."
		warnings = append(warnings, warning(deletion.WarnWillHang, message, append(slices.Clone(held[:min(len(held), maxObjectsPerWarning-1)]), lost)...))
	}
	return warnings
}

func (c *cascade) lostNeeds() (warnings []deletion.Warning) {
	for _, n := range c.deleted {
		for _, cleanup := range c.cleanups(n.Object) {
			for _, key := range cleanup.Needs {
				needs := ": to remove its finalizer, " + cleanup.Operator.Name + " needs " + key.String()
				if needed := c.Find(key); needed != nil && c.going(needed.UID) && c.byUID[needed.UID].threatenedApartFrom(n) {
					warnings = append(warnings, warning(deletion.WarnWillHang, n.String()+" may hang"+needs+", which goes too.", n.Object, needed))
				} else if Missing(c.View, key) {
					warnings = append(warnings, warning(deletion.WarnWillHang, n.String()+" will hang"+needs+", which does not exist.", n.Object))
				}
			}
		}
	}
	return warnings
}

func (o *Object) runs(operator *Operator) bool {
	spec := SpecOf[WorkloadSpec](o)
	return slices.ContainsFunc(operatorKinds, o.is) && !spec.Idle && operator.Pods.Matches(labels.Set(spec.PodLabels))
}

// stops returns what goes that the operator cannot work without: its workload, or else that one's account or a binding
// of the account. It is nil if another copy of the operator is left whole.
func (c *cascade) stops(operator *Operator, going func(*Object) bool) (lost *Object) {
	if operator.Pods == nil {
		return nil
	}
	stopped := map[Key]bool{}
	for _, n := range c.nodes {
		if !going(n.Object) {
			continue
		}
		for _, workload := range c.needing(n.Object) {
			if workload.runs(operator) {
				if stopped[workload.Key()] = true; lost == nil || workload.UID == n.UID && !lost.runs(operator) {
					lost = n.Object
				}
			}
		}
	}
	// Only now is the whole cluster worth looking at.
	for i := 0; i < len(operatorKinds) && lost != nil; i++ {
		if slices.ContainsFunc(c.OfKind(operatorKinds[i], ""), func(o *Object) bool { return o.runs(operator) && !o.Terminating && !stopped[o.Key()] }) {
			return nil
		}
	}
	return lost
}

// needing returns the object itself, or for an account or a binding those that may act with it.
func (s *scene) needing(o *Object) []*Object {
	switch {
	case o.is(KindServiceAccount):
		return s.Users(o.Key())
	case o.is(KindRoleBinding), o.is(KindClusterRoleBinding):
		return slices.Concat(deletion.Each(o.usesAs(AsSubject), s.Users)...)
	case slices.ContainsFunc(operatorKinds, o.is):
		return []*Object{o}
	}
	return nil
}
