package operators

import (
	"fmt"
	"net/http"
	"os/exec"
	"slices"
	"strings"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	st "github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

const (
	argoAPI   = "argoproj.io/v1alpha1"
	resources = "resources-finalizer.argocd.argoproj.io"
	goes      = "Delete/OperatorDeletes"
	stays     = "Leftover/OperatorKeeps"
)

var argoCases = map[string]func(rig){
	"a protected Deployment refuses its Application": protectedApplication,
	"each opt-out, under Orphan":                     optOuts,
	"each finalizer sends its policy":                finalizers,
	"an app of apps":                                 appOfApps,
	"a set takes its Applications":                   applicationSets,
	"what the project forbids stays":                 forbiddenByProject,
	"a project for its own clusters only":            projectScoped,
	"Delete=confirm hangs":                           confirmation,
	"without its project it hangs":                   lostProject,
	"an Application for another cluster":             remoteApplication,
	"what heals itself comes back":                   selfHealing,
	"an Application runs its delete hooks":           deleteHooks,
	"a second cascade names only what may be listed": hiddenCascade,
	"what Orphan releases falls to Argo CD":          releasedToArgoCD,
	"an Application is restored":                     restoredApplication,
}

// applicationSpec deploys a manifest into the test's namespace.
func (r rig) applicationSpec(manifest, project, automated string) string {
	return fmt.Sprintf(`{project: %s, source: {repoURL: %q, targetRevision: latest, path: .}, syncPolicy: {automated: {%s}},
 destination: {server: "https://kubernetes.default.svc", namespace: $NS}}`, project, st.PublishManifests(r, st.Files{"all.yaml": r.expand(manifest)}), automated)
}

func application(name, finalizer, spec string) string {
	if finalizer != "" { // Argo CD would find an empty list out of sync for ever.
		finalizer = "finalizers: [" + finalizer + "]"
	}
	return fmt.Sprintf("{apiVersion: %s, kind: Application, metadata: {name: %s, namespace: argocd, %s}, spec: %s}", argoAPI, name, finalizer, spec)
}

func (r rig) deploy(name, finalizer, manifest string) object {
	r.Helper()
	return r.synced(r.apply(application(name, finalizer, r.applicationSpec(manifest, "default", ""))))
}

func (r rig) synced(app object) object {
	r.Helper()
	st.Eventually(r, app.GetName()+" to be synced", func() bool {
		app = r.env.Get(r, app)
		return field(app, "status", "sync", "status") == "Synced" && field(app, "operation") == "<nil>"
	})
	return app
}

func protectedApplication(r rig) {
	app := r.deploy("$NS", resources, strings.Replace(st.DeploymentYAML("web", 1), "{name: web}", `{name: web, labels: {cascade/protect: "true"}}`, 1))
	deployment, _ := r.running("web")
	if refusal := r.admin.Submit(r, cascadetest.Targets(app)).Problem(r, http.StatusForbidden, deletion.CodeProtected); refusal.Objects[0].UID != deployment.GetUID() {
		r.Errorf("refused for %v", refusal.Objects)
	}
	kubectl := func(args ...string) string {
		out, _ := exec.CommandContext(r.Context(), r.env.Bin("kubectl"), append(args,
			"application", r.ns, "--namespace=argocd", "--kubeconfig", r.env.Kubeconfig(), "--cache-dir", r.TempDir(), "--as", r.admin.User)...).CombinedOutput()
		return string(out)
	}
	// Past three seconds of age, a review plans from the index instead of live lists.
	for _, age := range []time.Duration{0, 4 * time.Second} {
		st.Eventually(r, "the Application to age", func() bool { return time.Since(app.GetCreationTimestamp().Time) > age })
		if out := kubectl("delete", "--wait=false"); !strings.Contains(out, "denied") || !strings.Contains(out, r.expand(`Deployment "$NS/web"`)) {
			r.Errorf("kubectl was told: %s", out)
		}
	}
	r.env.MustBeUntouched(r, app, deployment)

	r.env.Patch(r, deployment, `{"metadata": {"labels": {"cascade/protect": null}}}`)
	kubectl("delete")
	records := cascadetest.Decode[deletion.Page[deletion.Deletion]](r, r.admin.Do(r, http.MethodGet, "/v1/deletions?source=Cluster&namespace="+r.ns, nil), http.StatusOK).Items
	records = slices.DeleteFunc(records, func(d deletion.Deletion) bool { return d.State == deletion.StateRefused })
	if len(records) != 1 || records[0].Requester.User != r.admin.User {
		r.Fatalf("want one record, under the person, and none under Argo CD: %+v", records)
	}
	cascadetest.WantOutcome(r, r.admin.Await(r, records[0].ID, deletion.StateSucceeded), deletion.OutcomeDeleted, app, deployment)
	r.restored(r.restoreWhole(records[0].ID), deletion.RestoreRestored, "", app, deployment)
}

func optOuts(r rig) {
	options := func(name, value string) string {
		return configMap("name: " + name + ", annotations: {argocd.argoproj.io/sync-options: '" + value + "'}")
	}
	app := r.deploy("$NS", resources, documents(st.DeploymentYAML("web", 1),
		options("no-delete", "Validate=false, Delete=false"), options("no-prune", "Prune=false"),
		configMap("name: kept, annotations: {helm.sh/resource-policy: keep}"), configMap("name: not-kept, annotations: {helm.sh/resource-policy: other}"),
		"{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}",
		"{apiVersion: v1, kind: Namespace, metadata: {name: $NS-own}}", configMap("name: inside, namespace: $NS-own, annotations: {helm.sh/resource-policy: keep}"),
		`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: carts.$NS.example.com}, spec: {group: $NS.example.com,
 scope: Cluster, names: {kind: Cart, plural: carts}, versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`))
	deployment, pod := r.running("web")
	const id = "annotations: {argocd.argoproj.io/tracking-id: '$NS:/ConfigMap:$NS/no-prune'}"
	copied := r.apply(configMap("name: copied, " + id))
	r.apply(configMap(fmt.Sprintf("name: owned, %s, ownerReferences: [{apiVersion: v1, kind: Namespace, name: $NS, uid: %s}]", id, r.namespace().GetUID())))
	st.Eventually(r, "Argo CD to see the copy", func() bool { return strings.Contains(field(r.env.Get(r, app), "status", "resources"), "name:copied") })

	d, named := r.preview(metav1.DeletePropagationOrphan, app), func(name string) object { return r.await("v1", "ConfigMap", name) }
	r.planned(d, goes, deployment, copied, named("no-prune"), named("not-kept"), r.await("rbac.authorization.k8s.io/v1", "ClusterRole", "$NS"))
	r.planned(d, stays, named("no-delete"), named("kept"), r.await("apiextensions.k8s.io/v1", "CustomResourceDefinition", "carts.$NS.example.com"))
	r.planned(d, "Delete/InNamespace", named("$NS-own/inside"))
	r.planned(d, "Delete/OwnerDeleted", pod)
	r.comesTrue(d)
}

// A dependent with the orphan finalizer tells the policies apart: only Foreground overrides it.
func finalizers(r rig) {
	for i, c := range []struct{ finalizer, top, bottom string }{
		{resources, goes, "Delete/OwnerDeleted"}, {resources + "/foreground", goes, "Delete/OwnerDeleted"}, {resources + "/background", goes, "Orphan/OwnerOrphans"}, {"", stays, ""},
	} {
		name := fmt.Sprint("$NS-", i)
		app, top := r.deploy(name, c.finalizer, configMap("name: "+name)), r.await("v1", "ConfigMap", name)
		middle := r.env.ConfigMap(r, r.ns, fmt.Sprint("middle-", i), st.OwnedBy(top, true), st.Finalizers(metav1.FinalizerOrphanDependents))
		bottom := r.env.ConfigMap(r, r.ns, fmt.Sprint("bottom-", i), st.OwnedBy(middle, true))
		r.env.WaitForCollector(r, "v1", "ConfigMap")
		d := r.preview("", app)
		if r.planned(d, c.top, top); c.bottom != "" {
			r.planned(d, c.bottom, bottom)
		}
		r.comesTrue(d)
	}
}

func appOfApps(r rig) {
	root := r.deploy("$NS", resources, documents(
		application("$NS-cascades", resources, r.applicationSpec(configMap("name: a"), "default", "")),
		application("$NS-plain", "", r.applicationSpec(configMap("name: b"), "default", ""))))
	cascades, plain := r.synced(r.await(argoAPI, "Application", "argocd/$NS-cascades")), r.synced(r.await(argoAPI, "Application", "argocd/$NS-plain"))
	d := r.preview("", root)
	r.planned(d, goes, cascades, plain, r.await("v1", "ConfigMap", "a"))
	left := r.await("v1", "ConfigMap", "b")
	r.planned(d, stays, left)
	r.comesTrue(d)
	r.foundLeft(left)
}

func applicationSets(r rig) {
	for i, c := range []struct {
		finalizer, syncPolicy string
		policy                metav1.DeletionPropagation
		app, made             string
		survives              bool
	}{
		{app: "Delete/OwnerDeleted", made: goes},
		{syncPolicy: "preserveResourcesOnDeletion: true", app: "Delete/OwnerDeleted", made: stays},
		{policy: metav1.DeletePropagationOrphan, app: "Orphan/OwnerOrphans", survives: true},
		{finalizer: resources, syncPolicy: "applicationsSync: create-update", app: "Delete/OwnerDeleted uncertain", made: goes + " uncertain", survives: true},
	} {
		name := fmt.Sprint("$NS-", i)
		set := r.apply(fmt.Sprintf(`{apiVersion: %s, kind: ApplicationSet, metadata: {name: %s, namespace: argocd, finalizers: [%s]},
 spec: {generators: [{list: {elements: [{a: b}]}}], syncPolicy: {%s}, template: {metadata: {name: %[2]s}, spec: %[5]s}}}`,
			argoAPI, name, c.finalizer, c.syncPolicy, r.applicationSpec(configMap("name: "+name), "default", "")))
		app, made := r.synced(r.await(argoAPI, "Application", "argocd/"+name)), r.await("v1", "ConfigMap", name)
		d := r.preview(c.policy, set)
		if r.planned(d, c.app, app); c.made != "" {
			r.planned(d, c.made, made)
		}
		if r.comesTrue(d); c.survives {
			r.env.MustBeUntouched(r, app, made)
		}
	}
}

func (r rig) project(spec string) object {
	return r.apply("{apiVersion: " + argoAPI + ", kind: AppProject, metadata: {name: $NS, namespace: argocd}, spec: {sourceRepos: ['*'], " + spec + "}}")
}

const anywhere = "destinations: [{server: '*', namespace: '*'}], clusterResourceWhitelist: [{group: '*', kind: '*'}]"

func forbiddenByProject(r rig) {
	r.project(anywhere)
	r.apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS-far}}")
	app := r.synced(r.apply(application("$NS", resources, r.applicationSpec(documents(configMap("name: a"), configMap("name: b, namespace: $NS-far"),
		"{apiVersion: v1, kind: Secret, metadata: {name: c}}", "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}"), "$NS", ""))))
	r.project("destinations: [{name: 'in-*', namespace: '*'}, {server: '*', namespace: '!*-far'}], namespaceResourceBlacklist: [{group: '', kind: 'Sec*'}]")
	st.Eventually(r, "Argo CD to heed the project", func() bool { return field(r.env.Get(r, app), "status", "sync", "status") != "Synced" })
	d := r.preview("", app)
	r.planned(d, goes, r.await("v1", "ConfigMap", "a"))
	r.planned(d, stays, r.await("v1", "ConfigMap", "$NS-far/b"), r.await("v1", "Secret", "c"), r.await("rbac.authorization.k8s.io/v1", "ClusterRole", "$NS"))
	r.comesTrue(d)
}

func projectScoped(r rig) {
	r.project(anywhere)
	app := r.synced(r.apply(application("$NS", resources, r.applicationSpec(documents(
		configMap("name: a"), "{apiVersion: rbac.authorization.k8s.io/v1, kind: ClusterRole, metadata: {name: $NS}}"), "$NS", ""))))
	r.project(anywhere + ", permitOnlyProjectScopedClusters: true")
	st.Eventually(r, "Argo CD to heed the project", func() bool { return strings.Contains(field(r.env.Get(r, app), "status", "conditions"), "do not match") })
	d := r.preview("", app)
	r.planned(d, stays, r.await("v1", "ConfigMap", "a"))
	r.planned(d, goes, r.await("rbac.authorization.k8s.io/v1", "ClusterRole", "$NS"))
	r.comesTrue(d)
}

func confirmation(r rig) {
	app := r.deploy("$NS", resources, documents(configMap("name: a"), configMap("name: b, annotations: {argocd.argoproj.io/sync-options: Delete=confirm}")))
	a, b, d := r.await("v1", "ConfigMap", "a"), r.await("v1", "ConfigMap", "b"), r.preview("", app)
	r.warned(d, deletion.WarnWillHang, "Delete=confirm")
	id := r.hangs(d, app)
	r.env.MustBeUntouched(r, a, b)
	r.env.Patch(r, app, `{"metadata": {"annotations": {"argocd.argoproj.io/deletion-approved": "`+time.Now().Add(time.Minute).Format(time.RFC3339)+`"}}}`)
	cascadetest.WantOutcome(r, r.admin.Await(r, id, deletion.StateSucceeded), deletion.OutcomeDeleted, a, b)
}

func lostProject(r rig) {
	project := r.project(anywhere)
	app := r.synced(r.apply(application("$NS", resources, r.applicationSpec(configMap("name: a"), "$NS", ""))))
	r.warned(r.preview("", project), deletion.WarnInUse, "its project")
	r.warned(r.preview("", project, app), deletion.WarnWillHang, "may hang")
	r.env.Delete(r, project, "")
	st.Eventually(r, "Argo CD to miss the project", func() bool {
		return strings.Contains(field(r.env.Get(r, app), "status", "conditions"), "does not exist")
	})
	d := r.preview("", app)
	r.warned(d, deletion.WarnWillHang, `AppProject "argocd/$NS", which does not exist`)
	id := r.hangs(d, app)

	// Whoever forces it leaves the app running, and the record says so.
	r.env.Release(r, app)
	cascadetest.WantOutcome(r, r.admin.Await(r, id, deletion.StateSucceeded), deletion.OutcomeKept, r.await("v1", "ConfigMap", "a"))
}

func remoteApplication(r rig) {
	app := r.deploy("$NS", resources, configMap("name: a"))
	r.env.Patch(r, app, `{"spec": {"destination": {"server": null, "name": "edge"}}}`)
	d := r.preview("", app)
	r.endangered(d, deletion.WarnExternalEffect)
	r.same("the plan's size", fmt.Sprint(len(d.Plan.Items)), "1")
	r.comesTrue(d)
}

func selfHealing(r rig) {
	r.synced(r.apply(application("$NS", resources, r.applicationSpec(configMap("name: a"), "default", "selfHeal: true"))))
	made := r.await("v1", "ConfigMap", "a")
	d := r.preview("", made)
	r.warned(d, deletion.WarnManagedElsewhere, `Application "argocd/$NS", which will undo this deletion at once`)
	r.admin.Execute(r, d.ID)
	r.successor(made)
	r.restored(r.restoreWhole(d.ID), deletion.RestoreSkipped, "has made it again", made)
}

func restoredApplication(r rig) {
	root := r.deploy("$NS", resources, application("$NS-web", resources, r.applicationSpec(documents(
		st.DeploymentYAML("web", 1), "{apiVersion: v1, kind: Secret, metadata: {name: login}}"), "default", "selfHeal: true, prune: true")))
	child := r.synced(r.await(argoAPI, "Application", "argocd/$NS-web"))
	deployment, _ := r.running("web")
	login := r.env.Patch(r, r.await("v1", "Secret", "login"), `{"stringData": {"password": "in no repository"}}`)
	r.restored(r.restoreWhole(r.comesTrue(r.preview("", root)).ID), deletion.RestoreRestored, "", root, child, deployment, login)
	r.synced(r.successor(root))
	r.synced(r.successor(child))
	r.running("web")
	r.same("the Secret", field(r.successor(login), "data"), field(login, "data"))
}

// The held ConfigMap keeps Argo CD at work until it has seen the ReplicaSet lose its owner.
func releasedToArgoCD(r rig) {
	app := r.deploy("$NS", resources, documents(st.DeploymentYAML("web", 1), configMap("name: held, finalizers: [example.com/hold]")))
	deployment, pod := r.running("web")
	replicaSet, held := r.env.AwaitOwned(r, "apps/v1", "ReplicaSet", deployment, 1)[0], r.await("v1", "ConfigMap", "held")
	d := r.preview(metav1.DeletePropagationOrphan, app, deployment)
	r.planned(d, goes+" uncertain", replicaSet)
	r.admin.Act(r, d.ID, "execute", nil).Deletion(r, http.StatusAccepted)
	r.until(held, "metadata", "deletionTimestamp")
	st.Eventually(r, "Argo CD to see the ReplicaSet on its own", func() bool {
		return r.env.Get(r, replicaSet) == nil || strings.Contains(field(r.env.Get(r, app), "status", "resources"), "kind:ReplicaSet")
	})
	r.env.Release(r, held)
	cascadetest.WantOutcome(r, r.admin.Await(r, d.ID, deletion.StateSucceeded), deletion.OutcomeDeleted, replicaSet, pod)
}

func deleteHooks(r rig) {
	app := r.deploy("$NS", resources, documents(configMap("name: a"), configMap("name: farewell, annotations: {argocd.argoproj.io/hook: PostDelete}")))
	st.Eventually(r, "the hook's finalizers", func() bool { return len(r.env.Get(r, app).GetFinalizers()) == 3 })
	d := r.preview("", app)
	r.warned(d, deletion.WarnUnknownEffects, "Argo CD runs the delete hooks")
	r.comesTrue(d)
	r.await("v1", "ConfigMap", "farewell")
}

func hiddenCascade(r rig) {
	app := r.deploy("$NS", resources, documents(st.DeploymentYAML("merger-plans", 0),
		configMap("name: merger-terms, annotations: {argocd.argoproj.io/sync-options: Delete=confirm}"),
		configMap("name: merger-notes, annotations: {argocd.argoproj.io/sync-options: Delete=false}")))
	caller := r.server.User(r)
	r.env.Grant(r, caller.User, "argocd", rbacv1.PolicyRule{APIGroups: []string{"argoproj.io"}, Resources: []string{"applications"}, Verbs: []string{"*"}})
	d := caller.Preview(r, cascadetest.Targets(app))
	if text := string(caller.Do(r, http.MethodGet, "/v1/deletions/"+d.ID, nil).Body); strings.Contains(text, "merger") || d.Plan.Summary.Delete < 3 {
		r.Errorf("it names what the caller may not list, or does not count it: %s", text)
	}
	r.warned(d, deletion.WarnWillHang, "Delete=confirm")
	r.warned(d, deletion.WarnNoSnapshot, "")
}
