package kube

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/plan"
)

var kindProject = schema.GroupKind{Group: "project.openshift.io", Kind: "Project"}

// aliases are the kinds that OpenShift serves as another way to a built-in kind. Deleting one deletes the built-in
// object, so that is what plans, guards and records are about.
var aliases = map[schema.GroupKind]schema.GroupKind{
	kindProject: plan.KindNamespace,
	{Group: "authorization.openshift.io", Kind: "Role"}:               plan.KindRole,
	{Group: "authorization.openshift.io", Kind: "RoleBinding"}:        plan.KindRoleBinding,
	{Group: "authorization.openshift.io", Kind: "ClusterRole"}:        plan.KindClusterRole,
	{Group: "authorization.openshift.io", Kind: "ClusterRoleBinding"}: plan.KindClusterRoleBinding,
}

// Original returns the resource that this one is an alias of, or else the same.
func (cat *Catalog) Original(r *plan.Resource) *plan.Resource {
	if builtIn := cat.Resource(aliases[r.GroupKind()]); builtIn != nil && r.Aggregated {
		return builtIn
	}
	return r
}

// ProjectFor returns OpenShift's projects if the resource is namespaces and the cluster has them. A project's
// administrator may delete the Project, but not the Namespace.
func (cat *Catalog) ProjectFor(resource schema.GroupResource) *plan.Resource {
	projects := cat.Resource(kindProject)
	if resource != Namespaces.GroupResource() || projects == nil || !projects.Aggregated {
		return nil
	}
	return projects
}
