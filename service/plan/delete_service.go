package plan

import "github.com/cascade/cascade/service/deletion"

// serviceEndpoints are the Endpoints of a Service's name, even hand-made ones, and the IPAddresses of its cluster IPs.
// They go under every policy.
func serviceEndpoints(s *scene, service *Object) (effects []effect) {
	if o := s.Find(Key{Kind: KindEndpoints, Namespace: service.Namespace, Name: service.Name}); o != nil {
		effects = append(effects, effect{
			object: o, reason: deletion.ReasonServiceEndpoints,
			message: "Kubernetes deletes the Endpoints of " + service.String() + " along with it, whoever made them.",
		})
	}
	for _, ip := range SpecOf[ServiceSpec](service).ClusterIPs {
		if o := s.Find(Key{Kind: KindIPAddress, Name: ip}); o != nil {
			effects = append(effects, effect{
				object: o, reason: deletion.ReasonServiceEndpoints,
				message: "It reserves a cluster IP for " + service.String() + ", which is deleted.",
			})
		}
	}
	return effects
}
