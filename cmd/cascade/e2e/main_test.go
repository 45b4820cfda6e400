// Package e2e tests the real binary through HTTP, on a real control plane and a real Postgres.
package e2e

import (
	"net/http"
	"slices"
	"testing"

	"github.com/google/go-cmp/cmp"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestMain(m *testing.M) { sandboxtest.Main(m, sandbox.Options{AuditLog: true}) }

type object = *unstructured.Unstructured

const hold = "example.com/hold"

// world is what most tests start from: a server, a fresh namespace, and a caller who may do anything.
type world struct {
	*sandboxtest.Env
	server *cascadetest.Server
	admin  cascadetest.Caller
	ns     string
}

// setup gives a test a server of its own on the shared cluster.
func setup(t *testing.T, flags ...string) world {
	t.Helper()
	t.Parallel()
	return setupOn(t, sandboxtest.Shared(t), flags...)
}

// setupAlone is for a test that breaks the cluster or the database.
func setupAlone(t *testing.T, flags ...string) world {
	t.Helper()
	t.Parallel()
	return setupOn(t, sandboxtest.New(t, sandbox.Options{}), flags...)
}

func setupOn(t *testing.T, env *sandboxtest.Env, flags ...string) world {
	t.Helper()
	server := cascadetest.Start(t, env, cascadetest.Options{Flags: flags})
	return world{Env: env, server: server, admin: server.Admin(t), ns: env.Namespace(t)}
}

func rule(group, resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{group}, Resources: []string{resource}, Verbs: verbs}
}

// impatient names objects under a policy, and calls the deletion Blocked after two seconds.
func impatient(policy metav1.DeletionPropagation, objects ...object) deletion.Request {
	request := cascadetest.Targets(objects...)
	request.PropagationPolicy, request.TimeoutSeconds = policy, new(int64(2))
	return request
}

func deploymentYAML(name string, replicas string) string {
	return `
apiVersion: apps/v1
kind: Deployment
metadata: {name: ` + name + `}
spec:
  replicas: ` + replicas + `
  selector: {matchLabels: {app: ` + name + `}}
  template:
    metadata: {labels: {app: ` + name + `}}
    spec: {containers: [{name: app, image: app}]}
`
}

// deployment makes a Deployment and waits for its ReplicaSet and its two pods.
func (w world) deployment(t *testing.T, name string) (deployment, replicaSet object, pods []object) {
	t.Helper()
	deployment = w.Apply(t, w.ns, deploymentYAML(name, "2"))[0]
	replicaSet = w.awaitOwned(t, "apps/v1", "ReplicaSet", deployment, 1)[0]
	return deployment, replicaSet, w.awaitOwned(t, "v1", "Pod", replicaSet, 2)
}

func (w world) awaitOwned(t *testing.T, apiVersion, kind string, owner object, count int) (owned []object) {
	t.Helper()
	sandboxtest.Eventually(t, owner.GetName()+" to make its "+kind, func() bool {
		owned = slices.DeleteFunc(w.List(t, apiVersion, kind, owner.GetNamespace()), func(o object) bool {
			return !metav1.IsControlledBy(o, owner)
		})
		return len(owned) == count
	})
	return owned
}

func (w world) release(t *testing.T, held object) {
	t.Helper()
	w.Patch(t, held, `{"metadata":{"finalizers":null}}`)
}

func (w world) mustBeUntouched(t *testing.T, objects ...object) {
	t.Helper()
	for _, o := range objects {
		if now := w.Get(t, o); now == nil || now.GetDeletionTimestamp() != nil {
			t.Errorf("%s %s was deleted", o.GetKind(), o.GetName())
		}
	}
}

func (w world) mustBeGone(t *testing.T, objects ...object) {
	t.Helper()
	for _, o := range objects {
		if w.Get(t, o) != nil {
			t.Errorf("%s %s still exists", o.GetKind(), o.GetName())
		}
	}
}

func itemOf(t *testing.T, d deletion.Deletion, o object) deletion.Item {
	t.Helper()
	i := slices.IndexFunc(d.Plan.Items, func(item deletion.Item) bool { return item.Object.UID == o.GetUID() })
	if i < 0 {
		t.Fatalf("the plan lacks %s %s: %+v", o.GetKind(), o.GetName(), d.Plan.Items)
	}
	return d.Plan.Items[i]
}

func resultOf(t *testing.T, d deletion.Deletion, o object) deletion.Result {
	t.Helper()
	i := slices.IndexFunc(d.Results.Items, func(result deletion.Result) bool { return result.Object.UID == o.GetUID() })
	if i < 0 {
		t.Fatalf("the results lack %s %s: %+v", o.GetKind(), o.GetName(), d.Results.Items)
	}
	return d.Results.Items[i]
}

func wantFate(t *testing.T, d deletion.Deletion, fate deletion.Fate, reason deletion.Reason, objects ...object) {
	t.Helper()
	for _, o := range objects {
		if item := itemOf(t, d, o); item.Fate != fate || item.Reason != reason {
			t.Errorf("%s is %s/%s, want %s/%s", item.Object, item.Fate, item.Reason, fate, reason)
		}
	}
}

// wantOutcome also checks what every result promises: a full Status that is Success exactly when the fate was met.
func wantOutcome(t *testing.T, d deletion.Deletion, outcome deletion.Outcome, objects ...object) {
	t.Helper()
	for _, o := range objects {
		result := resultOf(t, d, o)
		status := result.Status
		if result.Outcome != outcome {
			t.Errorf("%s is %s (%s), want %s", result.Object, result.Outcome, status.Message, outcome)
		}
		if status.Kind != "Status" || status.APIVersion != "v1" || status.Code == 0 || status.Message == "" || result.At.IsZero() ||
			status.Details == nil || status.Details.Name != o.GetName() || status.Details.UID != o.GetUID() || status.Details.Kind == "" ||
			status.Details.Group != o.GroupVersionKind().Group {
			t.Errorf("%s lacks a full Status: %+v", result.Object, status)
		}
		if met := outcome.Meets(result.Planned); met != (status.Status == metav1.StatusSuccess) || met != (status.Code == http.StatusOK) {
			t.Errorf("%s was planned %q and is %s, yet its status is %s %d", result.Object, result.Planned, outcome, status.Status, status.Code)
		}
	}
}

func warningOf(t *testing.T, d deletion.Deletion, code deletion.WarningCode) deletion.Warning {
	t.Helper()
	i := slices.IndexFunc(d.Plan.Warnings, func(warning deletion.Warning) bool { return warning.Code == code })
	if i < 0 {
		t.Fatalf("no %s among %+v", code, d.Plan.Warnings)
	}
	return d.Plan.Warnings[i]
}

// blockedOn waits until a deletion is Blocked with exactly one blocker, of this type and on this object.
func blockedOn(t *testing.T, c cascadetest.Caller, id string, kind deletion.WaitType, o object) (deletion.Deletion, deletion.Blocker) {
	t.Helper()
	d := c.Until(t, id, "one blocker of type "+string(kind), func(d deletion.Deletion) bool {
		return d.State == deletion.StateBlocked && len(d.Blockers) == 1 && d.Blockers[0].Type == kind && d.Blockers[0].Object.UID == o.GetUID()
	})
	return d, d.Blockers[0]
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
