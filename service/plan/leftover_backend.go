package plan

import "github.com/cascade/cascade/service/deletion"

var backendUsages = []Usage{AsBackend, AsGatekeeper, AsAPIServer}

// lostBackends finds the webhook configurations and APIServices that have no Service left to call.
var lostBackends = leftoverRule{
	reason: deletion.ReasonLostBackend,
	of: func(s *scene, service *Object) (left []leftover) {
		if !service.is(KindService) {
			return nil
		}
		for _, caller := range s.usersAs(service.Key(), backendUsages...) {
			if backendWanted(s, caller) == "" {
				left = append(left, leftover{caller, "It sends its requests to " + service.String() + ", which is deleted, and has no other backend."})
			}
		}
		return left
	},
	found: func(s *scene, o *Object) string {
		backends := o.usesAs(backendUsages...)
		if len(backends) == 0 || backendWanted(s, o) != "" {
			return ""
		}
		return "It sends its requests to " + backends[0].String() + ", which is gone, and has no other backend."
	},
	wanted: backendWanted,
}

func backendWanted(s *scene, caller *Object) string {
	if SpecOf[AdmissionSpec](caller).External {
		return "one of its webhooks is called by URL"
	}
	backends := caller.usesAs(backendUsages...)
	if len(backends) == 0 {
		return "it calls no Service"
	}
	for _, backend := range backends {
		if !s.lost(backend) {
			return "it calls " + backend.String()
		}
	}
	return ""
}
