package e2e

import (
	"net/http"
	"slices"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

// Every hidden object here has "unseen" in its name.
func TestWhatTheCallerMayNotListIsNamedNowhere(t *testing.T) {
	w := setup(t)
	alice, auditor := w.server.User(t), w.server.User(t, deletion.GroupAuditors)
	w.Grant(t, alice.User, w.ns, rule("", "configmaps", "list", "get", "create", "delete"), rule("", "persistentvolumeclaims", "list"))
	secrets := []string{"unseen"}
	hide := func(o object) object {
		secrets = append(secrets, string(o.GetUID()))
		return o
	}
	ask := func(method, path string, body any, status int) cascadetest.Response {
		t.Helper()
		response := alice.Do(t, method, path, body)
		equal(t, "status of "+path, response.Status, status)
		mustNotContain(t, method+" "+path, response.Body, secrets...)
		return response
	}
	readAll := func(id string) {
		t.Helper()
		for _, path := range []string{"", "?state=Planned", "/" + id, "/" + id + "/plan", "/" + id + "/results"} {
			ask(http.MethodGet, "/v1/deletions"+path, nil, http.StatusOK)
		}
		for _, query := range []string{"name=unseen-secret", "name=unseen-secret&kind=Secret", "name=unseen-secret&state=Planned"} {
			equal(t, "?"+query, list(t, alice, query), []string{})
		}
	}

	owner := w.ConfigMap(t, w.ns, "owner")
	secret := hide(w.Create(t, "v1", "Secret", w.ns, "unseen-secret", sandboxtest.OwnedBy(owner, true), sandboxtest.Finalizers(hold)))
	below := w.ConfigMap(t, w.ns, "below", sandboxtest.OwnedBy(secret, true))
	keeper := hide(w.Create(t, "v1", "ServiceAccount", w.ns, "unseen-keeper"))
	w.ConfigMap(t, w.ns, "kept", sandboxtest.OwnedBy(owner, false), sandboxtest.OwnedBy(keeper, false))
	hide(w.Apply(t, w.ns, `{apiVersion: v1, kind: Pod, metadata: {name: unseen-pod}, spec: {containers: [{name: app, image: app, envFrom: [{configMapRef: {name: owner}}]}]}}`)[0])
	request := impatient("", owner)
	request.DryRun, request.Consistency = true, deletion.Live

	saved := ask(http.MethodPost, "/v1/deletions", request, http.StatusOK).Deletion(t, http.StatusOK)
	readAll(saved.ID)
	equal(t, "counts", saved.Plan.Summary.FateCounts, deletion.FateCounts{Delete: 3, Keep: 1})
	warningOf(t, saved, deletion.WarnInUse)
	wantFate(t, saved, deletion.FateDelete, deletion.ReasonOwnerDeleted, below)
	item := saved.Plan.Items[slices.IndexFunc(saved.Plan.Items, func(item deletion.Item) bool { return item.Redacted })]
	equal(t, "the hidden item", item.Object, deletion.ObjectRef{APIVersion: "v1", Kind: "Secret", Resource: "secrets", Namespace: w.ns})

	late := hide(w.Create(t, "v1", "Secret", w.ns, "unseen-late", sandboxtest.OwnedBy(owner, false), sandboxtest.Labels(deletion.ProtectLabel, "true")))
	ask(http.MethodPost, "/v1/deletions/"+saved.ID+"/execute", nil, http.StatusConflict)
	readAll(saved.ID)
	readAll(ask(http.MethodPost, "/v1/deletions", impatient("", owner), http.StatusForbidden).Problem(t, http.StatusForbidden, deletion.CodeProtected).DeletionID)
	w.Delete(t, late, "")

	d := ask(http.MethodPost, "/v1/deletions", impatient(metav1.DeletePropagationForeground, owner), http.StatusAccepted).Deletion(t, http.StatusAccepted)
	auditor.BlockedOn(t, d.ID, deletion.WaitFinalizer, secret)
	readAll(d.ID)
	equal(t, "the blocker is redacted", alice.Get(t, d.ID).Blockers[0].Redacted, true)
	// A right guess at the UID is answered as a wrong one is.
	ask(http.MethodPost, "/v1/deletions/"+d.ID+"/unblock", deletion.UnblockRequest{UID: secret.GetUID(), Finalizer: hold, Reason: "A guess"}, http.StatusConflict)
	w.Release(t, secret)
	wantOutcome(t, auditor.Await(t, d.ID, deletion.StateSucceeded), deletion.OutcomeDeleted, secret)

	readAll(d.ID)
	ask(http.MethodGet, "/v1/deletions/"+d.ID+"/events", nil, http.StatusOK)
	ask(http.MethodGet, "/v1/deletions/"+d.ID+"/receipt", nil, http.StatusForbidden)
	ask(http.MethodPost, "/v1/deletions/"+d.ID+"/restore", deletion.RestoreRequest{DryRun: true}, http.StatusOK)
	hide(w.Create(t, "v1", "Secret", w.ns, "unseen-leftover", func(o object) {
		o.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "extensions/v1beta1", Kind: "Deployment", Name: "unseen-owner", UID: "1"}})
	}))
	sandboxtest.Eventually(t, "the leftover", func() bool {
		return len(cascadetest.Decode[deletion.Page[deletion.Item]](t, ask(http.MethodGet, "/v1/leftovers?namespace="+w.ns, nil, http.StatusOK), http.StatusOK).Items) == 1
	})
	equal(t, "an auditor's search", slices.Contains(list(t, auditor, "name=unseen-secret"), d.ID), true)
}
