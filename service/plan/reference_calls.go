package plan

import (
	"slices"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
)

// These are the references by which the API server is told to call a Service.
var (
	webhookBackends = slices.Concat(
		webhooksOf(KindMutatingWebhooks, func(c *admissionv1.MutatingWebhookConfiguration) []webhook {
			return deletion.Each(c.Webhooks, func(w admissionv1.MutatingWebhook) webhook { return webhook{w.ClientConfig.Service, w.FailurePolicy} })
		}),
		webhooksOf(KindValidatingWebhooks, func(c *admissionv1.ValidatingWebhookConfiguration) []webhook {
			return deletion.Each(c.Webhooks, func(w admissionv1.ValidatingWebhook) webhook { return webhook{w.ClientConfig.Service, w.FailurePolicy} })
		}))
	apiServers = calls(KindAPIService, AsAPIServer, serviceAt("spec", "service"))
	converters = calls(KindCRD, AsConverter, serviceAt("spec", "conversion", "webhook", "clientConfig", "service"))
)

// calls declares the reference to a Service, and the one that leads back from its namespace.
func calls[T metav1.Object](from schema.GroupKind, as Usage, read func(T, Names)) []*Reference {
	return []*Reference{
		Refer(from, KindService, as, read),
		Refer(from, KindCalledNamespace, AsCalled, func(o T, names Names) { read(o, func(namespace, _ string) { names("", namespace) }) }),
	}
}

func serviceAt(path ...string) func(*unstructured.Unstructured, Names) {
	return func(u *unstructured.Unstructured, names Names) {
		service, _, _ := unstructured.NestedMap(u.Object, path...)
		namespace, _ := service["namespace"].(string)
		name, _ := service["name"].(string)
		names(namespace, name)
	}
}

type webhook struct {
	service   *admissionv1.ServiceReference
	onFailure *admissionv1.FailurePolicyType
}

// FailsClosed reports whether admission refuses what it cannot judge under this policy.
func FailsClosed(onFailure *admissionv1.FailurePolicyType) bool {
	return onFailure == nil || *onFailure != admissionv1.Ignore
}

func webhooksOf[T metav1.Object](kind schema.GroupKind, webhooks func(T) []webhook) []*Reference {
	backends := func(failClosed bool) func(T, Names) {
		return func(config T, names Names) {
			for _, w := range webhooks(config) {
				if w.service != nil && FailsClosed(w.onFailure) == failClosed {
					names(w.service.Namespace, w.service.Name)
				}
			}
		}
	}
	return slices.Concat(calls(kind, AsGatekeeper, backends(true)), calls(kind, AsBackend, backends(false)))
}
