package restores

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store/storetest"
)

func TestReplay(t *testing.T) {
	t.Parallel()
	policy := filepath.Join(t.TempDir(), "policy.yaml")
	storetest.Check(t, os.WriteFile(policy, []byte(`
rules: [{name: guarded, objects: 'object.name == "guarded"', effect: RequireApproval, message: It needs a second person}]
`), 0o600))
	setup(t, cascadetest.Options{Flags: []string{"--policy", policy}}).run(t, map[string]func(*testing.T, world){
		"a selector matches afresh":                replaySelector,
		"a name follows, and a uid pin stays":      replayPin,
		"an acknowledgement does not carry over":   replayAcknowledgement,
		"a sweep does not carry over":              replaySweep,
		"an approval does not carry over":          replayApproval,
		"an auditor replays with their own rights": replayByAuditor,
	})
}

// replay expects a new saved plan that is linked to the original.
func replay(t *testing.T, c cascadetest.Caller, id string) deletion.Deletion {
	t.Helper()
	d := c.Act(t, id, "replay", nil).Deletion(t, http.StatusOK)
	if d.ID == id || d.ReplayOf != id || d.State != deletion.StatePlanned || d.Requester.User != c.User || len(d.Actions) > 0 {
		t.Fatalf("the replay of %s is %+v", id, d)
	}
	return d
}

// planned names the items of one fate.
func planned(d deletion.Deletion, fate deletion.Fate) (names []string) {
	for _, item := range d.Plan.Items {
		if item.Fate == fate {
			names = append(names, item.Object.Name)
		}
	}
	slices.Sort(names)
	return names
}

func replaySelector(t *testing.T, w world) {
	w.ConfigMap(t, w.ns, "monday", sandboxtest.Labels("kind", "scratch"))
	original := w.admin.Delete(t, deletion.Request{
		Targets: []deletion.Target{{Kind: "cm", Namespace: w.ns, LabelSelector: "kind=scratch"}},
		Reason:  "Nightly clean-up", Labels: map[string]string{"job": "nightly"},
	})
	tuesday := w.ConfigMap(t, w.ns, "tuesday", sandboxtest.Labels("kind", "scratch"))
	w.ConfigMap(t, w.ns, "settings")

	again := replay(t, w.admin, original.ID)
	equal(t, "deleted", planned(again, deletion.FateDelete), []string{"tuesday"})
	equal(t, "what a replay alone leaves", w.Get(t, tuesday), tuesday)
	done := w.admin.Execute(t, again.ID)
	w.mustBeAbsent(t, tuesday)
	equal(t, "replayOf", done.ReplayOf, original.ID)
	equal(t, "the request", done.Request.Labels, original.Request.Labels)
	equal(t, "the original", w.admin.Get(t, original.ID), original)
}

func replayPin(t *testing.T, w world) {
	named, pinned := w.ConfigMap(t, w.ns, "named"), w.ConfigMap(t, w.ns, "pinned")
	request := cascadetest.Targets(pinned)
	request.Targets[0].UID = pinned.GetUID()
	byName, byUID := remove(t, w.admin, named), w.admin.Delete(t, request).ID
	w.admin.Act(t, byName, "replay", nil).Problem(t, http.StatusNotFound, deletion.CodeNotFound)

	named, pinned = w.ConfigMap(t, w.ns, "named"), w.ConfigMap(t, w.ns, "pinned")
	equal(t, "the target", replay(t, w.admin, byName).Plan.Items[0].Object.UID, named.GetUID())
	w.admin.Act(t, byUID, "replay", nil).Problem(t, http.StatusConflict, deletion.CodeUIDMismatch)
	equal(t, "the new holder of the name", w.Get(t, pinned), pinned)
}

func replayAcknowledgement(t *testing.T, w world) {
	crd, apiVersion := w.WidgetCRD(t)
	request := cascadetest.Targets(crd)
	request.Acknowledge = []deletion.WarningCode{deletion.WarnDataLoss}
	again := replay(t, w.admin, w.admin.Preview(t, request).ID)
	equal(t, "acknowledged", len(again.Request.Acknowledge), 0)

	// The danger that the original accepted is a new one to its replay.
	widget := w.Create(t, apiVersion, "Widget", w.ns, "db")
	w.admin.Act(t, again.ID, "execute", nil).Problem(t, http.StatusConflict, deletion.CodePlanStale)
	equal(t, "the Widget", w.Get(t, widget), widget)
}

func replaySweep(t *testing.T, w world) {
	const manifest = `
apiVersion: v1
kind: ServiceAccount
metadata: {name: robot}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: robot-views}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: view}
subjects: [{kind: ServiceAccount, name: robot}]
`
	request := cascadetest.Targets(w.Apply(t, w.ns, manifest)[0])
	request.Sweep = []deletion.Reason{deletion.ReasonStaleBinding}
	original := w.admin.Execute(t, w.admin.Preview(t, request).ID)
	equal(t, "deleted at first", planned(original, deletion.FateDelete), []string{"robot", "robot-views"})

	w.Apply(t, w.ns, manifest)
	again := replay(t, w.admin, original.ID)
	equal(t, "deleted", planned(again, deletion.FateDelete), []string{"robot"})
	equal(t, "left over", planned(again, deletion.FateLeftover), []string{"robot-views"})
}

func replayApproval(t *testing.T, w world) {
	approver := w.server.User(t, deletion.GroupApprovers)
	guarded := w.ConfigMap(t, w.ns, "guarded")
	id := w.admin.Begin(t, cascadetest.Targets(guarded)).ID
	approver.Act(t, id, "approve", nil).Deletion(t, http.StatusAccepted)
	w.admin.Await(t, id, deletion.StateSucceeded)
	for _, action := range []string{"replay", "restore"} {
		approver.Act(t, id, action, nil).Problem(t, http.StatusForbidden, deletion.CodeForbidden)
	}

	wantRestored(t, restore(t, w.admin, id), guarded)
	again := w.admin.Act(t, replay(t, w.admin, id).ID, "execute", nil).Deletion(t, http.StatusAccepted)
	equal(t, "state", again.State, deletion.StateAwaitingApproval)
}

func replayByAuditor(t *testing.T, w world) {
	auditor := w.server.User(t, deletion.GroupAuditors)
	id := remove(t, w.admin, w.ConfigMap(t, w.ns, "settings"))
	o := w.ConfigMap(t, w.ns, "settings")
	w.server.Admin(t).Act(t, id, "replay", nil).Problem(t, http.StatusNotFound, deletion.CodeNotFound)
	auditor.Act(t, id, "replay", nil).Problem(t, http.StatusForbidden, deletion.CodeForbidden)

	w.Grant(t, auditor.User, w.ns, rule("", "configmaps", "delete"))
	again := replay(t, auditor, id)
	w.admin.Act(t, again.ID, "execute", nil).Problem(t, http.StatusNotFound, deletion.CodeNotFound)
	equal(t, "requester", auditor.Execute(t, again.ID).Requester.User, auditor.User)
	w.mustBeAbsent(t, o)
}
