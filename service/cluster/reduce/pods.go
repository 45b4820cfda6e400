package reduce

import (
	"slices"

	corev1 "k8s.io/api/core/v1"

	"github.com/cascade/cascade/service/plan"
)

func pod(o *plan.Object, p *corev1.Pod) {
	grace := p.Spec.TerminationGracePeriodSeconds
	if p.DeletionGracePeriodSeconds != nil {
		grace = p.DeletionGracePeriodSeconds
	}
	o.Spec = &plan.PodSpec{
		Node:     intern(p.Spec.NodeName),
		Finished: p.Status.Phase == corev1.PodSucceeded || p.Status.Phase == corev1.PodFailed,
		NoGrace:  grace != nil && *grace == 0,
		Ready: slices.ContainsFunc(p.Status.Conditions, func(c corev1.PodCondition) bool {
			return c.Type == corev1.PodReady && c.Status == corev1.ConditionTrue
		}),
	}
}
