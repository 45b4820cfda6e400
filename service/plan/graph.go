package plan

import (
	"cmp"
	"encoding/binary"
	"maps"
	"slices"
	"sort"
	"strings"

	"github.com/tidwall/btree"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"
)

// Graph holds objects with the indexes that a View needs. It is not locked: reads may run together, but not beside a
// write or a Snapshot.
//
// An aggregated API may show another kind's object under the same UID, as OpenShift shows a Namespace as a Project.
// Such a mirror is found by its name and kind, and in no other way.
type Graph struct {
	byName map[schema.GroupKind]*btree.BTreeG[nameEntry]
	// byUID has each object under its own UID, and dependents under those of its owners.
	byUID, dependents *btree.BTreeG[uidEntry]
	users             *btree.BTreeG[useEntry]
	mirrors           int
}

// In a search, an entry without an object comes before all others of its key.
type (
	nameEntry struct {
		namespace, name string
		object          *Object
	}
	uidEntry struct {
		// lead is the start of uid, so that a search seldom has to fetch the rest from memory.
		lead   uint64
		uid    *types.UID
		object *Object
	}
	useEntry struct {
		key    *Key
		object *Object
	}
)

func entryAt(uid *types.UID, o *Object) uidEntry {
	var lead [8]byte
	copy(lead[:], *uid)
	return uidEntry{binary.BigEndian.Uint64(lead[:]), uid, o}
}

func newTree[T any](compare func(a, b T) int) *btree.BTreeG[T] {
	return btree.NewBTreeGOptions(func(a, b T) bool { return compare(a, b) < 0 }, btree.Options{NoLocks: true})
}

func compareNames(a, b nameEntry) int {
	if a.namespace != b.namespace {
		return strings.Compare(a.namespace, b.namespace)
	}
	return strings.Compare(a.name, b.name)
}

func compareUIDs(a, b uidEntry) int {
	if a.lead != b.lead {
		return cmp.Compare(a.lead, b.lead)
	}
	if order := cmp.Compare(*a.uid, *b.uid); order != 0 {
		return order
	}
	return compareEntered(a.object, b.object)
}

func compareUses(a, b useEntry) int {
	if *a.key == *b.key {
		return compareEntered(a.object, b.object)
	}
	if a.key.Name != b.key.Name {
		return strings.Compare(a.key.Name, b.key.Name)
	}
	return cmp.Or(strings.Compare(a.key.Namespace, b.key.Namespace),
		strings.Compare(a.key.Kind.Kind, b.key.Kind.Kind), strings.Compare(a.key.Kind.Group, b.key.Kind.Group))
}

func compareEntered(a, b *Object) int {
	switch {
	case a == b:
		return 0
	case a == nil:
		return -1
	case b == nil:
		return 1
	}
	return compareObjects(a, b)
}

// NewGraph returns an empty graph.
func NewGraph() *Graph {
	return &Graph{
		byName: map[schema.GroupKind]*btree.BTreeG[nameEntry]{},
		byUID:  newTree(compareUIDs), dependents: newTree(compareUIDs), users: newTree(compareUses),
	}
}

// Snapshot returns a graph that later writes to this one do not touch. Its cost grows with the kinds, not the objects.
func (g *Graph) Snapshot() *Graph {
	byName := maps.Clone(g.byName)
	for kind, names := range byName {
		byName[kind] = names.Copy()
	}
	return &Graph{byName: byName, byUID: g.byUID.Copy(), dependents: g.dependents.Copy(), users: g.users.Copy(), mirrors: g.mirrors}
}

// Put adds an object, in place of any of its kind with the same UID or the same name. It must not be modified afterwards.
func (g *Graph) Put(o *Object) {
	g.Remove(o)
	if replaced := g.Find(o.Key()); replaced != nil {
		g.Remove(replaced)
	}
	kind := o.Resource.GroupKind()
	if g.byName[kind] == nil {
		g.byName[kind] = newTree(compareNames)
	}
	if g.Get(o.UID) != nil {
		g.mirrors++
	}
	g.byName[kind].Set(nameEntry{o.Namespace, o.Name, o})
	g.byUID.Set(entryAt(&o.UID, o))
	for i := range o.Owners {
		g.dependents.Set(entryAt(&o.Owners[i].UID, o))
	}
	for i := range o.Uses {
		g.users.Set(useEntry{&o.Uses[i].Key, o})
	}
}

// Remove drops the object that has this one's kind and UID, if it is there.
func (g *Graph) Remove(gone *Object) {
	kind, all := gone.Resource.GroupKind(), under(g.byUID, gone.UID)
	at := slices.IndexFunc(all, func(o *Object) bool { return o.is(kind) })
	if at < 0 {
		return
	}
	o := all[at]
	if len(all) > 1 {
		g.mirrors--
	}
	if g.byName[kind].Delete(nameEntry{o.Namespace, o.Name, o}); g.byName[kind].Len() == 0 {
		delete(g.byName, kind)
	}
	g.byUID.Delete(entryAt(&o.UID, o))
	for i := range o.Owners {
		g.dependents.Delete(entryAt(&o.Owners[i].UID, o))
	}
	for i := range o.Uses {
		g.users.Delete(useEntry{&o.Uses[i].Key, o})
	}
}

func under(tree *btree.BTreeG[uidEntry], uid types.UID) (found []*Object) {
	from := entryAt(&uid, nil)
	tree.Ascend(from, func(entry uidEntry) bool {
		within := entry.lead == from.lead && *entry.uid == uid
		if within {
			found = append(found, entry.object)
		}
		return within
	})
	return found
}

// Get returns the object with this UID, or nil.
func (g *Graph) Get(uid types.UID) (original *Object) {
	for _, o := range under(g.byUID, uid) {
		if !o.Mirrors(original) {
			original = o
		}
	}
	return original
}

func (g *Graph) originals(objects []*Object) []*Object {
	if g.mirrors == 0 {
		return objects
	}
	return slices.DeleteFunc(objects, func(o *Object) bool { return g.Get(o.UID) != o })
}

// Len is the number of objects.
func (g *Graph) Len() int { return g.byUID.Len() - g.mirrors }

// Count is the length of OfKind, without its cost.
func (g *Graph) Count(kind schema.GroupKind, namespace string) int {
	names := g.byName[kind]
	if names == nil {
		return 0
	}
	if namespace == "" {
		return names.Len()
	}
	before := func(limit string) int {
		return sort.Search(names.Len(), func(i int) bool {
			entry, _ := names.GetAt(i)
			return entry.namespace >= limit
		})
	}
	return before(namespace+"\x00") - before(namespace)
}

// Find implements View.
func (g *Graph) Find(key Key) *Object {
	if names := g.byName[key.Kind]; names != nil {
		entry, _ := names.Get(nameEntry{namespace: key.Namespace, name: key.Name})
		return entry.object
	}
	return nil
}

// Dependents implements View.
func (g *Graph) Dependents(owner *Object) []*Object {
	return g.originals(slices.DeleteFunc(under(g.dependents, owner.UID), func(o *Object) bool { return !owner.CanOwn(o) }))
}

// InNamespace implements View.
func (g *Graph) InNamespace(namespace string) (found []*Object) {
	for _, names := range g.byName {
		found = appendWithin(found, names, namespace, false)
	}
	return g.originals(found)
}

// OfKind implements View.
func (g *Graph) OfKind(kind schema.GroupKind, namespace string) []*Object {
	if names := g.byName[kind]; names != nil {
		return appendWithin(nil, names, namespace, namespace == "")
	}
	return nil
}

func appendWithin(found []*Object, names *btree.BTreeG[nameEntry], namespace string, andBeyond bool) []*Object {
	names.Ascend(nameEntry{namespace: namespace}, func(entry nameEntry) bool {
		within := andBeyond || entry.namespace == namespace
		if within {
			found = append(found, entry.object)
		}
		return within
	})
	return found
}

// Users implements View.
func (g *Graph) Users(key Key) (found []*Object) {
	g.users.Ascend(useEntry{key: &key}, func(entry useEntry) bool {
		if *entry.key == key {
			found = append(found, entry.object)
		}
		return *entry.key == key
	})
	return g.originals(found)
}
