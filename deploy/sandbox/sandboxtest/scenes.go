package sandboxtest

import (
	"fmt"
	"slices"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
)

// Hold is a finalizer that no controller removes.
const Hold = "example.com/hold"

// Release removes all of an object's finalizers.
func (e *Env) Release(t testing.TB, held *unstructured.Unstructured) {
	t.Helper()
	e.Patch(t, held, `{"metadata":{"finalizers":null}}`)
}

// Deployment makes a Deployment and waits for its ReplicaSet and its two pods.
func (e *Env) Deployment(t testing.TB, namespace, name string) (deployment, replicaSet *unstructured.Unstructured, pods []*unstructured.Unstructured) {
	t.Helper()
	deployment = e.Apply(t, namespace, DeploymentYAML(name, 2))[0]
	replicaSet = e.AwaitOwned(t, "apps/v1", "ReplicaSet", deployment, 1)[0]
	return deployment, replicaSet, e.AwaitOwned(t, "v1", "Pod", replicaSet, 2)
}

// DeploymentYAML is the manifest of a Deployment whose pods are labelled app=name.
func DeploymentYAML(name string, replicas int) string {
	return fmt.Sprintf(`
apiVersion: apps/v1
kind: Deployment
metadata: {name: %[1]s}
spec:
  replicas: %[2]d
  selector: {matchLabels: {app: %[1]s}}
  template:
    metadata: {labels: {app: %[1]s}}
    spec: {containers: [{name: app, image: app}]}
`, name, replicas)
}

// AwaitOwned waits until the owner controls so many objects of a kind, and returns them.
func (e *Env) AwaitOwned(t testing.TB, apiVersion, kind string, owner *unstructured.Unstructured, count int) (owned []*unstructured.Unstructured) {
	t.Helper()
	Eventually(t, describe(owner)+" to make its "+kind, func() bool {
		owned = slices.DeleteFunc(e.List(t, apiVersion, kind, owner.GetNamespace()), func(obj *unstructured.Unstructured) bool {
			return !metav1.IsControlledBy(obj, owner)
		})
		return len(owned) == count
	})
	return owned
}

// Deny has admission refuse a Delete or an Update of one object, with the message "under legal hold", until lift is
// called. It returns once that is in force.
func (e *Env) Deny(t testing.TB, operation admissionv1.OperationType, obj *unstructured.Unstructured) (lift func()) {
	t.Helper()
	gvk := obj.GroupVersionKind()
	policy := e.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[2]s}}
    resourceRules: [{apiGroups: [%[3]q], apiVersions: ["*"], operations: [%[4]s], resources: [%[5]s]}]
  validations: [{expression: "oldObject.metadata.name != '%[6]s'", message: under legal hold}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, freshName("deny"), obj.GetNamespace(), gvk.Group, operation, e.lookUp(t, gvk).Name, obj.GetName()))
	Eventually(t, "admission to guard "+describe(obj), func() bool {
		client, dryRun := e.clientFor(t, obj), []string{metav1.DryRunAll}
		if operation == admissionv1.Delete {
			return client.Delete(background, obj.GetName(), metav1.DeleteOptions{DryRun: dryRun}) != nil
		}
		_, err := client.Patch(background, obj.GetName(), types.MergePatchType, []byte(`{}`), metav1.PatchOptions{DryRun: dryRun})
		return err != nil
	})
	return func() { e.Delete(t, policy[1], "") }
}

// MustBeUntouched fails the test if an object is gone or terminating.
func (e *Env) MustBeUntouched(t testing.TB, objs ...*unstructured.Unstructured) {
	t.Helper()
	for _, obj := range objs {
		if now := e.Get(t, obj); now == nil || now.GetDeletionTimestamp() != nil {
			t.Errorf("%s was deleted", describe(obj))
		}
	}
}

// MustBeGone fails the test if an object still exists.
func (e *Env) MustBeGone(t testing.TB, objs ...*unstructured.Unstructured) {
	t.Helper()
	for _, obj := range objs {
		if e.Get(t, obj) != nil {
			t.Errorf("%s still exists", describe(obj))
		}
	}
}

// DeadWebhook has a webhook that fails closed, and that nothing answers for, examine one operation on a resource of
// the core group in a namespace. It is in force a moment later.
func (e *Env) DeadWebhook(t testing.TB, namespace string, operation admissionv1.OperationType, resource string) *unstructured.Unstructured {
	t.Helper()
	return e.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingWebhookConfiguration
metadata: {name: %[1]s}
webhooks:
- name: dead.example.com
  admissionReviewVersions: [v1]
  sideEffects: None
  clientConfig: {service: {namespace: %[1]s, name: absent}}
  namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
  rules: [{apiGroups: [""], apiVersions: [v1], operations: [%[2]s], resources: [%[3]s]}]`, namespace, operation, resource))[0]
}
