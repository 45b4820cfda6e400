package plan

import "github.com/cascade/cascade/service/deletion"

// unresolvableOwners finds the objects whose owners are gone but which the collector never touches, because it cannot
// resolve one of their references. In a plan they are found among the dependents (see explainSurvival).
var unresolvableOwners = leftoverRule{
	reason: deletion.ReasonUnresolvableOwner,
	found: func(s *scene, o *Object) (evidence string) {
		for _, ref := range o.Owners {
			owner, flaw := s.owner(o, ref, nil)
			if owner != nil {
				return ""
			}
			if flaw != "" && evidence == "" {
				evidence = neverCollected(flaw)
			}
		}
		return evidence
	},
}

func neverCollected(flaw string) string {
	return "It outlives its owners and is never collected, because " + flaw + "."
}
