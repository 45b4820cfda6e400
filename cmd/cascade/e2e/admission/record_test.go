package admission

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	policyv1 "k8s.io/api/policy/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/external/webhook"
	st "github.com/cascade/cascade/store/storetest"
)

func eachPolicy(t *testing.T, w world) {
	for _, policy := range []metav1.DeletionPropagation{"Background", "Foreground", "Orphan"} {
		w.ns = w.Namespace(t)
		deployment, replicaSet, pods := w.Deployment(t, w.ns, "web")
		out := w.do(t, "delete", "deployment", "web", "--cascade="+strings.ToLower(string(policy)))
		d := w.only(t, deletion.StateSucceeded)
		equal(t, "its origin", []string{string(d.Source), d.Requester.User, string(d.Request.PropagationPolicy)}, []string{"Cluster", w.person.User, string(policy)})
		cascadetest.WantOutcome(t, d, deletion.OutcomeDeleted, deployment)
		if policy == "Orphan" {
			cascadetest.WantOutcome(t, d, deletion.OutcomeOrphaned, replicaSet)
			continue
		}
		cascadetest.WantOutcome(t, d, deletion.OutcomeDeleted, append(pods, replicaSet)...)
		equal(t, "who deleted a pod", cascadetest.ResultOf(t, d, pods[0]).DeletedBy, deletion.ThisDeletion)
		equal(t, "a warning about nothing", strings.Contains(out, "Warning"), false)
		equal(t, "the person's receipt", w.person.Do(t, http.MethodGet, "/v1/deletions/"+d.ID+"/receipt", nil).Status, http.StatusOK)
	}
}

func defaultPolicy(t *testing.T, w world) {
	job := w.Apply(t, w.ns, `{apiVersion: batch/v1, kind: Job, metadata: {name: j},
  spec: {template: {spec: {restartPolicy: Never, containers: [{name: c, image: example.com/c}]}}}}`)[0]
	pods := w.AwaitOwned(t, "v1", "Pod", job, 1)
	st.Check(t, w.clientOf(w.person.User).BatchV1().Jobs(w.ns).Delete(t.Context(), "j", metav1.DeleteOptions{}))
	cascadetest.WantOutcome(t, w.only(t, deletion.StateSucceeded), deletion.OutcomeOrphaned, pods...)
}

func collections(t *testing.T, w world) {
	for _, name := range []string{"a", "b", "c"} {
		w.Create(t, "v1", "Secret", w.ns, name)
		w.ConfigMap(t, w.ns, name, sandboxtest.Labels("app", "web"))
	}
	w.do(t, "delete", "secrets", "--all", "--wait=false")
	st.Check(t, w.clientOf(w.person.User).CoreV1().ConfigMaps(w.ns).DeleteCollection(t.Context(), metav1.DeleteOptions{}, metav1.ListOptions{LabelSelector: "app=web"}))
	records := w.records(t)
	equal(t, "records", len(records), 6)
	for _, d := range records {
		equal(t, "objects deleted", w.auditor.Await(t, d.ID, deletion.StateSucceeded).Results.Summary.Deleted, 1)
	}
	rows := list[deletion.AuditRow](t, w, "/v1/audit/objects?kind=ConfigMap&source=Cluster&batch="+records[0].Batch)
	equal(t, "rows of the collection's batch", len(rows), 3)
	equal(t, "a row's source", rows[0].Source, deletion.SourceCluster)
	equal(t, "rows of the API", len(list[deletion.AuditRow](t, w, "/v1/audit/objects?source=API&namespace="+w.ns)), 0)
}

func namespaceFirst(t *testing.T, w world) {
	inside := w.ConfigMap(t, w.ns, "inside", sandboxtest.Finalizers("example.com/slow"))
	core := w.clientOf(w.person.User).CoreV1()
	st.Check(t, core.Namespaces().Delete(t.Context(), w.ns, metav1.DeleteOptions{}))
	st.Check(t, core.ConfigMaps(w.ns).Delete(t.Context(), "inside", metav1.DeleteOptions{}))
	w.Release(t, inside)
	cascadetest.WantOutcome(t, w.only(t, deletion.StateSucceeded), deletion.OutcomeDeleted, inside)
}

func definition(t *testing.T, w world) {
	crd, apiVersion := w.WidgetCRD(t)
	widget := w.Create(t, apiVersion, "Widget", w.ns, "one")
	w.do(t, "delete", "crd", crd.GetName())
	d := w.only(t, deletion.StateSucceeded)
	cascadetest.WantOutcome(t, d, deletion.OutcomeDeleted, crd, widget)
	must(t)(w.cascade(t, w.person, "restore", d.ID))
	equal(t, "widgets", len(w.List(t, apiVersion, "Widget", w.ns)), 1)
}

func eviction(t *testing.T, w world) {
	_, _, pods := w.Deployment(t, w.ns, "web")
	evict := func(user string, pod object, dryRun ...string) {
		st.Check(t, w.clientOf(user).CoreV1().Pods(w.ns).EvictV1(t.Context(), &policyv1.Eviction{
			ObjectMeta: metav1.ObjectMeta{Namespace: w.ns, Name: pod.GetName()}, DeleteOptions: &metav1.DeleteOptions{DryRun: dryRun},
		}))
	}
	evict(w.person.User, pods[1], metav1.DryRunAll)
	evict(w.account(t, w.ns, "autoscaler"), pods[1])
	evict(w.person.User, pods[0])
	d := w.only(t, deletion.StateSucceeded)
	equal(t, "who evicted", d.Requester.User, w.person.User)
	cascadetest.WantOutcome(t, d, deletion.OutcomeDeleted, pods[0])
}

func churn(t *testing.T, w world) {
	program := w.account(t, "kube-system", "gitops-"+w.ns)
	deployment, _, pods := w.Deployment(t, w.ns, "web")
	w.Patch(t, deployment, `{"spec": {"revisionHistoryLimit": 0, "strategy": {"type": "Recreate", "rollingUpdate": null},
		"template": {"metadata": {"annotations": {"restarted": "now"}}}}}`)
	w.WaitGone(t, pods...)
	w.Create(t, "coordination.k8s.io/v1", "Lease", w.ns, "leader")
	w.do(t, "delete", "lease,events", "--all", "--wait=false")
	owner := w.ConfigMap(t, w.ns, "owner")
	w.Apply(t, w.ns, fmt.Sprintf(`{apiVersion: v1, kind: Secret, metadata: {name: child,
  ownerReferences: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: %s, controller: true}]}}`, owner.GetUID()))
	must(t)(w.kubectl(t, program, "delete", "secret", "child"))
	equal(t, "records of churn", len(w.records(t)), 0)

	must(t)(w.kubectl(t, program, "delete", "configmap", "owner"))
	equal(t, "who pruned", w.only(t, deletion.StateSucceeded).Requester.User, program)
}

func knownControllers(t *testing.T, w world) {
	rbac, checked := w.Client.RbacV1(), 0
	for _, binding := range st.Must(rbac.ClusterRoleBindings().List(t.Context(), metav1.ListOptions{})).Items {
		if !strings.HasPrefix(binding.Name, "system:controller:") {
			continue
		}
		rules := st.Must(rbac.ClusterRoles().Get(t.Context(), binding.RoleRef.Name, metav1.GetOptions{})).Rules
		if slices.ContainsFunc(rules, func(rule rbacv1.PolicyRule) bool { return slices.Contains(rule.Verbs, "delete") }) {
			account := deletion.ServiceAccountPrefix + binding.Subjects[0].Namespace + ":" + binding.Subjects[0].Name
			equal(t, account+" as churn", webhook.IsChurn(account, "", "pods"), true)
			checked++
		}
	}
	equal(t, "whether there are many", checked > 10, true)
}

func ownDeletions(t *testing.T, w world) {
	deployment, _, pods := w.Deployment(t, w.ns, "web")
	w.person.Delete(t, cascadetest.Targets(deployment))
	d := w.only(t, deletion.StateSucceeded)
	equal(t, "its source", d.Source, deletion.SourceAPI)
	cascadetest.WantOutcome(t, d, deletion.OutcomeDeleted, pods...)
	equal(t, "records of the API", len(list[deletion.Deletion](t, w, "/v1/deletions?source=API&namespace="+w.ns)), 1)
}

// obstruct has another webhook refuse the namespace's ConfigMaps' DELETEs, and returns what lifts that.
func (w world) obstruct(t *testing.T, name string) (lift func()) {
	hook := w.DeadWebhook(t, w.ns, admissionv1.Delete, "configmaps")
	await := func(through bool) {
		sandboxtest.Eventually(t, "the other webhook to change", func() bool {
			return (w.Client.CoreV1().ConfigMaps(w.ns).Delete(t.Context(), name, metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}) == nil) == through
		})
	}
	await(false)
	return func() {
		w.Delete(t, hook, "")
		await(true)
	}
}

func refusedElsewhere(t *testing.T, w world) {
	target := w.ConfigMap(t, w.ns, "target")
	lift := w.obstruct(t, "target")
	retry := func() error {
		return w.clientOf(w.person.User).CoreV1().ConfigMaps(w.ns).Delete(t.Context(), "target", metav1.DeleteOptions{})
	}
	for range 20 {
		equal(t, "a refusal", retry() != nil, true)
	}
	d := w.only(t, deletion.StateRefused)
	equal(t, "why", d.Error.Code, deletion.CodeNotCarriedOut)
	equal(t, "its snapshots", d.Snapshots.State, deletion.SnapshotsNone)
	cascadetest.WantOutcome(t, d, deletion.OutcomeSkipped, target)

	equal(t, "a later refusal", retry() != nil, true)
	lift()
	st.Check(t, retry())
	records := w.records(t)
	equal(t, "records", len(records), 2)
	cascadetest.WantOutcome(t, w.auditor.Await(t, records[0].ID, deletion.StateSucceeded), deletion.OutcomeDeleted, target)
}

func laterDeleter(t *testing.T, w world) {
	other := w.server.Admin(t)
	for _, how := range []func(target, owner object){
		func(object, object) { must(t)(w.kubectl(t, other.User, "delete", "configmap", "target")) },
		func(target, _ object) { other.Delete(t, cascadetest.Targets(target)) },
		func(_, owner object) { must(t)(w.kubectl(t, other.User, "delete", "secret", owner.GetName())) },
	} {
		w.ns = w.Namespace(t)
		owner := w.Create(t, "v1", "Secret", w.ns, "owner")
		target := w.ConfigMap(t, w.ns, "target", sandboxtest.OwnedBy(owner, false))
		lift := w.obstruct(t, "target")
		refused(t)(w.kubectl(t, w.person.User, "delete", "configmap", "target"))
		first := w.records(t)[0].ID
		lift()
		how(target, owner)
		cascadetest.WantOutcome(t, w.auditor.Await(t, first, deletion.StateRefused), deletion.OutcomeSkipped, target)
		d := w.auditor.Await(t, w.records(t)[0].ID, deletion.StateSucceeded)
		equal(t, "who deleted it", d.Requester.User, other.User)
		equal(t, "the credit", cascadetest.ResultOf(t, d, target).DeletedBy, deletion.ThisDeletion)
	}
}

func takenLate(t *testing.T, w world) {
	target := w.ConfigMap(t, w.ns, "target")
	lift := w.obstruct(t, "target")
	refused(t)(w.kubectl(t, w.person.User, "delete", "configmap", "target"))
	id := w.records(t)[0].ID
	w.auditor.Until(t, id, "it to say what it waits for", func(d deletion.Deletion) bool { return len(d.Blockers) == 1 })
	lift()
	must(t)(w.kubectl(t, "system:kube-controller-manager", "delete", "configmap", "target", "--as-group", "system:masters"))
	d := w.auditor.Until(t, id, "its end", func(d deletion.Deletion) bool { return d.Done })
	equal(t, "the credit", cascadetest.ResultOf(t, d, target).DeletedBy, "")
}

func hang(t *testing.T, w world) {
	held := w.ConfigMap(t, w.ns, "held", sandboxtest.Finalizers("example.com/hold"))
	w.do(t, "delete", "configmap", "held", "--wait=false")
	w.do(t, "delete", "configmap", "held", "--wait=false")
	id := w.only(t, deletion.StateRunning).ID
	w.auditor.Until(t, id, "its blocker", func(d deletion.Deletion) bool {
		return len(d.Blockers) == 1 && d.Blockers[0].Name == "example.com/hold"
	})

	other := w.server.Admin(t).User
	must(t)(w.kubectl(t, other, "patch", "configmap", "held", "--type", "merge", "--patch", `{"metadata": {"finalizers": null}}`))
	d := w.auditor.Await(t, id, deletion.StateSucceeded)
	cascadetest.WantOutcome(t, d, deletion.OutcomeDeleted, held)
	if len(d.Actions) != 1 || d.Actions[0].Type != deletion.ActionUnblock || d.Actions[0].Actor != other {
		t.Errorf("its actions are %+v", d.Actions)
	}
}

func overrides(t *testing.T, w world) {
	w.ConfigMap(t, w.ns, "kept", sandboxtest.Labels(deletion.ProtectLabel, "true"), sandboxtest.Finalizers("example.com/own"))
	w.Apply(t, w.ns, `{apiVersion: v1, kind: Pod, metadata: {name: stuck}, spec: {nodeName: silent, containers: [{name: c, image: example.com/c}]}}`)
	w.Create(t, "v1", "Node", "", "silent")
	w.label(t, deletion.EnforceLabel, "false")
	w.enforce(t)
	w.do(t, "label", "namespace", w.ns, deletion.EnforceLabel+"-")
	w.do(t, "label", "configmap", "kept", deletion.ProtectLabel+"-", "--dry-run=server")
	w.do(t, "label", "configmap", "kept", "other=label")
	w.do(t, "label", "configmap", "kept", deletion.ProtectLabel+"=false", "--overwrite")
	must(t)(w.kubectl(t, w.account(t, w.ns, "operator"), "patch", "configmap", "kept", "--type", "merge", "--patch", `{"metadata": {"finalizers": null}}`))
	w.do(t, "delete", "pod", "stuck", "--wait=false")
	w.do(t, "delete", "pod", "stuck", "--force")
	w.only(t, deletion.StateSucceeded)
	namespaces := w.clientOf(w.person.User).CoreV1().Namespaces()
	namespace := st.Must(namespaces.Get(t.Context(), w.ns, metav1.GetOptions{}))
	namespace.Spec.Finalizers = nil
	st.Must(namespaces.Finalize(t.Context(), namespace, metav1.UpdateOptions{}))

	equal(t, "overrides", deletion.Each(list[deletion.Override](t, w, "/v1/audit/overrides?namespace="+w.ns), func(o deletion.Override) string {
		equal(t, "the actor", o.Actor.User, w.person.User)
		return fmt.Sprint(o.Type, " ", o.Object.Name, " ", o.Finalizer)
	}), []string{"RemoveFinalizer " + w.ns + " kubernetes", "Force stuck ", "RemoveProtect kept ", "RemoveEnforce " + w.ns + " "})
	says(t, must(t)(w.cascade(t, w.auditor, "audit", "overrides", "-n", w.ns, "--name", "kept")), "RemoveProtect", w.person.User)
}
