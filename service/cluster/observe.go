package cluster

import (
	"context"
	"errors"
	"net/http"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

const (
	// fewGets is the number of objects of one kind that are always read one by one.
	fewGets = 16
	// getCost is about how many objects a list brings for the price of one request.
	getCost = 40
)

// Sighting is what has become of one UID. Exactly one of Object, Gone and Err is set.
type Sighting struct {
	// Object is the object as it is now.
	Object *plan.Object
	// Gone is set only on proof: another UID under the name, a Status that names the object as not found, absence from
	// a live list, or the absence of its CRD.
	Gone bool
	// ReplacedBy is the UID of the object that now has its name.
	ReplacedBy types.UID
	// Err says why neither could be established.
	Err error
}

// Observe looks at objects live, and answers in the same order. It fails only when the whole cluster does.
func (c *Cluster) Observe(ctx context.Context, refs []deletion.ObjectRef) ([]Sighting, error) {
	found, err := c.lookUp(ctx, refs)
	if err != nil {
		return nil, err
	}
	sightings := make([]Sighting, len(refs))
	for i, ref := range refs {
		switch obj, err := found[i].object, found[i].err; {
		case err != nil:
			sightings[i].Err = err
		case ref.UID == "":
			sightings[i].Err = deletion.Errorf(deletion.CodeInvalidRequest, "%s has no UID to look for", ref)
		case obj == nil:
			sightings[i].Gone = true
		case obj.UID != ref.UID:
			sightings[i] = Sighting{Gone: true, ReplacedBy: obj.UID}
		default:
			sightings[i].Object = obj
		}
	}
	return sightings, nil
}

// holder is the object that has a name. With neither field set, it is proved that none has.
type holder struct {
	object *plan.Object
	err    error
}

// lookUp finds what now has each of the names.
func (c *Cluster) lookUp(ctx context.Context, refs []deletion.ObjectRef) ([]holder, error) {
	asked := time.Now()
	kinds := make([]schema.GroupKind, len(refs))
	for i, ref := range refs {
		kinds[i] = ref.GroupKind()
	}
	cat, err := c.catalogWith(ctx, kinds...)
	if err != nil {
		return nil, err
	}

	found := make([]holder, len(refs))
	byKind, unserved := map[*plan.Resource][]int{}, map[schema.GroupKind][]int{}
	for i, ref := range refs {
		switch r := cat.resource(kinds[i]); {
		case r == nil:
			unserved[kinds[i]] = append(unserved[kinds[i]], i)
		case ref.Name == "" || r.Namespaced && ref.Namespace == "":
			found[i].err = deletion.Errorf(deletion.CodeInvalidRequest, "%s lacks a name or a namespace", ref)
		default:
			byKind[r] = append(byKind[r], i)
		}
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(maxLists)
	// settle notes the failure of a read for some of the refs, unless it is the cluster's.
	settle := func(r *plan.Resource, some []int, err error) error {
		if errors.Is(err, errUnserved) {
			err = c.proveUndefined(groupCtx, refs[some[0]])
		} else if _, ofKind := errors.AsType[*unreadable](err); ofKind {
			err = c.explain(groupCtx, r, err)
		} else {
			return err
		}
		for _, i := range some {
			found[i].err = err
		}
		return nil
	}
	for _, some := range unserved {
		group.Go(func() error { return settle(nil, some, errUnserved) })
	}
	for r, all := range byKind {
		lists, singles := c.chooseReads(cat, r, refs, all)
		for _, i := range singles {
			group.Go(func() (err error) {
				found[i].object, err = c.get(groupCtx, placeOf(r, refs[i].Namespace), refs[i].Name)
				return settle(r, []int{i}, err)
			})
		}
		for at, some := range lists {
			group.Go(func() error {
				objects, err := c.list(groupCtx, scope{place: at}, asked)
				byKey := make(map[plan.Key]*plan.Object, len(objects))
				for _, obj := range objects {
					byKey[obj.Key()] = obj
				}
				for _, i := range some {
					key := plan.Key{Kind: kinds[i], Namespace: placeOf(r, refs[i].Namespace).namespace, Name: refs[i].Name}
					found[i].object = byKey[key]
				}
				return settle(r, some, err)
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, c.unavailable(ctx, err)
	}
	return found, nil
}

// chooseReads finds the cheapest way to read some of the refs, all of one kind: a GET each, a list of each namespace
// that has many, or one list of everything. The index says how long a list would be.
func (c *Cluster) chooseReads(cat *catalog, r *plan.Resource, refs []deletion.ObjectRef, all []int) (lists map[place][]int, singles []int) {
	if len(all) <= fewGets || !cat.byKind[r.GroupKind()].isTracked {
		return nil, all
	}
	lists = map[place][]int{}
	for _, i := range all {
		at := placeOf(r, refs[i].Namespace)
		lists[at] = append(lists[at], i)
	}
	c.index.mu.RLock()
	defer c.index.mu.RUnlock()
	listCost := func(namespace string) int { return getCost + len(c.index.graph.OfKind(r.GroupKind(), namespace)) }
	cost, places := 0, len(lists)
	for at, some := range lists {
		byList, byGets := listCost(at.namespace), getCost*len(some)
		if cost += min(byList, byGets); byGets <= byList {
			singles = append(singles, some...)
			delete(lists, at)
		}
	}
	if places > fewGets && c.index.healthy[r] && listCost("") < cost {
		return map[place][]int{{resource: r}: all}, nil
	}
	return lists, singles
}

// catalogWith returns a catalog that has the kinds, or else one that was just read.
func (c *Cluster) catalogWith(ctx context.Context, kinds ...schema.GroupKind) (*catalog, error) {
	cat := c.discovery.latest.Load()
	complete := cat != nil
	for _, kind := range kinds {
		complete = complete && cat.resource(kind) != nil
	}
	if complete {
		return cat, nil
	}
	cat, err := c.discovery.refresh(ctx, time.Now())
	if err != nil {
		return nil, c.unavailable(ctx, err)
	}
	return cat, nil
}

// proveUndefined returns nil if a kind that is not served was a custom one whose CRD is gone, and its objects with it.
// A CRD that merely serves no version still stores them.
func (c *Cluster) proveUndefined(ctx context.Context, ref deletion.ObjectRef) error {
	unproved := tryLater("%s is not served, so its objects cannot be seen", ref.GroupKind())
	cat := c.discovery.latest.Load()
	crds, name := cat.resource(plan.KindCRD), ref.Resource+"."+ref.Group()
	_, aggregated := c.discovery.everAggregated.Load(ref.Group())
	if crds == nil || ref.Resource == "" || aggregated || isBuiltIn(ref.Group()) || cat.isDown(ref.Group()) {
		return unproved
	}
	_, err := c.send(ctx, place{resource: crds}, c.api.request(http.MethodGet, crds, "", reduce.Metadata, asMetadata).Name(name))
	if missingName(err) != name {
		return unproved.Because(err)
	}
	return nil
}
