package disruptive

import (
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/service/deletion"
)

func TestResultsSayWhatHappened(t *testing.T) {
	w := newWorld(t)
	w.scenario(t, "unplanned dependents are reported and not touched", unplannedDependents)
	w.scenario(t, "a dependent that found another owner survives", survivor)
	w.scenario(t, "a replacement is spared and named", replacement)
	w.scenario(t, "what a controller makes again is done once the old UID is gone", comesBack)
	w.scenario(t, "a Job loses its pod", jobWithPod)
	w.scenario(t, "hand-made Endpoints go under Orphan", endpointsUnderOrphan)
	w.scenario(t, "a Widget of a new kind survives Orphan", newKindUnderOrphan)
	w.scenario(t, "a CRD takes its instances", definitionWithInstances)
	w.scenario(t, "a lost reply is not a lost result", lostReply)
	w.scenario(t, "a reply that comes after the watch event still says who deleted", lateReply)
}

func unplannedDependents(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner", held)
	id := w.admin.Begin(t, impatient("", owner)).ID
	w.admin.BlockedOn(t, id, deletion.WaitFinalizer, owner)
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, false))
	grandchild := w.ConfigMap(t, w.ns, "grandchild", ownedBy(child, false))
	w.admin.Until(t, id, "the newcomers to be noticed", func(d deletion.Deletion) bool { return d.Results.Summary.Remaining == 2 })
	w.Release(t, owner)
	d := w.wantSuccess(t, w.admin, id, owner, child, grandchild)
	equal(t, "the planned fate", cascadetest.ResultOf(t, d, grandchild).Planned, "")

	// These arrive after the last look at the cluster, and the collector takes them at once.
	quick := w.ConfigMap(t, w.ns, "quick")
	gate := w.proxy.gate(t, writeTo(quick))
	id = w.admin.Begin(t, targets(quick)).ID
	var late object
	gate.meanwhile(t, func() {
		late = w.ConfigMap(t, w.ns, "late", ownedBy(quick, false))
		w.awaitIndex(t)
	})
	w.wantSuccess(t, w.admin, id, quick, late)
	equal(t, "writes to unplanned objects", len(w.proxy.written(writeTo(child, grandchild, late))), 0)
}

// awaitIndex waits until the server's index has every ConfigMap made so far: it has reported a later one.
func (w world) awaitIndex(t *testing.T) {
	t.Helper()
	marker := w.ConfigMap(t, w.ns, "marker", held)
	id := w.admin.Begin(t, impatient("", marker)).ID
	w.ConfigMap(t, w.ns, "marker-child", ownedBy(marker, false))
	w.admin.Until(t, id, "the index to catch up", func(d deletion.Deletion) bool { return d.Results.Summary.Total == 2 })
}

func survivor(t *testing.T, w world) {
	owner, saviour := w.ConfigMap(t, w.ns, "owner"), w.ConfigMap(t, w.ns, "saviour")
	child, sibling := w.ConfigMap(t, w.ns, "child", ownedBy(owner, false)), w.ConfigMap(t, w.ns, "sibling", ownedBy(owner, false))
	grandchild := w.ConfigMap(t, w.ns, "grandchild", ownedBy(child, false))
	gate := w.proxy.gate(t, writeTo(owner))
	id := w.admin.Begin(t, targets(owner)).ID
	gate.meanwhile(t, func() { w.own(t, child, owner, saviour) })

	d := wantFailure(t, w.admin, id, deletion.CodePlanNotMet)
	wantOutcome(t, d, deletion.OutcomeDeleted, owner, sibling)
	wantOutcome(t, d, deletion.OutcomeKept, child, grandchild)
	w.MustBeUntouched(t, child, grandchild, saviour)
}

func replacement(t *testing.T, w world) {
	old := w.ConfigMap(t, w.ns, "x")
	gate := w.proxy.gate(t, writeTo(old))
	id := w.admin.Begin(t, targets(old)).ID
	var successor object
	gate.meanwhile(t, func() {
		w.Delete(t, old, "")
		successor = w.ConfigMap(t, w.ns, "x")
		w.awaitIndex(t)
	})
	d := w.wantSuccess(t, w.admin, id, old)
	equal(t, "replacedBy", cascadetest.ResultOf(t, d, old).ReplacedBy, successor.GetUID())
	w.MustBeUntouched(t, successor)
}

func comesBack(t *testing.T, w world) {
	_, replicaSet, _ := w.Deployment(t, w.ns, "web")
	set := w.Apply(t, w.ns, `
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db}
spec:
  selector: {matchLabels: {app: db}}
  template:
    metadata: {labels: {app: db}}
    spec: {containers: [{name: db, image: db}]}`)[0]
	for _, o := range []object{replicaSet, w.AwaitOwned(t, "v1", "Pod", set, 1)[0], w.List(t, "v1", "ServiceAccount", w.ns)[0]} {
		// The held companion keeps the deletion open until the successor has come.
		companion := w.ConfigMap(t, w.ns, "with-"+o.GetName(), held)
		d := w.admin.Begin(t, impatient("", o, companion))
		cascadetest.WarningOf(t, d, deletion.WarnWillBeRecreated)
		w.admin.BlockedOn(t, d.ID, deletion.WaitFinalizer, companion)
		var successor object
		eventually(t, o.GetName()+" to come back", func() bool {
			for _, other := range w.List(t, o.GetAPIVersion(), o.GetKind(), w.ns) {
				if other.GetName() == o.GetName() && other.GetUID() != o.GetUID() {
					successor = other
				}
			}
			return successor != nil
		})
		w.admin.Until(t, d.ID, "the successor to be named", func(d deletion.Deletion) bool {
			return cascadetest.ResultOf(t, d, o).ReplacedBy == successor.GetUID()
		})
		w.Release(t, companion)
		w.wantSuccess(t, w.admin, d.ID, o)
		w.MustBeUntouched(t, successor)
	}
}

func jobWithPod(t *testing.T, w world) {
	job := w.Apply(t, w.ns, `
apiVersion: batch/v1
kind: Job
metadata: {name: once}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}`)[0]
	pod := w.AwaitOwned(t, "v1", "Pod", job, 1)[0]
	w.wantSuccess(t, w.admin, w.admin.Begin(t, targets(job)).ID, job, pod)
}

func endpointsUnderOrphan(t *testing.T, w world) {
	made := w.Apply(t, w.ns, `
apiVersion: v1
kind: Service
metadata: {name: db}
spec: {ports: [{port: 5432}]}
---
apiVersion: v1
kind: Endpoints
metadata: {name: db}
subsets: [{addresses: [{ip: 192.0.2.1}], ports: [{port: 5432}]}]`)
	service, endpoints := made[0], made[1]
	slice := w.AwaitOwned(t, "discovery.k8s.io/v1", "EndpointSlice", endpoints, 1)[0]
	w.wantSuccess(t, w.admin, w.admin.Begin(t, impatient(orphan, service)).ID, service, endpoints, slice)
}

func newKindUnderOrphan(t *testing.T, w world) {
	_, apiVersion := w.WidgetCRD(t)
	owner := w.ConfigMap(t, w.ns, "owner")
	widget := w.Create(t, apiVersion, "Widget", w.ns, "w", ownedBy(owner, false))
	gate := w.proxy.gate(t, writeTo(owner))
	id := w.admin.Begin(t, impatient(orphan, owner)).ID
	// Whenever the collector learns the kind, it then has no reason to take the Widget.
	gate.meanwhile(t, func() {
		equal(t, "its owners before the DELETE", w.Get(t, widget).GetOwnerReferences(), []metav1.OwnerReference(nil))
	})
	wantOutcome(t, w.wantSuccess(t, w.admin, id, owner), deletion.OutcomeOrphaned, widget)
	w.MustBeUntouched(t, widget)
}

func definitionWithInstances(t *testing.T, w world) {
	crd, apiVersion := w.WidgetCRD(t)
	widget, other := w.Create(t, apiVersion, "Widget", w.ns, "w"), w.Create(t, apiVersion, "Widget", w.Namespace(t), "w", held)
	secret := w.Create(t, "v1", "Secret", w.ns, "s", ownedBy(widget, false))
	request := targets(crd)
	request.Acknowledge = []deletion.WarningCode{deletion.WarnDataLoss}
	id := w.admin.Begin(t, request).ID
	w.admin.Until(t, id, "the held instance to be all that is left", func(d deletion.Deletion) bool {
		return d.Results.Summary.Deleted == 2 && len(d.Blockers) == 1 && d.Blockers[0].Object.UID == other.GetUID()
	})
	w.Release(t, other)
	w.wantSuccess(t, w.admin, id, crd, widget, other, secret)
}

func lostReply(t *testing.T, w world) {
	plain, slow := w.ConfigMap(t, w.ns, "plain"), w.ConfigMap(t, w.ns, "slow", held)
	w.proxy.apply(t, treat(writeTo(plain, slow), loseReply))
	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", plain, slow)).ID, deletion.WaitFinalizer, slow)
	w.Release(t, slow)
	w.wantSuccess(t, w.admin, d.ID, plain, slow)
	equal(t, "the answers to its DELETEs", statuses(w.proxy.written(writeTo(plain, slow))), []int{http.StatusOK, http.StatusOK})
}

func statuses(calls []call) []int { return deletion.Each(calls, func(c call) int { return c.status }) }

func lateReply(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner")
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, false))
	w.proxy.apply(t, treat(writeTo(owner), delayReply))
	wantDeleter(t, w.wantSuccess(t, w.admin, w.admin.Begin(t, targets(owner)).ID, owner, child), deletion.ThisDeletion, owner, child)
}
