package plan

import "github.com/cascade/cascade/service/deletion"

// breaksCluster warns of what the API server will go on calling after its Service is gone.
func breaksCluster(c *cascade) (warnings []deletion.Warning) {
	for _, service := range c.deleted {
		if !service.is(KindService) {
			continue
		}
		for _, caller := range c.usersAs(service.Key(), AsGatekeeper, AsAPIServer) {
			if !c.stays(caller) {
				continue
			}
			consequence := "it fails closed, so the API server will refuse every request that it matches"
			if caller.is(KindAPIService) {
				consequence = "its API will be down, and no namespace will finish deleting"
			}
			message := caller.String() + " stays but loses " + service.String() + ": " + consequence + "."
			warnings = append(warnings, danger(deletion.WarnBreaksCluster, message, caller, service.Object))
		}
	}
	return warnings
}
