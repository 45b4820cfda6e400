package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/cascade/cascade/service/deletion"
)

// protectionRemoved warns where something that stays is guarded less afterwards. Nothing fails then, so nobody notices.
func protectionRemoved(c *cascade) (warnings []deletion.Warning) {
	for _, n := range c.deleted {
		if consequence := c.unenforced(n.Object); consequence != "" {
			warnings = append(warnings, warning(deletion.WarnProtectionRemoved, n.String()+" is deleted, so "+consequence+".", n.Object))
		}
		guard := SpecOf[GuardSpec](n.Object)
		for _, threat := range guard.Against {
			pods := deletion.Select(c.unguarded(n.Namespace, threat), func(pod *Object) bool { return guard.Pods.Matches(labels.Set(pod.Labels)) })
			if len(pods) > 0 {
				message := n.String() + " is deleted, and no other " + n.Resource.Kind + " guards " + names(pods) + " against " + string(threat) + "."
				warnings = append(warnings, warning(deletion.WarnProtectionRemoved, message, prepend(n.Object, pods)...))
			}
		}
	}
	return slices.Concat(warnings, c.lostAnswers(AsBackend), c.lostParams(false))
}

// unenforced says what is no longer enforced without the object, or "".
func (c *cascade) unenforced(o *Object) string {
	denies := func(binding *Object) bool { return SpecOf[AdmissionBindingSpec](binding).Denies }
	switch {
	case (o.is(KindResourceQuota) || o.is(KindLimitRange)) && !c.namespaceGoes(o.Namespace):
		return "its limits no longer apply to its namespace"
	// A webhook that goes with its backend is being uninstalled.
	case (o.is(KindValidatingWebhooks) || o.is(KindMutatingWebhooks)) && len(SpecOf[AdmissionSpec](o).Rules) > 0 && backendWanted(c.scene, o) != "":
		return "the requests that it matches will pass unchecked"
	case o.is(KindAdmissionPolicy) && slices.ContainsFunc(c.usersAs(o.Key(), AsPolicy), denies):
		return "the requests that it denies will pass"
	case denies(o) && slices.ContainsFunc(o.usesAs(AsPolicy), func(policy Key) bool { return !c.lost(policy) }):
		return "the requests that it has its policy deny will pass"
	}
	return ""
}

// unguarded returns the pods of a namespace that stay, and that nothing which stays guards against the threat.
func (c *cascade) unguarded(namespace string, threat Threat) []*Object {
	return memo(c.scene, string(threat), namespace, func() []*Object {
		guards := deletion.Select(slices.Concat(c.OfKind(KindNetworkPolicy, namespace), c.OfKind(KindDisruptionBudget, namespace)), func(o *Object) bool {
			return c.stays(o) && slices.Contains(SpecOf[GuardSpec](o).Against, threat)
		})
		return sorted(deletion.Select(c.OfKind(KindPod, namespace), func(pod *Object) bool {
			return c.stays(pod) && !retired(pod) &&
				!slices.ContainsFunc(guards, func(o *Object) bool { return SpecOf[GuardSpec](o).Pods.Matches(labels.Set(pod.Labels)) })
		}))
	})
}
