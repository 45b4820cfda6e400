package restore

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// clean turns a snapshot into what a create takes, and marks it. Its status stays, since the server drops that itself
// unless the kind keeps data there.
func clean(object *unstructured.Unstructured, owners []metav1.OwnerReference, mark string) {
	switch object.GroupVersionKind().GroupKind() {
	case plan.KindPod:
		cleanPod(object)
	case plan.KindClaim:
		removeAnnotations(object, bindCompleted, "pv.kubernetes.io/bound-by-controller", "volume.kubernetes.io/selected-node",
			"volume.kubernetes.io/storage-provisioner", "volume.beta.kubernetes.io/storage-provisioner")
	case plan.KindSecret:
		if isToken(object) { // The token controller deletes one that names another UID, and fills in one that lacks a token.
			removeAnnotations(object, corev1.ServiceAccountUIDKey)
			unstructured.RemoveNestedField(object.Object, "data", corev1.ServiceAccountTokenKey)
		}
	}
	if object.GetDeletionTimestamp() != nil {
		object.SetFinalizers(slices.DeleteFunc(object.GetFinalizers(), func(name string) bool {
			return name == metav1.FinalizerDeleteDependents || name == metav1.FinalizerOrphanDependents ||
				name == "customresourcecleanup.apiextensions.k8s.io"
		}))
	}
	for _, field := range []string{
		"uid", "resourceVersion", "generation", "selfLink", "creationTimestamp", "deletionTimestamp", "deletionGracePeriodSeconds",
		"managedFields",
	} {
		unstructured.RemoveNestedField(object.Object, "metadata", field)
	}
	object.SetOwnerReferences(owners)
	annotations := object.GetAnnotations()
	if annotations == nil {
		annotations = map[string]string{}
	}
	annotations[deletion.RestoredAnnotation] = mark
	object.SetAnnotations(annotations)
}

// differences says in what a restored copy of an object differs from it, whatever the cluster's state.
func differences(object *unstructured.Unstructured) string {
	switch kind := object.GroupVersionKind().GroupKind(); {
	case kind == plan.KindPod && len(entries(object.Object, "spec", "ephemeralContainers")) > 0:
		return "Its ephemeral containers are dropped."
	case kind == plan.KindSecret && isToken(object):
		return "Its token is issued anew, and the old one no longer works."
	case kind == plan.KindService && text(object, "spec", "type") == string(corev1.ServiceTypeLoadBalancer):
		return "Its load balancer is made anew, and may get another address."
	}
	return ""
}

func removeAnnotations(object *unstructured.Unstructured, names ...string) {
	for _, name := range names {
		unstructured.RemoveNestedField(object.Object, "metadata", "annotations", name)
	}
}

// managed reports whether some client set a field of this name, as opposed to the server or the scheduler.
func managed(object *unstructured.Unstructured, field string) bool {
	return slices.ContainsFunc(object.GetManagedFields(), func(m metav1.ManagedFieldsEntry) bool {
		return m.FieldsV1 != nil && bytes.Contains(m.FieldsV1.GetRawBytes(), []byte(`"f:`+field+`"`))
	})
}

// appliers returns the field managers to put back, or nil if none uses server-side apply. A create makes its client the
// manager of every field, and the next apply would conflict with that.
func appliers(object *unstructured.Unstructured) []metav1.ManagedFieldsEntry {
	managers := slices.DeleteFunc(object.GetManagedFields(), func(m metav1.ManagedFieldsEntry) bool { return m.Subresource == "status" })
	if !slices.ContainsFunc(managers, func(m metav1.ManagedFieldsEntry) bool { return m.Operation == metav1.ManagedFieldsOperationApply }) {
		return nil
	}
	return managers
}

// giveUp removes the addresses or ports of a Service that the cluster found invalid, so that it allocates others. It
// returns a sentence that says so, or "" if that would mend none of the fields.
func giveUp(service *unstructured.Unstructured, invalid []string) string {
	if service.GroupVersionKind().GroupKind() != plan.KindService {
		return ""
	}
	spec, _ := service.Object["spec"].(map[string]any)
	ports, _ := spec["ports"].([]any)
	for _, field := range invalid {
		switch {
		case strings.HasPrefix(field, "spec.clusterIP") && spec["clusterIP"] != nil && spec["clusterIP"] != corev1.ClusterIPNone:
			delete(spec, "clusterIP")
			delete(spec, "clusterIPs")
			return "Its cluster IP is no longer free, so it gets another."
		case field == "spec.healthCheckNodePort" && spec["healthCheckNodePort"] != nil:
			delete(spec, "healthCheckNodePort")
			return "Its health check port is no longer free, so it gets another."
		}
		for i, entry := range ports {
			if port, _ := entry.(map[string]any); field == fmt.Sprintf("spec.ports[%d].nodePort", i) && port["nodePort"] != nil {
				was := port["nodePort"]
				delete(port, "nodePort")
				return fmt.Sprintf("Its node port %v is no longer free, so it gets another.", was)
			}
		}
	}
	return ""
}

func text(object *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(object.Object, path...)
	return value
}

func isToken(secret *unstructured.Unstructured) bool {
	return text(secret, "type") == string(corev1.SecretTypeServiceAccountToken)
}

// accountOf names the ServiceAccount without which an object would be refused or deleted again, if there is one.
func accountOf(object *unstructured.Unstructured) string {
	switch kind := object.GroupVersionKind().GroupKind(); {
	case kind == plan.KindPod:
		return text(object, "spec", "serviceAccountName")
	case kind == plan.KindSecret && isToken(object):
		return object.GetAnnotations()[corev1.ServiceAccountNameKey]
	}
	return ""
}

// prerequisites names what the API server looks up when the object is created.
func prerequisites(ref deletion.ObjectRef, object *unstructured.Unstructured) []plan.Key {
	keys := []plan.Key{{Kind: plan.KindServiceAccount, Namespace: ref.Namespace, Name: accountOf(object)}}
	switch ref.GroupKind() {
	case plan.KindPod:
		keys = append(keys,
			plan.Key{Kind: plan.KindPriorityClass, Name: text(object, "spec", "priorityClassName")},
			plan.Key{Kind: plan.KindRuntimeClass, Name: text(object, "spec", "runtimeClassName")})
	case plan.KindRoleBinding, plan.KindClusterRoleBinding:
		role := plan.Key{Kind: plan.KindClusterRole, Name: text(object, "roleRef", "name")}
		if text(object, "roleRef", "kind") == plan.KindRole.Kind {
			role.Kind, role.Namespace = plan.KindRole, ref.Namespace
		}
		keys = append(keys, role)
	}
	return keys
}

// claimStems names a StatefulSet's claims, without their ordinals.
func claimStems(object *unstructured.Unstructured) (stems []plan.Key) {
	if object.GroupVersionKind().GroupKind() != plan.KindStatefulSet {
		return nil
	}
	templates, _, _ := unstructured.NestedSlice(object.Object, "spec", "volumeClaimTemplates")
	for _, entry := range templates {
		template, _ := entry.(map[string]any)
		name, _, _ := unstructured.NestedString(template, "metadata", "name")
		stems = append(stems, plan.Key{Kind: plan.KindClaim, Namespace: object.GetNamespace(), Name: name + "-" + object.GetName() + "-"})
	}
	return stems
}
