package plan

import (
	"slices"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/component-helpers/auth/rbac/validation"

	"github.com/cascade/cascade/service/deletion"
)

var boundRoles = []*Reference{
	Refer(KindRoleBinding, KindRole, AsRole, func(b *rbacv1.RoleBinding, names Names) {
		if b.RoleRef.Kind == KindRole.Kind {
			names(b.Namespace, b.RoleRef.Name)
		}
	}),
	Refer(KindRoleBinding, KindClusterRole, AsRole, func(b *rbacv1.RoleBinding, names Names) {
		if b.RoleRef.Kind != KindRole.Kind {
			names("", b.RoleRef.Name)
		}
	}),
	Refer(KindClusterRoleBinding, KindClusterRole, AsRole, func(b *rbacv1.ClusterRoleBinding, names Names) { names("", b.RoleRef.Name) }),
}

// subject is someone whose rights a deletion may take. It knows only of RBAC: another authorizer may give more.
type subject struct {
	*scene
	deletion.Caller
	// verbs are the only ones that matter to it, unless nil.
	verbs []string
}

// absent says which objects to think away.
type absent func(*Object) bool

func nothing(*Object) bool { return false }

// hasAccount reports whether the subject is this ServiceAccount.
func (s subject) hasAccount(key Key) bool {
	return key.Kind == KindServiceAccount && s.User == deletion.ServiceAccountPrefix+key.Namespace+":"+key.Name
}

func (s subject) boundBy(binding *Object) bool {
	spec := SpecOf[BindingSpec](binding)
	return slices.Contains(spec.Users, s.User) || slices.ContainsFunc(binding.usesAs(AsSubject), s.hasAccount) ||
		slices.ContainsFunc(spec.Groups, func(group string) bool { return slices.Contains(s.Groups, group) })
}

// may reports whether the subject has these rights in a namespace, or everywhere when that is empty.
func (s subject) may(namespace string, wanted []rbacv1.PolicyRule, without absent) bool {
	if slices.Contains(s.Groups, "system:masters") {
		return true
	}
	bindings := s.bindings("")
	if namespace != "" {
		bindings = slices.Concat(bindings, s.bindings(namespace))
	}
	var held []rbacv1.PolicyRule
	for _, binding := range bindings {
		if !without(binding) {
			held = append(held, s.rulesOf(s.roleOf(binding), without, map[*Object]bool{})...)
		}
	}
	covered, _ := validation.Covers(held, wanted)
	return covered
}

// bindings returns the subject's RoleBindings in a namespace, or its ClusterRoleBindings.
func (s subject) bindings(namespace string) []*Object {
	return memo(s.scene, "bindings of "+s.User, namespace, func() []*Object {
		if namespace == "" {
			return deletion.Select(s.OfKind(KindClusterRoleBinding, ""), s.boundBy)
		}
		return deletion.Select(s.OfKind(KindRoleBinding, namespace), s.boundBy)
	})
}

func (s *scene) roleOf(binding *Object) *Object {
	for _, key := range binding.usesAs(AsRole) {
		return s.Find(key)
	}
	return nil
}

// rulesOf returns what a role, which may be nil, grants. One that aggregates others loses the rules of those that go.
func (s *scene) rulesOf(role *Object, without absent, seen map[*Object]bool) (rules []rbacv1.PolicyRule) {
	if role == nil || seen[role] || without(role) {
		return nil
	}
	seen[role] = true
	if spec := SpecOf[RoleSpec](role); len(spec.Aggregates) == 0 {
		return spec.Rules
	}
	parts := memo(s, "aggregated", role.Name, func() []*Object { return deletion.Select(s.OfKind(KindClusterRole, ""), role.aggregates) })
	for _, part := range parts {
		rules = append(rules, s.rulesOf(part, without, seen)...)
	}
	return rules
}

func (o *Object) aggregates(part *Object) bool {
	return part.is(KindClusterRole) &&
		slices.ContainsFunc(SpecOf[RoleSpec](o).Aggregates, func(selector labels.Selector) bool { return selector.Matches(labels.Set(part.Labels)) })
}

// bindingsOf returns the bindings that grant a role's rules, also through the roles that aggregate it.
func (s *scene) bindingsOf(role *Object) (bindings []*Object) {
	aggregators := memo(s, "aggregators", "", func() []*Object {
		return sorted(deletion.Select(s.OfKind(KindClusterRole, ""), func(o *Object) bool { return len(SpecOf[RoleSpec](o).Aggregates) > 0 }))
	})
	for roles, i := []*Object{role}, 0; i < len(roles); i++ {
		bindings = append(bindings, s.usersAs(roles[i].Key(), AsRole)...)
		roles = append(roles, deletion.Select(aggregators, func(o *Object) bool { return o.aggregates(roles[i]) && !slices.Contains(roles, o) })...)
	}
	return bindings
}

// losesWith returns the namespaces in which the subject loses a right because this object goes, with "" for all.
func (s subject) losesWith(o *Object) (namespaces []string) {
	var bindings []*Object
	role := o
	switch {
	case s.User == "":
		return nil
	case s.hasAccount(o.Key()):
		return []string{""}
	case o.is(KindRole), o.is(KindClusterRole):
		bindings = deletion.Select(s.bindingsOf(o), s.boundBy)
	case (o.is(KindRoleBinding) || o.is(KindClusterRoleBinding)) && s.boundBy(o):
		bindings, role = []*Object{o}, s.roleOf(o)
	default:
		return nil
	}
	granted := s.mattering(s.rulesOf(role, nothing, map[*Object]bool{}))
	if role == nil && (s.unreadKind(KindRole) || s.unreadKind(KindClusterRole)) {
		all := []string{rbacv1.VerbAll}
		granted = []rbacv1.PolicyRule{{Verbs: all, APIGroups: all, Resources: all}}
	}
	for _, binding := range bindings {
		if !s.may(binding.Namespace, granted, func(other *Object) bool { return s.going(other.UID) }) {
			namespaces = append(namespaces, binding.Namespace)
		}
	}
	return namespaces
}

func (s subject) mattering(rules []rbacv1.PolicyRule) []rbacv1.PolicyRule {
	if s.verbs == nil {
		return rules
	}
	return deletion.Each(rules, func(rule rbacv1.PolicyRule) rbacv1.PolicyRule {
		if slices.Contains(rule.Verbs, rbacv1.VerbAll) {
			rule.Verbs = s.verbs
		} else {
			rule.Verbs = slices.DeleteFunc(slices.Clone(rule.Verbs), func(verb string) bool { return !slices.Contains(s.verbs, verb) })
		}
		return rule
	})
}
