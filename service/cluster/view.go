package cluster

import (
	"cmp"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

// view is the plan.View of one Read. Each kind comes whole from one source: the index, or else live lists.
type view struct {
	catalog *catalog
	fresh   []*plan.Object

	// index is nil in a live read. The kinds in indexed come from it, and mixed says that it holds others too.
	index   *plan.Graph
	indexed map[*plan.Resource]bool
	mixed   bool
	// unindexed are the tracked kinds that come from lists.
	unindexed []*plan.Resource

	listed  *plan.Graph
	done    map[scope]bool
	missing map[scope]bool
	// swept holds the namespaces in which every kind is done or missing; "" stands for the whole cluster.
	swept  map[string]bool
	unread []plan.Unread
}

func newView(cat *catalog, fresh []*plan.Object) *view {
	v := &view{
		catalog: cat, fresh: fresh, unindexed: cat.tracked,
		listed: plan.NewGraph(), done: map[scope]bool{}, missing: map[scope]bool{}, swept: map[string]bool{},
	}
	for _, gv := range cat.down {
		v.unread = append(v.unread, plan.Unread{GroupVersion: gv, Cause: groupDown})
	}
	slices.SortFunc(v.unread, compareUnread)
	return v
}

func (v *view) Resource(apiVersion, kind string) (*plan.Resource, bool) {
	if k := v.catalog.served[schema.FromAPIVersionAndKind(apiVersion, kind)]; k != nil {
		return k.resource, true
	}
	return nil, false
}

func (v *view) Find(key plan.Key) *plan.Object {
	k := v.catalog.byKind[key.Kind]
	switch {
	case k == nil || k.resource.Namespaced != (key.Namespace != ""):
		return nil
	case v.indexed[k.resource]:
		return v.index.Find(key)
	case isEvent(key.Kind):
		v.need(scope{place: place{k.resource, key.Namespace}, name: key.Name})
	case k.listable:
		v.need(scope{place: place{k.resource, key.Namespace}})
	}
	return v.listed.Find(key)
}

func (v *view) Dependents(owner *plan.Object) []*plan.Object {
	v.needAround(owner.Namespace)
	return v.gather(func(g *plan.Graph) []*plan.Object { return g.Dependents(owner) })
}

func (v *view) InNamespace(namespace string) []*plan.Object {
	for _, r := range v.unindexed {
		if r.Namespaced == (namespace != "") {
			v.need(scope{place: place{r, namespace}})
		}
	}
	return v.gather(func(g *plan.Graph) []*plan.Object { return g.InNamespace(namespace) })
}

func (v *view) OfKind(kind schema.GroupKind, namespace string) []*plan.Object {
	k := v.catalog.byKind[kind]
	switch {
	case k == nil || !k.listable || isEvent(kind):
		return nil
	case v.indexed[k.resource]:
		return v.index.OfKind(kind, namespace)
	}
	v.need(scope{place: placeOf(k.resource, namespace)})
	return v.listed.OfKind(kind, namespace)
}

func (v *view) Users(key plan.Key) []*plan.Object {
	if len(v.unindexed) > 0 {
		for _, users := range reduce.UsersOf(key) {
			if r := v.catalog.resource(users.Kind); r != nil && !v.indexed[r] {
				v.need(scope{place: placeOf(r, users.Namespace)})
			}
		}
	}
	return v.gather(func(g *plan.Graph) []*plan.Object { return g.Users(key) })
}

func (v *view) Unread() []plan.Unread { return v.unread }

// needAround needs all that an object in the namespace can own: its neighbours and what is in no namespace.
// An object that is in none can own anything at all.
func (v *view) needAround(namespace string) {
	if len(v.unindexed) == 0 || v.swept[namespace] || v.swept[""] {
		return
	}
	v.swept[namespace] = true
	for _, r := range v.unindexed {
		v.need(scope{place: placeOf(r, namespace)})
	}
}

func (v *view) need(in scope) {
	if !v.done[in] && !v.done[scope{place: place{resource: in.resource}}] {
		v.missing[in] = true
	}
}

// gather joins what the two sources answer to one question about several kinds.
func (v *view) gather(ask func(*plan.Graph) []*plan.Object) []*plan.Object {
	// A kind that no cascade reaches may have been listed to find an owner.
	listed := without(ask(v.listed), func(o *plan.Object) bool {
		k := v.catalog.byKind[o.Resource.GroupKind()]
		return k == nil || !k.isTracked
	})
	if v.index == nil {
		return listed
	}
	indexed := ask(v.index)
	if v.mixed {
		indexed = without(indexed, func(o *plan.Object) bool { return !v.indexed[o.Resource] })
	}
	if len(listed) == 0 {
		return indexed
	}
	return slices.Concat(
		without(indexed, func(o *plan.Object) bool { return o.Mirrors(v.listed.Get(o.UID)) }),
		without(listed, func(o *plan.Object) bool {
			original := v.index.Get(o.UID)
			return o.Mirrors(original) && v.indexed[original.Resource]
		}))
}

// without leaves its argument as it is.
func without(objects []*plan.Object, drop func(*plan.Object) bool) []*plan.Object {
	if !slices.ContainsFunc(objects, drop) {
		return objects
	}
	return slices.DeleteFunc(slices.Clone(objects), drop)
}

// add takes in the result of a list, in place of any narrower one.
func (v *view) add(in scope, objects []*plan.Object) {
	v.done[in] = true
	if in.namespace == "" && in.name == "" {
		for _, old := range v.listed.OfKind(in.resource.GroupKind(), "") {
			v.listed.Remove(old)
		}
	}
	for _, obj := range objects {
		v.listed.Put(obj)
	}
}

// fail notes a list that could not be had. The fresh objects are then all that is known of its kind.
func (v *view) fail(in scope, unread plan.Unread) {
	v.done[in] = true
	for _, obj := range v.fresh {
		if obj.Resource.GroupKind() == in.resource.GroupKind() && v.listed.Get(obj.UID) == nil {
			v.listed.Put(obj)
		}
	}
	if i, known := slices.BinarySearchFunc(v.unread, unread, compareUnread); !known {
		v.unread = slices.Insert(v.unread, i, unread)
	}
}

func compareUnread(a, b plan.Unread) int {
	resource := func(u plan.Unread) string {
		if u.Resource == nil {
			return ""
		}
		return u.Resource.Resource
	}
	return cmp.Or(cmp.Compare(a.GroupVersion.String(), b.GroupVersion.String()), cmp.Compare(resource(a), resource(b)))
}
