// Package operators checks plans and restores against the real operators: it plans, deletes, and compares the plan
// with all that vanished.
package operators

import (
	"fmt"
	"maps"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	st "github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store/storetest"
)

func TestMain(m *testing.M) {
	operators := []sandbox.Operator{sandbox.Flux, sandbox.ExternalSecrets, sandbox.CloudNativePG, sandbox.CertManager}
	if sandbox.ArgoCD.Available() {
		operators = append(operators, sandbox.ArgoCD)
	}
	st.Main(m, sandbox.Options{SharePostgres: true, CurrentEtcd: true, Nodes: true, Operators: operators})
}

func TestRealOperators(t *testing.T) {
	r, cases := serve(t, st.Shared(t)), map[string]func(rig){}
	maps.Copy(cases, dataCases)
	maps.Copy(cases, fluxCases)
	if sandbox.ArgoCD.Available() {
		maps.Copy(cases, argoCases)
	}
	r.together(cases)
	r.step("a controller that goes first leaves it hanging", controllerGoesFirst)
	r.step("Flux acts as a default account", lockedDown)
	if sandbox.ArgoCD.Available() {
		r.step("Argo CD knows this cluster by another name", renamedCluster)
		r.step("Argo CD knows this cluster by another address", outsideAddress)
		r.step("Argo CD tracks by installation", trackedByInstallation)
		r.step("Argo CD tracks by label", trackedByLabel)
		r.step("Argo CD does not deploy to its own cluster", destinationTurnedOff)
	}
}

type object = *unstructured.Unstructured

// rig is one test's namespace, and a caller who may do anything. Whatever else the test makes has that namespace's
// name at the start of its own, or of its namespace's.
type rig struct {
	*testing.T
	env    *st.Env
	server *cascadetest.Server
	admin  cascadetest.Caller
	ns     string
}

// serve starts a server that leaves dependents to the cluster, and sees the operators' own DELETEs.
func serve(t *testing.T, env *st.Env, flags ...string) rig {
	server := cascadetest.Start(t, env, cascadetest.Options{Admission: true, Flags: append(flags, "--accelerate=false")})
	webhook := server.InstallWebhook(t, server.AdmissionAddress)
	t.Cleanup(func() { env.Delete(t, webhook, "") })
	return rig{T: t, env: env, server: server, admin: server.Admin(t, deletion.GroupAuditors)}
}

func (r rig) step(name string, test func(rig)) {
	r.Run(name, func(t *testing.T) {
		ns := r.env.Namespace(t)
		r.env.ShowLogsOnFailure(t, ns)
		test(rig{t, r.env, r.server, r.admin, ns})
	})
}

// together runs subtests side by side. They mostly wait for controllers, so more run at once than t.Parallel would let.
func (r rig) together(tests map[string]func(rig)) {
	var group errgroup.Group
	group.SetLimit(12)
	for _, name := range slices.Sorted(maps.Keys(tests)) {
		group.Go(func() error {
			r.step(name, tests[name])
			return nil
		})
	}
	_ = group.Wait()
}

// expand puts the test's namespace for $NS.
func (r rig) expand(manifest string) string { return strings.ReplaceAll(manifest, "$NS", r.ns) }

// apply stores a manifest, and returns its last object.
func (r rig) apply(manifest string) object {
	r.Helper()
	objects := r.env.Apply(r, r.ns, "# Objects.\n"+r.expand(manifest))
	return objects[len(objects)-1]
}

func documents(each ...string) string { return "# Objects.\n" + strings.Join(each, "\n---\n") }

func configMap(metadata string) string {
	return "{apiVersion: v1, kind: ConfigMap, metadata: {" + metadata + "}}"
}

// await returns an object once a controller has made it. Its name may begin with a namespace and a slash.
func (r rig) await(apiVersion, kind, name string) (found object) {
	r.Helper()
	namespace, name, placed := strings.Cut(r.expand(name), "/")
	if !placed {
		namespace, name = r.ns, namespace
	}
	st.Eventually(r, kind+" "+name, func() bool {
		all := r.env.List(r, apiVersion, kind, namespace)
		at := slices.IndexFunc(all, func(o object) bool { return o.GetName() == name && o.GetDeletionTimestamp() == nil })
		if at >= 0 {
			found = all[at]
		}
		return at >= 0
	})
	return found
}

// until returns an object once one of its fields is set.
func (r rig) until(o object, path ...string) (now object) {
	r.Helper()
	st.Eventually(r, strings.Join(path, ".")+" of "+o.GetName(), func() bool {
		now = r.env.Get(r, o)
		_, set, _ := unstructured.NestedFieldNoCopy(now.Object, path...)
		return set
	})
	return now
}

func field(o object, path ...string) string {
	value, _, _ := unstructured.NestedFieldNoCopy(o.Object, path...)
	return fmt.Sprint(value)
}

// running returns a Deployment and its one pod, once that runs.
func (r rig) running(name string) (deployment, pod object) {
	r.Helper()
	deployment = r.env.AwaitCondition(r, r.await("apps/v1", "Deployment", name), "Available")
	return deployment, r.env.AwaitOwned(r, "v1", "Pod", r.env.AwaitOwned(r, "apps/v1", "ReplicaSet", deployment, 1)[0], 1)[0]
}

func (r rig) namespace() object {
	return r.apply("{apiVersion: v1, kind: Namespace, metadata: {name: $NS}}")
}

func (r rig) preview(policy metav1.DeletionPropagation, targets ...object) deletion.Deletion {
	r.Helper()
	request := cascadetest.Targets(targets...)
	request.PropagationPolicy = policy
	return r.admin.Preview(r, request)
}

// planned expects each object's item to read "fate/reason", and then "uncertain" if it is.
func (r rig) planned(d deletion.Deletion, want string, objects ...object) {
	r.Helper()
	for _, o := range objects {
		item := cascadetest.ItemOf(r, d, o)
		if got := fmt.Sprint(item.Fate, "/", item.Reason, map[bool]string{true: " uncertain"}[item.Uncertain]); got != want {
			r.Errorf("%s is planned as %s, want %s: %s", item.Object, got, want, item.Message)
		}
	}
}

func (r rig) warned(d deletion.Deletion, code deletion.WarningCode, words string) {
	r.Helper()
	if !slices.ContainsFunc(d.Plan.Warnings, func(w deletion.Warning) bool { return w.Code == code && strings.Contains(w.Message, r.expand(words)) }) {
		r.Errorf("no %s says %q among %+v", code, words, d.Plan.Warnings)
	}
}

// foundLeft expects the namespace's leftovers to hold an object, as one that its operator has left.
func (r rig) foundLeft(o object) {
	r.Helper()
	st.Eventually(r, o.GetName()+" among the leftovers", func() bool {
		found := cascadetest.Decode[deletion.Page[deletion.Item]](r, r.admin.Do(r, http.MethodGet, "/v1/leftovers?namespace="+r.ns, nil), http.StatusOK)
		return slices.ContainsFunc(found.Items, func(item deletion.Item) bool {
			return item.Object.UID == o.GetUID() && item.Reason == deletion.ReasonOperatorKeeps
		})
	})
}

// endangered expects that a plan's request is refused for one danger.
func (r rig) endangered(d deletion.Deletion, code deletion.WarningCode) {
	r.Helper()
	request := d.Request
	request.DryRun = false
	if refusal := r.admin.Submit(r, request).Problem(r, http.StatusConflict, deletion.CodeDangerNotAcknowledged); refusal.Warnings[0].Code != code {
		r.Errorf("refused for %+v, want %s", refusal.Warnings, code)
	}
}

// hangs starts a saved plan's request, and expects it to be blocked on the finalizer of one object.
func (r rig) hangs(d deletion.Deletion, held object) string {
	r.Helper()
	request := d.Request
	request.DryRun, request.TimeoutSeconds, request.Acknowledge = false, new(int64(2)), deletion.Dangers
	id := r.admin.Begin(r, request).ID
	r.admin.BlockedOn(r, id, deletion.WaitFinalizer, held)
	return id
}

func (r rig) restore(id string) deletion.Restoration {
	r.Helper()
	return cascadetest.Decode[deletion.Restoration](r, r.admin.Act(r, id, "restore", nil), http.StatusOK)
}

// restoreWhole expects that nothing is left to do.
func (r rig) restoreWhole(id string) deletion.Restoration {
	r.Helper()
	done := r.restore(id)
	for _, item := range done.Items {
		if item.Outcome == deletion.RestoreFailed {
			r.Errorf("%s failed: %s", item.Object, item.Status.Message)
		}
	}
	return done
}

// restored expects an outcome of each object, and a message that holds some words.
func (r rig) restored(done deletion.Restoration, outcome deletion.RestoreOutcome, words string, objects ...object) {
	r.Helper()
	for _, o := range objects {
		at := slices.IndexFunc(done.Items, func(item deletion.RestoreResult) bool { return item.Object.UID == o.GetUID() })
		if at < 0 {
			r.Errorf("no result for %s %s", o.GetKind(), o.GetName())
		} else if got := done.Items[at]; got.Outcome != outcome || !strings.Contains(got.Status.Message, words) {
			r.Errorf("%s is %s (%s), want %s (%s)", got.Object, got.Outcome, got.Status.Message, outcome, words)
		}
	}
}

// successor returns the object that has taken another's name.
func (r rig) successor(o object) (now object) {
	r.Helper()
	st.Eventually(r, "another "+o.GetName(), func() bool {
		now = r.await(o.GetAPIVersion(), o.GetKind(), o.GetNamespace()+"/"+o.GetName())
		return now.GetUID() != o.GetUID()
	})
	return now
}

func (r rig) same(what, got, want string) {
	r.Helper()
	if got != want {
		r.Errorf("%s is %s, want %s", what, got, want)
	}
}

// fromManual writes one of the manual's YAML blocks to a file, so that what it tells users is what runs here.
func fromManual(t *testing.T, page string) string {
	t.Helper()
	block := regexp.MustCompile("(?s)```yaml\n(.*?)```").FindSubmatch(storetest.Must(os.ReadFile("../../../../docs/" + page)))
	path := filepath.Join(t.TempDir(), "file.yaml")
	storetest.Check(t, os.WriteFile(path, block[1], 0o600))
	return path
}
