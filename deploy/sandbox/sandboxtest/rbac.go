package sandboxtest

import (
	"slices"
	"testing"

	authorizationv1 "k8s.io/api/authorization/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Grant gives a user rights in a namespace, or in the whole cluster when that is empty, and waits until they are in
// force.
func (e *Env) Grant(t testing.TB, user, namespace string, rules ...rbacv1.PolicyRule) {
	t.Helper()
	rbac, meta := e.Client.RbacV1(), metav1.ObjectMeta{Name: freshName("grant")}
	// A right that only this role gives shows when the authorizer has seen both the role and its binding.
	marker := rbacv1.PolicyRule{APIGroups: []string{"sandbox.example.com"}, Resources: []string{meta.Name}, Verbs: []string{"use"}}
	rules = append(slices.Clone(rules), marker)
	subjects := []rbacv1.Subject{{Kind: rbacv1.UserKind, Name: user}}

	if namespace == "" {
		_, err := rbac.ClusterRoles().Create(background, &rbacv1.ClusterRole{ObjectMeta: meta, Rules: rules}, metav1.CreateOptions{})
		check(t, err)
		_, err = rbac.ClusterRoleBindings().Create(background, &rbacv1.ClusterRoleBinding{
			ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "ClusterRole", Name: meta.Name},
		}, metav1.CreateOptions{})
		check(t, err)
	} else {
		_, err := rbac.Roles(namespace).Create(background, &rbacv1.Role{ObjectMeta: meta, Rules: rules}, metav1.CreateOptions{})
		check(t, err)
		_, err = rbac.RoleBindings(namespace).Create(background, &rbacv1.RoleBinding{
			ObjectMeta: meta, Subjects: subjects, RoleRef: rbacv1.RoleRef{Kind: "Role", Name: meta.Name},
		}, metav1.CreateOptions{})
		check(t, err)
	}

	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{
		User: user,
		ResourceAttributes: &authorizationv1.ResourceAttributes{
			Namespace: namespace, Group: marker.APIGroups[0], Resource: meta.Name, Verb: marker.Verbs[0],
		},
	}}
	Eventually(t, "the rights of "+user, func() bool {
		answer, err := e.Client.AuthorizationV1().SubjectAccessReviews().Create(background, review, metav1.CreateOptions{})
		check(t, err)
		return answer.Status.Allowed
	})
}
