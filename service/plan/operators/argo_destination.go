package operators

import (
	"cmp"
	"slices"
	"strings"

	"github.com/cascade/cascade/service/plan"
)

// Argo CD knows the cluster that it runs in by this server, and by this name unless another has taken it.
const localServer, localName = "https://kubernetes.default.svc", "in-cluster"

func sameServer(a, b string) bool { return strings.TrimRight(a, "/") == strings.TrimRight(b, "/") }

// registration is what an Application's destination stands for.
type registration struct {
	plan.ArgoCluster
	// presumed is set if Argo CD's clusters cannot be read, and missing if they lack it.
	presumed, missing bool
}

// registration reads Secrets, so it is asked for only when it matters.
func (a *application) registration(v plan.View) registration {
	clusters, err := v.ArgoClusters(a.home)
	return plan.Memo(v, "registration in Argo CD", a.home+" "+a.server+" "+a.cluster, func() registration {
		server := a.server
		if server == "" {
			if at := slices.IndexFunc(clusters, func(c plan.ArgoCluster) bool { return c.Name == a.cluster && c.Name != "" }); at >= 0 {
				return registration{ArgoCluster: clusters[at]}
			}
			if cmp.Or(a.cluster, localName) == localName {
				server = localServer
			}
		}
		if at := slices.IndexFunc(clusters, func(c plan.ArgoCluster) bool { return sameServer(c.Server, server) }); at >= 0 {
			return registration{ArgoCluster: clusters[at]}
		}
		if sameServer(server, localServer) {
			return registration{ArgoCluster: plan.ArgoCluster{Name: localName, Server: localServer}, presumed: err != nil}
		}
		return registration{ArgoCluster: plan.ArgoCluster{Name: a.cluster, Server: server}, presumed: err != nil, missing: err == nil}
	})
}

// remote reports whether its destination has the address of another cluster.
func (a *application) remote(v plan.View) bool {
	if a.server == "" && a.cluster != "" {
		return !sameServer(a.registration(v).Server, localServer)
	}
	return !sameServer(cmp.Or(a.server, localServer), localServer)
}

// mayBeHere reports whether a remote destination could be this very cluster, registered under its outside address.
// No address proves or disproves that, so it goes by whether objects here bear the Application's marks.
func (a *application) mayBeHere(v plan.View) bool {
	if a.registration(v).missing { // Argo CD drops the finalizer, and deletes nothing.
		return false
	}
	settings, _ := settingsOf(v, a.home)
	return slices.ContainsFunc(v.Users(plan.Key{Kind: kindTracked, Name: a.instance}), isRoot) || a.labelInUse(v, settings) != ""
}

// permitted reports whether its project lets it touch an object.
func (a *application) permitted(v plan.View, project *appProject, o *plan.Object) (permitted, sure bool) {
	if !project.namesClusters() && !project.ownClustersOnly && !a.remote(v) {
		return project.permits(o, a.project, plan.ArgoCluster{Name: localName, Server: localServer}), true
	}
	cluster := a.registration(v)
	return project.permits(o, a.project, cluster.ArgoCluster), !cluster.presumed
}
