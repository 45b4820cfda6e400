package disruptive

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestBlockersAreRootCauses(t *testing.T) {
	w := newWorld(t)
	w.scenario(t, "a held Widget, not its namespace", heldWidgetInNamespace)
	w.scenario(t, "a held pod, whatever its namespace claims", heldPodInNamespace)
	w.scenario(t, "a held Deployment keeps its pods under Background", heldDeploymentInBackground)
	w.scenario(t, "a held Deployment loses its pods under Foreground", heldDeploymentInForeground)
	w.scenario(t, "they follow the cluster as holds come off", holdsComeOff)
	w.scenario(t, "a pod without a kubelet, until it is forced", podWithoutKubelet)
	w.scenario(t, "the users of a claim", claimInUse)
	w.scenario(t, "admission refuses a dependent's DELETE", admissionRefusesDelete)
	w.scenario(t, "admission refuses to release an orphan", admissionRefusesRelease)
	w.scenario(t, "a dead webhook refuses a finalizer's removal", webhookRefusesFinalizing)
	w.scenario(t, "a policy refuses the collector's finalizer's removal", policyRefusesFinalizing)
	w.scenario(t, "a dependent that nothing will delete", uncollectableDependent)
	w.scenario(t, "another owner, whose deletion someone else began", otherOwnerLeaving)
	w.scenario(t, "a cycle in Foreground deletion", foregroundCycle)
	w.scenario(t, "an operator that makes children again", operatorRecreates)
	w.scenario(t, "a server that accepts a DELETE and ignores it", deleteIgnored)
}

func heldWidgetInNamespace(t *testing.T, w world) {
	_, apiVersion := w.WidgetCRD(t)
	operator, _, pods := w.Deployment(t, w.ns, "operator")
	widget, namespace := w.Create(t, apiVersion, "Widget", w.ns, "w", held), w.namespace(t)

	d, blocker := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", namespace)).ID, deletion.WaitFinalizer, widget)
	equal(t, "the finalizer", blocker.Name, sandboxtest.Hold)
	wantOutcome(t, d, deletion.OutcomeTerminating, namespace, widget)

	w.admin.Act(t, d.ID, "unblock", deletion.UnblockRequest{UID: widget.GetUID(), Finalizer: sandboxtest.Hold, Reason: "Its operator is gone"}).
		Deletion(t, http.StatusAccepted)
	w.wantSuccess(t, w.admin, d.ID, namespace, widget, operator, pods[0], pods[1])
}

func otherOwnerLeaving(t *testing.T, w world) {
	target, other := w.ConfigMap(t, w.ns, "target"), w.ConfigMap(t, w.ns, "other", held)
	shared := w.ConfigMap(t, w.ns, "shared", ownedBy(target, false), ownedBy(other, false))
	w.Delete(t, other, background)

	id := w.admin.Begin(t, impatient("", target)).ID
	eventually(t, "the collector to drop the target's reference", func() bool { return len(w.Get(t, shared).GetOwnerReferences()) == 1 })
	_, blocker := w.admin.BlockedOn(t, id, deletion.WaitOwner, shared)
	equal(t, "the cause", blocker.Cause.UID, other.GetUID())

	w.Release(t, other)
	w.wantSuccess(t, w.admin, id, target, shared)
}

func heldPodInNamespace(t *testing.T, w world) {
	pod, settings, namespace := w.pod(t, "held", ""), w.ConfigMap(t, w.ns, "settings"), w.namespace(t)
	w.hold(t, pod, sandboxtest.Hold)

	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", namespace)).ID, deletion.WaitFinalizer, pod)
	wantOutcome(t, d, deletion.OutcomeRemaining, settings)
	w.MustBeUntouched(t, settings)

	w.Release(t, pod)
	w.wantSuccess(t, w.admin, d.ID, namespace, pod, settings)
}

func heldDeploymentInBackground(t *testing.T, w world) {
	deployment, replicaSet, pods := w.Deployment(t, w.ns, "web")
	w.hold(t, deployment, sandboxtest.Hold)

	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient(background, deployment)).ID, deletion.WaitFinalizer, deployment)
	equal(t, "the ReplicaSet waits on its owner", waitsOn(t, d, replicaSet, deletion.WaitOwner), true)
	wantOutcome(t, d, deletion.OutcomeRemaining, replicaSet, pods[0], pods[1])
	w.MustBeUntouched(t, replicaSet, pods[0], pods[1])

	w.Release(t, deployment)
	w.wantSuccess(t, w.admin, d.ID, deployment, replicaSet, pods[0], pods[1])
}

func heldDeploymentInForeground(t *testing.T, w world) {
	deployment, replicaSet, pods := w.Deployment(t, w.ns, "web")
	w.hold(t, deployment, sandboxtest.Hold)

	id := w.admin.Begin(t, impatient(foreground, deployment)).ID
	w.admin.Until(t, id, "all but the Deployment to go", func(d deletion.Deletion) bool { return d.Results.Summary.Deleted >= 3 })
	d, _ := w.admin.BlockedOn(t, id, deletion.WaitFinalizer, deployment)
	wantOutcome(t, d, deletion.OutcomeDeleted, replicaSet, pods[0], pods[1])

	w.Release(t, deployment)
	w.wantSuccess(t, w.admin, id, deployment)
}

// namedBlockers waits until the deletion is Blocked on exactly these causes.
func namedBlockers(t *testing.T, caller cascadetest.Caller, id string, kind deletion.WaitType, names ...string) {
	t.Helper()
	caller.Until(t, id, fmt.Sprint(kind, " blockers ", names), func(d deletion.Deletion) bool {
		return d.State == deletion.StateBlocked && slices.EqualFunc(d.Blockers, names, func(blocker deletion.Blocker, name string) bool {
			return blocker.Type == kind && blocker.Name == name
		})
	})
}

func holdsComeOff(t *testing.T, w world) {
	const first, second, third = "example.com/first", "example.com/second", "example.com/third"
	owner := w.ConfigMap(t, w.ns, "owner", sandboxtest.Finalizers(first, second))
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, true), sandboxtest.Finalizers(third))
	id := w.admin.Begin(t, impatient(background, owner)).ID
	namedBlockers(t, w.admin, id, deletion.WaitFinalizer, first, second)

	unblock := func(o object, finalizer string) cascadetest.Response {
		return w.admin.Act(t, id, "unblock", deletion.UnblockRequest{UID: o.GetUID(), Finalizer: finalizer, Reason: "Checked"})
	}
	unblock(child, third).Problem(t, http.StatusConflict, deletion.CodeWrongState)
	for range 2 {
		equal(t, "actions", len(unblock(owner, second).Deletion(t, http.StatusAccepted).Actions), 1)
	}
	equal(t, "the finalizers left", w.Get(t, owner).GetFinalizers(), []string{first})
	namedBlockers(t, w.admin, id, deletion.WaitFinalizer, first)

	w.Release(t, owner)
	namedBlockers(t, w.admin, id, deletion.WaitFinalizer, third)
	w.Release(t, child)
	w.wantSuccess(t, w.admin, id, owner, child)
}

func podWithoutKubelet(t *testing.T, w world) {
	node := w.node(t)
	pod := w.pod(t, "bound", "nodeName: "+node.GetName())

	d, blocker := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", pod)).ID, deletion.WaitKubelet, pod)
	equal(t, "the cause", blocker.Cause.UID, node.GetUID())
	wantOutcome(t, d, deletion.OutcomeTerminating, pod)

	w.admin.Act(t, d.ID, "unblock", deletion.UnblockRequest{UID: pod.GetUID(), Force: true, Reason: "The machine is scrapped"}).
		Deletion(t, http.StatusAccepted)
	equal(t, "the action is forced", w.wantSuccess(t, w.admin, d.ID, pod).Actions[0].Force, true)
}

func claimInUse(t *testing.T, w world) {
	claim := w.Apply(t, w.ns, `
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteMany], resources: {requests: {storage: 1Gi}}}`)[0]
	spec := "nodeName: " + w.node(t).GetName() + ", terminationGracePeriodSeconds: 0, volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]"
	reader, writer := w.pod(t, "reader", spec), w.pod(t, "writer", spec)

	id := w.admin.Begin(t, impatient("", claim)).ID
	namedBlockers(t, w.admin, id, deletion.WaitClaimUser, "reader", "writer")
	w.Delete(t, reader, "")
	namedBlockers(t, w.admin, id, deletion.WaitClaimUser, "writer")
	w.Delete(t, writer, "")
	w.wantSuccess(t, w.admin, id, claim)
}

func admissionRefusesDelete(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner")
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, true))
	lift := w.Deny(t, admissionv1.Delete, child)

	d, blocker := w.admin.BlockedOn(t, w.admin.Begin(t, impatient(foreground, owner)).ID, deletion.WaitAdmission, child)
	wantWords(t, blocker.Message, "under legal hold")
	wantOutcome(t, d, deletion.OutcomeRemaining, child)

	lift()
	w.wantSuccess(t, w.admin, d.ID, owner, child)
}

func admissionRefusesRelease(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner")
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, false))
	lift := w.Deny(t, admissionv1.Update, child)

	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient(orphan, owner)).ID, deletion.WaitAdmission, child)
	lift()
	wantOutcome(t, w.wantSuccess(t, w.admin, d.ID, owner), deletion.OutcomeOrphaned, child)
}

func webhookRefusesFinalizing(t *testing.T, w world) {
	job := w.Apply(t, w.ns, `
apiVersion: batch/v1
kind: Job
metadata: {name: report}
spec: {template: {spec: {restartPolicy: Never, containers: [{name: app, image: app}]}}}`)[0]
	pod := w.AwaitOwned(t, "v1", "Pod", job, 1)[0]
	webhook := w.DeadWebhook(t, w.ns, admissionv1.Update, "pods")
	eventually(t, "the webhook to be in force", func() bool {
		_, err := w.Client.CoreV1().Pods(w.ns).Patch(t.Context(), pod.GetName(), types.MergePatchType, []byte(`{}`),
			metav1.PatchOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil
	})

	// The second caller may not patch pods, so no dry run tells them.
	for _, caller := range []cascadetest.Caller{w.admin, w.deleter(t, "jobs")} {
		equal(t, "the pod waits on admission", waitsOn(t, caller.Preview(t, targets(job)), pod, deletion.WaitAdmission), true)
	}
	preview := w.admin.Preview(t, impatient("", job))
	equal(t, "what the plan names", cascadetest.ItemOf(t, preview, pod).WaitsOn[0].Name, webhook.GetName())
	w.admin.Act(t, preview.ID, "execute", nil).Deletion(t, http.StatusAccepted)
	_, blocker := w.admin.BlockedOn(t, preview.ID, deletion.WaitAdmission, pod)
	equal(t, "what the blocker names", blocker.Name, webhook.GetName())
	wantWords(t, blocker.Message, "remove its finalizers")

	w.Delete(t, webhook, "")
	w.wantSuccess(t, w.admin, preview.ID, job, pod)
}

func policyRefusesFinalizing(t *testing.T, w world) {
	target := w.ConfigMap(t, w.ns, "target")
	lift := w.Deny(t, admissionv1.Update, target)

	d, blocker := w.admin.BlockedOn(t, w.admin.Begin(t, impatient(foreground, target)).ID, deletion.WaitAdmission, target)
	equal(t, "the plan foresaw it", waitsOn(t, d, target, deletion.WaitAdmission), true)
	wantWords(t, blocker.Message, "under legal hold")
	lift()
	w.wantSuccess(t, w.admin, d.ID, target)
}

func uncollectableDependent(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner")
	child := w.uncollectable(t, owner)

	d, blocker := w.admin.BlockedOn(t, w.admin.Begin(t, impatient(foreground, owner)).ID, deletion.WaitDependent, owner)
	equal(t, "the cause", blocker.Cause.UID, child.GetUID())
	wantOutcome(t, d, deletion.OutcomeLeftBehind, child)
	equal(t, "writes to the leftover", len(w.proxy.written(writeTo(child))), 0)

	w.Delete(t, child, "")
	w.wantSuccess(t, w.admin, d.ID, owner)
}

func foregroundCycle(t *testing.T, w world) {
	a := w.ConfigMap(t, w.ns, "a")
	b := w.ConfigMap(t, w.ns, "b", ownedBy(a, true))
	w.own(t, a, b)
	d := w.wantSuccess(t, w.admin, w.admin.Begin(t, impatient(foreground, a)).ID, a, b)
	equal(t, "results", d.Results.Summary.Total, 2)

	// The collector never breaks a cycle of one.
	selfish := w.ConfigMap(t, w.ns, "selfish")
	w.own(t, selfish, selfish)
	d, blocker := w.admin.BlockedOn(t, w.admin.Begin(t, impatient(foreground, selfish)).ID, deletion.WaitDependent, selfish)
	wantWords(t, blocker.Message, "cycle")
	w.own(t, selfish)
	w.wantSuccess(t, w.admin, d.ID, selfish)
}

// operatorRecreates plays an operator that lets a child go only once it has made the next.
func operatorRecreates(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner")
	children := []object{w.ConfigMap(t, w.ns, "child-0", ownedBy(owner, true), held)}
	id := w.admin.Begin(t, impatient(foreground, owner)).ID
	for i := range 3 {
		eventually(t, "a child to be deleted", func() bool { return w.Get(t, children[i]).GetDeletionTimestamp() != nil })
		children = append(children, w.ConfigMap(t, w.ns, fmt.Sprint("child-", i+1), ownedBy(owner, true), held))
		w.Release(t, children[i])
	}
	w.admin.Until(t, id, "advice to use Background", func(d deletion.Deletion) bool {
		return d.State == deletion.StateBlocked && slices.ContainsFunc(d.Blockers, func(blocker deletion.Blocker) bool {
			return blocker.Type == deletion.WaitDependent && blocker.Object.UID == owner.GetUID() && strings.Contains(blocker.Message, "Background")
		})
	})

	w.Release(t, children[3])
	w.wantSuccess(t, w.admin, id, append(children, owner)...)
	equal(t, "writes to unplanned children", len(w.proxy.written(writeTo(children[1:]...))), 0)
}

func deleteIgnored(t *testing.T, w world) {
	stubborn := w.ConfigMap(t, w.ns, "stubborn")
	lift := w.proxy.apply(t, treat(writeTo(stubborn), pretend))

	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", stubborn)).ID, deletion.WaitAPIService, stubborn)
	wantOutcome(t, d, deletion.OutcomeRemaining, stubborn)
	lift()
	w.wantSuccess(t, w.admin, d.ID, stubborn)
}
