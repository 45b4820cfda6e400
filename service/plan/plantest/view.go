package plantest

import (
	"cmp"
	"slices"

	"github.com/cascade/cascade/service/plan"
)

// View is a plan.View of a cluster that exists only in memory.
type View struct {
	*plan.Graph
	// Served are its kinds.
	Served     []*plan.Resource
	Unreadable []plan.Unread
	// GitVersion is empty for a current Kubernetes.
	GitVersion string
	// RuleSet defaults to plan.Kubernetes.
	RuleSet  *plan.RuleSet
	Releases []*plan.Release
	// ConfigMaps holds the data of some.
	ConfigMaps map[plan.Key]map[string]string
	// Clusters are those of every Argo CD, unless reading them fails with ClustersErr.
	Clusters    []plan.ArgoCluster
	ClustersErr error
}

// Resource implements plan.View.
func (v *View) Resource(apiVersion, kind string) (*plan.Resource, bool) {
	at := slices.IndexFunc(v.Served, func(r *plan.Resource) bool {
		return r.Kind == kind && r.GroupVersion().String() == apiVersion
	})
	if at < 0 {
		return nil, false
	}
	return v.Served[at], true
}

// ArgoClusters implements plan.View.
func (v *View) ArgoClusters(string) ([]plan.ArgoCluster, error) { return v.Clusters, v.ClustersErr }

// Version implements plan.View.
func (v *View) Version() string { return v.GitVersion }

// Unread implements plan.View.
func (v *View) Unread() []plan.Unread { return v.Unreadable }

// Rules implements plan.View.
func (v *View) Rules() *plan.RuleSet { return cmp.Or(v.RuleSet, plan.Kubernetes) }

// Release implements plan.View.
func (v *View) Release(namespace, name string) (*plan.Release, error) {
	for _, release := range v.Releases {
		if release.Namespace == namespace && release.Name == name {
			return release, nil
		}
	}
	return nil, nil
}

// ConfigMap implements plan.View.
func (v *View) ConfigMap(namespace, name string) (map[string]string, error) {
	return v.ConfigMaps[plan.Key{Kind: plan.KindConfigMap, Namespace: namespace, Name: name}], nil
}
