package plan_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/plan/plantest"
)

const (
	flux       = "+finalizers.fluxcd.io"
	awaitsFlux = "Finalizer(finalizers.fluxcd.io)"
)

// kustomization is a line of a cluster. Its inventory has the objects with these ids.
func kustomization(head, spec, ids string, metadata ...string) string {
	entries := deletion.Each(strings.Fields(ids), func(id string) string {
		kind, namespace, name := identify(id)
		return fmt.Sprintf("{id: '%s_%s_%s_%s'}", namespace, strings.ReplaceAll(name, ":", "__"), kind.Group, kind.Kind)
	})
	return fmt.Sprintf("%s {metadata: {%s}, spec: {sourceRef: {kind: GitRepository, name: repo}, %s}, status: {inventory: {entries: [%s]}}}\n",
		head, strings.Join(metadata, ", "), spec, strings.Join(entries, ", "))
}

func appliedBy(name string, more ...string) string {
	return "labels: {" + strings.Join(append(more, "kustomize.toolkit.fluxcd.io/namespace: shop", "kustomize.toolkit.fluxcd.io/name: "+name), ", ") + "}"
}

func applied(head, by string, more ...string) string {
	return head + " {metadata: {" + strings.Join(append(more, appliedBy(by)), ", ") + "}}\n"
}

func lockdown(name, args string) string {
	return "deploy/" + name + "@flux {spec: {template: {metadata: {labels: {app: kustomize-controller}}, spec: {containers: [{args: [" + args + "]}]}}}}\n"
}

func TestKustomizations(t *testing.T) {
	site := func(spec string) string {
		return kustomization("ks/site "+flux, spec, "cm/a") + applied("cm/a", "site")
	}
	const (
		root    = "ks/site Delete/Target " + awaitsFlux + "\n"
		pruned  = root + "cm/a Delete/OperatorDeletes <ks/site " + awaitsFlux
		left    = root + "cm/a Leftover/OperatorKeeps <ks/site"
		cascade = "ManagedElsewhere ks/site\n"
	)
	run(t, []example{
		{name: "prune", targets: "ks/site", cluster: site("prune: true"), items: pruned, warnings: cascade, says: "starts a second cascade"},
		{name: "Orphan does not stop it", targets: "ks/site", policy: "Orphan", cluster: site("prune: true"), items: pruned, warnings: cascade},
		{name: "Delete outranks prune", targets: "ks/site", cluster: site("prune: false, deletionPolicy: Delete"), items: pruned, warnings: cascade},
		{name: "WaitForTermination", targets: "ks/site", cluster: site("deletionPolicy: WaitForTermination"), items: pruned, warnings: cascade},
		{name: "no prune", targets: "ks/site", cluster: site("prune: false"), items: left, says: "does not prune"},
		{name: "the policy Orphan", targets: "ks/site", cluster: site("prune: true, deletionPolicy: Orphan"), items: left, says: "deletion policy Orphan"},
		{name: "suspended", targets: "ks/site", cluster: site("prune: true, suspend: true"), items: left, says: "is suspended"},
		{name: "its account is missing", targets: "ks/site", cluster: site("prune: true, serviceAccountName: x"), items: left, says: `ServiceAccount "shop/x"`},
		{name: "its controller's default is", targets: "ks/site", cluster: site("prune: true") + lockdown("a", "--default-service-account=x"), items: left, says: `ServiceAccount "shop/x"`},
		{name: "as a word of its own", targets: "ks/site", cluster: site("prune: true") + lockdown("a", "--default-service-account, x"), items: left},
		{name: "which a variable hides", targets: "ks/site", cluster: site("prune: true") + lockdown("a", "'--default-service-account=$(A)'"), items: pruned, warnings: cascade},
		{
			name: "another installation has no default", targets: "ks/site", items: pruned, warnings: cascade,
			cluster: site("prune: true") + lockdown("a", "--default-service-account=x") + lockdown("b", ""),
		},
		{
			name: "its own account outranks the default", targets: "ks/site", items: pruned, warnings: cascade,
			cluster: site("prune: true, serviceAccountName: own") + lockdown("a", "--default-service-account=x") + "sa/own",
		},
		{
			name: "an account that cannot be read is not missing", targets: "ks/site", cluster: site("prune: true, serviceAccountName: x"),
			adjust: unreadable("sa"), items: pruned, warnings: cascade + "Incomplete!",
		}, {
			name: "any kind that cannot be read may be in an inventory", targets: "ks/site", cluster: site("prune: true"),
			adjust: unreadable("cr"), items: pruned, warnings: cascade + "Incomplete!",
		}, {
			name: "its account goes with it", targets: "ks/site sa/x", cluster: site("prune: true, serviceAccountName: x") + "sa/x",
			items: pruned + " uncertain \n sa/x Delete/Target", warnings: cascade, says: `but not if ServiceAccount "shop/x" goes first`,
		}, {
			name: "it prunes its own rights", targets: "ks/site",
			cluster: kustomization("ks/site "+flux, "prune: true, serviceAccountName: x", "cm/a rb/x") + applied("cm/a", "site") + "sa/x \n" +
				"rb/x {metadata: {" + appliedBy("site") + "}, roleRef: {kind: ClusterRole, name: admin}, subjects: [{kind: ServiceAccount, name: x, namespace: shop}]}",
			items: pruned + " uncertain \n rb/x Delete/OperatorDeletes <ks/site " + awaitsFlux + " uncertain", warnings: cascade, says: "gives it its rights",
		}, {
			name: "another cluster", targets: "ks/site", cluster: site("prune: true, kubeConfig: {secretRef: {name: edge}}") + "secret/edge",
			items: root, warnings: "ExternalEffect! ks/site", says: "1 object in another cluster",
		}, {
			name: "another cluster, and no way there", targets: "ks/site secret/edge", cluster: site("prune: true, kubeConfig: {secretRef: {name: edge}}") + "secret/edge",
			warnings: "ExternalEffect! ks/site \n WillHang ks/site secret/edge",
		}, {
			name: "opt-outs, and what is no longer its own", targets: "ks/site",
			cluster: kustomization("ks/site "+flux, "prune: true", "cm/a cm/b cm/c cm/d cm/e cm/gone") +
				applied("cm/a", "site", "annotations: {kustomize.toolkit.fluxcd.io/prune: Disabled}") +
				"cm/b {metadata: {" + appliedBy("site", "kustomize.toolkit.fluxcd.io/reconcile: disabled") + "}}\n" +
				applied("cm/c", "site", "annotations: {kustomize.toolkit.fluxcd.io/ssa: ignore}") + applied("cm/d", "other") + "cm/e",
			items: left + `
				cm/b Leftover/OperatorKeeps <ks/site
				cm/c Leftover/OperatorKeeps <ks/site
				cm/d Keep/OtherOwner <ks/site
				cm/e Leftover/OperatorKeeps <ks/site`,
			warnings: cascade, says: "kustomize.toolkit.fluxcd.io/prune=disabled",
		}, {
			name: "nested, with a namespace and an RBAC name", targets: "ks/site",
			cluster: kustomization("ks/site "+flux, "prune: true", "ks/web cr/web:read_all") + applied("cr/web:read_all", "site") +
				kustomization("ks/web "+flux, "prune: true", "ns/web", appliedBy("site")) + applied("ns/web", "web") + "cm/x@web",
			items: root + "cr/web:read_all Delete/OperatorDeletes <ks/site " + awaitsFlux + `
				ks/web Delete/OperatorDeletes <ks/site ` + awaitsFlux + " " + awaitsFlux + `
				ns/web Delete/OperatorDeletes <ks/web Owner(ks/web)
				cm/x@web Delete/InNamespace <ns/web Owner(ns/web)`,
			warnings: cascade + "ManagedElsewhere ks/web",
		}, {
			name: "two apply one object", targets: "ks/site", cluster: site("prune: true") + kustomization("ks/twin", "", "cm/a"),
			items: pruned + " uncertain", warnings: cascade + "ManagedElsewhere cm/a", says: `Kustomization "shop/twin", which will undo this deletion`,
		}, {
			name: "what it applied comes back", targets: "cm/a", cluster: site("prune: true"),
			warnings: "ManagedElsewhere cm/a", says: `at its next run: change GitRepository "shop/repo" instead`,
		}, {
			name: "but not once it has left the inventory", targets: "cm/a", cluster: kustomization("ks/site", "", "") + applied("cm/a", "site"),
		}, {
			name: "its source is in use", targets: "git/repo", cluster: site("prune: true") + "git/repo", warnings: "InUse git/repo ks/site", says: "spec.sourceRef",
		},
	})
}

func TestOnlyWhatLosesAnOwnerReferenceIsDisowned(t *testing.T) {
	made := example{
		targets: "ks/site", cluster: kustomization("ks/site", "", "cm/taken") + applied("cm/taken", "other") + "cm/owner \n cm/shared <-ks/site <-cm/owner",
	}.plan(t)
	wantLines(t, "disowned", itemLines(slices.DeleteFunc(made.Items, func(item deletion.Item) bool { return !plan.Disowns(item) })), "cm/shared Keep/OtherOwner <ks/site")
}

func TestWhatOperatorsLeftEarlierIsFound(t *testing.T) {
	const issued = " {metadata: {annotations: {cert-manager.io/certificate-name: web}}}\n"
	marked := "ns/shop \n ks/site \n app/site \n" + applied("cm/live", "site") + applied("cm/left", "gone") + applied("cm/copy <=cm/left", "gone") +
		tracked("cm/tracked", "site", "") + tracked("cm/untracked", "gone", "") +
		"secret/idle" + issued + "secret/used" + issued + "ing/web {spec: {tls: [{secretName: used}]}}\n"
	wantLines(t, "where other clusters may manage this one", itemLines(plan.Leftovers(cluster(t, marked), "shop")), "")
	view := cluster(t, marked+"crd/kustomizations.kustomize.toolkit.fluxcd.io \n crd/applications.argoproj.io \n crd/certificates.cert-manager.io")
	wantLines(t, "leftovers", itemLines(plan.Leftovers(view, "shop")),
		"cm/left Leftover/OperatorKeeps \n cm/untracked Leftover/OperatorKeeps \n secret/idle Leftover/OperatorKeeps")
	wantLines(t, "where records name them too", itemLines(plan.Leftovers(view, "shop", "cm/left", "secret/idle")),
		"cm/left Leftover/OperatorKeeps \n cm/untracked Leftover/OperatorKeeps \n secret/idle Leftover/OperatorKeeps")
}

// BenchmarkInventory shows that reading and planning a Kustomization grow no faster than its inventory.
func BenchmarkInventory(b *testing.B) {
	for _, size := range []int{1_000, 10_000} {
		var ids, objects strings.Builder
		for i := range size {
			fmt.Fprintf(&ids, "cm/%d ", i)
			objects.WriteString(applied(fmt.Sprint("cm/", i), "site"))
		}
		view, site := cluster(b, objects.String()), kustomization("ks/site "+flux, "prune: true", ids.String())
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				root := parse(b, reducer, strings.TrimSpace(site))
				view.Put(root)
				if made, err := plan.Make(view, plan.Input{Targets: []*plan.Object{root}}); err != nil || made.Summary.Delete != size+1 {
					b.Fatal(made.Summary, err)
				}
			}
		})
	}
}

func TestAnOperatorThatGoesFirst(t *testing.T) {
	controller := func(id string) string {
		return id + " {spec: {template: {metadata: {labels: {app: kustomize-controller}}, spec: {serviceAccountName: flux}}}}\n"
	}
	site := "ns/shop \n sa/flux \n" + controller("deploy/flux") + kustomization("ks/site "+flux, "prune: true", "cm/a@web") + applied("cm/a@web", "site")
	const cascade = "ManagedElsewhere ks/site\n"
	run(t, []example{{
		name: "in one namespace, it hangs", targets: "ns/shop", cluster: site, warnings: cascade + "WillHang ks/site deploy/flux",
		says: `Kustomization "shop/site" will hang on a finalizer that only Flux removes`,
	}, {
		name: "before Kubernetes 1.33 its pod may outlast the rest", targets: "ns/shop", cluster: site, warnings: cascade + "WillHang ks/site deploy/flux", says: "may hang",
		adjust: func(_ *plan.Input, view *plantest.View) { view.GitVersion = "v1.32.3-eks-1" },
	}, {
		name: "otherwise it is a race", targets: "ks/site deploy/flux", cluster: site, warnings: cascade + "WillHang ks/site deploy/flux", says: "may hang",
		items: "ks/site Delete/Target " + awaitsFlux + "\n deploy/flux Delete/Target \n cm/a@web Delete/OperatorDeletes <ks/site " + awaitsFlux +
			" uncertain \n sa/flux Leftover/Unused <deploy/flux",
	}, {
		name: "its account will do", targets: "ks/site sa/flux", cluster: site, warnings: cascade + "WillHang ks/site sa/flux \n InUse sa/flux deploy/flux",
	}, {
		name: "not if another copy stays", targets: "ns/shop", cluster: site + controller("deploy/flux@spare"), warnings: cascade,
	}, {
		name: "a finalizer that no rule knows", targets: "cm/a cm/b", cluster: "cm/a +example.org/cleanup \n cm/b +example.org/cleanup +foregroundDeletion",
		warnings: "UnknownEffects cm/a cm/b", says: "No rule knows the finalizer example.org/cleanup",
	}})
}

func TestFluxHelmReleases(t *testing.T) {
	const (
		owned = "{metadata: {labels: {app.kubernetes.io/managed-by: Helm, helm.toolkit.fluxcd.io/name: web, helm.toolkit.fluxcd.io/namespace: shop}, " +
			"annotations: {meta.helm.sh/release-name: web, meta.helm.sh/release-namespace: shop}}}\n"
		root  = "hr/web Delete/Target " + awaitsFlux + "\n"
		goes  = " Delete/OperatorDeletes <hr/web " + awaitsFlux
		stays = " Leftover/OperatorKeeps <hr/web\n"
		left  = "cm/kept" + stays + "cm/old" + stays
	)
	release := func(spec string) string {
		return "hr/web " + flux + " {spec: {" + spec + "}, status: {storageNamespace: shop, helmChart: shop/shop-web, " +
			"history: [{name: before, namespace: shop, version: 1}, {name: web, namespace: shop, version: 2}]}}\n" +
			"chart/shop-web \n secret/record \n rs/web <=deploy/web \n" + "deploy/web " + owned + "cm/kept " + owned + "cm/old " + owned
	}
	stored := func(_ *plan.Input, view *plantest.View) {
		view.Releases = []*plan.Release{{
			Namespace: "shop", Name: "web", Records: pick(view, "secret/record"), Members: pick(view, "deploy/web cm/kept cm/old"),
			Kept: map[types.UID]bool{"cm/kept": true}, Former: map[types.UID]bool{"cm/old": true},
		}}
	}
	uninstalled := root + left + "chart/shop-web" + goes + "\n deploy/web" + goes + "\n"
	const cascade, collected = "ManagedElsewhere hr/web\n", "rs/web Delete/OwnerDeleted <deploy/web Owner(deploy/web)\n"
	run(t, []example{{
		name: "is uninstalled", targets: "hr/web", cluster: release(""), adjust: stored, items: uninstalled + collected + "secret/record" + goes, warnings: cascade,
	}, {
		name: "with its own policy, keeping its history", targets: "hr/web", cluster: release("uninstall: {deletionPropagation: orphan, keepHistory: true}"), adjust: stored,
		items: uninstalled + "rs/web Orphan/OwnerOrphans <deploy/web \n secret/record" + stays, warnings: cascade, says: "Flux deletes that with the policy Orphan",
	}, {
		name: "suspended", targets: "hr/web", cluster: release("suspend: true"), adjust: stored,
		items: root + left + "chart/shop-web" + stays + "deploy/web" + stays + "secret/record" + stays,
	}, {
		name: "its records go first", targets: "hr/web secret/record", cluster: release(""), adjust: stored, warnings: cascade,
		says: `but not if Secret "shop/record" goes first`,
	}, {
		name: "during its first install", targets: "hr/web", adjust: stored, warnings: cascade, says: "but only once the release is in the status",
		cluster: strings.Replace(release(""), "history", "other", 1),
	}, {
		name: "in another cluster", targets: "hr/web", cluster: release("kubeConfig: {secretRef: {name: edge}}"), adjust: stored,
		items: root + "chart/shop-web" + goes, warnings: "ExternalEffect! hr/web",
	}, {
		name: "it corrects drift", targets: "cm/old", cluster: release("driftDetection: {mode: enabled}"), warnings: "ManagedElsewhere cm/old", says: "at its next run",
	}, {
		name: "but not of what opts out", targets: "cm/old", warnings: "ManagedElsewhere cm/old", says: "at its next upgrade",
		cluster: strings.ReplaceAll(release("driftDetection: {mode: enabled}"), "annotations: {", "annotations: {helm.toolkit.fluxcd.io/driftDetection: disabled, "),
	}, {
		name: "its hooks run", targets: "hr/web", cluster: release(""), warnings: cascade + "UnknownEffects hr/web",
		adjust: func(in *plan.Input, view *plantest.View) {
			stored(in, view)
			view.Releases[0].PreDelete = []plan.Key{{Kind: plan.KindJob, Namespace: "shop", Name: "backup"}}
		},
	}})
}
