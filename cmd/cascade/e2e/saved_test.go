package e2e

import (
	"net/http"
	"sync"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestASavedPlanRunsOnceUnderItsID(t *testing.T) {
	w := setup(t)
	x := w.ConfigMap(t, w.ns, "x")
	request := cascadetest.Targets(x)
	request.DryRun, request.Labels = true, map[string]string{"team": "shop"}
	saved := w.admin.Submit(t, request).Deletion(t, http.StatusOK)
	equal(t, "state", saved.State, deletion.StatePlanned)
	equal(t, "lifetime", saved.Plan.ExpiresAt.Sub(saved.CreatedAt), 24*time.Hour)
	w.admin.Act(t, saved.ID, "cancel", nil).Problem(t, http.StatusConflict, deletion.CodeWrongState)

	replica := w.replica(t)
	var clicks sync.WaitGroup
	for i := range 8 {
		clicks.Go(func() {
			caller := w.admin.Via([]*cascadetest.Server{w.server, replica}[i%2])
			response := caller.Act(t, saved.ID, "execute", deletion.ExecuteRequest{Reason: "Retired", Labels: map[string]string{"ticket": "OPS-1"}})
			if response.Status != http.StatusAccepted {
				t.Errorf("a repeated execute got %d: %s", response.Status, response.Body)
			}
		})
	}
	clicks.Wait()
	d := w.admin.Await(t, saved.ID, deletion.StateSucceeded)
	equal(t, "actions", len(d.Actions), 1)
	equal(t, "the digest that was executed", d.Actions[0].PlanDigest, saved.Plan.Digest)
	equal(t, "reason", d.Request.Reason, "Retired")
	equal(t, "labels", d.Request.Labels, map[string]string{"team": "shop", "ticket": "OPS-1"})

	successor := w.ConfigMap(t, w.ns, "x")
	equal(t, "a late repeat", w.admin.Act(t, saved.ID, "execute", nil).Deletion(t, http.StatusAccepted), d)
	w.MustBeUntouched(t, successor)
}

func TestAStalePlanIsRefusedWithItsDifference(t *testing.T) {
	w := setup(t)
	stale := func(t *testing.T, saved deletion.Deletion, names string) {
		t.Helper()
		response := w.admin.Act(t, saved.ID, "execute", nil)
		equal(t, "id", refused(t, w.admin, response, http.StatusConflict, deletion.CodePlanStale).ID, saved.ID)
		mustContain(t, "the difference", response.Problem(t, http.StatusConflict, deletion.CodePlanStale).Diff[0].Message, names)
		w.admin.Act(t, saved.ID, "execute", nil).Problem(t, http.StatusConflict, deletion.CodeWrongState)
	}

	t.Run("the target was replaced", func(t *testing.T) {
		x := w.ConfigMap(t, w.ns, "x")
		saved := w.admin.Preview(t, cascadetest.Targets(x))
		w.Delete(t, x, "")
		successor := w.ConfigMap(t, w.ns, "x")
		stale(t, saved, w.ns+"/x")

		pinned := cascadetest.Targets(x)
		pinned.Targets[0].UID = x.GetUID()
		refused(t, w.admin, w.admin.Submit(t, pinned), http.StatusConflict, deletion.CodeUIDMismatch)
		w.MustBeUntouched(t, successor)
	})
	t.Run("a target that was missing has appeared", func(t *testing.T) {
		other := w.ConfigMap(t, w.ns, "other")
		request := cascadetest.Targets(other)
		request.IgnoreNotFound, request.Targets = true, append(request.Targets, deletion.Target{Kind: "cm", Namespace: w.ns, Name: "late"})
		saved := w.admin.Preview(t, request)
		late := w.ConfigMap(t, w.ns, "late")
		stale(t, saved, w.ns+"/late")
		w.MustBeUntouched(t, late, other)
	})
	for _, policy := range []metav1.DeletionPropagation{metav1.DeletePropagationBackground, metav1.DeletePropagationOrphan} {
		t.Run("a new dependent under "+string(policy), func(t *testing.T) {
			ns := w.Namespace(t)
			owner := w.ConfigMap(t, ns, "owner")
			saved := w.admin.Preview(t, impatient(policy, owner))
			dependent := w.ConfigMap(t, ns, "dependent", sandboxtest.OwnedBy(owner, false))
			stale(t, saved, ns+"/dependent")
			w.MustBeUntouched(t, owner, dependent)
		})
	}
	t.Run("what was kept lost its other owner", func(t *testing.T) {
		a, b := w.ConfigMap(t, w.ns, "a"), w.ConfigMap(t, w.ns, "b")
		shared := w.ConfigMap(t, w.ns, "shared", sandboxtest.OwnedBy(a, false), sandboxtest.OwnedBy(b, false))
		saved := w.admin.Preview(t, cascadetest.Targets(a))
		wantFate(t, saved, deletion.FateKeep, deletion.ReasonOtherOwner, shared)
		w.Delete(t, b, "")
		stale(t, saved, w.ns+"/shared")
		w.MustBeUntouched(t, a, shared)
	})
	t.Run("a new danger", func(t *testing.T) {
		service := w.Apply(t, w.ns, `{apiVersion: v1, kind: Service, metadata: {name: hook}, spec: {ports: [{port: 443}]}}`)[0]
		saved := w.admin.Preview(t, cascadetest.Targets(service))
		w.Apply(t, "", webhookOn(w.ns, "hook"))
		stale(t, saved, string(deletion.WarnBreaksCluster))
		w.MustBeUntouched(t, service)
	})
}

// webhookOn is a fail-closed webhook behind a Service. It matches no kind that exists, so the API server never calls it.
func webhookOn(namespace, service string) string {
	return `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: ` + namespace + `}
webhooks:
  - name: check.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig: {service: {namespace: ` + namespace + `, name: ` + service + `}}
    rules: [{apiGroups: [none.example.com], apiVersions: [v1], operations: [CREATE], resources: [nones]}]
`
}

func TestChurnIsNotStaleness(t *testing.T) {
	w := setup(t)
	t.Run("a new pod of a controller that goes", func(t *testing.T) {
		deployment, replicaSet, _ := w.Deployment(t, w.ns, "web")
		saved := w.admin.Preview(t, cascadetest.Targets(deployment))
		w.Patch(t, deployment, `{"spec":{"replicas":3}}`)
		pods := w.AwaitOwned(t, "v1", "Pod", replicaSet, 3)
		d := w.admin.Execute(t, saved.ID)
		equal(t, "summary", d.Results.Summary, deletion.ResultSummary{Total: 5, Deleted: 5})
		w.MustBeGone(t, pods...)
	})
	t.Run("anything new in a namespace that goes", func(t *testing.T) {
		ns := w.Namespace(t)
		saved := w.admin.Preview(t, deletion.Request{Targets: []deletion.Target{{Kind: "ns", Name: ns}}})
		late := w.ConfigMap(t, ns, "late")
		result := resultOf(t, w.admin.Execute(t, saved.ID), late)
		equal(t, "outcome", result.Outcome, deletion.OutcomeDeleted)
		equal(t, "planned", result.Planned, "")
	})
	t.Run("a selector stays bound to what it matched", func(t *testing.T) {
		old := sandboxtest.Labels("age", "old")
		seen, replaced, gone := w.ConfigMap(t, w.ns, "seen", old), w.ConfigMap(t, w.ns, "replaced", old), w.ConfigMap(t, w.ns, "gone", old)
		saved := w.admin.Preview(t, deletion.Request{Targets: []deletion.Target{{Kind: "cm", Namespace: w.ns, LabelSelector: "age=old"}}})
		w.Delete(t, replaced, "")
		w.Delete(t, gone, "")
		successor, unseen := w.ConfigMap(t, w.ns, "replaced", old), w.ConfigMap(t, w.ns, "unseen", old)
		d := w.admin.Execute(t, saved.ID)
		wantOutcome(t, d, deletion.OutcomeDeleted, seen)
		wantOutcome(t, d, deletion.OutcomeAlreadyGone, replaced, gone)
		w.MustBeUntouched(t, successor, unseen)
	})
}
