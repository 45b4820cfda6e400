package disruptive

import (
	"fmt"
	"net/http"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestOnlyWhatIsDueIsSent(t *testing.T) {
	w := newWorld(t)
	w.scenario(t, "the plan is recorded first, and writes are the caller's", recordedFirst)
	w.scenario(t, "a second deletion of a held object sends nothing", deletedTwice)
	w.scenario(t, "of two deletions at once, one claims the objects", racingDeletions)
	w.scenario(t, "a target that began to terminate keeps its policy", overtaken)
	w.scenario(t, "Background overrides a target's own orphan finalizer", policyStripsLastFinalizer)
	w.scenario(t, "a target below another goes first", stackedTargets)
	w.scenario(t, "what the caller may not delete is left to the collector", limitedCaller)
	w.scenario(t, "a changed leftover is judged again and swept", sweepAfterChange)
	w.scenario(t, "a leftover that found an owner is spared", sweepAfterAdoption)
	w.scenario(t, "a target protected at the last moment is spared", protectedLate)
	w.scenario(t, "a refusal stops the writes", refusedLate)
	w.scenario(t, "a cancel stops the writes", cancelWhileSending)
	w.scenario(t, "a cancel ends the wait of a blocked deletion", cancelWhileBlocked)
	w.scenario(t, "429s delay a DELETE and do not fail it", throttled)
}

func recordedFirst(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner")
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, false))
	request := targets(owner)
	request.GracePeriodSeconds = new(int64(7))
	gate := w.proxy.gate(t, writeTo(owner))
	id := w.admin.Begin(t, request).ID
	gate.meanwhile(t, func() {
		equal(t, "recorded items", len(w.admin.Get(t, id).Plan.Items), 2)
	})
	w.wantSuccess(t, w.admin, id, owner, child)
	sent := w.proxy.written(func(c call) bool { return c.deletionID == id })
	equal(t, "the first write", sent[0].uid, owner.GetUID())
	for _, c := range sent {
		equal(t, "the user", c.user, w.admin.User)
		equal(t, "has a version precondition", c.options.Preconditions.ResourceVersion != nil, true)
		equal(t, "has the grace period", c.options.GracePeriodSeconds != nil, c.uid == owner.GetUID())
	}
}

func deletedTwice(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner", held)
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, false))
	first, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient(background, owner)).ID, deletion.WaitFinalizer, owner)
	second, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient(foreground, owner)).ID, deletion.WaitFinalizer, owner)
	cascadetest.WarningOf(t, second, deletion.WarnAlreadyTerminating)
	equal(t, "the child waits, as under Background", waitsOn(t, second, child, deletion.WaitOwner), true)
	w.MustBeUntouched(t, child)

	w.Release(t, owner)
	wantDeleter(t, w.wantSuccess(t, w.admin, first.ID, owner, child), deletion.ThisDeletion, owner, child)
	wantDeleter(t, w.wantSuccess(t, w.admin, second.ID, owner, child), deletion.SomeoneElse, owner, child)
	equal(t, "DELETEs", len(w.proxy.written(writeTo(owner))), 1)
}

func overtaken(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner", held)
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, true))
	gate := w.proxy.gate(t, writeTo(owner))
	id := w.admin.Begin(t, impatient(foreground, owner)).ID
	gate.meanwhile(t, func() { w.Delete(t, owner, background) })
	w.admin.BlockedOn(t, id, deletion.WaitFinalizer, owner)
	equal(t, "the answers", statuses(w.proxy.written(writeTo(owner, child))), []int{http.StatusConflict})
	w.MustBeUntouched(t, child)
	w.Release(t, owner)
	wantDeleter(t, w.wantSuccess(t, w.admin, id, owner, child), deletion.SomeoneElse, owner, child)
}

func racingDeletions(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner")
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, false))
	gate := w.proxy.gate(t, writeTo(owner))
	ids := []string{w.admin.Begin(t, targets(owner)).ID, w.admin.Begin(t, targets(owner)).ID}
	eventually(t, "both DELETEs to be on their way", func() bool { return gate.waiting.Load() == 2 })
	gate.open()
	for _, id := range ids {
		d, want := w.wantSuccess(t, w.admin, id, owner, child), deletion.SomeoneElse
		if w.proxy.written(func(c call) bool { return c.deletionID == id && c.uid == owner.GetUID() })[0].accepted() {
			want = deletion.ThisDeletion
		}
		wantDeleter(t, d, want, owner, child)
	}
}

// The API server answers such a DELETE with 409 whenever it has a version precondition.
func policyStripsLastFinalizer(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner", sandboxtest.Finalizers(metav1.FinalizerOrphanDependents))
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, false))
	w.wantSuccess(t, w.admin, w.admin.Begin(t, targets(owner)).ID, owner, child)
}

func stackedTargets(t *testing.T, w world) {
	top := w.ConfigMap(t, w.ns, "top")
	middle := w.ConfigMap(t, w.ns, "middle", ownedBy(top, false))
	bottom := w.ConfigMap(t, w.ns, "bottom", ownedBy(middle, false))
	d := w.wantSuccess(t, w.admin, w.admin.Begin(t, impatient(orphan, top, middle)).ID, top, middle)
	wantOutcome(t, d, deletion.OutcomeOrphaned, bottom)
	equal(t, "the order", deletion.Each(w.proxy.written(writeTo(top, middle, bottom)), call.name), []string{"middle", "top"})
}

func limitedCaller(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner")
	secret := w.Create(t, "v1", "Secret", w.ns, "secret", ownedBy(owner, false))
	caller := w.deleter(t, "configmaps")
	w.wantSuccess(t, caller, caller.Begin(t, targets(owner)).ID, owner, secret)
	equal(t, "writes to the Secret", len(w.proxy.written(writeTo(secret))), 0)
}

// beginSweep deletes an owner and sweeps a dependent that the collector never would, and holds that DELETE up.
func (w world) beginSweep(t *testing.T) (id string, leftover object, g *gate) {
	t.Helper()
	owner := w.ConfigMap(t, w.ns, "owner")
	leftover = w.uncollectable(t, owner)
	request := targets(owner)
	request.Sweep = []deletion.Reason{deletion.ReasonUnresolvableOwner}
	g = w.proxy.gate(t, writeTo(leftover))
	return w.admin.Act(t, w.admin.Preview(t, request).ID, "execute", nil).Deletion(t, http.StatusAccepted).ID, leftover, g
}

func sweepAfterChange(t *testing.T, w world) {
	id, leftover, gate := w.beginSweep(t)
	gate.meanwhile(t, func() { w.Patch(t, leftover, `{"data":{"touched":"yes"}}`) })
	w.wantSuccess(t, w.admin, id, leftover)
	equal(t, "the answers", statuses(w.proxy.written(writeTo(leftover))), []int{http.StatusConflict, http.StatusOK})
}

func sweepAfterAdoption(t *testing.T, w world) {
	id, leftover, gate := w.beginSweep(t)
	gate.meanwhile(t, func() { w.own(t, leftover, w.ConfigMap(t, w.ns, "saviour")) })
	d := wantFailure(t, w.admin, id, deletion.CodePlanNotMet)
	wantOutcome(t, d, deletion.OutcomeSkipped, leftover)
	wantWords(t, cascadetest.ResultOf(t, d, leftover).Status.Message, "saviour")
	w.MustBeUntouched(t, leftover)
}

func protectedLate(t *testing.T, w world) {
	target := w.ConfigMap(t, w.ns, "target")
	gate := w.proxy.gate(t, writeTo(target))
	id := w.admin.Begin(t, targets(target)).ID
	gate.meanwhile(t, func() { w.Patch(t, target, `{"metadata":{"labels":{"`+deletion.ProtectLabel+`":"true"}}}`) })
	wantOutcome(t, wantFailure(t, w.admin, id, deletion.CodeProtected), deletion.OutcomeFailed, target)
	w.MustBeUntouched(t, target)
}

func refusedLate(t *testing.T, w world) {
	top := w.ConfigMap(t, w.ns, "top")
	below := w.ConfigMap(t, w.ns, "below", ownedBy(top, false))
	gate := w.proxy.gate(t, writeTo(below))
	id := w.admin.Begin(t, targets(top, below)).ID
	gate.meanwhile(t, func() { w.Deny(t, admissionv1.Delete, below) })
	d := wantFailure(t, w.admin, id, deletion.CodeDeleteRefused)
	wantOutcome(t, d, deletion.OutcomeFailed, below)
	wantWords(t, cascadetest.ResultOf(t, d, below).Status.Message, "under legal hold")
	wantOutcome(t, d, deletion.OutcomeSkipped, top)
	w.MustBeUntouched(t, top, below)
}

// many makes ConfigMaps.
func (w world) many(t *testing.T, prefix string, count int) []object {
	t.Helper()
	made := make([]object, count)
	for i := range made {
		made[i] = w.ConfigMap(t, w.ns, fmt.Sprint(prefix, i))
	}
	return made
}

func cancelWhileSending(t *testing.T, w world) {
	all := w.many(t, "c", 50)
	first, gate := w.proxy.gate(t, writeTo(all[0])), w.proxy.gate(t, writeTo(all[1:]...))
	id := w.admin.Begin(t, targets(all...)).ID
	gate.meanwhile(t, func() {
		first.meanwhile(t, func() {
			w.admin.Act(t, id, "cancel", deletion.DecisionRequest{Reason: "Wrong namespace"}).Deletion(t, http.StatusAccepted)
		})
		// Once this result is recorded, the attempt has read the record again.
		w.admin.Until(t, id, "progress", func(d deletion.Deletion) bool { return d.Results.Summary.Deleted == 1 })
	})
	d := w.admin.Await(t, id, deletion.StateCancelled)
	spared := slices.DeleteFunc(slices.Clone(all), func(o object) bool { return w.Get(t, o) == nil })
	if len(spared) == 0 {
		t.Fatal("the cancel spared nothing")
	}
	wantOutcome(t, d, deletion.OutcomeSkipped, spared...)
	equal(t, "results that say Deleted", d.Results.Summary.Deleted, len(all)-len(spared))
}

func cancelWhileBlocked(t *testing.T, w world) {
	owner := w.ConfigMap(t, w.ns, "owner", held)
	child := w.ConfigMap(t, w.ns, "child", ownedBy(owner, false))
	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", owner)).ID, deletion.WaitFinalizer, owner)
	w.admin.Act(t, d.ID, "cancel", nil).Deletion(t, http.StatusAccepted)
	d = w.admin.Await(t, d.ID, deletion.StateCancelled)
	// Neither can be taken back, and the results do not pretend so.
	wantOutcome(t, d, deletion.OutcomeTerminating, owner)
	wantOutcome(t, d, deletion.OutcomeRemaining, child)

	w.Release(t, owner)
	eventually(t, "the record to follow the cluster", func() bool {
		d = w.admin.Get(t, d.ID)
		return d.Results.Summary.Deleted == 2
	})
	equal(t, "the state", d.State, deletion.StateCancelled)
	equal(t, "the blockers", d.Blockers, []deletion.Blocker{})
	wantDeleter(t, d, deletion.ThisDeletion, owner, child)
	equal(t, "writes after the cancel", len(w.proxy.written(writeTo(child))), 0)
}

// The proxy refuses /readyz to the whole server, so this is no scenario.
func TestARefusalByAServerThatIsStartingIsNotFinal(t *testing.T) {
	w := newWorld(t)
	target := w.ConfigMap(t, w.ns, "target")
	lift := w.proxy.apply(t, treat(func(c call) bool { return c.write || c.path == "/readyz" }, forbid))
	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", target)).ID, deletion.WaitAPIService, target)
	lift()
	w.wantSuccess(t, w.admin, d.ID, target)
}

func TestALateDELETEIsNotSentOnceThePlanIsStale(t *testing.T) {
	w := newWorld(t)
	target := w.ConfigMap(t, w.ns, "target")
	lift := w.proxy.apply(t, treat(writeTo(target), throttle))
	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", target)).ID, deletion.WaitAPIService, target)
	dependent := w.ConfigMap(t, w.ns, "nobody-was-shown-this", ownedBy(target, false))
	d = wantFailure(t, w.admin, d.ID, deletion.CodePlanStale)
	lift()
	wantOutcome(t, d, deletion.OutcomeSkipped, target)
	w.MustBeUntouched(t, target, dependent)
}

func throttled(t *testing.T, w world) {
	target := w.ConfigMap(t, w.ns, "target")
	lift := w.proxy.apply(t, treat(writeTo(target), throttle))
	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", target)).ID, deletion.WaitAPIService, target)
	lift()
	w.wantSuccess(t, w.admin, d.ID, target)
}
