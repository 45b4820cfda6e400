// Package index keeps a reduced copy of every object in a cluster, by watches, and gives plans a view of it.
package index

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/resourceversion"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// discoveryLag is how long discovery may take to show a change to a CRD or an APIService.
const discoveryLag = 2 * time.Second

// Index holds the one reduced copy of every watched object, and knows which kinds are current.
type Index struct {
	api *kube.Client
	log *slog.Logger

	mu    sync.RWMutex
	graph *plan.Graph
	// states has every watched kind.
	states map[*plan.Resource]feedState
	// healthy has those whose watch runs. It is replaced, never changed, so that views can keep it.
	healthy map[*plan.Resource]bool

	// running, kindsCurrent and the times are read without the lock, which a large plan may hold for a while.
	running, kindsCurrent       atomic.Bool
	kindsChanged, rightsChanged atomic.Pointer[time.Time]
	// rediscover asks Run to look at discovery.
	rediscover chan struct{}

	subscribers subscribers
}

type feedState int

const (
	feedStarting feedState = iota
	feedHealthy
	feedBroken
)

// New returns an empty index, which Run fills.
func New(api *kube.Client, log *slog.Logger) *Index {
	x := &Index{api: api, log: log, graph: plan.NewGraph(), states: map[*plan.Resource]feedState{}, rediscover: make(chan struct{}, 1)}
	x.kindsChanged.Store(new(time.Time))
	x.rightsChanged.Store(new(time.Time))
	return x
}

// RightsChanged returns when RBAC was last seen to change, if it is being watched at all.
func (x *Index) RightsChanged() (at time.Time, watched bool) {
	return *x.rightsChanged.Load(), x.running.Load()
}

// Find returns the object that the index has under a name, or nil. It may be out of date.
func (x *Index) Find(key plan.Key) *plan.Object {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return x.graph.Find(key)
}

// Count returns how many objects the index has in a place, and whether it is watching their kind.
func (x *Index) Count(at kube.Place) (count int, watched bool) {
	x.mu.RLock()
	defer x.mu.RUnlock()
	return len(x.graph.OfKind(at.Resource.GroupKind(), at.Namespace)), x.healthy[at.Resource]
}

// FollowsDiscovery reports whether the latest catalog can be trusted without asking the cluster: the index would
// have seen a kind come or go, and has not lately.
func (x *Index) FollowsDiscovery() bool {
	return x.kindsCurrent.Load() && time.Since(*x.kindsChanged.Load()) > discoveryLag
}

// lend runs fn on the view, with the index behind it for the kinds that have been healthy throughout the Read.
func (x *Index) lend(v *view, fn func(plan.View) error) error {
	x.mu.RLock()
	defer x.mu.RUnlock()
	indexed := x.healthy
	if v.index != nil {
		indexed = maps.Clone(indexed)
		maps.DeleteFunc(indexed, func(r *plan.Resource, _ bool) bool { return !v.indexed[r] })
	}
	v.index, v.indexed, v.unindexed = x.graph, indexed, nil
	for _, r := range v.catalog.Tracked {
		if !indexed[r] {
			v.unindexed = append(v.unindexed, r)
		}
	}
	served := len(v.catalog.Tracked) - len(v.unindexed)
	if served != len(indexed) { // The index still has a kind, or a version of one, that the catalog has dropped.
		v.indexed = maps.Clone(indexed)
		maps.DeleteFunc(v.indexed, func(r *plan.Resource, _ bool) bool { return v.catalog.Resource(r.GroupKind()) != r })
	}
	v.mixed = served != len(x.states)
	clear(v.swept)
	return fn(v)
}

// reached reports whether the index has each object, of the kinds that it answers for, in that version or a later one.
func (x *Index) reached(objects []*plan.Object) bool {
	x.mu.RLock()
	defer x.mu.RUnlock()
	for _, want := range objects {
		if !x.healthy[want.Resource] {
			continue
		}
		if have := x.graph.Find(want.Key()); have == nil || have.UID != want.UID || have.ResourceVersion != want.ResourceVersion && !newer(have, want) {
			return false
		}
	}
	return true
}

// newer reports whether a is known to have been written after b, which is of the same kind.
func newer(a, b *plan.Object) bool {
	order, err := resourceversion.CompareResourceVersion(a.ResourceVersion, b.ResourceVersion)
	return err == nil && order > 0
}

// putListed stores a page of a list, which is the truth whatever the index held.
func (x *Index) putListed(page []*plan.Object) {
	var changes []change
	x.mu.Lock()
	for _, obj := range page {
		changes = x.put(changes, obj)
	}
	x.mu.Unlock()
	x.announce(changes)
}

// putWatched stores an object from a watch, unless the kind's other watch has already brought its successor.
func (x *Index) putWatched(obj *plan.Object) {
	var changes []change
	x.mu.Lock()
	if holder := x.graph.Find(obj.Key()); holder == nil || holder.UID == obj.UID || !newer(holder, obj) {
		changes = x.put(nil, obj)
	}
	x.mu.Unlock()
	x.announce(changes)
}

func (x *Index) put(changes []change, obj *plan.Object) []change {
	old := x.graph.Find(obj.Key())
	switch {
	case old == nil:
	case old.UID != obj.UID:
		changes, old = x.noting(changes, change{Event: Event{Object: old, Deleted: true}}), nil
	case old.ResourceVersion == obj.ResourceVersion && obj.ResourceVersion != "":
		return changes
	}
	x.graph.Put(obj)
	return x.noting(changes, change{Event{Object: obj}, old})
}

// noting adds a change, unless it is a mirror's. Subscribers go by UID, and a mirror can go while its original stays.
func (x *Index) noting(changes []change, next change) []change {
	if next.Object.Mirrors(x.graph.Get(next.Object.UID)) {
		return changes
	}
	return append(changes, next)
}

// remove forgets objects of one kind that are proved gone.
func (x *Index) remove(objects ...*plan.Object) {
	var changes []change
	x.mu.Lock()
	for _, obj := range objects {
		changes = x.noting(changes, change{Event{Object: obj, Deleted: true}, x.graph.Get(obj.UID)})
		x.graph.Remove(obj)
	}
	x.mu.Unlock()
	x.announce(changes)
}

// prune removes the objects of a kind that a whole list of it lacked.
func (x *Index) prune(r *plan.Resource, listed map[types.UID]bool) {
	x.mu.RLock()
	gone := slices.DeleteFunc(x.graph.OfKind(r.GroupKind(), ""), func(o *plan.Object) bool { return listed[o.UID] })
	x.mu.RUnlock()
	x.remove(gone...)
}

func (x *Index) announce(changes []change) {
	if len(changes) == 0 {
		return
	}
	switch kind := changes[0].Object.Resource.GroupKind(); {
	case kind == plan.KindCRD, kind == plan.KindAPIService:
		x.kindsChanged.Store(new(time.Now()))
		select {
		case x.rediscover <- struct{}{}:
		default:
		}
	case kind.Group == rbacv1.GroupName:
		x.rightsChanged.Store(new(time.Now()))
	}
	x.subscribers.notify(changes)
}

func (x *Index) setState(r *plan.Resource, state feedState) {
	x.mu.Lock()
	defer x.mu.Unlock()
	if old, known := x.states[r]; !known || old != state {
		x.states[r] = state
		x.recount()
	}
}

// drop forgets a kind. That says nothing of its objects, so subscribers are not told.
func (x *Index) drop(r *plan.Resource) {
	x.mu.Lock()
	defer x.mu.Unlock()
	for _, obj := range x.graph.OfKind(r.GroupKind(), "") {
		x.graph.Remove(obj)
	}
	delete(x.states, r)
	x.recount()
}

func (x *Index) recount() {
	x.healthy = make(map[*plan.Resource]bool, len(x.states))
	definers := 0
	for r, state := range x.states {
		if state != feedHealthy {
			continue
		}
		x.healthy[r] = true
		if kind := r.GroupKind(); kind == plan.KindCRD || kind == plan.KindAPIService {
			definers++
		}
	}
	x.kindsCurrent.Store(definers == 2)
}

// Health says how much the index holds, and which kinds it cannot watch.
func (x *Index) Health() deletion.IndexHealth {
	x.mu.RLock()
	defer x.mu.RUnlock()
	health := deletion.IndexHealth{Synced: x.running.Load(), Kinds: len(x.states), Objects: x.graph.Len(), Unhealthy: []string{}}
	for r, state := range x.states {
		health.Synced = health.Synced && state != feedStarting
		if state != feedHealthy {
			health.Unhealthy = append(health.Unhealthy, r.GroupResource().String())
		}
	}
	slices.Sort(health.Unhealthy)
	health.Healthy = health.Synced && len(health.Unhealthy) == 0
	return health
}
