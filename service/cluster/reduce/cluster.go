package reduce

import (
	"slices"

	corev1 "k8s.io/api/core/v1"
	flowcontrolv1 "k8s.io/api/flowcontrol/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/plan"
)

func node(o *plan.Object, n *corev1.Node) {
	// Only a kubelet says True or False. The control plane says Unknown once it has gone quiet.
	o.Spec = &plan.NodeSpec{Ready: slices.ContainsFunc(n.Status.Conditions, func(c corev1.NodeCondition) bool {
		return c.Type == corev1.NodeReady && c.Status != corev1.ConditionUnknown
	})}
}

func flowControl(o *plan.Object, meta metav1.Object) {
	_, builtIn := meta.GetAnnotations()[flowcontrolv1.AutoUpdateAnnotationKey]
	o.Spec = &plan.FlowControlSpec{BuiltIn: builtIn}
}

func namespace(o *plan.Object, n *corev1.Namespace) {
	spec := &plan.NamespaceSpec{}
	for _, finalizer := range n.Spec.Finalizers {
		if finalizer != corev1.FinalizerKubernetes {
			spec.Finalizers = append(spec.Finalizers, string(finalizer))
		}
	}
	o.Spec = spec
}
