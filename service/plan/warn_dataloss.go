package plan

import (
	"fmt"

	"github.com/cascade/cascade/service/deletion"
)

// dataLoss warns of storage that is erased, and of custom resources that go only because their CRD does.
func dataLoss(c *cascade) (warnings []deletion.Warning) {
	for _, n := range c.listed {
		if policy := SpecOf[VolumeSpec](n.Object).ReclaimPolicy; policy == reclaimDelete || policy == reclaimRecycle {
			erased := " and has the reclaim policy " + policy + ", so its data is to be erased."
			if claim := c.boundClaim(n.Object); claim != nil && c.going(claim.UID) {
				warnings = append(warnings, danger(deletion.WarnDataLoss, n.String()+" loses "+claim.String()+erased, n.Object, claim))
			} else if n.goes() && policy == reclaimDelete {
				warnings = append(warnings, danger(deletion.WarnDataLoss, n.String()+" is deleted"+erased, n.Object))
			}
		}
		if !n.is(KindCRD) || !n.goes() {
			continue
		}
		var instances []*Object
		for _, link := range n.effects {
			if link.timing == firstContent && link.to.order == nil {
				instances = append(instances, link.to.Object)
			}
		}
		if len(instances) > 0 {
			message := fmt.Sprintf("Deleting %s deletes %d %s that the request does not name: %s.",
				n, len(instances), agree(instances, "instance", "instances"), names(instances))
			warnings = append(warnings, danger(deletion.WarnDataLoss, message, prepend(n.Object, instances)...))
		}
	}
	return warnings
}
