package index

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/plan"
)

// source is the questions that span kinds. The index's graph answers them, and so do a view's lists.
type source interface {
	Dependents(owner *plan.Object) []*plan.Object
	InNamespace(namespace string) []*plan.Object
	Users(key plan.Key) []*plan.Object
}

// listed holds what one view has listed. It answers as a plan.Graph does, but is several times cheaper to fill, which
// every real deletion does: it only grows, and has no snapshots.
type listed struct {
	byPlace    map[schema.GroupKind]map[string]map[string]*plan.Object
	byUID      map[types.UID]*plan.Object
	dependents map[types.UID][]*plan.Object
	users      map[plan.Key][]*plan.Object
}

func newListed() *listed {
	return &listed{
		byPlace: map[schema.GroupKind]map[string]map[string]*plan.Object{}, byUID: map[types.UID]*plan.Object{},
		dependents: map[types.UID][]*plan.Object{}, users: map[plan.Key][]*plan.Object{},
	}
}

// put adds an object, unless its name is taken.
func (l *listed) put(o *plan.Object) {
	kind := o.Resource.GroupKind()
	namespaces := l.byPlace[kind]
	if namespaces == nil {
		namespaces = map[string]map[string]*plan.Object{}
		l.byPlace[kind] = namespaces
	}
	names := namespaces[o.Namespace]
	if names == nil {
		names = map[string]*plan.Object{}
		namespaces[o.Namespace] = names
	}
	if names[o.Name] != nil {
		return
	}
	if names[o.Name] = o; !o.Mirrors(l.byUID[o.UID]) {
		l.byUID[o.UID] = o
	}
	for _, owner := range o.Owners {
		l.dependents[owner.UID] = appendOnce(l.dependents[owner.UID], o)
	}
	for _, use := range o.Uses {
		l.users[use.Key] = appendOnce(l.users[use.Key], o)
	}
}

// appendOnce is for an object that names a key twice, and so comes twice in a row.
func appendOnce(objects []*plan.Object, o *plan.Object) []*plan.Object {
	if n := len(objects); n > 0 && objects[n-1] == o {
		return objects
	}
	return append(objects, o)
}

// withoutKind returns what is left once a kind is forgotten.
func (l *listed) withoutKind(forgotten schema.GroupKind) *listed {
	if l.byPlace[forgotten] == nil {
		return l
	}
	rest := newListed()
	for kind := range l.byPlace {
		if kind != forgotten {
			for _, o := range l.OfKind(kind, "") {
				rest.put(o)
			}
		}
	}
	return rest
}

func (l *listed) Find(key plan.Key) *plan.Object { return l.byPlace[key.Kind][key.Namespace][key.Name] }

func (l *listed) OfKind(kind schema.GroupKind, namespace string) (found []*plan.Object) {
	if namespace != "" {
		return slices.Collect(maps.Values(l.byPlace[kind][namespace]))
	}
	for _, names := range l.byPlace[kind] {
		found = slices.AppendSeq(found, maps.Values(names))
	}
	return found
}

func (l *listed) isMirror(o *plan.Object) bool { return l.byUID[o.UID] != o }

func (l *listed) Dependents(owner *plan.Object) []*plan.Object {
	return without(l.dependents[owner.UID], func(o *plan.Object) bool { return !owner.CanOwn(o) || l.isMirror(o) })
}

func (l *listed) InNamespace(namespace string) (found []*plan.Object) {
	for _, namespaces := range l.byPlace {
		found = slices.AppendSeq(found, maps.Values(namespaces[namespace]))
	}
	return slices.DeleteFunc(found, l.isMirror)
}

func (l *listed) Users(key plan.Key) []*plan.Object { return without(l.users[key], l.isMirror) }
