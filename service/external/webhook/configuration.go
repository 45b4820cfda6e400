package webhook

import (
	"cmp"
	"net/url"
	"slices"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/equality"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
)

const (
	// Label marks a configuration as Cascade's.
	Label = "cascade/admission"
	// TimeoutSeconds is how long the API server waits for an answer.
	TimeoutSeconds = 10
	// ProbePod does not exist. A dry run of its eviction shows whether reviews arrive.
	ProbePod = "cascade-coverage-probe"
	// ProbeNamespace is one that every cluster has, and that no provider hides from webhooks.
	ProbeNamespace = metav1.NamespaceDefault
)

// Address is where the API server finds the webhook: at a URL, or else behind a Service.
type Address struct {
	URL, Service string
	// Port is the Service's. It defaults to 443.
	Port int32
	// Namespace is Cascade's own.
	Namespace string
}

// Configuration sends a cluster's reviews to an address. Each request matches exactly one of its webhooks.
func (id *Identity) Configuration(cluster string, at Address) *admissionv1.ValidatingWebhookConfiguration {
	enforced := func(operator metav1.LabelSelectorOperator) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{Key: deletion.EnforceLabel, Operator: operator, Values: deletion.EnforceValues}
	}
	essential := func(operator metav1.LabelSelectorOperator) metav1.LabelSelectorRequirement {
		return metav1.LabelSelectorRequirement{Key: corev1.LabelMetadataName, Operator: operator, Values: []string{metav1.NamespaceSystem, at.Namespace}}
	}
	hook := func(name string, scope admissionv1.ScopeType, onFailure admissionv1.FailurePolicyType, namespaces ...metav1.LabelSelectorRequirement) admissionv1.ValidatingWebhook {
		path := id.Path(cluster)
		if onFailure == admissionv1.Fail {
			path = id.EnforcedPath(cluster)
		}
		client := admissionv1.WebhookClientConfig{URL: new(at.URL + path), CABundle: id.Authority()}
		if at.URL == "" {
			client.URL, client.Service = nil, &admissionv1.ServiceReference{Namespace: at.Namespace, Name: at.Service, Path: &path, Port: new(cmp.Or(at.Port, 443))}
		}
		return admissionv1.ValidatingWebhook{
			Name: name + reduce.OwnWebhooks, ClientConfig: client, Rules: rules(scope), MatchConditions: conditions(), FailurePolicy: &onFailure,
			NamespaceSelector: &metav1.LabelSelector{MatchExpressions: namespaces}, ObjectSelector: &metav1.LabelSelector{},
			MatchPolicy: new(admissionv1.Equivalent), SideEffects: new(admissionv1.SideEffectClassNoneOnDryRun),
			TimeoutSeconds: new(int32(TimeoutSeconds)), AdmissionReviewVersions: []string{"v1"},
		}
	}
	const in, notIn = metav1.LabelSelectorOpIn, metav1.LabelSelectorOpNotIn
	return &admissionv1.ValidatingWebhookConfiguration{
		TypeMeta: metav1.TypeMeta{APIVersion: admissionv1.SchemeGroupVersion.String(), Kind: "ValidatingWebhookConfiguration"},
		ObjectMeta: metav1.ObjectMeta{
			Name: "cascade", Labels: map[string]string{Label: "true"},
			// Without it, AKS rewrites the selectors so that they skip its own namespaces.
			Annotations: map[string]string{"admissions.enforcer/disabled": "true"},
		},
		Webhooks: []admissionv1.ValidatingWebhook{
			hook("record", admissionv1.AllScopes, admissionv1.Ignore, enforced(notIn)),
			hook("enforce", admissionv1.NamespacedScope, admissionv1.Fail, enforced(in), essential(notIn)),
			hook("essential", admissionv1.NamespacedScope, admissionv1.Ignore, enforced(in), essential(in)),
		},
	}
}

// rules cover a scope, and Namespaces, which a selector judges by their own labels.
func rules(scope admissionv1.ScopeType) []admissionv1.RuleWithOperations {
	rule := func(group string, scope admissionv1.ScopeType, resources []string, operations ...admissionv1.OperationType) admissionv1.RuleWithOperations {
		return admissionv1.RuleWithOperations{
			Operations: operations, Rule: admissionv1.Rule{APIGroups: []string{group}, APIVersions: []string{"*"}, Resources: resources, Scope: &scope},
		}
	}
	return []admissionv1.RuleWithOperations{
		rule("*", scope, []string{"*"}, admissionv1.Delete, admissionv1.Update),
		rule("", admissionv1.AllScopes, []string{"namespaces", "namespaces/finalize"}, admissionv1.Delete, admissionv1.Update),
		rule("", admissionv1.NamespacedScope, []string{"pods/eviction"}, admissionv1.Create),
	}
}

// AddressIn returns where a configuration sends this cluster's reviews, if it is this installation's.
func (id *Identity) AddressIn(config *admissionv1.ValidatingWebhookConfiguration, cluster string) (at Address, ours bool) {
	for _, hook := range config.Webhooks {
		switch client, path := hook.ClientConfig, id.Path(cluster); {
		case client.URL != nil && strings.HasSuffix(*client.URL, path):
			at.URL, ours = strings.TrimSuffix(*client.URL, path), true
		case client.Service != nil && client.Service.Path != nil && *client.Service.Path == path:
			at.Service, at.Port, ours = client.Service.Name, *client.Service.Port, true
		}
		for _, requirement := range hook.NamespaceSelector.MatchExpressions {
			if requirement.Key == corev1.LabelMetadataName && len(requirement.Values) == 2 {
				at.Namespace = requirement.Values[1]
			}
		}
	}
	return at, ours
}

// Host is the name or address in the URL.
func (at Address) Host() string {
	parsed, err := url.Parse(at.URL)
	if err != nil {
		return ""
	}
	return parsed.Hostname()
}

// Covers reports whether a configuration still sends all that it was made to. Timeouts and failure policies may differ.
func (id *Identity) Covers(config *admissionv1.ValidatingWebhookConfiguration, cluster string, at Address) bool {
	return slices.EqualFunc(config.Webhooks, id.Configuration(cluster, at).Webhooks, func(have, want admissionv1.ValidatingWebhook) bool {
		have.TimeoutSeconds, have.FailurePolicy = want.TimeoutSeconds, want.FailurePolicy
		return equality.Semantic.DeepEqual(have, want)
	})
}
