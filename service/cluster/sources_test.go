package cluster

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// Each seed builds an app and a random owner graph, then changes them at random, on odd seeds while no watch runs.
// The cluster is its own, because what other tests break would be listed live and so hide the index.
func TestCachedAndLivePlansAreEqualOnceTheClusterIsQuiet(t *testing.T) {
	t.Parallel()
	env := sandboxtest.New(t, sandbox.Options{NoPostgres: true})
	_, widgets := env.WidgetCRD(t)
	r := rigOn(t, env)
	r.watch(t)

	for seed := range uint64(8) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			w := &world{env: env, random: rand.New(rand.NewPCG(seed, 0)), namespace: env.Namespace(t), widgets: widgets}
			w.install(t)
			for range 20 {
				w.create(t)
			}
			if seed%2 == 1 {
				r.wire.inject(func(*http.Request) (*http.Response, error) { return nil, errors.New("connection refused") })
				r.wire.cutWatches()
			}
			for range 15 {
				w.change(t)
			}
			r.wire.inject(nil)
			r.waitAnswering(t)

			namespace := must(r.Get(t.Context(), must(r.Resolve(t.Context(), "", "ns"))(t), "", w.namespace))(t)
			r.requireSamePlans(t, metav1.DeletePropagationBackground, func() []*plan.Object { return []*plan.Object{namespace} })
			for _, policy := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan} {
				refs := []deletion.ObjectRef{refOf(w.app[w.random.IntN(len(w.app))]), refOf(w.pick()), refOf(w.pick())}
				r.requireSamePlans(t, policy, func() (targets []*plan.Object) {
					for _, seen := range must(r.Observe(t.Context(), refs))(t) {
						if seen.Object != nil {
							targets = append(targets, seen.Object)
						}
					}
					return targets
				})
			}
		})
	}
}

// requireSamePlans waits for a cached plan, made without a single list, that equals the live one.
func (r rig) requireSamePlans(t *testing.T, policy metav1.DeletionPropagation, read func() []*plan.Object) {
	t.Helper()
	var diff string
	defer func() {
		if t.Failed() {
			t.Logf("%s (-live +cached):\n%s", policy, diff)
		}
	}()
	sandboxtest.Eventually(t, "the two plans to be equal", func() bool {
		targets := read()
		r.wire.take(anyRequest)
		cached := r.plan(t, deletion.Cached, policy, targets)
		if len(r.wire.take(isList)) > 0 {
			return false
		}
		live := r.plan(t, deletion.Live, policy, targets)
		diff = cmp.Diff(live, cached)
		return diff == "" && (len(live.Plan.Items) > 0 || live.Refusal != "")
	})
}

// outcome is all that the planner makes of one view.
type outcome struct {
	Plan      deletion.Plan
	Refusal   string
	Leftovers []deletion.Item
}

func (r rig) plan(t *testing.T, consistency deletion.Consistency, policy metav1.DeletionPropagation, targets []*plan.Object) (got outcome) {
	t.Helper()
	input := plan.Input{Request: deletion.Request{PropagationPolicy: policy}, Targets: targets, Now: time.Unix(2e9, 0)}
	check(t, r.Read(t.Context(), consistency, nil, func(v plan.View) error {
		made, err := plan.Make(v, input)
		got = outcome{Plan: made, Leftovers: plan.Leftovers(v, targets[0].Namespace)}
		if err != nil {
			got.Refusal = err.Error()
		}
		return nil
	}))
	return got
}

func refOf(obj *unstructured.Unstructured) deletion.ObjectRef {
	return deletion.ObjectRef{APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Namespace: obj.GetNamespace(), Name: obj.GetName(), UID: obj.GetUID()}
}

// world is one seed's share of the cluster.
type world struct {
	env                *sandboxtest.Env
	random             *rand.Rand
	namespace, widgets string
	// app stays, and graph is changed at random.
	app, graph []*unstructured.Unstructured
}

func (w *world) install(t *testing.T) {
	w.app = w.env.Apply(t, w.namespace, strings.ReplaceAll(`
{apiVersion: v1, kind: ServiceAccount, metadata: {name: web}}
---
{apiVersion: v1, kind: Secret, metadata: {name: token, annotations: {kubernetes.io/service-account.name: web}}, type: kubernetes.io/service-account-token}
---
{apiVersion: v1, kind: Secret, metadata: {name: web}}
---
{apiVersion: v1, kind: Service, metadata: {name: web}, spec: {selector: {app: web}, ports: [{port: 80}]}}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: NAMESPACE, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, namespace: NAMESPACE, name: web}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  replicas: 2
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec: {serviceAccountName: web, containers: [{name: web, image: web, envFrom: [{secretRef: {name: web}}]}]}
`, "NAMESPACE", w.namespace)[1:])
}

func (w *world) pick() *unstructured.Unstructured { return w.graph[w.random.IntN(len(w.graph))] }

func (w *world) create(t *testing.T) {
	kinds := [][2]string{{"v1", "ConfigMap"}, {"v1", "Secret"}, {w.widgets, "Widget"}, {"rbac.authorization.k8s.io/v1", "ClusterRole"}}
	kind, owners := kinds[w.random.IntN(len(kinds))], slices.Concat(w.app[:4], w.graph)
	var options []sandboxtest.Option
	for _, i := range w.random.Perm(len(owners))[:w.random.IntN(3)] {
		options = append(options, sandboxtest.OwnedBy(owners[i], w.random.IntN(2) == 0))
	}
	if w.random.IntN(5) == 0 {
		options = append(options, sandboxtest.Finalizers("example.com/hold"))
	}
	w.graph = append(w.graph, w.env.Create(t, kind[0], kind[1], w.namespace, fmt.Sprint(w.namespace, "-", len(w.graph)), options...))
}

// change may pick an object that the collector has taken meanwhile, so it ignores errors.
func (w *world) change(t *testing.T) {
	obj := w.pick()
	resource := obj.GroupVersionKind().GroupVersion().WithResource(strings.ToLower(obj.GetKind()) + "s")
	client := w.env.Dynamic.Resource(resource).Namespace(obj.GetNamespace())
	switch w.random.IntN(4) {
	case 0:
		_ = client.Delete(t.Context(), obj.GetName(), metav1.DeleteOptions{})
	case 1:
		patch := `{"metadata": {"ownerReferences": null, "finalizers": null}}`
		_, _ = client.Patch(t.Context(), obj.GetName(), "application/merge-patch+json", []byte(patch), metav1.PatchOptions{})
	default:
		w.create(t)
	}
}
