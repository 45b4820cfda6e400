package index

import (
	"cmp"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

// view is the plan.View of one Read. Each kind comes whole from one source: the index, or else live lists.
type view struct {
	catalog *kube.Catalog
	reducer *reduce.Reducer
	fresh   []*plan.Object
	// latest is the index as it was when first asked for.
	latest func() *snapshot

	// index is nil in a read from lists alone. The kinds in indexed come from it, and mixed says that it holds others too.
	index   *plan.Graph
	indexed map[*plan.Resource]bool
	mixed   bool
	// confirmed are the kinds for which a live read has shown the index to be current.
	confirmed map[*plan.Resource]bool
	// unindexed are the tracked kinds that come from lists.
	unindexed []*plan.Resource

	listed  *listed
	done    map[kube.Scope]bool
	missing map[kube.Scope]bool
	// swept holds the namespaces in which every kind is done or missing; "" stands for the whole cluster.
	swept  map[string]bool
	unread []plan.Unread

	releases     details[*plan.Release]
	configMaps   details[map[string]string]
	argoClusters details[[]plan.ArgoCluster]
}

func newView(cat *kube.Catalog, reducer *reduce.Reducer, fresh []*plan.Object, latest func() *snapshot) *view {
	v := &view{
		catalog: cat, reducer: reducer, fresh: fresh, latest: sync.OnceValue(latest), unindexed: cat.Tracked, confirmed: map[*plan.Resource]bool{},
		listed: newListed(), done: map[kube.Scope]bool{}, missing: map[kube.Scope]bool{}, swept: map[string]bool{},
	}
	for _, gv := range cat.Down {
		v.unread = append(v.unread, plan.Unread{GroupVersion: gv, Cause: kube.GroupDown})
	}
	slices.SortFunc(v.unread, compareUnread)
	return v
}

// takeFrom has the snapshot answer for those of the kinds that are healthy in it, and that the catalog still has.
func (v *view) takeFrom(snap *snapshot, kinds map[*plan.Resource]bool) {
	v.index, v.indexed, v.unindexed = snap.Graph, make(map[*plan.Resource]bool, len(kinds)), nil
	for _, r := range v.catalog.Tracked {
		if kinds[r] && snap.healthy[r] {
			v.indexed[r] = true
		} else {
			v.unindexed = append(v.unindexed, r)
		}
	}
	v.mixed = len(v.indexed) != snap.kinds
	clear(v.swept)
}

func (v *view) Resource(apiVersion, kind string) (*plan.Resource, bool) {
	r := v.catalog.Served(schema.FromAPIVersionAndKind(apiVersion, kind))
	return r, r != nil
}

func (v *view) Find(key plan.Key) *plan.Object {
	r := v.catalog.Resource(key.Kind)
	switch {
	case r == nil || r.Namespaced != (key.Namespace != ""):
		return nil
	case v.indexed[r]:
		return v.index.Find(key)
	case kube.IsEvent(key.Kind):
		v.need(kube.Scope{Place: kube.PlaceOf(r, key.Namespace), Name: key.Name})
	case v.catalog.Listable(key.Kind):
		v.need(kube.Scope{Place: kube.PlaceOf(r, key.Namespace)})
	}
	return v.listed.Find(key)
}

func (v *view) Dependents(owner *plan.Object) []*plan.Object {
	v.needAround(owner.Namespace)
	return v.gather(func(g source) []*plan.Object { return g.Dependents(owner) })
}

func (v *view) InNamespace(namespace string) []*plan.Object {
	for _, r := range v.unindexed {
		if r.Namespaced == (namespace != "") {
			v.need(kube.Scope{Place: kube.PlaceOf(r, namespace)})
		}
	}
	return v.gather(func(g source) []*plan.Object { return g.InNamespace(namespace) })
}

func (v *view) OfKind(kind schema.GroupKind, namespace string) []*plan.Object {
	r := v.catalog.Resource(kind)
	switch {
	case !v.catalog.Listable(kind) || kube.IsEvent(kind):
		return nil
	case v.indexed[r]:
		return v.index.OfKind(kind, namespace)
	}
	v.need(kube.Scope{Place: kube.PlaceOf(r, namespace)})
	return v.listed.OfKind(kind, namespace)
}

func (v *view) Users(key plan.Key) []*plan.Object {
	if len(v.unindexed) > 0 {
		scopes := v.reducer.UsersOf(key)
		if v.reducer.IndexOnly(key.Kind) || v.reducer.Advisory(key.Kind) && !slices.ContainsFunc(scopes, v.unwatched) {
			return v.latest().Users(key)
		}
		for _, users := range scopes {
			if users.Kind == plan.AnyKind {
				v.needAround(users.Namespace)
			} else if r := v.catalog.Resource(users.Kind); r != nil && !v.indexed[r] {
				v.need(kube.Scope{Place: kube.PlaceOf(r, users.Namespace)})
			}
		}
	}
	return v.gather(func(g source) []*plan.Object { return g.Users(key) })
}

func (v *view) unwatched(in reduce.Scope) bool {
	r := v.catalog.Resource(in.Kind)
	return r != nil && !v.latest().healthy[r]
}

func (v *view) Rules() *plan.RuleSet { return v.reducer.Rules() }

func (v *view) Version() string { return v.catalog.Version }

func (v *view) Unread() []plan.Unread { return v.unread }

// needAround needs all that an object in the namespace can own: its neighbours and what is in no namespace.
// An object that is in none can own anything at all.
func (v *view) needAround(namespace string) {
	if len(v.unindexed) == 0 || v.swept[namespace] || v.swept[""] {
		return
	}
	v.swept[namespace] = true
	for _, r := range v.unindexed {
		v.need(kube.Scope{Place: kube.PlaceOf(r, namespace)})
	}
}

func (v *view) need(in kube.Scope) {
	if !v.done[in] && !v.done[kube.Scope{Place: kube.Place{Resource: in.Resource}}] {
		v.missing[in] = true
	}
}

// gather joins what the two sources answer to one question about several kinds.
func (v *view) gather(ask func(source) []*plan.Object) []*plan.Object {
	// A kind that no cascade reaches may have been listed to find an owner, and part of another before it was confirmed.
	listed := without(ask(v.listed), func(o *plan.Object) bool {
		kind := o.Resource.GroupKind()
		return !v.catalog.Tracks(kind) || v.indexed[v.catalog.Resource(kind)]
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
		without(indexed, func(o *plan.Object) bool { return o.Mirrors(v.listed.byUID[o.UID]) }),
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
func (v *view) add(in kube.Scope, objects []*plan.Object) {
	v.done[in] = true
	if in.Namespace == "" && in.Name == "" {
		v.listed = v.listed.withoutKind(in.Resource.GroupKind())
	}
	for _, obj := range objects {
		v.listed.put(obj)
	}
}

// fail notes a list that could not be had. The fresh objects are then all that is known of its kind.
func (v *view) fail(in kube.Scope, unread plan.Unread) {
	v.done[in] = true
	for _, obj := range v.fresh {
		if obj.Resource.GroupKind() == in.Resource.GroupKind() && v.listed.byUID[obj.UID] == nil {
			v.listed.put(obj)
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
