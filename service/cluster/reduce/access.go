package reduce

import (
	rbacv1 "k8s.io/api/rbac/v1"

	"github.com/cascade/cascade/service/plan"
)

func role(o *plan.Object, r *rbacv1.Role) { o.Spec = roleSpec(r.Rules) }

func clusterRole(o *plan.Object, r *rbacv1.ClusterRole) {
	spec := roleSpec(r.Rules)
	if r.AggregationRule != nil {
		for _, stored := range r.AggregationRule.ClusterRoleSelectors {
			spec.Aggregates = append(spec.Aggregates, selector(&stored))
		}
	}
	o.Spec = spec
}

func roleSpec(rules []rbacv1.PolicyRule) *plan.RoleSpec {
	spec := &plan.RoleSpec{Rules: make([]rbacv1.PolicyRule, len(rules))}
	for i, rule := range rules {
		spec.Rules[i] = rbacv1.PolicyRule{
			Verbs: internAll(rule.Verbs), APIGroups: internAll(rule.APIGroups), Resources: internAll(rule.Resources),
			ResourceNames: internAll(rule.ResourceNames), NonResourceURLs: internAll(rule.NonResourceURLs),
		}
	}
	return spec
}

func roleBinding(o *plan.Object, b *rbacv1.RoleBinding) { binding(o, b.Subjects) }

func clusterRoleBinding(o *plan.Object, b *rbacv1.ClusterRoleBinding) {
	binding(o, b.Subjects)
}

func binding(o *plan.Object, subjects []rbacv1.Subject) {
	spec := &plan.BindingSpec{}
	for _, subject := range subjects {
		switch subject.Kind {
		case rbacv1.GroupKind:
			spec.Groups = append(spec.Groups, intern(subject.Name))
		case rbacv1.UserKind:
			spec.Users = append(spec.Users, intern(subject.Name))
		}
	}
	o.Spec = spec
}
