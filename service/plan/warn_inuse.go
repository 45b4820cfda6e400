package plan

import (
	"cmp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	networkingv1 "k8s.io/api/networking/v1"
	storagehelpers "k8s.io/component-helpers/storage/volume"
	"k8s.io/utils/ptr"

	"github.com/cascade/cascade/service/deletion"
)

// otherNeeds are the references that only this rule reads.
var otherNeeds = []*Reference{
	volumeSecrets,
	Refer(KindServiceAccount, KindSecret, asPullSecret, func(a *corev1.ServiceAccount, names Names) {
		for _, secret := range a.ImagePullSecrets {
			names(a.Namespace, secret.Name)
		}
	}),
	Refer(KindClaim, KindVolume, "its volume", func(c *corev1.PersistentVolumeClaim, names Names) { names("", c.Spec.VolumeName) }),
	Refer(KindClaim, KindStorageClass, asStorageClass, func(c *corev1.PersistentVolumeClaim, names Names) {
		names("", storagehelpers.GetPersistentVolumeClaimClass(c))
	}),
	Refer(KindStatefulSet, KindStorageClass, asStorageClass, func(s *appsv1.StatefulSet, names Names) {
		for i := range s.Spec.VolumeClaimTemplates {
			names("", storagehelpers.GetPersistentVolumeClaimClass(&s.Spec.VolumeClaimTemplates[i]))
		}
	}),
	Refer(KindStatefulSet, KindService, AsGoverning, func(s *appsv1.StatefulSet, names Names) {
		names(s.Namespace, s.Spec.ServiceName)
	}),
	Refer(KindIngress, KindService, AsRouted, ingressBackends),
	Refer(KindIngress, KindSecret, "a TLS certificate", func(i *networkingv1.Ingress, names Names) {
		for _, tls := range i.Spec.TLS {
			names(i.Namespace, tls.SecretName)
		}
	}),
	Refer(KindIngress, KindIngressClass, "its ingress class", func(i *networkingv1.Ingress, names Names) {
		names("", cmp.Or(ptr.Deref(i.Spec.IngressClassName, ""), i.Annotations["kubernetes.io/ingress.class"]))
	}),
}

func ingressBackends(i *networkingv1.Ingress, names Names) {
	if b := i.Spec.DefaultBackend; b != nil && b.Service != nil {
		names(i.Namespace, b.Service.Name)
	}
	for _, rule := range i.Spec.Rules {
		for _, path := range ptr.Deref(rule.HTTP, networkingv1.HTTPIngressRuleValue{}).Paths {
			if path.Backend.Service != nil {
				names(i.Namespace, path.Backend.Service.Name)
			}
		}
	}
}

// inUse warns where something that stays refers to something that goes.
func inUse(c *cascade) (warnings []deletion.Warning) {
	for _, n := range c.deleted {
		var users []*Object
		var first user
		for _, u := range c.stayingUsers(n.Object) {
			if known := c.byUID[u.UID]; u.as == AsGatekeeper || u.as == AsAPIServer || u.as == AsConverter || known != nil && known.leftForLosing(n, u.as) {
				continue // The plan says so already, and more precisely.
			}
			if users = append(users, u.Object); len(users) == 1 {
				first = u
			}
		}
		switch len(users) {
		case 0:
		case 1:
			message := n.String() + " is deleted, but " + first.String() + " stays and uses it as " + string(first.as) + "."
			warnings = append(warnings, warning(deletion.WarnInUse, message, n.Object, first.Object))
		default:
			message := n.String() + " is deleted, but " + names(users) + " stay and use it."
			warnings = append(warnings, warning(deletion.WarnInUse, message, prepend(n.Object, users)...))
		}
	}
	return append(warnings, c.unanswered()...)
}

// unanswered warns where something that stays calls a Service that stays and loses its pods.
func (c *cascade) unanswered() (warnings []deletion.Warning) {
	for _, n := range c.listed {
		if n.item.Reason != deletion.ReasonUnused || !n.is(KindService) {
			continue
		}
		if callers := sorted(deletion.Select(c.callers(n.Object), func(o *Object) bool { return c.stays(o) && !retired(o) })); len(callers) > 0 {
			message := n.String() + " loses its pods, but " + names(callers) + agree(callers, " stays and holds", " stay and hold") + " its address."
			warnings = append(warnings, warning(deletion.WarnInUse, message, prepend(n.Object, callers)...))
		}
	}
	return warnings
}

func (n *node) leftForLosing(lost *node, as Usage) bool {
	return n.item != nil && (n.item.Reason == deletion.ReasonOperatorKeeps && n.parent == lost ||
		n.item.Reason == deletion.ReasonUnused && as == AsScaled ||
		n.item.Reason == deletion.ReasonStaleBinding && as == AsSubject || n.item.Reason == deletion.ReasonLostBackend && as == AsBackend)
}

// stayingUsers returns, in order, the objects that stay and would miss this one. An operator does not miss what it makes.
func (s *scene) stayingUsers(o *Object) []user {
	users := slices.DeleteFunc(s.usersOf(o), func(u user) bool { return !s.stays(u.Object) || u.as == AsMade })
	slices.SortFunc(users, func(a, b user) int { return compareObjects(a.Object, b.Object) })
	return users
}

// retired reports whether it is a finished pod or a Deployment's earlier revision, neither of which starts anything.
func retired(o *Object) bool {
	return SpecOf[PodSpec](o).Finished || o.is(KindReplicaSet) && SpecOf[WorkloadSpec](o).Idle && len(o.Owners) > 0
}
