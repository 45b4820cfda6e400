package plans

import (
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

const (
	admission = "admissionregistration.k8s.io/v1"
	rbac      = "rbac.authorization.k8s.io/v1"
	toAdmin   = "roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: cluster-admin}"
)

func TestHarmToWhatStaysIsSaid(t *testing.T) {
	r := serve(t)
	r.meanwhile("a webhook's last workload", webhookWorkload)
	r.meanwhile("an admission policy's parameters", policyParameters)
	r.meanwhile("a pod's last guards", lastGuards)
	r.meanwhile("the caller's own binding", ownBinding)
	r.meanwhile("the caller's own binding, in a Helm release", ownBindingInRelease)
}

func webhookWorkload(r rig) {
	gate, _, _ := r.deployment("gate", "")
	other, _, _ := r.deployment("other", "")
	r.apply("v1", "Service", "name: gate", "spec: {selector: {app: gate}, ports: [{port: 443}]}")
	webhook := r.apply(admission, "ValidatingWebhookConfiguration", "name: $NS", `webhooks: [{name: gate.example.com,
		admissionReviewVersions: [v1], sideEffects: None, clientConfig: {service: {namespace: $NS, name: gate}},
		rules: [{operations: [CREATE], apiGroups: [$NS.example.com], apiVersions: [v1], resources: [things]}]}]`)
	r.Cleanup(func() { r.env.Delete(r, webhook, "") })

	r.endangered(r.admin, r.preview("", gate), deletion.WarnBreaksCluster, webhook, gate)
	r.untouched(gate)
	if warnings := r.preview("", other).Plan.Warnings; len(warnings) > 0 {
		r.Errorf("a workload that the Service does not select has the warnings %+v", warnings)
	}
}

func policyParameters(r rig) {
	limits := r.env.ConfigMap(r, r.ns, "limits")
	policy := r.apply(admission, "ValidatingAdmissionPolicy", "name: $NS", `spec: {paramKind: {apiVersion: v1, kind: ConfigMap},
		matchConstraints: {resourceRules: [{operations: [CREATE], apiGroups: [$NS.example.com], apiVersions: [v1], resources: [things]}]},
		validations: [{expression: "true"}]}`)
	r.Cleanup(func() { r.env.Delete(r, policy, "") })
	binding := r.apply(admission, "ValidatingAdmissionPolicyBinding", "name: $NS",
		"spec: {policyName: $NS, validationActions: [Deny], paramRef: {namespace: $NS, name: limits, parameterNotFoundAction: Deny}}")

	r.endangered(r.admin, r.preview("", limits), deletion.WarnBreaksCluster, binding, limits)
	d := r.preview("", binding)
	r.warned(d, deletion.WarnProtectionRemoved, binding)
	r.comesTrue(d)
}

func lastGuards(r rig) {
	_, _, pod := r.deployment("web", "")
	isolate := func(name string) object {
		return r.apply("networking.k8s.io/v1", "NetworkPolicy", "name: "+name, "spec: {podSelector: {}}")
	}
	first, budget := isolate("first"), r.apply("policy/v1", "PodDisruptionBudget", "name: web", "spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}")
	d := r.preview("", first, budget)
	r.says(r.warned(d, deletion.WarnProtectionRemoved, first, pod), "incoming traffic")
	r.says(r.warned(d, deletion.WarnProtectionRemoved, budget, pod), "eviction")

	isolate("second")
	if warnings := r.preview("", first).Plan.Warnings; len(warnings) > 0 {
		r.Errorf("a second policy isolates the pod, yet the warnings are %+v", warnings)
	}
}

// previewOnceAllowed waits until the authorizer has seen the caller's new binding.
func (r rig) previewOnceAllowed(caller cascadetest.Caller, request deletion.Request) deletion.Deletion {
	r.Helper()
	request.DryRun, request.Consistency = true, deletion.Live
	sandboxtest.Eventually(r, "the rights of "+caller.User, func() bool { return caller.Submit(r, request).Status < 400 })
	return caller.Preview(r, request)
}

func ownBinding(r rig) {
	caller := r.server.User(r)
	binding := r.apply(rbac, "ClusterRoleBinding", "name: $NS", toAdmin+", subjects: [{kind: User, name: "+caller.User+"}]")
	settings := r.env.ConfigMap(r, r.ns, "settings")
	if warnings := r.preview("", binding).Plan.Warnings; len(warnings) > 0 {
		r.Errorf("someone else, who can restore it, gets the warnings %+v", warnings)
	}

	d := r.previewOnceAllowed(caller, cascadetest.Targets(binding, settings))
	r.endangered(caller, d, deletion.WarnLocksOut, binding)
	r.untouched(binding, settings)
	caller.Execute(r, d.ID)
	r.env.MustBeGone(r, binding, settings)
}

func ownBindingInRelease(r rig) {
	caller := r.server.User(r)
	r.helm("install", "app", r.chart(files{"templates/all.yaml": configMap("name: settings") +
		"apiVersion: " + rbac + "\nkind: RoleBinding\nmetadata: {name: access}\n" + toAdmin + "\nsubjects: [{kind: User, name: " + caller.User + "}]"}))
	binding, record := r.await(rbac, "RoleBinding", "access"), r.await("v1", "Secret", "sh.helm")
	held := r.env.Patch(r, r.await("v1", "ConfigMap", "settings"), `{"metadata":{"finalizers":["`+hold+`"]}}`)

	d := r.previewOnceAllowed(caller, r.release("app"))
	r.endangered(caller, d, deletion.WarnLocksOut, binding)
	r.admin = caller
	r.start(d)
	r.awaitTerminating(held)
	r.untouched(binding, record)
	r.env.Release(r, held)
	caller.Await(r, d.ID, deletion.StateSucceeded)
	r.env.MustBeGone(r, held, record, binding)
}
