package plan

import (
	corev1 "k8s.io/api/core/v1"

	"github.com/cascade/cascade/service/deletion"
)

var podNodes = []*Reference{Refer(KindPod, KindNode, AsNode, func(p *corev1.Pod, names Names) { names("", p.Spec.NodeName) })}

// nodePods are the pods bound to a Node. They go under every policy.
func nodePods(s *scene, node *Object) (effects []effect) {
	message := "It is bound to " + node.String() + ", and is deleted by force about a minute after that is gone."
	for _, pod := range s.usersAs(node.Key(), AsNode) {
		effects = append(effects, effect{object: pod, reason: deletion.ReasonOnNode, message: message})
	}
	return effects
}
