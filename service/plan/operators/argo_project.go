package operators

import (
	"path/filepath"
	"slices"
	"strings"

	"github.com/gobwas/glob"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

var kindProject = schema.GroupKind{Group: "argoproj.io", Kind: "AppProject"}

// appProject is what a project lets its applications touch.
type appProject struct {
	operator                           *plan.Operator
	clusterAllowed, clusterForbidden   []kindFilter
	namespaceAllowed, namespaceForbids []kindFilter
	destinations                       []destination
	// ownClustersOnly is set when it permits only the clusters that are scoped to it.
	ownClustersOnly bool
}

// kindFilter holds patterns. An empty name matches every one.
type kindFilter struct{ group, kind, name string }

type destination struct{ server, name, namespace pattern }

func projectRules(operator *plan.Operator) []plan.Rule {
	return []plan.Rule{{Handler: &plan.Handler{Operator: operator, Kind: kindProject, Whole: true, Read: func(raw metav1.Object) plan.Handling {
		return readProject(operator, get[fields](contentOf(raw), "spec"))
	}}}}
}

func readProject(operator *plan.Operator, spec fields) *appProject {
	filters := func(field string) []kindFilter {
		return deletion.Each(all[fields](spec, field), func(entry fields) kindFilter {
			return kindFilter{get[string](entry, "group"), get[string](entry, "kind"), get[string](entry, "name")}
		})
	}
	p := &appProject{
		operator: operator, clusterAllowed: filters("clusterResourceWhitelist"), clusterForbidden: filters("clusterResourceBlacklist"),
		namespaceAllowed: filters("namespaceResourceWhitelist"), namespaceForbids: filters("namespaceResourceBlacklist"),
		destinations: deletion.Each(all[fields](spec, "destinations"), func(entry fields) destination {
			return destination{patternOf(entry, "server"), patternOf(entry, "name"), patternOf(entry, "namespace")}
		}),
	}
	p.ownClustersOnly = get[bool](spec, "permitOnlyProjectScopedClusters")
	if spec["namespaceResourceWhitelist"] == nil {
		p.namespaceAllowed = []kindFilter{{group: "*", kind: "*"}}
	}
	return p
}

// Cleanup implements plan.Handling. A project deletes nothing.
func (p *appProject) Cleanup(plan.View, *plan.Object) plan.Cleanup {
	return plan.Cleanup{Operator: p.operator}
}

func (p *appProject) namesClusters() bool {
	return slices.ContainsFunc(p.destinations, func(d destination) bool { return d.name.particular })
}

// permits takes the project's own name, and the cluster as it is registered.
func (p *appProject) permits(o *plan.Object, name string, cluster plan.ArgoCluster) bool {
	matches := func(pattern, text string) bool {
		matched, _ := filepath.Match(pattern, text) // A bad pattern matches nothing, there as here.
		return matched
	}
	covers := func(f kindFilter) bool {
		return matches(f.group, o.Resource.Group) && matches(f.kind, o.Resource.Kind) && (f.name == "" || matches(f.name, o.Name))
	}
	if o.Namespace == "" {
		return slices.ContainsFunc(p.clusterAllowed, covers) && !slices.ContainsFunc(p.clusterForbidden, covers)
	}
	return slices.ContainsFunc(p.namespaceAllowed, covers) && !slices.ContainsFunc(p.namespaceForbids, covers) &&
		p.reaches(cluster, o.Namespace) && (!p.ownClustersOnly || cluster.Project == name)
}

// reaches reports whether some destination takes in the namespace, and none that begins with ! rules it out.
func (p *appProject) reaches(cluster plan.ArgoCluster, namespace string) (reached bool) {
	for _, d := range p.destinations {
		byServer, byName, inNamespace := d.server.matches(strings.TrimRight(cluster.Server, "/")), d.name.matches(cluster.Name), d.namespace.matches(namespace)
		switch {
		case (byServer || byName) && inNamespace:
			reached = true
		case d.name.negated && !byName, d.server.negated && !byServer && inNamespace, d.namespace.negated && !inNamespace && byServer:
			return false
		}
	}
	return reached
}

type pattern struct {
	glob glob.Glob
	// particular is set unless it is absent or matches all.
	particular, negated bool
}

func patternOf(entry fields, field string) (p pattern) {
	text, negated := strings.CutPrefix(get[string](entry, field), "!")
	if compiled, err := glob.Compile(text); err == nil {
		p.glob = compiled
	}
	p.particular, p.negated = text != "" && text != "*", negated
	return p
}

func (p pattern) matches(text string) bool { return (p.glob != nil && p.glob.Match(text)) != p.negated }
