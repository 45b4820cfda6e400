package plan_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/plan/plantest"
)

const (
	argo        = "+resources-finalizer.argocd.argoproj.io"
	awaitsArgo  = "Finalizer(resources-finalizer.argocd.argoproj.io)"
	prodProject = "proj/default {spec: {destinations: [{name: prod, namespace: '*'}]}}\n"
	ownClusters = "proj/default {spec: {permitOnlyProjectScopedClusters: true, destinations: [{server: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]}}\n"
	anyProject  = "proj/default {spec: {destinations: [{server: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]}}\n"
)

func tracked(head, instance, annotations string) string {
	return head + " {metadata: {annotations: {argocd.argoproj.io/tracking-id: '" + instance + ":/Any:shop/name', " + annotations + "}}}\n"
}

func argoSettings(key, value string) func(*plan.Input, *plantest.View) {
	return func(_ *plan.Input, view *plantest.View) {
		view.ConfigMaps = map[plan.Key]map[string]string{{Kind: plan.KindConfigMap, Namespace: "shop", Name: "argocd-cm"}: {key: value}}
	}
}

func registered(_ *plan.Input, view *plantest.View) {
	view.Clusters = []plan.ArgoCluster{{Name: "edge", Server: "https://edge.example.com"}, {Name: "prod", Server: "https://kubernetes.default.svc/", Project: "default"}}
}

func TestApplications(t *testing.T) {
	const (
		root     = "app/site Delete/Target " + awaitsArgo + "\n"
		goes     = " Delete/OperatorDeletes <app/site " + awaitsArgo
		stays    = " Leftover/OperatorKeeps <app/site\n"
		cascade  = "ManagedElsewhere app/site\n"
		listsA   = "app/site " + argo + " {status: {resources: [{kind: ConfigMap, namespace: shop, name: a}]}}\n"
		labelled = "ns/shop \n cm/argocd-cm \n cm/a {metadata: {labels: {app.kubernetes.io/instance: site}}} \n cm/b {metadata: {labels: {app.kubernetes.io/instance: site}}}"
	)
	site := func(body string) string {
		return anyProject + "app/site " + argo + " {" + body + "}\n" + tracked("cm/a", "site", "")
	}
	run(t, []example{{
		name: "what it tracks goes, under Orphan too, and in the foreground", targets: "app/site", policy: "Orphan",
		cluster: site("") + tracked("cm/far@web +orphan", "site", "") + "cm/below@web <=cm/far@web \n" + tracked("cm/other", "site-2", ""),
		items:   root + "cm/a" + goes + "\n cm/far@web" + goes + "\n cm/below@web Delete/OwnerDeleted <cm/far@web Owner(cm/far@web)", warnings: cascade,
	}, {
		name: "without the finalizer it stays", targets: "app/site", cluster: anyProject + "app/site \n" + tracked("cm/a", "site", ""),
		items: "app/site Delete/Target \n cm/a" + stays, says: "lacks Argo CD's resources finalizer",
	}, {
		name: "opt-outs", targets: "app/site", warnings: cascade,
		cluster: site("") + tracked("cm/b", "site", "argocd.argoproj.io/sync-options: 'Prune=false, Delete=false'") + tracked("crd/c", "site", "") +
			tracked("cm/d", "site", "helm.sh/resource-policy: keep") + tracked("cm/e", "site", "argocd.argoproj.io/sync-options: Prune=false, helm.sh/resource-policy: other") +
			"cm/owner \n" + tracked("cm/owned <-cm/owner", "site", ""),
		items: root + "cm/b" + stays + "crd/c" + stays + "cm/d" + stays + "cm/a" + goes + "\n cm/e" + goes,
	}, {
		name: "its own Delete=false depends on the release", targets: "app/site", cluster: site("spec: {syncPolicy: {syncOptions: [Delete=false]}}"),
		items: root + "cm/a" + goes + " uncertain", warnings: cascade,
	}, {
		name: "Delete=confirm", targets: "app/site", cluster: site("") + tracked("cm/b", "site", "argocd.argoproj.io/sync-options: Delete=confirm"),
		warnings: cascade + "WillHang app/site", says: `ConfigMap "shop/b" has the sync option Delete=confirm`,
	}, {
		name: "what its project forbids stays", targets: "app/site", warnings: cascade,
		cluster: "app/site " + argo + "\n proj/default {spec: {namespaceResourceBlacklist: [{group: '', kind: Sec*}], " +
			"destinations: [{name: in-*, namespace: '*'}, {server: '*', namespace: '!kube-*'}]}}\n" +
			tracked("cm/a", "site", "") + tracked("secret/b", "site", "") + tracked("cr/c", "site", "") + tracked("cm/d@kube-system", "site", ""),
		items: root + "secret/b" + stays + "cr/c" + stays + "cm/d@kube-system" + stays + "cm/a" + goes,
	}, {
		name: "this cluster under a name of its own", targets: "app/site", items: root + "cm/a" + goes, warnings: cascade,
		cluster: prodProject + "app/site " + argo + " {spec: {destination: {name: prod}}}\n" + tracked("cm/a", "site", ""),
		adjust:  registered,
	}, {
		name: "which leaves it the usual one too", targets: "app/site", items: root + "cm/a" + goes, warnings: cascade, adjust: registered,
		cluster: prodProject + "app/site " + argo + " {spec: {destination: {name: in-cluster}}}\n" + tracked("cm/a", "site", ""),
	}, {
		name: "a project for its own clusters only", targets: "app/site", items: root + "cm/a" + stays + "cr/b" + goes, warnings: cascade,
		cluster: ownClusters + "app/site " + argo + "\n" + tracked("cm/a", "site", "") + tracked("cr/b", "site", ""),
	}, {
		name: "of which this is one", targets: "app/site", items: root + "cm/a" + goes, warnings: cascade, adjust: registered,
		cluster: ownClusters + "app/site " + argo + "\n" + tracked("cm/a", "site", ""),
	}, {
		name: "a project for another cluster's name", targets: "app/site", items: root + "cm/a" + stays, warnings: cascade,
		cluster: prodProject + "app/site " + argo + "\n" + tracked("cm/a", "site", ""),
	}, {
		name: "or for this one's, if the names cannot be read", targets: "app/site", items: root + "cm/a" + goes + " uncertain", warnings: cascade,
		cluster: prodProject + "app/site " + argo + "\n" + tracked("cm/a", "site", ""),
		adjust:  func(_ *plan.Input, view *plantest.View) { view.ClustersErr = errors.New("forbidden") },
	}, {
		name: "it deletes its own project", targets: "app/site", warnings: cascade + "WillHang app/site", says: "may hang",
		cluster: "app/site " + argo + "\n" + strings.Replace(anyProject, "{", "{metadata: {annotations: {argocd.argoproj.io/tracking-id: 'site:a/b:c/d'}}, ", 1),
	}, {
		name: "it deletes its own namespace", targets: "app/site", cluster: site("") + tracked("ns/shop", "site", ""),
		warnings: cascade + "WillHang app/site \n WillHang app/site proj/default", says: "which waits for it",
	}, {
		name: "what Orphan releases falls to it", targets: "app/site cm/a", policy: "Orphan", cluster: site("") + tracked("cm/copy <=cm/a", "site", ""), warnings: cascade,
		items: "app/site Delete/Target " + awaitsArgo + " wave=1 \n cm/a Delete/Target \n cm/copy" + goes + " uncertain",
	}, {
		name: "a set that deletes in reverse does so under Orphan", targets: "set/s", policy: "Orphan", warnings: cascade,
		cluster: anyProject + "set/s " + argo + " {spec: {strategy: {type: RollingSync, deletionOrder: Reverse}}} \n app/site <=set/s " + argo + "\n" + tracked("cm/a", "site", ""),
		items: "set/s Delete/Target " + awaitsArgo + "\n app/site Delete/OperatorDeletes <set/s " + awaitsArgo + " " + awaitsArgo + " uncertain \n" +
			"cm/a Delete/OperatorDeletes <app/site Owner(app/site) uncertain",
	}, {
		name: "without its project it hangs", targets: "app/site", cluster: "app/site " + argo + "\n" + tracked("cm/a", "site", ""),
		items: root + "cm/a" + goes + " uncertain", warnings: cascade + "WillHang app/site", says: `AppProject "shop/default", which does not exist`,
	}, {
		name: "a destination that is not registered takes nothing", targets: "app/site", cluster: site("spec: {destination: {name: edge}}"),
		items: root, warnings: "ExternalEffect! app/site",
	}, {
		name: "another cluster's names are not matched here", targets: "app/site", adjust: registered, items: root, warnings: "ExternalEffect! app/site",
		cluster: anyProject + strings.Replace(listsA, "{", "{spec: {destination: {name: edge}}, ", 1) + "cm/a",
	}, {
		name: "its marks here may mean that this is that cluster", targets: "app/site", adjust: registered,
		cluster: site("spec: {destination: {server: 'https://edge.example.com'}}") + tracked("cm/b", "site", "argocd.argoproj.io/sync-options: Delete=false"),
		items:   root + "cm/a" + goes + " uncertain", warnings: "ExternalEffect! app/site \n" + cascade, says: "this cluster under another address",
	}, {
		name: "as they may if the clusters cannot be read", targets: "app/site", cluster: site("spec: {destination: {name: prod}}"),
		items: root + "cm/a" + goes + " uncertain", warnings: "ExternalEffect! app/site \n" + cascade,
		adjust: func(_ *plan.Input, view *plantest.View) { view.ClustersErr = errors.New("forbidden") },
	}, {
		name: "and so may its label", targets: "app/site", adjust: registered,
		cluster: anyProject + strings.Replace(listsA, "{", "{spec: {destination: {name: edge}}, ", 1) + labelled,
		items:   root + "cm/a" + goes + " uncertain \n cm/b" + goes + " uncertain", warnings: "ExternalEffect! app/site \n" + cascade,
	}, {
		name: "this cluster by its name", targets: "app/site", cluster: site("spec: {destination: {name: in-cluster}}"), items: root + "cm/a" + goes, warnings: cascade,
	}, {
		name: "outside Argo CD's namespace", targets: "app/site@team", warnings: "ManagedElsewhere app/site@team",
		cluster: anyProject + "app/site@team " + argo + " {status: {controllerNamespace: shop}}\n" + tracked("cm/a", "team_site", "") + tracked("cm/b", "site", ""),
		items:   "app/site@team Delete/Target " + awaitsArgo + "\n cm/a Delete/OperatorDeletes <app/site@team " + awaitsArgo,
	}, {
		name: "this cluster is turned off as a destination", targets: "app/site", adjust: argoSettings("cluster.inClusterEnabled", "false"),
		cluster: site(""), items: root + "cm/a" + stays, warnings: cascade, says: "turn this destination off",
	}, {
		name: "another installation's", targets: "app/site", adjust: argoSettings("installationID", "one"), warnings: cascade,
		cluster: site("") + "cm/argocd-cm \n" + tracked("cm/b", "site", "argocd.argoproj.io/installation-id: one"), items: root + "cm/b" + goes,
	}, {
		name: "tracked by label", targets: "app/site", cluster: anyProject + listsA + labelled, adjust: argoSettings("application.resourceTrackingMethod", "label"),
		items: root + "cm/a" + goes + "\n cm/b" + goes, warnings: cascade,
	}, {
		name: "by an old release's default", targets: "app/site", cluster: anyProject + listsA + labelled,
		items: root + "cm/a" + goes + " uncertain \n cm/b" + goes + " uncertain", warnings: cascade,
	}, {
		name: "a label is no tracking id", targets: "app/site", cluster: anyProject + listsA + labelled, adjust: argoSettings("application.resourceTrackingMethod", "annotation"),
		items: root + "cm/a" + stays, warnings: cascade, says: "lacks its tracking mark",
	}, {
		name: "an app of apps, which tracks itself", targets: "app/site", warnings: cascade + "ManagedElsewhere app/web",
		cluster: anyProject + tracked("app/site "+argo, "site", "") + tracked("app/web "+argo, "site", "") + tracked("app/plain", "site", "") +
			tracked("cm/a", "web", "") + tracked("cm/b", "plain", ""),
		items: root + "app/plain" + goes + "\n app/web" + goes + " " + awaitsArgo + "\n cm/a Delete/OperatorDeletes <app/web Owner(app/web) \n cm/b Leftover/OperatorKeeps <app/plain",
	}, {
		name: "hooks", targets: "app/site", cluster: anyProject + "app/site +post-delete-finalizer.argocd.argoproj.io/cleanup", warnings: "UnknownEffects app/site",
	}, {
		name: "Orphan saves a set's", targets: "set/s", policy: "Orphan", cluster: anyProject + "set/s \n app/site <=set/s " + argo + "\n" + tracked("cm/a", "site", ""),
		items: "set/s Delete/Target \n app/site Orphan/OwnerOrphans <set/s",
	}, {
		name: "a set may release its own", targets: "set/s", warnings: cascade,
		cluster: anyProject + "set/s " + argo + " {spec: {syncPolicy: {applicationsSync: create-update}}} \n app/site <=set/s " + argo + "\n" + tracked("cm/a", "site", ""),
		items:   "set/s Delete/Target " + awaitsArgo + "\n app/site Delete/OwnerDeleted <set/s Owner(set/s) " + awaitsArgo + " uncertain \n cm/a Delete/OperatorDeletes <app/site Owner(app/site) uncertain",
	}, {
		name: "what it tracks comes back", targets: "cm/a", cluster: site("spec: {syncPolicy: {automated: {selfHeal: true}}}"),
		warnings: "ManagedElsewhere cm/a", says: `Application "shop/site", which will undo this deletion at once`,
	}, {
		name: "Helm's label alone is not Argo CD's", targets: "cm/b", cluster: anyProject + listsA + labelled,
	}})
}
