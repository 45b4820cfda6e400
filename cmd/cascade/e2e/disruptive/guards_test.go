package disruptive

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

const lateRules = `
rules:
- {name: frozen, objects: '"frozen" in object.labels', effect: Deny, message: It is frozen.}
- {name: watched, objects: '"watched" in object.labels', effect: RequireApproval, message: It is watched.}
- {name: production, objects: '"production" in object.namespaceLabels', effect: Deny, message: It is in production.}
`

func newGuardedWorld(t *testing.T) world {
	t.Helper()
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	check(t, os.WriteFile(policy, []byte(lateRules), 0o600))
	return newWorld(t, "--policy", policy, "--max-plan-items", "8")
}

func (w world) label(t *testing.T, o object, key string) {
	t.Helper()
	w.Patch(t, o, `{"metadata":{"labels":{"`+key+`":"true"}}}`)
}

func (w world) selecting(selector string) deletion.Request {
	return deletion.Request{Targets: []deletion.Target{{Kind: "cm", Namespace: w.ns, LabelSelector: selector}}}
}

// Each deletion has an hour to wait, and its DELETE is held up while the cluster changes.
func TestTheGuardsHoldAtTheLastMoment(t *testing.T) {
	w := newGuardedWorld(t)
	for name, c := range map[string]struct {
		change func(*testing.T, world)
		want   deletion.Code
	}{
		"a protected newcomer": {func(t *testing.T, w world) {
			w.ConfigMap(t, w.ns, "new", sandboxtest.Labels(deletion.ProtectLabel, "true"))
		}, deletion.CodeProtected},
		"a rule that denies": {func(t *testing.T, w world) {
			w.ConfigMap(t, w.ns, "new", sandboxtest.Labels("frozen", "true"))
		}, deletion.CodePolicyDenied},
		"a rule that wants approval": {func(t *testing.T, w world) {
			w.ConfigMap(t, w.ns, "new", sandboxtest.Labels("watched", "true"))
		}, deletion.CodePolicyDenied},
		"a plan past the limit": {func(t *testing.T, w world) { w.many(t, "new", 8) }, deletion.CodePlanTooLarge},
	} {
		w.scenario(t, name, func(t *testing.T, w world) {
			namespace := w.namespace(t)
			request := targets(namespace)
			request.TimeoutSeconds = new(int64(3600))
			lift := w.proxy.apply(t, treat(writeTo(namespace), throttle))
			gate := w.proxy.gate(t, writeTo(namespace))
			id := w.admin.Begin(t, request).ID
			gate.meanwhile(t, func() { c.change(t, w) })
			d := wantFailure(t, w.admin, id, c.want)
			lift()
			wantOutcome(t, d, deletion.OutcomeSkipped, namespace)
			w.MustBeUntouched(t, namespace)
		})
	}
	w.scenario(t, "a saved target that leaves its selector", deselectedWhileSaved)
	w.scenario(t, "a target that leaves its selector as its DELETE is sent", deselectedWhileSending)
	w.scenario(t, "a successor of a target that has gone is no reason to stop", successorOfAnEarlierTarget)
}

func deselectedWhileSaved(t *testing.T, w world) {
	preview := sandboxtest.Labels("type", "preview")
	kept, other := w.ConfigMap(t, w.ns, "kept", preview), w.ConfigMap(t, w.ns, "other", preview)
	id := w.admin.Preview(t, w.selecting("type=preview,!keep")).ID
	w.label(t, kept, "keep")
	problem := w.admin.Act(t, id, "execute", nil).Problem(t, http.StatusConflict, deletion.CodePlanStale)
	equal(t, "what differs", problem.Diff[0].Object.UID, kept.GetUID())
	equal(t, "the recorded difference", w.admin.Get(t, id).Error.Diff, problem.Diff)
	w.MustBeUntouched(t, kept, other)
}

func deselectedWhileSending(t *testing.T, w world) {
	kept := w.ConfigMap(t, w.ns, "kept", sandboxtest.Labels("type", "preview"))
	gate := w.proxy.gate(t, writeTo(kept))
	id := w.admin.Begin(t, w.selecting("type=preview,!keep")).ID
	gate.meanwhile(t, func() { w.label(t, kept, "keep") })
	wantOutcome(t, wantFailure(t, w.admin, id, deletion.CodePlanStale), deletion.OutcomeSkipped, kept)
	w.MustBeUntouched(t, kept)
}

func successorOfAnEarlierTarget(t *testing.T, w world) {
	first, second := w.ConfigMap(t, w.ns, "first"), w.ConfigMap(t, w.ns, "second")
	lift := w.proxy.apply(t, treat(writeTo(second), throttle))
	id := w.admin.Begin(t, impatient("", first, second)).ID
	w.WaitGone(t, first)
	successor := w.ConfigMap(t, w.ns, "first", sandboxtest.Labels(deletion.ProtectLabel, "true"))
	w.admin.BlockedOn(t, id, deletion.WaitAPIService, second)
	lift()
	w.wantSuccess(t, w.admin, id, first, second)
	w.MustBeUntouched(t, successor)
}

func TestARuleThatCannotReadANamespaceRefuses(t *testing.T) {
	w := newGuardedWorld(t)
	w.label(t, w.namespace(t), "production")
	target := w.ConfigMap(t, w.ns, "target")

	w.proxy.apply(t, treat(func(c call) bool { return c.path == "/api/v1/namespaces" }, forbid))
	wantWords(t, w.admin.Submit(t, targets(target)).Problem(t, http.StatusForbidden, deletion.CodePolicyDenied).Detail, "It is in production.")

	w.proxy.apply(t, treat(func(c call) bool { return c.path == "/api/v1/namespaces/"+w.ns }, forbid))
	wantWords(t, w.admin.Submit(t, targets(target)).Problem(t, http.StatusForbidden, deletion.CodePolicyDenied).Detail, "may not read")
	w.MustBeUntouched(t, target)
}

// The proxy answers for kube-system with another namespace, as another cluster behind the same name would.
func TestADeletionStaysWithItsCluster(t *testing.T) {
	w := newWorld(t)
	system, err := w.Client.CoreV1().Namespaces().Get(t.Context(), metav1.NamespaceSystem, metav1.GetOptions{})
	check(t, err)
	saved, waiting := w.ConfigMap(t, w.ns, "saved"), w.ConfigMap(t, w.ns, "waiting", held)
	plan := w.admin.Preview(t, targets(saved))
	equal(t, "the plan's cluster", plan.ClusterUID, system.GetUID())
	blocked, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", waiting)).ID, deletion.WaitFinalizer, waiting)

	done := w.admin.Delete(t, targets(w.ConfigMap(t, w.ns, "done")))

	lift := w.proxy.apply(t, treat(func(c call) bool { return c.path == "/api/v1/namespaces/kube-system" }, misdirect))
	wantWords(t, w.admin.Act(t, done.ID, "restore", nil).Problem(t, http.StatusConflict, deletion.CodeWrongState).Detail, "another cluster")
	wantWords(t, w.admin.Act(t, plan.ID, "execute", nil).Problem(t, http.StatusConflict, deletion.CodePlanStale).Detail, "another cluster")
	w.MustBeUntouched(t, saved)
	elsewhere := func(d deletion.Deletion) bool {
		return len(d.Blockers) > 0 && strings.Contains(d.Blockers[0].Message, "another cluster")
	}
	w.admin.Until(t, blocked.ID, "the deletion to notice", elsewhere)
	lift()
	w.Release(t, waiting)
	w.wantSuccess(t, w.admin, blocked.ID, waiting)
}
