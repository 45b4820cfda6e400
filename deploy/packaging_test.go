package deploy_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	authorizationv1 "k8s.io/api/authorization/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

const chart = "helm/cascade"

func TestMain(m *testing.M) {
	sandboxtest.Main(m, sandbox.Options{ShareCluster: true, SharePostgres: true})
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// output runs a command that must succeed.
func output(t *testing.T, cmd *exec.Cmd) string {
	t.Helper()
	var stderr strings.Builder
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", cmd, err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}

// release is the chart, named cascade, in a namespace that admits only pods of the restricted standard.
type release struct {
	*sandboxtest.Env
	namespace string
}

func newRelease(t *testing.T) release { return newReleaseIn(t, sandboxtest.Shared(t)) }

func newReleaseIn(t *testing.T, env *sandboxtest.Env) release {
	r := release{Env: env, namespace: env.Namespace(t)}
	env.Apply(t, "", `{apiVersion: v1, kind: Namespace, metadata: {name: `+r.namespace+`, labels: {pod-security.kubernetes.io/enforce: restricted}}}`)
	return r
}

func (r release) helm(t *testing.T, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), r.Bin("helm"), append(args, "--namespace", r.namespace)...)
	cmd.Env = []string{"HOME=" + t.TempDir(), "KUBECONFIG=" + r.Kubeconfig()}
	return cmd
}

func (r release) account() string { return "system:serviceaccount:" + r.namespace + ":cascade" }

func (r release) secret(t *testing.T, name string) map[string][]byte {
	return must(r.Client.CoreV1().Secrets(r.namespace).Get(t.Context(), name, metav1.GetOptions{})).Data
}

func (r release) may(t *testing.T, action authorizationv1.ResourceAttributes) bool {
	review := &authorizationv1.SubjectAccessReview{Spec: authorizationv1.SubjectAccessReviewSpec{User: r.account(), ResourceAttributes: &action}}
	return must(r.Client.AuthorizationV1().SubjectAccessReviews().Create(t.Context(), review, metav1.CreateOptions{})).Status.Allowed
}

func TestKeysSurviveUpgradesAndReinstalling(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	output(t, r.helm(t, "install", "cascade", chart))
	r.container(t, cascadetest.Binary(t))
	keys := r.secret(t, "cascade-keys")
	if len(keys) != 3 || cmp.Equal(keys["token.key"], keys["ledger.key"]) {
		t.Fatalf("want three different keys, got %q", keys)
	}
	for _, step := range [][]string{
		{"upgrade", "cascade", chart, "--set", "logFormat=text"},
		{"upgrade", "cascade", chart, "--set", "postgres.secretName=database,replicas=2"},
		{"uninstall", "cascade"},
		{"install", "cascade", chart},
	} {
		output(t, r.helm(t, step...))
		if !cmp.Equal(keys, r.secret(t, "cascade-keys")) {
			t.Fatalf("%s changed the keys", step)
		}
		if claims := r.List(t, "v1", "PersistentVolumeClaim", r.namespace); len(claims) != 1 || claims[0].GetDeletionTimestamp() != nil {
			t.Fatalf("%s took the SQLite volume", step)
		}
	}
	r.container(t, cascadetest.Binary(t))
	if !cmp.Equal(keys, r.secret(t, "cascade-keys")) {
		t.Fatal("a later pod changed the keys")
	}
}

func TestRenderingTwiceGivesTheSameBytes(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	for _, values := range []string{"replicas=1", "keys.secretName=own,postgres.secretName=own,replicas=2"} {
		render := func() string { return output(t, r.helm(t, "template", "cascade", chart, "--set", values)) }
		if diff := cmp.Diff(render(), render()); diff != "" {
			t.Errorf("%s:\n%s", values, diff)
		}
	}
	if out, err := r.helm(t, "template", chart, "--kube-version", "1.27.0").CombinedOutput(); err == nil {
		t.Errorf("it admits a cluster whose webhooks have no match conditions:\n%s", out)
	}
}

func TestImpersonationCanBeNarrowed(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	output(t, r.helm(t, "install", "cascade", chart, "--set", "admission.enabled=false", "--set-json",
		`rbac.impersonate={"users":["alice"],"groups":["shop"],"serviceAccountNamespaces":["`+r.namespace+`"]}`))
	impersonates := func(resource, namespace, name string) bool {
		return r.may(t, authorizationv1.ResourceAttributes{Verb: "impersonate", Resource: resource, Namespace: namespace, Name: name})
	}
	sandboxtest.Eventually(t, "the listed rights", func() bool {
		return impersonates("users", "", "alice") && impersonates("groups", "", "shop") && impersonates("serviceaccounts", r.namespace, "ci")
	})
	if impersonates("users", "", "bo") || impersonates("groups", "", "system:masters") || impersonates("serviceaccounts", "kube-system", "ci") {
		t.Error("it may impersonate beyond the lists")
	}

	c, ns := r.container(t, cascadetest.Binary(t)), r.Namespace(t)
	c.start(t)
	r.ConfigMap(t, ns, "x")
	r.Apply(t, ns, `
{apiVersion: rbac.authorization.k8s.io/v1, kind: RoleBinding, metadata: {name: shop},
 roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}, subjects: [{kind: Group, name: shop}]}`)
	sandboxtest.Eventually(t, "an approver to delete with the rights of her one listed group", func() bool {
		return c.delete(t, "alice", ns, "x", "--group", deletion.GroupApprovers, "--group", "shop", "--group", "unlisted") == string(deletion.StateSucceeded)
	})
	if got := c.delete(t, "bo", ns, "x", "--group", "shop"); got != string(deletion.CodeForbidden) {
		t.Errorf("a user who is not listed: %s", got)
	}
}

func TestUnsafeOrMisspeltValuesAreRefused(t *testing.T) {
	t.Parallel()
	r := newRelease(t)
	for value, want := range map[string]string{
		"replicas=2":            "more than one replica needs Postgres",
		"polcy=x":               "polcy",
		"postgres.secretname=x": "secretname",
	} {
		if out, err := r.helm(t, "template", chart, "--set", value).CombinedOutput(); err == nil || !strings.Contains(string(out), want) {
			t.Errorf("%s: %v\n%s", value, err, out)
		}
	}
}

func TestTheComposeFileIsValid(t *testing.T) {
	t.Parallel()
	cmd := exec.CommandContext(t.Context(), sandboxtest.Shared(t).Bin("docker-compose"), "--file", "../docker-compose.yml", "config", "--format", "json")
	cmd.Env = []string{"HOME=" + t.TempDir()}
	var project struct {
		Services map[string]struct {
			Build struct{ Context, Dockerfile string }
			Ports []struct {
				HostIP string `json:"host_ip"`
			}
		}
	}
	if err := json.Unmarshal([]byte(output(t, cmd)), &project); err != nil {
		t.Fatal(err)
	}
	service := project.Services["cascade"]
	if _, err := os.ReadFile(service.Build.Context + "/" + service.Build.Dockerfile); err != nil {
		t.Error(err)
	}
	if len(service.Ports) != 1 || service.Ports[0].HostIP != "127.0.0.1" || len(project.Services["postgres"].Ports) != 0 {
		t.Errorf("only the service may be published, on loopback: %+v", project.Services)
	}
}
