package restore

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/service/plan"
)

// cleanPod removes what the cluster chose or computed, so that it does so again. Admission refuses a pod that arrives
// with other values than it would compute now.
func cleanPod(pod *unstructured.Unstructured) {
	spec, _ := pod.Object["spec"].(map[string]any)
	for _, field := range []string{"ephemeralContainers", "priority", "preemptionPolicy", "overhead"} {
		delete(spec, field)
	}
	if !managed(pod, "nodeName") { // The scheduler chose it, and may have no room there now.
		delete(spec, "nodeName")
	}
	if len(pod.GetManagedFields()) > 0 && !managed(pod, "priorityClassName") { // It was the cluster's default class.
		delete(spec, "priorityClassName")
	}
	terms := entries(spec, "topologySpreadConstraints")
	for _, affinity := range []string{"podAffinity", "podAntiAffinity"} {
		terms = append(terms, entries(spec, "affinity", affinity, "requiredDuringSchedulingIgnoredDuringExecution")...)
		for _, weighted := range entries(spec, "affinity", affinity, "preferredDuringSchedulingIgnoredDuringExecution") {
			if term, ok := weighted["podAffinityTerm"].(map[string]any); ok {
				terms = append(terms, term)
			}
		}
	}
	for _, term := range terms {
		unmerge(term, "mismatchLabelKeys", metav1.LabelSelectorOpNotIn)
		unmerge(term, "matchLabelKeys", metav1.LabelSelectorOpIn)
	}
}

// unmerge takes from a term's selector the requirements that the API server appended for a list of label keys.
func unmerge(term map[string]any, list string, operator metav1.LabelSelectorOperator) {
	keys, _, _ := unstructured.NestedStringSlice(term, list)
	selector, _ := term["labelSelector"].(map[string]any)
	for _, key := range slices.Backward(keys) {
		requirements, _ := selector["matchExpressions"].([]any)
		if len(requirements) == 0 {
			return
		}
		last, _ := requirements[len(requirements)-1].(map[string]any)
		if values, _ := last["values"].([]any); last["key"] == key && last["operator"] == string(operator) && len(values) == 1 {
			selector["matchExpressions"] = requirements[:len(requirements)-1]
		}
	}
}

// entries returns the objects in a list, uncopied.
func entries(object map[string]any, path ...string) (found []map[string]any) {
	field, _, _ := unstructured.NestedFieldNoCopy(object, path...)
	list, _ := field.([]any)
	for _, element := range list {
		if entry, ok := element.(map[string]any); ok {
			found = append(found, entry)
		}
	}
	return found
}

// ephemeralClaims names the claims that Kubernetes makes for a pod that finds them missing.
func ephemeralClaims(object *unstructured.Unstructured) (keys []plan.Key) {
	if object.GroupVersionKind().GroupKind() != plan.KindPod {
		return nil
	}
	for _, volume := range entries(object.Object, "spec", "volumes") {
		if name, _ := volume["name"].(string); volume["ephemeral"] != nil {
			keys = append(keys, plan.Key{Kind: plan.KindClaim, Namespace: object.GetNamespace(), Name: object.GetName() + "-" + name})
		}
	}
	return keys
}

// rollout is a state of a workload that lived in its revisions, which are not restored.
type rollout int

const (
	rolloutDone rollout = iota
	rolloutPaused
	// rolloutPartial is held, by a partition or by OnDelete, with some pods on an earlier revision.
	rolloutPartial
)

func rolloutOf(object *unstructured.Unstructured) rollout {
	number := func(path ...string) int64 {
		n, _, _ := unstructured.NestedInt64(object.Object, path...)
		return n
	}
	paused, _, _ := unstructured.NestedBool(object.Object, "spec", "paused")
	held := text(object, "spec", "updateStrategy", "type") == "OnDelete" || number("spec", "updateStrategy", "rollingUpdate", "partition") > 0
	switch kind := object.GroupVersionKind().GroupKind(); {
	case kind == plan.KindDeployment && paused && number("spec", "replicas") > 0:
		return rolloutPaused
	case kind == plan.KindStatefulSet && held && number("status", "updatedReplicas") < number("status", "replicas"),
		kind == plan.KindDaemonSet && held && number("status", "updatedNumberScheduled") < number("status", "currentNumberScheduled"):
		return rolloutPartial
	}
	return rolloutDone
}
