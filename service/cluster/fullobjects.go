package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"sync"

	"golang.org/x/sync/errgroup"
	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// listedPerGet is about how many objects a list delivers for the cost of one GET.
const listedPerGet = 20

// smallestPage is the page of whole objects that is not tried any smaller.
const smallestPage = 20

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
	cat, err := a.cluster.catalogWith(ctx, slices.Collect(maps.Keys(byKind))...)
	if err != nil {
		return err
	}
	w := &wholeReader{Actor: a, catalog: cat, keep: keep}
	err = inParallel(ctx, slices.Collect(maps.Keys(byKind)), func(ctx context.Context, kind schema.GroupKind) error {
		switch r := cat.resource(kind); {
		case r != nil:
			return w.readKind(ctx, r, byKind[kind])
		case cat.isDown(kind.Group):
			return tryLater("%s cannot be read: %s", kind, groupDown)
		}
		return nil
	})
	if err != nil {
		return err
	}
	return inParallel(ctx, w.singly, w.get)
}

func inParallel[T any](ctx context.Context, elements []T, fn func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(maxLists)
	for _, element := range elements {
		group.Go(func() error { return fn(ctx, element) })
	}
	return group.Wait()
}

type wholeReader struct {
	*Actor
	catalog *catalog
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
	if len(byNamespace) > manyNamespaces {
		if _, listed, err := w.tryList(ctx, place{resource: r}, refs); listed || err != nil {
			return err
		}
	}
	for namespace, some := range byNamespace {
		if err := w.readPlace(ctx, place{r, namespace}, some); err != nil {
			return err
		}
	}
	return nil
}

func (w *wholeReader) readPlace(ctx context.Context, at place, refs []deletion.ObjectRef) error {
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
func (w *wholeReader) tryList(ctx context.Context, at place, refs []deletion.ObjectRef) (allowed, listed bool, err error) {
	c, r := w.cluster, at.resource
	if allowed, err = w.Can(ctx, "get", r.Group, r.Resource, at.namespace, "", deletion.Live); !allowed || err != nil {
		return false, false, err
	}
	if !w.catalog.byKind[r.GroupKind()].listable {
		return true, false, nil
	}
	first, err := c.send(ctx, at, c.listOne(at))
	if err != nil {
		return true, false, c.explain(ctx, r, err)
	}
	header, err := meta.ListAccessor(first)
	if err != nil {
		return true, false, c.explain(ctx, r, &unreadable{r, err})
	}
	if rest := header.GetRemainingItemCount(); header.GetContinue() != "" && (rest == nil || *rest > int64(listedPerGet*len(refs))) {
		return true, false, nil
	}
	if err := w.list(ctx, at, refs); err != nil {
		return true, false, c.explain(ctx, r, c.blame(ctx, at, err))
	}
	return true, true, nil
}

func (w *wholeReader) list(ctx context.Context, at place, refs []deletion.ObjectRef) error {
	release, err := w.cluster.slots.acquire(ctx, at.resource.Group)
	if err != nil {
		return err
	}
	defer release()
	wanted := make(map[types.UID]deletion.ObjectRef, len(refs))
	for _, ref := range refs {
		wanted[ref.UID] = ref
	}
	for token, limit := "", objectPage; len(wanted) > 0; {
		var began bool
		var unkept error
		next, err := w.streamPage(ctx, at, token, limit, func(item json.RawMessage) error {
			began = true
			var identity struct {
				Metadata struct{ UID types.UID } `json:"metadata"`
			}
			if err := json.Unmarshal(item, &identity); err != nil {
				return err
			}
			ref, ok := wanted[identity.Metadata.UID]
			if !ok {
				return nil
			}
			delete(wanted, ref.UID)
			ref.APIVersion = at.resource.GroupVersion().String()
			unkept = w.keep(Whole{ref, item})
			return unkept
		})
		tooLarge := began || apierrors.IsTimeout(err)
		switch {
		case err != nil && tooLarge && unkept == nil && ctx.Err() == nil && limit > smallestPage:
			limit /= 5 // A page of large objects can outlast a request's time limit, and would do so on every attempt.
		case err != nil || next == "":
			return err
		default:
			token = next
		}
	}
	return nil
}

// streamPage holds one object at a time, since a page of Secrets can run to gigabytes. It returns the next page's token.
func (w *wholeReader) streamPage(ctx context.Context, at place, token string, limit int, each func(json.RawMessage) error) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	req := w.cluster.api.request(http.MethodGet, at.resource, at.namespace, reduce.Unstructured, "").Param("limit", strconv.Itoa(limit))
	setParam(req, "continue", token)
	body, err := req.Stream(quiet(ctx))
	if err != nil {
		return "", err
	}
	defer body.Close()

	var header metav1.ListMeta
	page := json.NewDecoder(body)
	err = eachMember(page, func() error {
		switch field, err := page.Token(); {
		case err != nil:
			return err
		case field == "metadata":
			return page.Decode(&header)
		case field != "items":
			return page.Decode(new(json.RawMessage))
		}
		return eachMember(page, func() error {
			var item json.RawMessage
			if err := page.Decode(&item); err != nil {
				return err
			}
			return each(item)
		})
	})
	return header.Continue, err
}

// eachMember calls read until the object or array that comes next has been read. Null counts as empty.
func eachMember(stream *json.Decoder, read func() error) error {
	if opening, err := stream.Token(); opening == nil || err != nil {
		return err
	}
	for stream.More() {
		if err := read(); err != nil {
			return err
		}
	}
	_, err := stream.Token()
	return err
}

// grantedByName returns the objects that one of the caller's rules names, and reports the others as forbidden, which
// spares the cluster a refused GET for each.
func (w *wholeReader) grantedByName(ctx context.Context, at place, refs []deletion.ObjectRef) (named []deletion.ObjectRef, err error) {
	namespace := at.namespace
	if namespace == "" { // The review needs one, and includes the rules that hold everywhere.
		namespace = metav1.NamespaceDefault
	}
	body, err := json.Marshal(authorizationv1.SelfSubjectRulesReview{Spec: authorizationv1.SelfSubjectRulesReviewSpec{Namespace: namespace}})
	if err != nil {
		return nil, err
	}
	limited, cancel := context.WithTimeout(ctx, requestLimit)
	defer cancel()
	reply, err := fetch(limited, w.request(http.MethodPost, rulesReviews, "", reduce.Typed, "").
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body))
	review, ok := reply.(*authorizationv1.SelfSubjectRulesReview)
	// A binding inside a namespace can grant the Namespace itself, which no one review would show.
	if apierrors.IsForbidden(err) || at.resource.GroupKind() == plan.KindNamespace {
		return refs, nil
	}
	if !ok {
		return nil, w.cluster.unavailable(ctx, errors.Join(errors.New("review the caller's rules"), err))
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
	c, kind := w.cluster, w.catalog.resource(ref.GroupKind())
	var found *Whole
	err := c.whileServed(ctx, kind, func(r *plan.Resource) error {
		reply, err := c.send(ctx, placeOf(r, ref.Namespace), w.request(http.MethodGet, r, ref.Namespace, reduce.Unstructured, "").Name(ref.Name))
		object, ok := reply.(*unstructured.Unstructured)
		switch {
		case apierrors.IsForbidden(err), apierrors.IsMethodNotSupported(err):
			found = &Whole{Ref: ref}
			return nil
		case missingName(err) == ref.Name, ok && object.GetUID() != ref.UID:
			return nil
		case err != nil:
			return err
		case !ok:
			return &unreadable{r, fmt.Errorf("a GET was answered with a %T", reply)}
		}
		found = &Whole{Ref: ref}
		found.Ref.APIVersion = r.GroupVersion().String()
		found.JSON, err = json.Marshal(object.Object)
		return err
	})
	switch {
	case err != nil && !errors.Is(err, errUnserved):
		return c.explain(ctx, kind, err)
	case found == nil:
		return nil
	}
	return w.keep(*found)
}
