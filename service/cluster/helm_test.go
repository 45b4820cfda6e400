package cluster

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestHelmReleaseReadsWhatHelmInstalled(t *testing.T) {
	r := newRig(t)
	ns, elsewhere, dir := r.env.Namespace(t), r.env.Namespace(t), t.TempDir()
	configMap := func(metadata string) string {
		return "---\napiVersion: v1\nkind: ConfigMap\nmetadata: {" + metadata + "}\n"
	}
	for path, text := range map[string]string{
		"Chart.yaml":        "{apiVersion: v2, name: app, version: 1.0.0}",
		"crds/gadgets.yaml": crdManifest(ns+".example.com", "Gadget", ""),
		"templates/all.yaml": configMap("name: plain") + configMap("name: deleted") + configMap("name: away, namespace: "+elsewhere) +
			configMap("name: revision-{{ .Release.Revision }}") +
			configMap(`name: hook, annotations: {helm.sh/hook: "pre-install,pre-delete"}`) + `---
# Nothing but a comment.
---
apiVersion: v1
kind: List
items: [{apiVersion: v1, kind: Secret, metadata: {name: listed}}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: z-{{ .Release.Namespace }}, namespace: ignored}
`,
	} {
		path = filepath.Join(dir, "app", path)
		check(t, os.MkdirAll(filepath.Dir(path), 0o700))
		check(t, os.WriteFile(path, []byte(text), 0o600))
	}
	helm := func(args ...string) {
		cmd := exec.CommandContext(t.Context(), r.env.Bin("helm"), append(args, "--namespace", ns, "--kubeconfig", r.env.Kubeconfig())...)
		cmd.Dir, cmd.Env = dir, []string{"HOME=" + dir}
		if out, err := cmd.CombinedOutput(); err != nil {
			t.Fatalf("helm %s: %v\n%s", args[0], err, out)
		}
	}
	helm("install", "web", "./app")
	helm("upgrade", "web", "./app")
	for _, obj := range r.env.List(t, "v1", "ConfigMap", ns) {
		if obj.GetName() == "deleted" {
			r.env.Delete(t, obj, "")
		}
	}

	reader := r.As(deletion.Caller{User: "reader-" + ns}, "")
	_, err := reader.HelmRelease(t.Context(), ns, "web")
	wantCode(t, err, deletion.CodeForbidden, "list secrets")
	r.env.Grant(t, "reader-"+ns, ns, rule("secrets", "list"))
	release := must(reader.HelmRelease(t.Context(), ns, "web"))(t)
	wantNames(t, "records", names(release.Records), "sh.helm.release.v1.web.v1", "sh.helm.release.v1.web.v2")
	wantNames(t, "members", names(release.Members), "away", "listed", "plain", "revision-2", "z-"+ns)
	wantNames(t, "hooks", names(release.Hooks), "hook")
	wantNames(t, "CRDs", names(release.CRDs), "gadgets."+ns+".example.com")
	if got := fmt.Sprint(release.PreDelete, release.PostDelete); got != `[ConfigMap "`+ns+`/hook"] []` {
		t.Errorf("the delete hooks are %s", got)
	}
	if none := must(reader.HelmRelease(t.Context(), ns, "other"))(t); none != nil {
		t.Errorf("found %+v", none)
	}
	_, err = reader.HelmRelease(t.Context(), ns, "web,name!=x")
	wantCode(t, err, deletion.CodeInvalidRequest)

	helm("uninstall", "web", "--keep-history", "--no-hooks")
	namesake := r.env.ConfigMap(t, ns, "plain")
	if history := must(reader.HelmRelease(t.Context(), ns, "web"))(t); len(history.Records) != 2 || !history.Former[namesake.GetUID()] || history.PreDelete != nil {
		t.Errorf("an uninstalled release is read as %+v", history)
	}

	r.env.Patch(t, r.env.List(t, "v1", "Secret", ns)[0], `{"stringData": {"release": "damaged"}}`)
	wantNames(t, "damaged records", names(must(reader.HelmRelease(t.Context(), ns, "web"))(t).Damaged), "sh.helm.release.v1.web.v1")
	r.env.ConfigMap(t, ns, "sh.helm.release.v1.other.v1", sandboxtest.Labels("owner", "helm"), sandboxtest.Labels("name", "other"))
	_, err = reader.HelmRelease(t.Context(), ns, "other")
	wantCode(t, err, deletion.CodeForbidden, "list configmaps")
}
