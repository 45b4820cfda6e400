package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/labels"

	"github.com/cascade/cascade/service/deletion"
)

// Probes returns the items that are worth a dry run: those that the cluster, not Cascade, will delete or release, and
// that some webhook or admission policy could match. It leaves out aggregated APIs, which may ignore dryRun, and
// terminating objects.
func Probes(v View, plan deletion.Plan) (probes []deletion.Item) {
	s := &scene{View: v}
	for _, item := range plan.Items {
		if item.Direct() || item.Fate != deletion.FateDelete && item.Fate != deletion.FateOrphan {
			continue
		}
		rules := s.admissionRules()
		if len(rules) == 0 {
			return nil
		}
		o := v.Find(KeyOf(item.Object))
		if o == nil || o.UID != item.Object.UID || o.Terminating || o.Resource.Aggregated {
			continue
		}
		if slices.ContainsFunc(rules, func(rule AdmissionRule) bool { return s.matches(rule, item.Fate, o) }) {
			probes = append(probes, item)
		}
	}
	return probes
}

func (s *scene) admissionRules() []AdmissionRule {
	return memo(s, "admission", "", func() (rules []AdmissionRule) {
		for _, o := range slices.Concat(s.OfKind(KindMutatingWebhooks, ""), s.OfKind(KindValidatingWebhooks, "")) {
			rules = append(rules, SpecOf[AdmissionSpec](o).Rules...)
		}
		for _, policy := range s.OfKind(KindAdmissionPolicy, "") {
			if bound := len(s.Users(policy.Key())) > 0; bound {
				rules = append(rules, SpecOf[AdmissionSpec](policy).Rules...)
			}
		}
		return rules
	})
}

func (s *scene) matches(rule AdmissionRule, fate deletion.Fate, o *Object) bool {
	anyOf := func(listed []string, wanted ...string) bool {
		return slices.ContainsFunc(listed, func(each string) bool { return slices.Contains(wanted, each) })
	}
	resource := o.Resource.Resource
	if fate == deletion.FateDelete && !rule.Delete || fate == deletion.FateOrphan && !rule.Update ||
		!anyOf(rule.Groups, "*", o.Resource.Group) || !anyOf(rule.Resources, "*", "*/*", resource, resource+"/*") ||
		!rule.Objects.Matches(labels.Set(o.Labels)) {
		return false
	}
	if o.Namespace == "" || rule.Namespaces.Empty() {
		return true
	}
	namespace := s.Find(Key{Kind: KindNamespace, Name: o.Namespace})
	return namespace == nil || rule.Namespaces.Matches(labels.Set(namespace.Labels))
}
