package operators

import (
	"encoding/json"
	"fmt"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	st "github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store/storetest"
)

const (
	kustomizeAPI = "kustomize.toolkit.fluxcd.io/v1"
	helmAPI      = "helm.toolkit.fluxcd.io/v2"
)

var fluxCases = map[string]func(rig){
	"a release leaves its hooks, CRDs and kept objects": uninstalled,
	"a missing account stops the pruning":               missingAccount,
	"a namespace takes what its Kustomization applied":  prunedWithNamespace,
	"Flux for another cluster":                          remoteKustomization,
	"the blocker is what Flux waits for":                heldInventory,
	"the last to apply a shared object decides":         sharedObject,
	"what Flux applied comes back":                      putBack,
	"a Kustomization with a release is restored":        restoredKustomization,
}

func kustomization(name, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: Kustomization, metadata: {name: %s, namespace: $NS, %s}, "+
		"spec: {interval: 1h, path: %[2]s, sourceRef: {kind: OCIRepository, name: source}, %[4]s}}", kustomizeAPI, name, metadata, spec)
}

func helmRelease(name, metadata, spec string) string {
	return fmt.Sprintf("{apiVersion: %s, kind: HelmRelease, metadata: {name: %s, namespace: $NS, %s}, spec: {interval: 1h, install: {disableWait: true}, "+
		"chart: {spec: {chart: %[2]s, sourceRef: {kind: HelmRepository, name: %[2]s}}}, %[4]s}}", helmAPI, name, metadata, spec)
}

// kustomize has Flux apply a manifest.
func (r rig) kustomize(spec, manifest string) object {
	r.Helper()
	r.env.OCIRepository(r, r.ns, "source", st.Files{"site/all.yaml": r.expand(manifest)})
	return r.env.AwaitCondition(r, r.apply(kustomization("site", "", spec)), "Ready")
}

func uninstalled(r rig) {
	hook := func(name, event string) string {
		return configMap("name: " + name + ", annotations: {helm.sh/hook: " + event + "}")
	}
	r.env.HelmRepository(r, r.ns, "web", st.Files{
		"templates/all.yaml": documents(st.DeploymentYAML("web", 1), configMap("name: kept, annotations: {helm.sh/resource-policy: keep}"),
			configMap("name: marked"), configMap("name: taken"), hook("installed", "post-install"), hook("farewell", "pre-delete")),
		"crds/carts.yaml": r.expand(documents(`{apiVersion: apiextensions.k8s.io/v1, kind: CustomResourceDefinition, metadata: {name: carts.$NS.example.com},
 spec: {group: $NS.example.com, scope: Cluster, names: {kind: Cart, plural: carts},
 versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]}}`)),
	})
	r.apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS-app}}")
	release := r.env.AwaitCondition(r, r.apply(helmRelease("web", "", "releaseName: web, targetNamespace: $NS-app")), "Ready")
	named := func(name string) object { return r.await("v1", "ConfigMap", "$NS-app/"+name) }
	// An uninstall goes by the manifest, not by the object.
	marked := r.env.Patch(r, named("marked"), `{"metadata": {"annotations": {"helm.sh/resource-policy": "keep"}}}`)
	taken := r.env.Patch(r, named("taken"), `{"metadata": {"annotations": {"meta.helm.sh/release-name": "other"}}}`)
	deployment, pod := r.running("$NS-app/web")

	byName := r.admin.Preview(r, deletion.Request{Targets: []deletion.Target{{HelmRelease: "web", Namespace: r.ns}}})
	r.planned(byName, "Delete/InHelmRelease", deployment)
	d := r.preview("", release)
	r.planned(d, goes, deployment, marked, r.await("v1", "Secret", "sh.helm.release.v1.web.v1"), r.await("source.toolkit.fluxcd.io/v1", "HelmChart", "$NS-web"))
	r.planned(d, stays, named("kept"), named("installed"), r.await("apiextensions.k8s.io/v1", "CustomResourceDefinition", "carts.$NS.example.com"))
	r.planned(d, goes+" uncertain", taken)
	r.planned(d, "Delete/OwnerDeleted", pod)
	r.warned(d, deletion.WarnUnknownEffects, "Flux runs the delete hooks")
	cascadetest.WantOutcome(r, r.comesTrue(d), deletion.OutcomeKept, taken)
	named("farewell")
}

func missingAccount(r rig) {
	account := r.apply(documents(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: deployer},
 roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: deployer}]}`, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: deployer}}"))
	site := r.kustomize("prune: true, serviceAccountName: deployer", configMap("name: a, namespace: $NS"))
	made := r.await("v1", "ConfigMap", "a")
	r.planned(r.preview("", site), goes, made)
	r.planned(r.preview("", site, account), goes+" uncertain", made)
	r.env.Delete(r, account, "")
	d := r.preview("", site)
	r.planned(d, stays, made)
	r.comesTrue(d)
	r.foundLeft(made)
}

func prunedWithNamespace(r rig) {
	r.apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS-far}}")
	r.kustomize("prune: true", configMap("name: a, namespace: $NS-far"))
	d := r.preview("", r.namespace())
	r.planned(d, goes, r.await("v1", "ConfigMap", "$NS-far/a"))
	r.comesTrue(d)
}

func remoteKustomization(r rig) {
	edge := st.New(r, sandbox.Options{NoPostgres: true})
	config := edge.Config()
	r.apply(fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: edge}, stringData: {value: '{"apiVersion": "v1", "kind": "Config", "current-context": "a",
 "contexts": [{"name": "a", "context": {"cluster": "a", "user": "a"}}], "users": [{"name": "a", "user": {"token": %q}}],
 "clusters": [{"name": "a", "cluster": {"server": %q, "certificate-authority-data": %s}}]}'}}`, config.BearerToken, config.Host, storetest.Must(json.Marshal(config.CAData))))
	site := r.kustomize("prune: true, kubeConfig: {secretRef: {name: edge}}", documents(
		"{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}", configMap("name: a, namespace: $NS")))
	there := edge.List(r, "v1", "ConfigMap", r.ns)[0]
	r.env.HelmRepository(r, r.ns, "web", st.Files{"templates/all.yaml": st.DeploymentYAML("web", 0)})
	release := r.env.AwaitCondition(r, r.apply(helmRelease("web", "", "kubeConfig: {secretRef: {name: edge}}")), "Ready")
	installed, uninstall := edge.List(r, "apps/v1", "Deployment", r.ns)[0], r.preview("", release)
	r.endangered(uninstall, deletion.WarnExternalEffect)
	r.comesTrue(uninstall)
	edge.MustBeGone(r, installed)

	r.apply(configMap("name: a, labels: {kustomize.toolkit.fluxcd.io/name: site, kustomize.toolkit.fluxcd.io/namespace: $NS}"))
	d := r.preview("", site)
	r.endangered(d, deletion.WarnExternalEffect)
	r.warned(d, deletion.WarnExternalEffect, "2 objects in another cluster")
	r.comesTrue(d)
	edge.WaitGone(r, there)
}

func heldInventory(r rig) {
	site := r.kustomize("prune: false, deletionPolicy: WaitForTermination", configMap("name: a, namespace: $NS, finalizers: [example.com/hold]"))
	held, d := r.await("v1", "ConfigMap", "a"), r.preview("", site)
	r.warned(d, deletion.WarnUnknownEffects, "example.com/hold")
	id := r.hangs(d, held)
	r.env.Release(r, held)
	r.admin.Await(r, id, deletion.StateSucceeded)
}

func sharedObject(r rig) {
	shared := documents(configMap("name: a, namespace: " + r.ns))
	r.env.OCIRepository(r, r.ns, "source", st.Files{"site/all.yaml": shared, "twin/all.yaml": shared})
	twin := r.env.AwaitCondition(r, r.apply(kustomization("twin", "", "prune: true")), "Ready")
	site := r.env.AwaitCondition(r, r.apply(kustomization("site", "", "prune: true")), "Ready")
	made, d := r.await("v1", "ConfigMap", "a"), r.preview("", site)
	r.planned(d, goes+" uncertain", made)
	r.until(r.env.Patch(r, twin, runNow), "status", "lastHandledReconcileAt")
	r.planned(r.preview("", site), "Keep/OtherOwner uncertain", made)
	cascadetest.WantOutcome(r, r.admin.Execute(r, d.ID), deletion.OutcomeKept, made)
}

const runNow = `{"metadata": {"annotations": {"reconcile.fluxcd.io/requestedAt": "now"}}}`

func putBack(r rig) {
	secret := func(name string) string {
		return "{apiVersion: v1, kind: Secret, metadata: {name: " + name + ", namespace: $NS}, stringData: {user: shop}}"
	}
	site := r.kustomize("prune: true", documents(secret("plain"), secret("edited")))
	plain, edited := r.await("v1", "Secret", "plain"), r.env.Patch(r, r.await("v1", "Secret", "edited"), `{"stringData": {"password": "in no repository"}}`)
	d := r.preview("", plain, edited)
	r.warned(d, deletion.WarnManagedElsewhere, `will undo this deletion at its next run: change OCIRepository "$NS/source" instead`)
	r.admin.Execute(r, d.ID)
	r.env.Patch(r, site, runNow)
	r.successor(plain)
	r.successor(edited)
	done := r.restore(d.ID)
	r.restored(done, deletion.RestoreSkipped, "has made it again", plain)
	r.restored(done, deletion.RestoreFailed, "Another object has its name", edited)
}

func restoredKustomization(r rig) {
	// As many charts do, it makes up a password unless it finds one.
	r.env.HelmRepository(r, r.ns, "web", st.Files{"templates/all.yaml": documents(st.DeploymentYAML("web", 1), strings.Join([]string{
		"apiVersion: v1", "kind: Secret", "metadata: {name: login}", "data:",
		`  password: {{ dig "data" "password" (randAlphaNum 16 | b64enc) (lookup "v1" "Secret" .Release.Namespace "login") }}`,
	}, "\n"))})
	site := r.kustomize("prune: true", documents(helmRelease("web", "", ""), configMap("name: a, namespace: $NS")))
	release := r.env.AwaitCondition(r, r.await(helmAPI, "HelmRelease", "web"), "Ready")
	deployment, _ := r.running("web")
	login := r.await("v1", "Secret", "login")

	r.restored(r.restoreWhole(r.comesTrue(r.preview(metav1.DeletePropagationForeground, site)).ID), deletion.RestoreRestored, "", site, release, deployment, login)
	site = r.env.AwaitCondition(r, r.successor(site), "Ready")
	r.env.AwaitCondition(r, r.successor(release), "Ready")
	deployment, _ = r.running("web")
	r.same("the password", field(r.successor(login), "data"), field(login, "data"))
	// Flux has taken it all back.
	d := r.preview("", site)
	r.planned(d, goes, deployment)
	r.comesTrue(d)
}

// The sandbox's Flux has no pod, so a Deployment stands for it and the test stops it.
func controllerGoesFirst(r rig) {
	r.apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS-far}}")
	r.apply(st.DeploymentYAML("kustomize-controller", 1))
	site := r.kustomize("prune: true", configMap("name: a, namespace: $NS-far"))
	source, made := r.await("source.toolkit.fluxcd.io/v1", "OCIRepository", "source"), r.await("v1", "ConfigMap", "$NS-far/a")
	r.env.Delete(r, source, "")
	r.env.WaitGone(r, source)
	d := r.preview("", r.namespace())
	r.warned(d, deletion.WarnWillHang, `Kustomization "$NS/site" will hang on a finalizer that only Flux removes, because Deployment "$NS/kustomize-controller" goes too`)
	r.planned(d, goes+" uncertain", made)

	r.env.StopOperator(sandbox.Flux)
	id := r.hangs(d, site)
	r.env.MustBeUntouched(r, made)
	storetest.Check(r, r.env.StartOperator(r.Context(), sandbox.Flux))
	cascadetest.WantOutcome(r, r.admin.Await(r, id, deletion.StateSucceeded), deletion.OutcomeDeleted, site, made)
}

// Deployments stand for the controllers here too, with the flag that the processes are given.
func lockedDown(r rig) {
	const flag = "--default-service-account=tenant"
	restart := func(flags ...string) {
		r.env.StopOperator(sandbox.Flux)
		storetest.Check(r, r.env.StartOperator(r.Context(), sandbox.Flux, flags...))
	}
	restart(flag)
	defer restart()
	for _, name := range []string{"kustomize-controller", "helm-controller"} {
		controller := r.env.Patch(r, r.apply(st.DeploymentYAML(name, 0)), `{"spec": {"template": {"spec": {"containers": [{"name": "a", "image": "a", "args": ["`+flag+`"]}]}}}}`)
		defer r.env.Delete(r, controller, "")
	}
	account := r.apply(documents(`{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: tenant},
 roleRef: {kind: ClusterRole, name: cluster-admin}, subjects: [{kind: ServiceAccount, name: tenant}]}`, "{apiVersion: v1, kind: ServiceAccount, metadata: {name: tenant}}"))
	r.env.HelmRepository(r, r.ns, "web", st.Files{"templates/all.yaml": documents(configMap("name: b"))})
	site, release := r.kustomize("prune: true", configMap("name: a, namespace: $NS")), r.env.AwaitCondition(r, r.apply(helmRelease("web", "", "")), "Ready")
	a, b := r.await("v1", "ConfigMap", "a"), r.await("v1", "ConfigMap", "b")
	r.planned(r.preview("", site, release), goes, a, b)
	r.planned(r.preview("", site, release, account), goes+" uncertain", a, b)
	r.env.Delete(r, account, "")
	d := r.preview("", site, release)
	r.planned(d, stays, a, b)
	r.comesTrue(d)
}
