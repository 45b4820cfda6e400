package plan

import (
	"regexp"
	"slices"

	appsv1 "k8s.io/api/apps/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/deletion"
)

// numberedClaim matches <template>-<set>-<ordinal>.
var numberedClaim = regexp.MustCompile(`^(.+-.+)-(?:0|[1-9][0-9]*)$`)

var claimSeries = []*Reference{
	Refer(KindClaim, KindClaimSeries, AsMember, func(claim metav1.Object, names Names) {
		if parts := numberedClaim.FindStringSubmatch(claim.GetName()); parts != nil {
			names(claim.GetNamespace(), parts[1])
		}
	}),
	Refer(KindStatefulSet, KindClaimSeries, AsTemplate, func(s *appsv1.StatefulSet, names Names) {
		for _, template := range s.Spec.VolumeClaimTemplates {
			names(s.Namespace, template.Name+"-"+s.Name)
		}
	}),
}

// statefulSetClaims finds the claims that a StatefulSet made from its templates and, by default, does not own.
var statefulSetClaims = leftoverRule{
	reason: deletion.ReasonStatefulSetClaim,
	of: func(s *scene, set *Object) (left []leftover) {
		for _, series := range set.usesAs(AsTemplate) {
			for _, claim := range s.usersAs(series, AsMember) {
				if evidence := madeBySet(s, claim, set); evidence != "" {
					left = append(left, leftover{claim, "Its name comes from a claim template of " + set.String() + " and " + evidence + ", but the set does not own it."})
				}
			}
		}
		return left
	},
	found: func(s *scene, claim *Object) string {
		if !SpecOf[ClaimSpec](claim).ByController || len(claim.Owners) > 0 || len(claim.Labels) == 0 || len(claim.usesAs(AsMember)) == 0 ||
			s.unreadKind(KindStatefulSet) || claimedBySet(s, claim) != "" || len(s.stayingUsers(claim)) > 0 {
			return ""
		}
		return "Its managed fields and its numbered name show that a StatefulSet made it, but no StatefulSet claims it and no pod uses it."
	},
	wanted: claimedBySet,
}

// madeBySet returns the evidence, beyond its name, that an unowned claim is the set's.
func madeBySet(s *scene, claim, set *Object) string {
	switch {
	case len(claim.Owners) > 0:
	case set.selects(claim):
		return "it carries that set's selector labels"
	case slices.ContainsFunc(s.usersAs(claim.Key(), AsVolume), set.controls):
		return "a pod of that set mounts it"
	}
	return ""
}

func (o *Object) controls(other *Object) bool {
	controller, _ := other.Controller()
	return controller.UID == o.UID
}

// claimedBySet goes by name alone, as the controller does when it scales up.
func claimedBySet(s *scene, claim *Object) string {
	for _, series := range claim.usesAs(AsMember) {
		sets := memo(s, "sets", series.Namespace+"/"+series.Name, func() []*Object { return s.usersAs(series, AsTemplate) })
		if at := slices.IndexFunc(sets, s.stays); at >= 0 {
			return sets[at].String() + " has a claim template that names it"
		}
	}
	return ""
}
