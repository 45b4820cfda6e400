package plan

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/cascade/cascade/service/deletion"
)

// Readers are those whom one RoleBinding lets get every object of some resources. The values are stored.
type Readers struct {
	Namespace string   `json:"namespace"`
	Users     []string `json:"users,omitempty"`
	Groups    []string `json:"groups,omitempty"`
	// Resources are each resource.group.
	Resources []string `json:"resources"`
}

// ReadersOf returns who may get these resources in a namespace by its own RoleBindings, which go with it.
func ReadersOf(view View, namespace string, resources []schema.GroupResource) (all []Readers) {
	for _, binding := range view.OfKind(KindRoleBinding, namespace) {
		spec := SpecOf[BindingSpec](binding)
		readers := Readers{Namespace: namespace, Users: slices.Clone(spec.Users), Groups: spec.Groups}
		for _, account := range binding.usesAs(AsSubject) {
			readers.Users = append(readers.Users, deletion.ServiceAccountPrefix+account.Namespace+":"+account.Name)
		}
		var rules []rbacv1.PolicyRule
		for _, key := range binding.usesAs(AsRole) {
			if role := view.Find(key); role != nil {
				rules = SpecOf[RoleSpec](role).Rules
			}
		}
		for _, resource := range resources {
			wanted := rbacv1.PolicyRule{Verbs: []string{"get"}, APIGroups: []string{resource.Group}, Resources: []string{resource.Resource}}
			if covered, _ := validation.Covers(rules, []rbacv1.PolicyRule{wanted}); covered {
				readers.Resources = append(readers.Resources, resource.String())
			}
		}
		if readers.Resources != nil {
			all = append(all, readers)
		}
	}
	return all
}

// Include reports whether a caller is among them, for an object.
func (r Readers) Include(caller deletion.Caller, object deletion.ObjectRef) bool {
	return r.Namespace == object.Home() && slices.Contains(r.Resources, schema.GroupResource{Group: object.Group(), Resource: object.Resource}.String()) &&
		(slices.Contains(r.Users, caller.User) || slices.ContainsFunc(r.Groups, func(group string) bool { return slices.Contains(caller.Groups, group) }))
}

// BoundIn returns the namespaces in which some RoleBinding names a caller.
func BoundIn(v View, caller deletion.Caller) sets.Set[string] {
	namespaces := sets.New[string]()
	for _, binding := range deletion.Select(v.OfKind(KindRoleBinding, ""), subject{Caller: caller}.boundBy) {
		namespaces.Insert(binding.Namespace)
	}
	return namespaces
}
