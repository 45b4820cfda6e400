package reduce

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cascade/cascade/service/plan"
)

func mutatingWebhooks(o *plan.Object, c *admissionv1.MutatingWebhookConfiguration) {
	spec := &plan.AdmissionSpec{}
	for _, hook := range c.Webhooks {
		webhookBackend(o, spec, hook.ClientConfig, hook.FailurePolicy)
		addRules(spec, hook.NamespaceSelector, hook.ObjectSelector, hook.Rules...)
	}
	o.Spec = spec
}

func validatingWebhooks(o *plan.Object, c *admissionv1.ValidatingWebhookConfiguration) {
	spec := &plan.AdmissionSpec{}
	for _, hook := range c.Webhooks {
		webhookBackend(o, spec, hook.ClientConfig, hook.FailurePolicy)
		addRules(spec, hook.NamespaceSelector, hook.ObjectSelector, hook.Rules...)
	}
	o.Spec = spec
}

func admissionPolicy(o *plan.Object, p *admissionv1.ValidatingAdmissionPolicy) {
	spec := &plan.AdmissionSpec{}
	if match := p.Spec.MatchConstraints; match != nil {
		for _, rule := range match.ResourceRules {
			addRules(spec, match.NamespaceSelector, match.ObjectSelector, rule.RuleWithOperations)
		}
	}
	o.Spec = spec
}

func admissionBinding(o *plan.Object, b *admissionv1.ValidatingAdmissionPolicyBinding) {
	use(o, plan.KindAdmissionPolicy, "", b.Spec.PolicyName, plan.AsPolicy)
}

func webhookBackend(o *plan.Object, spec *plan.AdmissionSpec, client admissionv1.WebhookClientConfig, onFailure *admissionv1.FailurePolicyType) {
	if client.Service == nil {
		spec.External = true
		return
	}
	as := plan.AsGatekeeper
	if onFailure != nil && *onFailure == admissionv1.Ignore {
		as = plan.AsBackend
	}
	use(o, plan.KindService, client.Service.Namespace, client.Service.Name, as)
}

func addRules(spec *plan.AdmissionSpec, namespaces, objects *metav1.LabelSelector, rules ...admissionv1.RuleWithOperations) {
	for _, rule := range rules {
		all := slices.Contains(rule.Operations, admissionv1.OperationAll)
		next := plan.AdmissionRule{
			Delete: all || slices.Contains(rule.Operations, admissionv1.Delete),
			Update: all || slices.Contains(rule.Operations, admissionv1.Update),
			Groups: internAll(rule.APIGroups), Resources: internAll(rule.Resources),
			Namespaces: selectorOrAll(namespaces), Objects: selectorOrAll(objects),
		}
		if next.Delete || next.Update {
			spec.Rules = append(spec.Rules, next)
		}
	}
}

func selectorOrAll(stored *metav1.LabelSelector) labels.Selector {
	if stored == nil {
		return labels.Everything()
	}
	return selector(stored)
}
