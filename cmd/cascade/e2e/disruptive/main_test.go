// Package disruptive tests how the real binary carries a deletion out: when the cluster hangs, when it changes under the
// plan, and when processes, servers and requests fail.
//
// The top-level tests run one after another on one control plane, so each may break it if it mends it again.
package disruptive

import (
	"fmt"
	"slices"
	"strings"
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

func TestMain(m *testing.M) { sandboxtest.Main(m, sandbox.Options{}) }

type object = *unstructured.Unstructured

const (
	background = metav1.DeletePropagationBackground
	foreground = metav1.DeletePropagationForeground
	orphan     = metav1.DeletePropagationOrphan
)

var (
	held        = sandboxtest.Finalizers(sandboxtest.Hold)
	ownedBy     = sandboxtest.OwnedBy
	eventually  = sandboxtest.Eventually
	targets     = cascadetest.Targets
	impatient   = cascadetest.Impatient
	wantOutcome = cascadetest.WantOutcome
)

// world is a server that reaches the cluster through a proxy, and a caller who may do anything.
type world struct {
	*sandboxtest.Env
	server *cascadetest.Server
	proxy  *proxy
	admin  cascadetest.Caller
	// ns is a namespace of the scenario's own.
	ns string
}

func newWorld(t *testing.T, flags ...string) world {
	t.Helper()
	return worldWith(t, cascadetest.Options{Flags: flags, Race: true})
}

func worldWith(t *testing.T, options cascadetest.Options) world {
	t.Helper()
	w := world{Env: sandboxtest.Shared(t)}.start(t, options)
	w.admin, w.ns = w.server.Admin(t), w.Namespace(t)
	return w
}

// replica starts a second server, with a proxy of its own, on the same database.
func (w world) replica(t *testing.T) world {
	t.Helper()
	w = w.start(t, w.server.Options)
	w.admin = w.admin.Via(w.server)
	return w
}

func (w world) start(t *testing.T, options cascadetest.Options) world {
	t.Helper()
	w.proxy = newProxy(t, w.Env)
	options.Kubeconfig = w.proxy.kubeconfig
	w.server = cascadetest.Start(t, w.Env, options)
	return w
}

// scenario runs a subtest in a namespace of its own, beside the others.
func (w world) scenario(t *testing.T, name string, test func(*testing.T, world)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		w.ns = w.Namespace(t)
		test(t, w)
	})
}

// namespace returns the scenario's namespace as a target.
func (w world) namespace(t *testing.T) object {
	t.Helper()
	return w.Apply(t, "", "apiVersion: v1\nkind: Namespace\nmetadata: {name: "+w.ns+"}")[0]
}

// deleter returns a caller who may list anything in the namespace, and delete only one resource.
func (w world) deleter(t *testing.T, resource string) cascadetest.Caller {
	t.Helper()
	caller, all := w.server.User(t), []string{"*"}
	w.Grant(t, caller.User, w.ns,
		rbacv1.PolicyRule{APIGroups: all, Resources: []string{resource}, Verbs: []string{"delete"}},
		rbacv1.PolicyRule{APIGroups: all, Resources: all, Verbs: []string{"list"}})
	return caller
}

// pod makes a pod whose spec has some more fields.
func (w world) pod(t *testing.T, name, spec string) object {
	t.Helper()
	return w.Apply(t, w.ns, fmt.Sprintf(`
apiVersion: v1
kind: Pod
metadata: {name: %s}
spec: {containers: [{name: app, image: app}], %s}`, name, spec))[0]
}

// uncollectable makes a blocking dependent that the collector leaves alone, since its second owner is of no known kind.
func (w world) uncollectable(t *testing.T, owner object) object {
	t.Helper()
	alien := owner.DeepCopy()
	alien.SetAPIVersion("unknown.example.com/v1")
	alien.SetUID("alien")
	return w.ConfigMap(t, w.ns, "uncollectable", ownedBy(owner, true), ownedBy(alien, false))
}

// node makes a Node that has no kubelet.
func (w world) node(t *testing.T) object {
	t.Helper()
	return w.Create(t, "v1", "Node", "", w.ns)
}

func (w world) hold(t *testing.T, o object, finalizers ...string) {
	t.Helper()
	w.Patch(t, o, `{"metadata":{"finalizers":["`+strings.Join(finalizers, `","`)+`"]}}`)
}

func (w world) own(t *testing.T, o object, owners ...object) {
	t.Helper()
	refs := deletion.Each(owners, func(owner object) string {
		return fmt.Sprintf(`{"apiVersion":%q,"kind":%q,"name":%q,"uid":%q,"blockOwnerDeletion":true}`,
			owner.GetAPIVersion(), owner.GetKind(), owner.GetName(), owner.GetUID())
	})
	w.Patch(t, o, `{"metadata":{"ownerReferences":[`+strings.Join(refs, ",")+`]}}`)
}

func wantWords(t *testing.T, message, words string) {
	t.Helper()
	if !strings.Contains(message, words) {
		t.Errorf("%q does not say %q", message, words)
	}
}

// wantSuccess waits for Succeeded, and checks that the objects are gone, are said to be, and that nothing blocks.
func (w world) wantSuccess(t *testing.T, caller cascadetest.Caller, id string, gone ...object) deletion.Deletion {
	t.Helper()
	d := caller.Await(t, id, deletion.StateSucceeded)
	w.MustBeGone(t, gone...)
	wantOutcome(t, d, deletion.OutcomeDeleted, gone...)
	equal(t, "blockers once it is done", d.Blockers, []deletion.Blocker{})
	equal(t, "objects without a result", d.Results.Summary.Pending, 0)
	return d
}

func wantDeleter(t *testing.T, d deletion.Deletion, want deletion.Deleter, objects ...object) {
	t.Helper()
	for _, o := range objects {
		equal(t, "who deleted "+o.GetName(), cascadetest.ResultOf(t, d, o).DeletedBy, want)
	}
}

func wantFailure(t *testing.T, caller cascadetest.Caller, id string, code deletion.Code) deletion.Deletion {
	t.Helper()
	d := caller.Await(t, id, deletion.StateFailed)
	equal(t, "the error's code", d.Error.Code, code)
	return d
}

func waitsOn(t *testing.T, d deletion.Deletion, o object, kind deletion.WaitType) bool {
	t.Helper()
	return slices.ContainsFunc(cascadetest.ItemOf(t, d, o).WaitsOn, func(wait deletion.Wait) bool { return wait.Type == kind })
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
