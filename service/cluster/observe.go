package cluster

import (
	"context"
	"errors"
	"time"

	"golang.org/x/sync/errgroup"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster/kube"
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
	cat, err := c.api.CatalogWith(ctx, kinds...)
	if err != nil {
		return nil, err
	}

	found := make([]holder, len(refs))
	byKind, unserved := map[*plan.Resource][]int{}, map[schema.GroupKind][]int{}
	for i, ref := range refs {
		switch r := cat.Resource(kinds[i]); {
		case r == nil:
			unserved[kinds[i]] = append(unserved[kinds[i]], i)
		case ref.Name == "" || r.Namespaced && ref.Namespace == "":
			found[i].err = deletion.Errorf(deletion.CodeInvalidRequest, "%s lacks a name or a namespace", ref)
		default:
			byKind[r] = append(byKind[r], i)
		}
	}

	group, groupCtx := errgroup.WithContext(ctx)
	group.SetLimit(kube.MaxLists)
	// settle notes the failure of a read for some of the refs, unless it is the cluster's.
	settle := func(r *plan.Resource, some []int, err error) error {
		if errors.Is(err, kube.ErrUnserved) {
			err = c.api.ProveUndefined(groupCtx, refs[some[0]])
		} else if _, ofKind := kube.AsUnread(err); ofKind {
			err = c.api.Explain(groupCtx, r, err)
		} else {
			return err
		}
		for _, i := range some {
			found[i].err = err
		}
		return nil
	}
	for _, some := range unserved {
		group.Go(func() error { return settle(nil, some, kube.ErrUnserved) })
	}
	for r, all := range byKind {
		lists, singles := c.chooseReads(cat, r, refs, all)
		for _, i := range singles {
			group.Go(func() (err error) {
				found[i].object, err = c.api.Find(groupCtx, kube.PlaceOf(r, refs[i].Namespace), refs[i].Name)
				return settle(r, []int{i}, err)
			})
		}
		for at, some := range lists {
			group.Go(func() error {
				objects, err := c.api.ListSince(groupCtx, kube.Scope{Place: at}, asked)
				byKey := make(map[plan.Key]*plan.Object, len(objects))
				for _, obj := range objects {
					byKey[obj.Key()] = obj
				}
				for _, i := range some {
					key := plan.Key{Kind: kinds[i], Namespace: kube.PlaceOf(r, refs[i].Namespace).Namespace, Name: refs[i].Name}
					found[i].object = byKey[key]
				}
				return settle(r, some, err)
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, c.api.Unavailable(ctx, err)
	}
	return found, nil
}

// chooseReads finds the cheapest way to read some of the refs, all of one kind: a GET each, a list of each namespace
// that has many, or one list of everything. The index says how long a list would be.
func (c *Cluster) chooseReads(cat *kube.Catalog, r *plan.Resource, refs []deletion.ObjectRef, all []int) (lists map[kube.Place][]int, singles []int) {
	if len(all) <= fewGets || !cat.Tracks(r.GroupKind()) {
		return nil, all
	}
	lists = map[kube.Place][]int{}
	for _, i := range all {
		at := kube.PlaceOf(r, refs[i].Namespace)
		lists[at] = append(lists[at], i)
	}
	cost, places := 0, len(lists)
	for at, some := range lists {
		count, _ := c.index.Count(at)
		byList, byGets := getCost+count, getCost*len(some)
		if cost += min(byList, byGets); byGets <= byList {
			singles = append(singles, some...)
			delete(lists, at)
		}
	}
	if everywhere := kube.PlaceOf(r, ""); places > fewGets {
		if count, watched := c.index.Count(everywhere); watched && getCost+count < cost {
			return map[kube.Place][]int{everywhere: all}, nil
		}
	}
	return lists, singles
}
