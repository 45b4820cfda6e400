package plan

import (
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/service/deletion"
)

var definitionGroups = []*Reference{Refer(KindCRD, KindAPIService, AsGroup, func(u *unstructured.Unstructured, names Names) {
	group, _, _ := unstructured.NestedString(u.Object, "spec", "group")
	field, _, _ := unstructured.NestedFieldNoCopy(u.Object, "spec", "versions") // A copy would include every schema.
	versions, _ := field.([]any)
	for _, entry := range versions {
		version, _ := entry.(map[string]any)
		if name, _ := version["name"].(string); version["served"] == true {
			names("", name+"."+group)
		}
	}
})}

// definitionContent is every instance of a CRD, under every policy, and the APIService that the API server registered
// for each version that no other CRD of the group serves.
func definitionContent(s *scene, definition *Object) (effects []effect) {
	message := "It is an instance of " + definition.String() + ", which is deleted."
	for _, o := range sorted(s.OfKind(SpecOf[CRDSpec](definition).Defines, "")) {
		effects = append(effects, effect{object: o, reason: deletion.ReasonInstanceOfCRD, message: message, timing: firstContent})
	}
	for _, key := range definition.usesAs(AsGroup) {
		api := s.Find(key)
		if api == nil || api.Labels["kube-aggregator.kubernetes.io/automanaged"] != "true" {
			continue
		}
		siblings := memo(s, "definitions", key.Name, func() []*Object { return s.usersAs(key, AsGroup) })
		effects = append(effects, effect{
			object: api, reason: deletion.ReasonInstanceOfCRD, alongWith: siblings,
			message: "The API server registered it for " + definition.String() + ", and no other definition will be left to need it.",
		})
	}
	return effects
}
