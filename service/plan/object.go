package plan

import (
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
)

// Object is a Kubernetes object reduced to what decides its fate. It never holds a Secret's values.
type Object struct {
	Resource        *Resource
	Namespace, Name string
	UID             types.UID
	ResourceVersion string
	Created         time.Time
	Terminating     bool
	Labels          map[string]string
	Finalizers      []string
	Owners          []Owner
	// Uses are the objects that its spec refers to.
	Uses []Use
}

// Use is a reference in an object's spec.
type Use struct {
	Key
	// As says how it is used, as in "a volume".
	As string
}

// Key is the name by which other objects refer to it.
func (o *Object) Key() Key {
	return Key{Kind: o.Resource.GroupKind(), Namespace: o.Namespace, Name: o.Name}
}

// Ref identifies it in a plan or a result.
func (o *Object) Ref() deletion.ObjectRef {
	return deletion.ObjectRef{
		APIVersion: o.Resource.GroupVersion().String(), Kind: o.Resource.Kind, Resource: o.Resource.Resource,
		Namespace: o.Namespace, Name: o.Name, UID: o.UID,
	}
}

// String names it in a sentence.
func (o *Object) String() string { return o.Ref().String() }

// HasFinalizer reports whether it carries this finalizer.
func (o *Object) HasFinalizer(name string) bool { return slices.Contains(o.Finalizers, name) }
