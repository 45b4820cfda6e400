package reduce

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/plan"
)

func definition(o *plan.Object, u *unstructured.Unstructured) {
	spec := &plan.CRDSpec{Defines: schema.GroupKind{Group: text(u, "spec", "group"), Kind: text(u, "spec", "names", "kind")}}
	field, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "versions") // A copy would include every schema.
	versions, _ := field.([]any)
	for _, entry := range versions {
		version, _ := entry.(map[string]any)
		if name, _ := version["name"].(string); version["served"] == true {
			use(o, plan.KindAPIService, "", name+"."+spec.Defines.Group, plan.AsGroup)
		}
	}
	o.Spec = spec
	backend, _, _ := unstructured.NestedMap(u.Object, "spec", "conversion", "webhook", "clientConfig", "service")
	useService(o, backend, plan.AsConverter)
}

func apiService(o *plan.Object, u *unstructured.Unstructured) {
	spec := &plan.APIServiceSpec{}
	conditions, _, _ := unstructured.NestedSlice(u.Object, "status", "conditions")
	for _, entry := range conditions {
		if condition, _ := entry.(map[string]any); condition["type"] == "Available" {
			spec.Unavailable = condition["status"] != "True"
		}
	}
	o.Spec = spec
	backend, _, _ := unstructured.NestedMap(u.Object, "spec", "service")
	useService(o, backend, plan.AsAPIServer)
}

func kustomization(o *plan.Object, u *unstructured.Unstructured) {
	prunes, _, _ := unstructured.NestedBool(u.Object, "spec", "prune")
	suspended, _, _ := unstructured.NestedBool(u.Object, "spec", "suspend")
	switch text(u, "spec", "deletionPolicy") {
	case "Delete", "WaitForTermination":
		prunes = true
	case "Orphan":
		prunes = false
	}
	o.Spec = &plan.KustomizationSpec{Prunes: prunes && !suspended}
}

func useService(o *plan.Object, reference map[string]any, as plan.Usage) {
	namespace, _ := reference["namespace"].(string)
	name, _ := reference["name"].(string)
	call(o, namespace, name, as)
}

// call records that the object has the API server call a Service.
func call(o *plan.Object, namespace, name string, as plan.Usage) {
	use(o, plan.KindService, namespace, name, as)
	use(o, plan.KindCalledNamespace, "", namespace, plan.AsCalled)
}

func text(u *unstructured.Unstructured, path ...string) string {
	value, _, _ := unstructured.NestedString(u.Object, path...)
	return value
}
