package plan

import (
	"fmt"

	"github.com/cascade/cascade/service/deletion"
)

// dataLoss warns of storage that is erased, and of custom resources that go only because their CRD does.
func dataLoss(c *cascade) (warnings []deletion.Warning) {
	for _, n := range c.listed {
		if volume := SpecOf[VolumeSpec](n.Object); volume.ReclaimPolicy == reclaimDelete {
			if claim := c.boundClaim(n.Object); claim != nil && c.going(claim.UID) {
				message := n.String() + " loses " + claim.String() + " and has the reclaim policy Delete, so its data is to be erased."
				warnings = append(warnings, danger(deletion.WarnDataLoss, message, n.Object, claim))
			} else if n.goes() {
				message := n.String() + " is deleted and has the reclaim policy Delete, so its data is to be erased."
				warnings = append(warnings, danger(deletion.WarnDataLoss, message, n.Object))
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
