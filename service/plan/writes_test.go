package plan_test

import (
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/plan/plantest"
)

// foresee plans once, and gives the input the refusals that need no dry run.
func foresee(in *plan.Input, view *plantest.View) {
	first, _ := plan.Make(view, *in)
	objects := map[types.UID]*plan.Object{}
	for _, item := range first.Items {
		objects[item.Object.UID] = view.Get(item.Object.UID)
	}
	in.Denied = map[types.UID]plan.Refusal{}
	for _, w := range plan.Examined(view, plan.Writes(first.Items, objects, in.Request.PropagationPolicy)) {
		if refusal := w.Foreseen(false); refusal != nil {
			in.Denied[w.Object.UID] = *refusal
		}
	}
}

func TestADeadWebhookHoldsUpControllers(t *testing.T) {
	const job = "job/j \n pod/p <=job/j +batch.kubernetes.io/job-tracking \n"
	hook := func(operation, resource, more string) string {
		return "hook/h {webhooks: [{" + gateClient + ", " + more + `rules: [{apiGroups: ["*"], apiVersions: [v1], operations: [` + operation + `], resources: ["` + resource + `"]}]}]}` + "\n"
	}
	examples := []example{
		{
			name: "a Job's pod keeps its finalizer", cluster: job + hook("UPDATE", "pods", ""), targets: "job/j",
			items: "job/j Delete/Target \n pod/p Delete/OwnerDeleted <job/j Admission(hook/h)", warnings: "AdmissionDenied pod/p", says: "refuses to remove the finalizers of",
		},
		{
			name: "an owner keeps foregroundDeletion", cluster: job + hook("UPDATE", "jobs", ""), targets: "job/j", policy: "Foreground",
			items: "job/j Delete/Target Admission(hook/h) \n pod/p Delete/OwnerDeleted <job/j", warnings: "AdmissionDenied job/j",
		},
		{name: "which it lacks in the background", cluster: job + hook("UPDATE", "jobs", ""), targets: "job/j"},
		{name: "a claim keeps its protection", cluster: "pvc/c +kubernetes.io/pvc-protection \n" + hook("UPDATE", "*", ""), targets: "pvc/c", warnings: "AdmissionDenied pvc/c"},
		{name: "an operator's finalizer stays", cluster: "cm/a +hold \n" + hook("UPDATE", "*", ""), targets: "cm/a", items: "cm/a Delete/Target Finalizer(hold) Admission(hook/h)", warnings: "AdmissionDenied cm/a"},
		{name: "a namespace is never finalized", cluster: "ns/shop \n" + hook("UPDATE", "namespaces/finalize", ""), targets: "ns/shop", items: "ns/shop Delete/Target Admission(hook/h)", warnings: "AdmissionDenied ns/shop"},
		{name: "a dependent is not deleted", cluster: job + hook("DELETE", "pods", ""), targets: "job/j", warnings: "AdmissionDenied pod/p", says: "refuses to delete"},
		{name: "nor where its pods are not ready", cluster: job + "svc/gate {spec: {selector: {app: gate}}} \n" + hook("DELETE", "pods", ""), targets: "job/j", warnings: "AdmissionDenied pod/p"},
		{name: "not a webhook that answers", cluster: job + served + hook("UPDATE", "pods", ""), targets: "job/j"},
		{name: "not one that fails open", cluster: job + hook("UPDATE", "pods", "failurePolicy: Ignore, "), targets: "job/j"},
		{name: "not one that may exempt controllers", cluster: job + hook("UPDATE", "pods", "matchConditions: [{name: people}], "), targets: "job/j"},
		{name: "not one for another subresource", cluster: job + hook("UPDATE", "pods/resize", ""), targets: "job/j"},
	}
	for i := range examples {
		examples[i].adjust = foresee
	}
	run(t, examples)
}
