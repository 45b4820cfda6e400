package reduce

import (
	"cmp"

	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/plan"
)

func serviceAccount(o *plan.Object, a *corev1.ServiceAccount) {
	for _, secret := range a.ImagePullSecrets {
		use(o, plan.KindSecret, o.Namespace, secret.Name, asPullSecret)
	}
}

func tokenSecret(o *plan.Object, meta metav1.Object) {
	use(o, plan.KindServiceAccount, o.Namespace, meta.GetAnnotations()[corev1.ServiceAccountNameKey], plan.AsAccount)
}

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

func roleBinding(o *plan.Object, b *rbacv1.RoleBinding) { binding(o, b.RoleRef, b.Subjects) }

func clusterRoleBinding(o *plan.Object, b *rbacv1.ClusterRoleBinding) {
	binding(o, b.RoleRef, b.Subjects)
}

func binding(o *plan.Object, role rbacv1.RoleRef, subjects []rbacv1.Subject) {
	if role.Kind == plan.KindRole.Kind {
		use(o, plan.KindRole, o.Namespace, role.Name, plan.AsRole)
	} else {
		use(o, plan.KindClusterRole, "", role.Name, plan.AsRole)
	}
	spec := &plan.BindingSpec{}
	for _, subject := range subjects {
		switch subject.Kind {
		case rbacv1.ServiceAccountKind:
			use(o, plan.KindServiceAccount, cmp.Or(subject.Namespace, o.Namespace), subject.Name, plan.AsSubject)
		case rbacv1.GroupKind:
			spec.Groups = append(spec.Groups, intern(subject.Name))
		default:
			spec.Users = append(spec.Users, intern(subject.Name))
		}
	}
	o.Spec = spec
}
