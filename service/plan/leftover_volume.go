package plan

import "github.com/cascade/cascade/service/deletion"

// retainedVolumes finds the volumes that outlive their claims.
var retainedVolumes = leftoverRule{
	reason: deletion.ReasonRetainedVolume,
	of: func(s *scene, claim *Object) (left []leftover) {
		if !claim.is(KindClaim) {
			return nil
		}
		for _, volume := range s.boundVolumes(claim) {
			left = append(left, leftover{volume, "It loses " + claim.String() + " and stays, because " + whyRetained(volume) + "."})
		}
		return left
	},
	found: func(s *scene, volume *Object) string {
		spec := SpecOf[VolumeSpec](volume)
		if spec.Claim == "" || spec.ReclaimPolicy == reclaimDelete && !spec.Undeletable || s.unreadKind(KindClaim) {
			return ""
		}
		for _, claim := range volume.usesAs(AsClaim) {
			if s.boundClaim(volume) == nil {
				return "It was bound to " + claim.String() + ", which is gone, and stayed because " + whyRetained(volume) + "."
			}
		}
		return ""
	},
}

func whyRetained(volume *Object) string {
	policy := SpecOf[VolumeSpec](volume).ReclaimPolicy
	if policy == reclaimDelete {
		return "no plugin can delete its storage as its reclaim policy asks"
	}
	return "its reclaim policy is " + policy
}
