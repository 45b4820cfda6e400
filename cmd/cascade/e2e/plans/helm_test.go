package plans

import (
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestAHelmReleaseIsReadWhole(t *testing.T) {
	r := serve(t)
	r.meanwhile("what another release took over stays", takenOver)
	r.meanwhile("what a failed upgrade no longer names goes", failedUpgrade)
	r.meanwhile("any resource policy keeps, in the manifest or on the object", resourcePolicies)
	r.meanwhile("a member that is kept after the preview makes it stale", keptAfterPreview)
	r.meanwhile("one that is kept in ConfigMaps", configMapDriver)
	r.meanwhile("a subchart's CRDs may stay", subchartCRDs)
}

// files are a chart's, by path.
type files map[string]string

func (r rig) chart(content files) string {
	dir := r.TempDir()
	content["Chart.yaml"] = "{apiVersion: v2, name: app, version: 1.0.0}"
	for path, text := range content {
		path = filepath.Join(dir, path)
		r.check(os.MkdirAll(filepath.Dir(path), 0o700))
		r.check(os.WriteFile(path, []byte(text), 0o600))
	}
	return dir
}

func configMap(metadata string) string {
	return "apiVersion: v1\nkind: ConfigMap\nmetadata: {" + metadata + "}\n---\n"
}

func (r rig) tryHelm(driver string, args ...string) (string, error) {
	cmd := exec.CommandContext(r.Context(), r.env.Bin("helm"), append(args, "--namespace", r.ns, "--kubeconfig", r.env.Kubeconfig())...)
	cmd.Env = []string{"HOME=" + r.TempDir(), "HELM_DRIVER=" + driver}
	out, err := cmd.CombinedOutput()
	return string(out), err
}

func (r rig) helm(args ...string) string {
	r.Helper()
	out, err := r.tryHelm("secret", args...)
	if err != nil {
		r.Fatalf("helm %s: %v\n%s", args[0], err, out)
	}
	return out
}

func (r rig) release(name string) deletion.Request {
	return deletion.Request{Targets: []deletion.Target{{Namespace: r.ns, HelmRelease: name}}}
}

func takenOver(r rig) {
	r.helm("install", "old", r.chart(files{"templates/all.yaml": configMap("name: moved") + configMap("name: own") + configMap("name: remade")}))
	r.helm("install", "new", r.chart(files{"templates/all.yaml": configMap("name: moved")}), "--take-ownership")
	r.env.Delete(r, r.await("v1", "ConfigMap", "remade"), "")
	moved, namesake := r.await("v1", "ConfigMap", "moved"), r.env.ConfigMap(r, r.ns, "remade")

	d := r.admin.Preview(r, r.release("old"))
	r.planned(d.Plan.Items, "Delete/InHelmRelease", r.await("v1", "ConfigMap", "own"))
	r.planned(d.Plan.Items, "Keep/OtherOwner", moved)
	r.planned(d.Plan.Items, "Leftover/HelmNotOwned", namesake)
	if message := cascadetest.ItemOf(r, d, moved).Message; !strings.Contains(message, "belongs to Helm release "+r.ns+"/new") {
		r.Error(message)
	}
	r.comesTrue(d)
}

func failedUpgrade(r rig) {
	r.helm("install", "app", r.chart(files{"templates/all.yaml": sandboxtest.DeploymentYAML("before", 1)}))
	broken := r.chart(files{
		"templates/all.yaml":  sandboxtest.DeploymentYAML("after", 1),
		"templates/hook.yaml": configMap("name: Not_A_Name, annotations: {helm.sh/hook: pre-upgrade}"),
	})
	if out, err := r.tryHelm("secret", "upgrade", "app", broken); err == nil || !strings.Contains(out, "pre-upgrade") {
		r.Fatalf("the upgrade did not fail in its hook:\n%s", out)
	}
	pod, records := r.await("v1", "Pod", "before"), r.env.List(r, "v1", "Secret", r.ns)
	if len(records) != 2 {
		r.Fatalf("Helm has %d records", len(records))
	}

	d := r.admin.Preview(r, r.release("app"))
	r.planned(d.Plan.Items, "Delete/InHelmRelease", append(records, r.await("apps/v1", "Deployment", "before"))...)
	r.planned(d.Plan.Items, "Delete/OwnerDeleted", pod)
	r.comesTrue(d)
}

func resourcePolicies(r rig) {
	r.helm("install", "app", r.chart(files{"templates/all.yaml": configMap("name: odd, annotations: {helm.sh/resource-policy: retain}") +
		configMap("name: stripped, annotations: {helm.sh/resource-policy: keep}") + configMap("name: marked")}))
	annotate := func(name, value string) object {
		return r.env.Patch(r, r.await("v1", "ConfigMap", name), `{"metadata":{"annotations":{"helm.sh/resource-policy":`+value+`}}}`)
	}
	kept := []object{r.await("v1", "ConfigMap", "odd"), annotate("stripped", "null"), annotate("marked", `"keep"`)}

	d := r.admin.Preview(r, r.release("app"))
	r.planned(d.Plan.Items, "Leftover/HelmKept", kept...)
	r.comesTrue(d)
}

func keptAfterPreview(r rig) {
	r.helm("install", "app", r.chart(files{"templates/all.yaml": configMap("name: kept") + configMap("name: other")}))
	kept, other := r.await("v1", "ConfigMap", "kept"), r.await("v1", "ConfigMap", "other")
	d := r.admin.Preview(r, r.release("app"))
	r.env.Patch(r, kept, `{"metadata":{"annotations":{"helm.sh/resource-policy":"keep"}}}`)
	if diff := r.admin.Act(r, d.ID, "execute", nil).Problem(r, http.StatusConflict, deletion.CodePlanStale).Diff; diff[0].Object.UID != kept.GetUID() {
		r.Errorf("the difference is %+v", diff)
	}
	r.env.MustBeUntouched(r, kept, other)
}

func configMapDriver(r rig) {
	if out, err := r.tryHelm("configmap", "install", "app", r.chart(files{"templates/all.yaml": configMap("name: member")})); err != nil {
		r.Fatal(out)
	}
	d := r.admin.Preview(r, r.release("app"))
	r.planned(d.Plan.Items, "Delete/InHelmRelease", r.await("v1", "ConfigMap", "member"), r.await("v1", "ConfigMap", "sh.helm"))
	r.comesTrue(d)
}

func subchartCRDs(r rig) {
	r.helm("install", "app", r.chart(files{
		"charts/inner/Chart.yaml":         "{apiVersion: v2, name: inner, version: 1.0.0}",
		"charts/inner/templates/all.yaml": configMap("name: inner"),
		"charts/inner/crds/racks.yaml": `
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: racks.inner.example.com}
spec:
  group: inner.example.com
  scope: Namespaced
  names: {kind: Rack, plural: racks}
  versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}]`,
	}))
	d := r.admin.Preview(r, r.release("app"))
	r.says(r.warned(d, deletion.WarnCRDsMayRemain), "subchart inner")
	r.comesTrue(d)
	r.untouched(r.await("apiextensions.k8s.io/v1", "CustomResourceDefinition", "racks."))
}
