package reduce

import (
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/plan"
)

func mutatingWebhooks(o *plan.Object, c *admissionv1.MutatingWebhookConfiguration) {
	spec := &plan.AdmissionSpec{}
	for _, hook := range c.Webhooks {
		shared := matching(hook.NamespaceSelector, hook.ObjectSelector, hook.MatchConditions)
		shared.Webhook, shared.Gatekeeper = hook.Name, webhookBackend(spec, hook.ClientConfig, hook.FailurePolicy)
		addRules(spec, shared, hook.Rules...)
	}
	o.Spec = spec
}

// OwnWebhooks ends the name of each of Cascade's own webhooks.
const OwnWebhooks = ".admission.cascade"

func validatingWebhooks(o *plan.Object, c *admissionv1.ValidatingWebhookConfiguration) {
	spec := &plan.AdmissionSpec{}
	for _, hook := range c.Webhooks {
		// They refuse neither Cascade nor Kubernetes' controllers, and would have every dependent probed for nothing.
		if strings.HasSuffix(hook.Name, OwnWebhooks) {
			continue
		}
		shared := matching(hook.NamespaceSelector, hook.ObjectSelector, hook.MatchConditions)
		shared.Webhook, shared.Gatekeeper = hook.Name, webhookBackend(spec, hook.ClientConfig, hook.FailurePolicy)
		addRules(spec, shared, hook.Rules...)
	}
	o.Spec = spec
}

func admissionPolicy(o *plan.Object, p *admissionv1.ValidatingAdmissionPolicy) {
	spec := &plan.AdmissionSpec{FailsClosed: plan.FailsClosed(p.Spec.FailurePolicy)}
	if params := p.Spec.ParamKind; params != nil {
		spec.ParamKind = schema.FromAPIVersionAndKind(params.APIVersion, params.Kind).GroupKind()
	}
	if match := p.Spec.MatchConstraints; match != nil {
		for _, rule := range match.ResourceRules {
			addRules(spec, matching(match.NamespaceSelector, match.ObjectSelector, p.Spec.MatchConditions), rule.RuleWithOperations)
		}
	}
	o.Spec = spec
}

func admissionBinding(o *plan.Object, b *admissionv1.ValidatingAdmissionPolicyBinding) {
	spec := &plan.AdmissionBindingSpec{Denies: slices.Contains(b.Spec.ValidationActions, admissionv1.Deny)}
	if ref := b.Spec.ParamRef; ref != nil {
		spec.ParamNamespace, spec.ParamName = ref.Namespace, ref.Name
		spec.NeedsParams = ref.ParameterNotFoundAction == nil || *ref.ParameterNotFoundAction == admissionv1.DenyAction
		if ref.Selector != nil {
			spec.Params = selector(ref.Selector)
		}
	}
	o.Spec = spec
}

// webhookBackend returns the webhook's Service if the webhook fails closed.
func webhookBackend(spec *plan.AdmissionSpec, client admissionv1.WebhookClientConfig, onFailure *admissionv1.FailurePolicyType) (gatekeeper plan.Key) {
	switch service := client.Service; {
	case service == nil:
		spec.External = true
	case plan.FailsClosed(onFailure):
		return plan.Key{Kind: plan.KindService, Namespace: service.Namespace, Name: service.Name}
	}
	return plan.Key{}
}

// matching is what all the rules of one webhook or policy share.
func matching(namespaces, objects *metav1.LabelSelector, conditions []admissionv1.MatchCondition) plan.AdmissionRule {
	return plan.AdmissionRule{Namespaces: selectorOrAll(namespaces), Objects: selectorOrAll(objects), Conditional: len(conditions) > 0}
}

func addRules(spec *plan.AdmissionSpec, shared plan.AdmissionRule, rules ...admissionv1.RuleWithOperations) {
	for _, rule := range rules {
		has := func(operation admissionv1.OperationType) bool {
			return slices.Contains(rule.Operations, admissionv1.OperationAll) || slices.Contains(rule.Operations, operation)
		}
		next := shared
		next.Create, next.Update, next.Delete = has(admissionv1.Create), has(admissionv1.Update), has(admissionv1.Delete)
		next.Groups, next.Versions, next.Resources = internAll(rule.APIGroups), internAll(rule.APIVersions), internAll(rule.Resources)
		if rule.Scope != nil {
			next.Scope = intern(string(*rule.Scope))
		}
		if next.Create || next.Update || next.Delete {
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
