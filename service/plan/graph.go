package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Graph holds objects with the indexes that a View needs. It is not locked: reads may run together, but not beside a
// write, and a slice that it returned is good only until the next write.
//
// An aggregated API may show another kind's object under the same UID, as OpenShift shows a Namespace as a Project.
// Such a mirror is found by its name and kind, and in no other way.
type Graph struct {
	byUID   map[types.UID]*Object
	mirrors map[types.UID][]*Object
	// byName is keyed by kind, then namespace, then name.
	byName     map[schema.GroupKind]map[string]map[string]*Object
	dependents index[types.UID]
	users      index[Key]
}

// NewGraph returns an empty graph.
func NewGraph() *Graph {
	return &Graph{
		byUID:      map[types.UID]*Object{},
		mirrors:    map[types.UID][]*Object{},
		byName:     map[schema.GroupKind]map[string]map[string]*Object{},
		dependents: index[types.UID]{},
		users:      index[Key]{},
	}
}

// Put adds an object, in place of any of its kind with the same UID or the same name. It must not be modified afterwards.
func (g *Graph) Put(o *Object) {
	key := o.Key()
	g.Remove(o)
	if replaced := g.Find(key); replaced != nil {
		g.Remove(replaced)
	}
	if g.byName[key.Kind] == nil {
		g.byName[key.Kind] = map[string]map[string]*Object{}
	}
	if g.byName[key.Kind][o.Namespace] == nil {
		g.byName[key.Kind][o.Namespace] = map[string]*Object{}
	}
	g.byName[key.Kind][o.Namespace][o.Name] = o
	g.link(o)
}

// link enters an object under its UID, or among the mirrors.
func (g *Graph) link(o *Object) {
	if holder := g.byUID[o.UID]; holder != nil {
		if o.Mirrors(holder) {
			g.mirrors[o.UID] = append(g.mirrors[o.UID], o)
			return
		}
		g.unlink(holder)
		g.mirrors[o.UID] = append(g.mirrors[o.UID], holder)
	}
	g.byUID[o.UID] = o
	for _, owner := range o.Owners {
		g.dependents.add(owner.UID, o)
	}
	for _, use := range o.Uses {
		g.users.add(use.Key, o)
	}
}

func (g *Graph) unlink(o *Object) {
	delete(g.byUID, o.UID)
	for _, owner := range o.Owners {
		g.dependents.remove(owner.UID, o)
	}
	for _, use := range o.Uses {
		g.users.remove(use.Key, o)
	}
}

// Remove drops the object that has this one's kind and UID, if it is there.
func (g *Graph) Remove(gone *Object) {
	kind, holder := gone.Resource.GroupKind(), g.byUID[gone.UID]
	if holder == nil {
		return
	}
	all := append([]*Object{holder}, g.mirrors[gone.UID]...)
	g.unlink(holder)
	delete(g.mirrors, gone.UID)
	for _, o := range all {
		if !o.is(kind) {
			g.link(o)
			continue
		}
		delete(g.byName[kind][o.Namespace], o.Name)
		if len(g.byName[kind][o.Namespace]) == 0 {
			delete(g.byName[kind], o.Namespace)
		}
		if len(g.byName[kind]) == 0 {
			delete(g.byName, kind)
		}
	}
}

// Get returns the object with this UID, or nil.
func (g *Graph) Get(uid types.UID) *Object { return g.byUID[uid] }

// Len is the number of objects.
func (g *Graph) Len() int { return len(g.byUID) }

// Find implements View.
func (g *Graph) Find(key Key) *Object { return g.byName[key.Kind][key.Namespace][key.Name] }

// Dependents implements View.
func (g *Graph) Dependents(owner *Object) []*Object {
	all := g.dependents.get(owner.UID)
	elsewhere := func(o *Object) bool { return o.Namespace != "" && o.Namespace != owner.Namespace }
	if owner.Namespace == "" || !slices.ContainsFunc(all, elsewhere) {
		return all
	}
	return slices.DeleteFunc(slices.Clone(all), elsewhere)
}

// InNamespace implements View.
func (g *Graph) InNamespace(namespace string) []*Object {
	var found []*Object
	for _, namespaces := range g.byName {
		found = slices.AppendSeq(found, maps.Values(namespaces[namespace]))
	}
	if len(g.mirrors) > 0 {
		found = slices.DeleteFunc(found, func(o *Object) bool { return g.byUID[o.UID] != o })
	}
	return found
}

// OfKind implements View.
func (g *Graph) OfKind(kind schema.GroupKind, namespace string) []*Object {
	if namespace != "" {
		return slices.Collect(maps.Values(g.byName[kind][namespace]))
	}
	var found []*Object
	for _, names := range g.byName[kind] {
		found = slices.AppendSeq(found, maps.Values(names))
	}
	return found
}

// Users implements View.
func (g *Graph) Users(key Key) []*Object { return g.users.get(key) }

// index maps a key to a set of objects. Most sets are tiny and a few are huge, so each is a slice that gains a table
// of positions only once searching it would be slow.
type index[K comparable] map[K]*objectSet

type objectSet struct {
	objects   []*Object
	positions map[*Object]int32
}

const searchedSetSize = 256

func (x index[K]) get(key K) []*Object {
	if set := x[key]; set != nil {
		return slices.Clip(set.objects)
	}
	return nil
}

func (x index[K]) add(key K, o *Object) {
	set := x[key]
	if set == nil {
		set = &objectSet{}
		x[key] = set
	}
	// An object that names a key twice adds itself twice in a row.
	if n := len(set.objects); n > 0 && set.objects[n-1] == o {
		return
	}
	if set.positions == nil && len(set.objects) == searchedSetSize {
		set.positions = map[*Object]int32{}
		for i, member := range set.objects {
			set.positions[member] = int32(i)
		}
	}
	if set.positions != nil {
		set.positions[o] = int32(len(set.objects))
	}
	set.objects = append(set.objects, o)
}

func (x index[K]) remove(key K, o *Object) {
	set := x[key]
	if set == nil {
		return
	}
	at, last := set.position(o), len(set.objects)-1
	if at < 0 {
		return
	}
	if set.positions != nil {
		set.positions[set.objects[last]] = int32(at)
		delete(set.positions, o)
	}
	set.objects[at], set.objects[last] = set.objects[last], nil
	set.objects = set.objects[:last]
	if last == 0 {
		delete(x, key)
	}
}

func (s *objectSet) position(o *Object) int {
	if s.positions == nil {
		return slices.Index(s.objects, o)
	}
	if at, ok := s.positions[o]; ok {
		return int(at)
	}
	return -1
}
