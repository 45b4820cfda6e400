// Package reduce says how to read each kind, and shrinks what arrives to the little that the planner needs.
//
// Nothing that it returns points into its input, and no Secret value, environment value or free-form annotation
// passes through it.
package reduce

import (
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/plan"
)

// Form is the shape in which objects are fetched.
type Form int

// The forms.
const (
	// Metadata is *metav1.PartialObjectMetadata.
	Metadata Form = iota
	// Typed is a pointer to the k8s.io/api type of the resource's version and kind.
	Typed
	// Unstructured is *unstructured.Unstructured.
	Unstructured
)

// Reading is one list or watch of a kind.
type Reading struct {
	FieldSelector string
	Form          Form
	// Reduce takes one object in that form, with its managed fields.
	Reduce func(runtime.Object) *plan.Object
}

// Readings returns the readings that together cover each object of a resource once.
func Readings(resource *plan.Resource) []Reading {
	if resource.GroupKind() == plan.KindSecret {
		// A Secret's type is not metadata, but it can be selected on, so its values need never be fetched.
		token := string(corev1.SecretTypeServiceAccountToken)
		return []Reading{
			reading(resource, "type="+token, reducer{form: Metadata, fill: tokenSecret}),
			reading(resource, "type!="+token, reducer{}),
		}
	}
	kind := reducers[resource.GroupKind()]
	if kind.form == Typed && resource.Version != "v1" {
		kind = reducer{}
	}
	return []Reading{reading(resource, "", kind)}
}

// reducer adds what metadata does not say of one kind.
type reducer struct {
	form Form
	fill func(*plan.Object, metav1.Object)
}

// from makes the reducer of a kind that arrives as a T.
func from[T metav1.Object](form Form, fill func(*plan.Object, T)) reducer {
	return reducer{form: form, fill: func(o *plan.Object, raw metav1.Object) { fill(o, raw.(T)) }}
}

func reading(resource *plan.Resource, fieldSelector string, kind reducer) Reading {
	return Reading{FieldSelector: fieldSelector, Form: kind.form, Reduce: func(raw runtime.Object) *plan.Object {
		meta := raw.(metav1.Object)
		o := fromMetadata(resource, meta)
		if kind.fill != nil {
			kind.fill(o, meta)
			o.Uses = slices.Clone(o.Uses) // Sheds the room that append left.
		}
		return o
	}}
}

func fromMetadata(resource *plan.Resource, meta metav1.Object) *plan.Object {
	o := &plan.Object{
		Resource: resource, Namespace: intern(meta.GetNamespace()), Name: meta.GetName(), UID: meta.GetUID(),
		ResourceVersion: meta.GetResourceVersion(), Created: meta.GetCreationTimestamp().Time,
		Terminating: meta.GetDeletionTimestamp() != nil, Finalizers: internAll(meta.GetFinalizers()),
		Labels: internLabels(meta.GetLabels()), Marks: marks(meta.GetAnnotations()),
	}
	for _, ref := range meta.GetOwnerReferences() {
		o.Owners = append(o.Owners, plan.Owner{
			APIVersion: intern(ref.APIVersion), Kind: intern(ref.Kind), Name: intern(ref.Name), UID: types.UID(intern(string(ref.UID))),
			Controller: isTrue(ref.Controller), Blocks: isTrue(ref.BlockOwnerDeletion),
		})
	}
	return o
}

func marks(annotations map[string]string) *plan.Marks {
	application, _, _ := strings.Cut(annotations["argocd.argoproj.io/tracking-id"], ":")
	_, policy := annotations[plan.HelmResourcePolicy]
	found := plan.Marks{
		HelmRelease:     intern(annotations["meta.helm.sh/release-name"]),
		HelmNamespace:   intern(annotations["meta.helm.sh/release-namespace"]),
		HelmKeep:        policy,
		HelmHook:        annotations["helm.sh/hook"] != "",
		ArgoApplication: intern(application),
	}
	if found == (plan.Marks{}) {
		return nil
	}
	return new(found)
}

// use records a reference, once. An empty name refers to nothing.
func use(o *plan.Object, kind schema.GroupKind, namespace, name string, as plan.Usage) {
	if name == "" {
		return
	}
	next := plan.Use{Key: plan.Key{Kind: kind, Namespace: intern(namespace), Name: intern(name)}, As: as}
	if !slices.Contains(o.Uses, next) {
		o.Uses = append(o.Uses, next)
	}
}

func isTrue(b *bool) bool { return b != nil && *b }

func orEmpty(s *string) string {
	if s == nil {
		return ""
	}
	return *s
}
