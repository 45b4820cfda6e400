package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"sync"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/parallel"
	"github.com/cascade/cascade/service/plan"
)

// listedPerGet is about how many objects a list delivers for the cost of one GET.
const listedPerGet = 20

var rulesReviews = &plan.Resource{GroupVersionResource: authorizationv1.SchemeGroupVersion.WithResource("selfsubjectrulesreviews")}

// Whole is an object as the cluster stores it, a Secret's values included.
type Whole struct {
	// Ref has the version in which it was read, which JSON may lack.
	Ref deletion.ObjectRef
	// JSON is nil if the caller may not get the object.
	JSON json.RawMessage
}

// ReadWhole hands keep each of the objects, from several goroutines, and leaves out those whose UID is gone.
//
// A few objects cost a GET each, as the caller. Many of one kind cost a paged list, unless it would consist mostly of
// others; that is sent as Cascade, once the cluster has said that the caller may get all that it covers.
func (a *Actor) ReadWhole(ctx context.Context, refs []deletion.ObjectRef, keep func(Whole) error) error {
	if a.refusal != nil {
		return a.refusal
	}
	byKind := map[schema.GroupKind][]deletion.ObjectRef{}
	for _, ref := range refs {
		byKind[ref.GroupKind()] = append(byKind[ref.GroupKind()], ref)
	}
	cat, err := a.cluster.api.CatalogWith(ctx, slices.Collect(maps.Keys(byKind))...)
	if err != nil {
		return err
	}
	w := &wholeReader{Actor: a, catalog: cat, keep: keep}
	err = parallel.Each(slices.Collect(maps.Keys(byKind)), func(_ int, kind schema.GroupKind) error {
		switch r := cat.Resource(kind); {
		case r != nil:
			return w.readKind(ctx, r, byKind[kind])
		case cat.IsDown(kind.Group):
			return kube.TryLater("%s cannot be read: %s", kind, kube.GroupDown)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return parallel.Each(w.singly, func(_ int, ref deletion.ObjectRef) error { return w.get(ctx, ref) })
}

type wholeReader struct {
	*Actor
	catalog *kube.Catalog
	keep    func(Whole) error

	mu sync.Mutex
	// singly are the objects that no list covers.
	singly []deletion.ObjectRef
}

func (w *wholeReader) readKind(ctx context.Context, r *plan.Resource, refs []deletion.ObjectRef) error {
	byNamespace := map[string][]deletion.ObjectRef{}
	for _, ref := range refs {
		byNamespace[ref.Namespace] = append(byNamespace[ref.Namespace], ref)
	}
	if len(byNamespace) > kube.ManyNamespaces {
		if _, listed, err := w.tryList(ctx, kube.Place{Resource: r}, refs); listed || err != nil {
			return err
		}
	}
	for namespace, some := range byNamespace {
		if err := w.readPlace(ctx, kube.PlaceOf(r, namespace), some); err != nil {
			return err
		}
	}
	return nil
}

func (w *wholeReader) readPlace(ctx context.Context, at kube.Place, refs []deletion.ObjectRef) error {
	if len(refs) > fewGets {
		allowed, listed, err := w.tryList(ctx, at, refs)
		if err == nil && !allowed {
			refs, err = w.grantedByName(ctx, at, refs)
		}
		if listed || err != nil {
			return err
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	w.singly = append(w.singly, refs...)
	return nil
}

// tryList reads the objects in one list, if the caller may get everything in the place and that is cheaper.
func (w *wholeReader) tryList(ctx context.Context, at kube.Place, refs []deletion.ObjectRef) (allowed, listed bool, err error) {
	c, r := w.cluster, at.Resource
	if allowed, err = w.Can(ctx, "get", r.Group, r.Resource, at.Namespace, "", deletion.Live); !allowed || err != nil {
		return false, false, err
	}
	if !w.catalog.Listable(r.GroupKind()) {
		return true, false, nil
	}
	if count, known, err := c.api.Count(ctx, at); err != nil || !known || count > listedPerGet*len(refs) {
		return true, false, err
	}
	err = w.list(ctx, at, refs)
	return true, err == nil, err
}

func (w *wholeReader) list(ctx context.Context, at kube.Place, refs []deletion.ObjectRef) error {
	wanted := make(map[types.UID]deletion.ObjectRef, len(refs))
	for _, ref := range refs {
		wanted[ref.UID] = ref
	}
	return w.cluster.api.Stream(ctx, at, func(uid types.UID, item json.RawMessage) (more bool, err error) {
		if ref, ok := wanted[uid]; ok {
			delete(wanted, uid)
			ref.APIVersion = at.Resource.GroupVersion().String()
			err = w.keep(Whole{ref, item})
		}
		return len(wanted) > 0, err
	})
}

// grantedByName returns the objects that one of the caller's rules names, and reports the others as forbidden, which
// spares the cluster a refused GET for each.
func (w *wholeReader) grantedByName(ctx context.Context, at kube.Place, refs []deletion.ObjectRef) (named []deletion.ObjectRef, err error) {
	namespace := at.Namespace
	if namespace == "" { // The review needs one, and includes the rules that hold everywhere.
		namespace = metav1.NamespaceDefault
	}
	review, err := kube.Post(ctx, w.request(http.MethodPost, rulesReviews, "", reduce.Typed, ""),
		&authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}})
	// A binding inside a namespace can grant the Namespace itself, which no one review would show.
	if apierrors.IsForbidden(err) || at.Resource.GroupKind() == plan.KindNamespace {
		return refs, nil
	}
	if err != nil {
		return nil, w.cluster.api.Unavailable(ctx, errors.Join(errors.New("review the caller's rules"), err))
	}
	names := map[string]bool{}
	for _, rule := range review.Status.ResourceRules {
		for _, name := range rule.ResourceNames {
			names[name] = true
		}
	}
	for _, ref := range refs {
		if names[ref.Name] {
			named = append(named, ref)
		} else if err := w.keep(Whole{Ref: ref}); err != nil {
			return nil, err
		}
	}
	return named, nil
}

func (w *wholeReader) get(ctx context.Context, ref deletion.ObjectRef) error {
	c, kind := w.cluster, w.catalog.Resource(ref.GroupKind())
	var found *Whole
	err := c.api.WhileServed(ctx, kind, func(r *plan.Resource) error {
		reply, err := c.api.Send(ctx, kube.PlaceOf(r, ref.Namespace), w.request(http.MethodGet, r, ref.Namespace, reduce.Unstructured, "").Name(ref.Name))
		object, ok := reply.(*unstructured.Unstructured)
		switch {
		case apierrors.IsForbidden(err), apierrors.IsMethodNotSupported(err):
			found = &Whole{Ref: ref}
			return nil
		case kube.MissingName(err) == ref.Name, ok && object.GetUID() != ref.UID:
			return nil
		case err != nil:
			return err
		case !ok:
			return kube.Unreadable(r, fmt.Errorf("a GET was answered with a %T", reply))
		}
		found = &Whole{Ref: ref}
		found.Ref.APIVersion = r.GroupVersion().String()
		found.JSON, err = json.Marshal(object.Object)
		return err
	})
	switch {
	case err != nil && !errors.Is(err, kube.ErrUnserved):
		return c.api.Explain(ctx, kind, err)
	case found == nil:
		return nil
	}
	return w.keep(*found)
}
