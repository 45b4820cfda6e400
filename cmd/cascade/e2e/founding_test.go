package e2e

import (
	"net/http"
	"slices"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestADeploymentGoesWithItsReplicaSetAndPods(t *testing.T) {
	w := setup(t)
	for _, policy := range []metav1.DeletionPropagation{"background", "FOREGROUND"} {
		deployment, replicaSet, pods := w.Deployment(t, w.ns, "web")
		request := deletion.Request{PropagationPolicy: policy, Targets: []deletion.Target{{Kind: "deploy", Namespace: w.ns, Name: "web"}}}

		preview := w.admin.Preview(t, request)
		wantFate(t, preview, deletion.FateDelete, deletion.ReasonTarget, deployment)
		wantFate(t, preview, deletion.FateDelete, deletion.ReasonOwnerDeleted, replicaSet, pods[0], pods[1])
		w.MustBeUntouched(t, deployment, replicaSet, pods[0], pods[1])

		response := w.admin.Do(t, http.MethodPost, "/v1/deletions?wait=60s", request)
		d := response.Deletion(t, http.StatusAccepted)
		equal(t, "state", d.State, deletion.StateSucceeded)
		equal(t, "Location", response.Header.Get("Location"), "/v1/deletions/"+d.ID)
		equal(t, "digest", d.Plan.Digest, preview.Plan.Digest)
		equal(t, "summary", d.Results.Summary, deletion.ResultSummary{Total: 4, Deleted: 4})
		wantOutcome(t, d, deletion.OutcomeDeleted, deployment, replicaSet, pods[0], pods[1])
		w.MustBeGone(t, deployment, replicaSet, pods[0], pods[1])
	}
}

func TestOrphanReleasesOnlyDirectDependents(t *testing.T) {
	w := setup(t)
	deployment, replicaSet, pods := w.Deployment(t, w.ns, "web")
	request := cascadetest.Targets(deployment)
	request.PropagationPolicy = metav1.DeletePropagationOrphan

	d := w.admin.Delete(t, request)
	wantFate(t, d, deletion.FateOrphan, deletion.ReasonOwnerOrphans, replicaSet)
	wantOutcome(t, d, deletion.OutcomeOrphaned, replicaSet)
	wantOutcome(t, d, deletion.OutcomeKept, pods...)
	w.MustBeUntouched(t, replicaSet, pods[0], pods[1])
}

func TestWithoutControllers(t *testing.T) {
	w := setupAlone(t, sandbox.Options{SharePostgres: true})
	reconciled, replicaSet, pods := w.Deployment(t, w.ns, "reconciled")
	second, secondSet, secondPods := w.Deployment(t, w.ns, "second")
	w.StopControllers()

	t.Run("a Deployment that was never reconciled goes at once", func(t *testing.T) {
		deployment := w.Apply(t, w.ns, sandboxtest.DeploymentYAML("new", 2))[0]
		wantOutcome(t, w.admin.Delete(t, cascadetest.Targets(deployment)), deletion.OutcomeDeleted, deployment)
	})
	t.Run("Cascade does the collector's work", func(t *testing.T) {
		wantOutcome(t, w.admin.Delete(t, cascadetest.Targets(reconciled)), deletion.OutcomeDeleted, reconciled, replicaSet, pods[0], pods[1])
		w.MustBeGone(t, replicaSet, pods[0], pods[1])
	})
	var waiting []string
	t.Run("what the caller may not delete is said to remain", func(t *testing.T) {
		alice := w.server.User(t)
		w.Grant(t, alice.User, w.ns, rule("apps", "deployments", "delete"), rule("*", "*", "list"))
		d, _ := alice.BlockedOn(t, alice.Begin(t, impatient("", second)).ID, deletion.WaitGarbageCollector, secondSet)
		wantOutcome(t, d, deletion.OutcomeRemaining, secondSet, secondPods[0], secondPods[1])
		waiting = append(waiting, d.ID)
	})
	for _, policy := range []metav1.DeletionPropagation{metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan} {
		t.Run(string(policy)+" is blocked on the collector", func(t *testing.T) {
			deployment := w.Apply(t, w.ns, sandboxtest.DeploymentYAML(strings.ToLower(string(policy)), 2))[0]
			d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient(policy, deployment)).ID, deletion.WaitGarbageCollector, deployment)
			wantOutcome(t, d, deletion.OutcomeTerminating, deployment)
			waiting = append(waiting, d.ID)
		})
	}

	if err := w.StartControllers(t.Context()); err != nil {
		t.Fatal(err)
	}
	auditor := w.server.User(t, deletion.GroupAuditors)
	for _, id := range waiting {
		equal(t, "blockers once it is done", auditor.Await(t, id, deletion.StateSucceeded).Blockers, []deletion.Blocker{})
	}
}

// releaseReplicaSet relabels a ReplicaSet out of its Deployment's selector, and waits for its successor.
func (w world) releaseReplicaSet(t *testing.T, deployment, replicaSet object) {
	t.Helper()
	w.Patch(t, replicaSet, `{"metadata":{"labels":{"app":"adrift"}}}`)
	successor := replicaSet
	for successor.GetUID() == replicaSet.GetUID() {
		successor = w.AwaitOwned(t, "apps/v1", "ReplicaSet", deployment, 1)[0]
	}
	w.AwaitOwned(t, "v1", "Pod", successor, 2)
}

func TestAReleasedReplicaSetIsNamedAndCanBeSwept(t *testing.T) {
	w := setup(t)
	web, released, pods := w.Deployment(t, w.ns, "web")
	api, apiReleased, _ := w.Deployment(t, w.ns, "web-api")
	w.releaseReplicaSet(t, web, released)
	w.releaseReplicaSet(t, api, apiReleased)

	preview := w.admin.Preview(t, cascadetest.Targets(web))
	wantFate(t, preview, deletion.FateLeftover, deletion.ReasonReleased, released, pods[0], pods[1])
	if slices.ContainsFunc(preview.Plan.Items, func(item deletion.Item) bool { return item.Object.UID == apiReleased.GetUID() }) {
		t.Error("the ReplicaSet of web-api was taken for web's")
	}

	sweep := cascadetest.Targets(web)
	sweep.Sweep = []deletion.Reason{deletion.ReasonReleased}
	w.admin.Submit(t, sweep).Problem(t, http.StatusBadRequest, deletion.CodeInvalidRequest)
	d := w.admin.Execute(t, w.admin.Preview(t, sweep).ID)
	wantFate(t, d, deletion.FateDelete, deletion.ReasonSwept, released)
	wantOutcome(t, d, deletion.OutcomeDeleted, web, released, pods[0], pods[1])
	w.MustBeGone(t, released, pods[0], pods[1])

	wantOutcome(t, w.admin.Delete(t, cascadetest.Targets(api)), deletion.OutcomeLeftBehind, apiReleased)
	leftovers := cascadetest.Decode[deletion.Page[deletion.Item]](t, w.admin.Do(t, http.MethodGet, "/v1/leftovers?namespace="+w.ns, nil), http.StatusOK)
	wantFate(t, deletion.Deletion{Plan: deletion.Plan{Items: leftovers.Items}}, deletion.FateLeftover, deletion.ReasonReleased, apiReleased)
	w.server.User(t).Do(t, http.MethodGet, "/v1/leftovers?namespace="+w.ns, nil).Problem(t, http.StatusForbidden, deletion.CodeForbidden)
}
