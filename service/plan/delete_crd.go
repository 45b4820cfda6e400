package plan

import "github.com/cascade/cascade/service/deletion"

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
