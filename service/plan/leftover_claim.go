package plan

import (
	"slices"
	"strconv"
	"strings"

	"github.com/cascade/cascade/service/deletion"
)

// statefulSetClaims finds the claims that a StatefulSet made from its templates and, by default, does not own.
var statefulSetClaims = leftoverRule{
	reason: deletion.ReasonStatefulSetClaim,
	of: func(s *scene, set *Object) (left []leftover) {
		for _, template := range SpecOf[WorkloadSpec](set).ClaimTemplates {
			for _, claim := range s.claimsBySeries(set.Namespace)[template+"-"+set.Name] {
				evidence := "it carries that set's selector labels"
				if !set.selects(claim) {
					evidence = "a pod of that set mounts it"
					if !slices.ContainsFunc(s.usersAs(claim, AsVolume), set.controls) {
						continue
					}
				}
				left = append(left, leftover{claim, "Its name comes from a claim template of " + set.String() + " and " + evidence + ", but the set does not own it."})
			}
		}
		return left
	},
	found: func(s *scene, claim *Object) string {
		if !SpecOf[ClaimSpec](claim).ByController || len(claim.Owners) > 0 || len(claim.Labels) == 0 || series(claim) == "" ||
			s.unreadKind(KindStatefulSet) || claimedBySet(s, claim) != "" || len(s.stayingUsers(claim)) > 0 {
			return ""
		}
		return "Its managed fields and its numbered name show that a StatefulSet made it, but no StatefulSet claims it and no pod uses it."
	},
	wanted: claimedBySet,
}

func (o *Object) controls(other *Object) bool {
	controller, _ := other.Controller()
	return controller.UID == o.UID
}

// series is <template>-<set> for a claim named <template>-<set>-<ordinal>, and otherwise "".
func series(claim *Object) string {
	cut := strings.LastIndexByte(claim.Name, '-')
	ordinal, err := strconv.Atoi(claim.Name[cut+1:])
	if cut < 0 || err != nil || strconv.Itoa(ordinal) != claim.Name[cut+1:] || !strings.Contains(claim.Name[:cut], "-") {
		return ""
	}
	return claim.Name[:cut]
}

func (s *scene) claimsBySeries(namespace string) map[string][]*Object {
	return memo(s, "claims", namespace, func() map[string][]*Object {
		claims := map[string][]*Object{}
		for _, claim := range sorted(s.OfKind(KindClaim, namespace)) {
			if len(claim.Owners) == 0 {
				claims[series(claim)] = append(claims[series(claim)], claim)
			}
		}
		return claims
	})
}

// claimedBySet goes by name alone, as the controller does when it scales up.
func claimedBySet(s *scene, claim *Object) string {
	sets := memo(s, "sets", claim.Namespace, func() map[string][]*Object {
		sets := map[string][]*Object{}
		for _, set := range sorted(s.OfKind(KindStatefulSet, claim.Namespace)) {
			for _, template := range SpecOf[WorkloadSpec](set).ClaimTemplates {
				sets[template+"-"+set.Name] = append(sets[template+"-"+set.Name], set)
			}
		}
		return sets
	})[series(claim)]
	if at := slices.IndexFunc(sets, s.stays); at >= 0 {
		return sets[at].String() + " has a claim template that names it"
	}
	return ""
}
