package plan

import (
	"slices"

	"github.com/cascade/cascade/service/deletion"
)

// definitionContent is every instance of a CRD, under every policy, and the APIService that the API server registered
// for each version that no other CRD of the group serves.
func definitionContent(s *scene, definition *Object) (effects []effect) {
	spec := SpecOf[CRDSpec](definition)
	message := "It is an instance of " + definition.String() + ", which is deleted."
	for _, o := range sorted(s.OfKind(spec.Defines, "")) {
		effects = append(effects, effect{object: o, reason: deletion.ReasonInstanceOfCRD, message: message, timing: firstContent})
	}
	for _, version := range spec.Versions {
		name := version + "." + spec.Defines.Group
		api := s.Find(Key{Kind: KindAPIService, Name: name})
		if api == nil || api.Labels["kube-aggregator.kubernetes.io/automanaged"] != "true" {
			continue
		}
		effects = append(effects, effect{
			object: api, reason: deletion.ReasonInstanceOfCRD, alongWith: s.definitionsServing(name),
			message: "The API server registered it for " + definition.String() + ", and no other definition will be left to need it.",
		})
	}
	return effects
}

// definitionsServing returns the CRDs behind the APIService of this name.
func (s *scene) definitionsServing(apiService string) []*Object {
	return slices.Clip(memo(s, "definitions", "", func() map[string][]*Object {
		byService := map[string][]*Object{}
		for _, definition := range sorted(s.OfKind(KindCRD, "")) {
			spec := SpecOf[CRDSpec](definition)
			for _, version := range spec.Versions {
				name := version + "." + spec.Defines.Group
				byService[name] = append(byService[name], definition)
			}
		}
		return byService
	})[apiService])
}
