package e2e

import (
	"net/http"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestADangerMustBeAcknowledged(t *testing.T) {
	w := setup(t)
	for name, accept := range map[string]func(*testing.T, deletion.Request) deletion.Deletion{
		"by its code": func(t *testing.T, request deletion.Request) deletion.Deletion {
			request.Acknowledge = []deletion.WarningCode{"dataloss"}
			return w.admin.Delete(t, request)
		},
		"by executing a plan that showed it": func(t *testing.T, request deletion.Request) deletion.Deletion {
			return w.admin.Execute(t, w.admin.Preview(t, request).ID)
		},
	} {
		t.Run(name, func(t *testing.T) {
			crd, widgets := w.WidgetCRD(t)
			widget := w.Create(t, widgets, "Widget", w.ns, "one")
			request := cascadetest.Targets(crd)
			request.Acknowledge = []deletion.WarningCode{deletion.WarnBreaksCluster}
			response := w.admin.Submit(t, request)
			refused(t, w.admin, response, http.StatusConflict, deletion.CodeDangerNotAcknowledged)
			equal(t, "the danger", response.Problem(t, http.StatusConflict, deletion.CodeDangerNotAcknowledged).Warnings[0].Code, deletion.WarnDataLoss)
			w.MustBeUntouched(t, crd, widget)
			wantOutcome(t, accept(t, cascadetest.Targets(crd)), deletion.OutcomeDeleted, crd, widget)
		})
	}
}

func TestTheProtectLabelHoldsAnywhereInTheCascade(t *testing.T) {
	w := setup(t)
	owner := w.ConfigMap(t, w.ns, "owner")
	dependent := w.ConfigMap(t, w.ns, "dependent", sandboxtest.OwnedBy(owner, false))
	saved := w.admin.Preview(t, cascadetest.Targets(owner))
	w.Patch(t, dependent, `{"metadata":{"labels":{"cascade/protect":"true"}}}`)

	refused(t, w.admin, w.admin.Act(t, saved.ID, "execute", nil), http.StatusForbidden, deletion.CodeProtected)
	for _, request := range []deletion.Request{cascadetest.Targets(owner), {Targets: []deletion.Target{{Kind: "ns", Name: w.ns}}}} {
		refused(t, w.admin, w.admin.Submit(t, request), http.StatusForbidden, deletion.CodeProtected)
		request.DryRun, request.Consistency = true, deletion.Live
		problem := w.admin.Submit(t, request).Problem(t, http.StatusForbidden, deletion.CodeProtected)
		equal(t, "the protected object", problem.Objects[0].UID, dependent.GetUID())
	}
	w.MustBeUntouched(t, owner, dependent)

	orphan := cascadetest.Targets(owner)
	orphan.PropagationPolicy = metav1.DeletePropagationOrphan
	wantOutcome(t, w.admin.Delete(t, orphan), deletion.OutcomeOrphaned, dependent)
}

func TestWhatTheClusterWouldRefuseIsRefusedWhole(t *testing.T) {
	w := setup(t)
	free, guarded := w.ConfigMap(t, w.ns, "free"), w.ConfigMap(t, w.ns, "guarded")
	w.Deny(t, "DELETE", guarded)
	d := refused(t, w.admin, w.admin.Submit(t, cascadetest.Targets(free, guarded)), http.StatusForbidden, deletion.CodeAdmissionDenied)
	mustContain(t, "the error", d.Error.Message, "under legal hold")
	wantOutcome(t, d, deletion.OutcomeSkipped, free, guarded)
	refused(t, w.admin, w.admin.Submit(t, cascadetest.Targets(guarded)), http.StatusForbidden, deletion.CodeAdmissionDenied)
	w.MustBeUntouched(t, free, guarded)

	system := deletion.Request{DryRun: true, Targets: []deletion.Target{{Kind: "ns", Name: "kube-public"}}}
	equal(t, "status for a system namespace", w.admin.Submit(t, system).Status, http.StatusForbidden)
}

func TestLimitsAreRefusedByName(t *testing.T) {
	w := setup(t, "--max-plan-items=2", "--max-targets=2")
	owner := w.ConfigMap(t, w.ns, "owner")
	a, b := w.ConfigMap(t, w.ns, "a", sandboxtest.OwnedBy(owner, false)), w.ConfigMap(t, w.ns, "b", sandboxtest.OwnedBy(owner, false))
	refused(t, w.admin, w.admin.Submit(t, cascadetest.Targets(owner)), http.StatusUnprocessableEntity, deletion.CodePlanTooLarge)
	w.admin.Submit(t, cascadetest.Targets(owner, a, b)).Problem(t, http.StatusRequestEntityTooLarge, deletion.CodeTooLarge)
	w.MustBeUntouched(t, owner, a, b)
	w.admin.Delete(t, cascadetest.Targets(a, b))
}

func TestOrphanIsRefusedWhereItCannotBeHonoured(t *testing.T) {
	w := setup(t)
	crd, _ := w.WidgetCRD(t)
	dependent := w.ConfigMap(t, w.ns, "dependent", sandboxtest.OwnedBy(crd, false))
	request := cascadetest.Targets(crd)
	request.PropagationPolicy = metav1.DeletePropagationOrphan

	// A CRD's first DELETE ignores the policy, so its dependent has to be patched, which alice may not do.
	alice := w.server.User(t)
	w.Grant(t, alice.User, "", rule("apiextensions.k8s.io", "customresourcedefinitions", "delete"), rule("*", "*", "list"))
	refused(t, alice, alice.Submit(t, request), http.StatusConflict, deletion.CodePolicyNotApplicable)
	w.MustBeUntouched(t, crd, dependent)

	wantOutcome(t, w.admin.Delete(t, request), deletion.OutcomeOrphaned, dependent)
	equal(t, "owners", len(w.Get(t, dependent).GetOwnerReferences()), 0)
}
