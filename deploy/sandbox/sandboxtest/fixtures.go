package sandboxtest

import (
	"fmt"
	"testing"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/rand"
)

// Namespace creates a namespace and returns its name once the controllers have put the default ServiceAccount and the
// kube-root-ca.crt ConfigMap in it.
func (e *Env) Namespace(t testing.TB) string {
	t.Helper()
	core, name := e.Client.CoreV1(), freshName("test")
	_, err := core.Namespaces().Create(background, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, metav1.CreateOptions{})
	check(t, err)
	Eventually(t, "the controllers to furnish namespace "+name, func() bool {
		_, accountErr := core.ServiceAccounts(name).Get(background, "default", metav1.GetOptions{})
		_, rootErr := core.ConfigMaps(name).Get(background, "kube-root-ca.crt", metav1.GetOptions{})
		return accountErr == nil && rootErr == nil
	})
	return name
}

// OwnerRef returns a reference to the object. Block sets blockOwnerDeletion.
func OwnerRef(obj *unstructured.Unstructured, block bool) metav1.OwnerReference {
	return metav1.OwnerReference{
		APIVersion: obj.GetAPIVersion(), Kind: obj.GetKind(), Name: obj.GetName(), UID: obj.GetUID(), BlockOwnerDeletion: &block,
	}
}

// Option changes an object before it is created.
type Option func(*unstructured.Unstructured)

// OwnedBy adds an owner.
func OwnedBy(owner *unstructured.Unstructured, block bool) Option {
	return func(obj *unstructured.Unstructured) {
		obj.SetOwnerReferences(append(obj.GetOwnerReferences(), OwnerRef(owner, block)))
	}
}

// Finalizers adds finalizers.
func Finalizers(names ...string) Option {
	return func(obj *unstructured.Unstructured) { obj.SetFinalizers(append(obj.GetFinalizers(), names...)) }
}

// Labels adds a label.
func Labels(key, value string) Option {
	return func(obj *unstructured.Unstructured) {
		obj.SetLabels(labels.Merge(obj.GetLabels(), labels.Set{key: value}))
	}
}

// ConfigMap creates an empty ConfigMap.
func (e *Env) ConfigMap(t testing.TB, namespace, name string, opts ...Option) *unstructured.Unstructured {
	t.Helper()
	return e.Create(t, "v1", "ConfigMap", namespace, name, opts...)
}

// Create creates an object of a kind that needs nothing but metadata, such as a Widget.
func (e *Env) Create(t testing.TB, apiVersion, kind, namespace, name string, opts ...Option) *unstructured.Unstructured {
	t.Helper()
	obj := &unstructured.Unstructured{}
	obj.SetAPIVersion(apiVersion)
	obj.SetKind(kind)
	obj.SetName(name)
	for _, opt := range opts {
		opt(obj)
	}
	created, err := e.client(t, obj.GroupVersionKind(), namespace).Create(background, obj, metav1.CreateOptions{})
	check(t, err)
	return created
}

// WidgetCRD defines the namespaced kind Widget, which takes any fields, in a group of its own. It returns the CRD and
// the kind's apiVersion.
func (e *Env) WidgetCRD(t testing.TB) (crd *unstructured.Unstructured, apiVersion string) {
	t.Helper()
	group := freshName("g") + ".example.com"
	return e.Apply(t, "", fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: widgets.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: Widget, plural: widgets, singular: widget}
  versions:
  - name: v1
    served: true
    storage: true
    schema:
      openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}
`, group))[0], group + "/v1"
}

// WaitForCollector waits, for up to the collector's 30-second discovery period, until it collects an instance of the
// kind. The kind must suit Create. For one that does not, wait on a WidgetCRD made after it.
func (e *Env) WaitForCollector(t testing.TB, apiVersion, kind string) {
	t.Helper()
	e.WaitGone(t, e.Create(t, apiVersion, kind, metav1.NamespaceSystem, freshName("probe"), func(obj *unstructured.Unstructured) {
		obj.SetOwnerReferences([]metav1.OwnerReference{{APIVersion: "v1", Kind: "Namespace", Name: "absent", UID: "absent"}})
	}))
}

func freshName(prefix string) string { return prefix + "-" + rand.String(8) }
