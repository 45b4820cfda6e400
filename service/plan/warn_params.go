package plan

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/cascade/cascade/service/deletion"
)

var policyBindings = []*Reference{Refer(KindAdmissionBinding, KindAdmissionPolicy, AsPolicy,
	func(b *admissionv1.ValidatingAdmissionPolicyBinding, names Names) { names("", b.Spec.PolicyName) })}

// lostParams warns of admission policy bindings that stay and lose parameters: those that will then refuse requests if
// breaking is set, and otherwise those that will check less.
func (c *cascade) lostParams(breaking bool) (warnings []deletion.Warning) {
	for _, policy := range sorted(deletion.Select(c.OfKind(KindAdmissionPolicy, ""), c.stays)) {
		spec := SpecOf[AdmissionSpec](policy)
		if spec.ParamKind.Empty() {
			continue
		}
		going := memo(c.scene, "parameters", spec.ParamKind.String(), func() (going []*Object) {
			for _, n := range c.deleted {
				if n.is(spec.ParamKind) || SpecOf[CRDSpec](n.Object).Defines == spec.ParamKind {
					going = append(going, n.Object)
				}
			}
			return going
		})
		if len(going) == 0 {
			continue
		}
		for _, binding := range deletion.Select(c.usersAs(policy.Key(), AsPolicy), c.stays) {
			lost, fails := c.paramsLostBy(SpecOf[AdmissionBindingSpec](binding), going)
			if len(lost) == 0 || breaking != (fails && spec.FailsClosed) {
				continue
			}
			message := binding.String() + " stays but loses its parameters in " + names(lost) + ": " + policy.String()
			if breaking {
				message += " fails closed, so the API server will refuse every request that it matches."
				warnings = append(warnings, danger(deletion.WarnBreaksCluster, message, prepend(binding, lost)...))
			} else {
				warnings = append(warnings, warning(deletion.WarnProtectionRemoved, message+" will no longer enforce them.", prepend(binding, lost)...))
			}
		}
	}
	return warnings
}

// paramsLostBy picks a binding's parameters, or their CRD, from what goes, and reports whether its policy will then fail.
func (c *cascade) paramsLostBy(binding AdmissionBindingSpec, going []*Object) (lost []*Object, fails bool) {
	refersTo := func(o *Object) bool {
		return (binding.ParamNamespace == "" || o.Namespace == binding.ParamNamespace) &&
			(o.Name == binding.ParamName || binding.Params != nil && binding.Params.Matches(labels.Set(o.Labels)))
	}
	checked := map[string]bool{}
	for _, o := range going {
		switch {
		case o.is(KindCRD):
			lost, fails = append(lost, o), true
		case !refersTo(o):
		case binding.ParamNamespace == "" && o.Namespace != "" && c.namespaceGoes(o.Namespace):
			// They apply only to requests in the namespace that goes.
		default:
			lost = append(lost, o)
			if binding.NeedsParams && !checked[o.Namespace] {
				checked[o.Namespace] = true
				others := c.OfKind(o.Resource.GroupKind(), o.Namespace)
				fails = fails || !slices.ContainsFunc(others, func(other *Object) bool { return refersTo(other) && c.stays(other) })
			}
		}
	}
	return lost, fails
}
