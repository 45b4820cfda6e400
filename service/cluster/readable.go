package cluster

import (
	"context"
	"slices"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/parallel"
)

// MayNotGet returns those of the objects that ReadWhole would report as forbidden, without reading any.
func (a *Actor) MayNotGet(ctx context.Context, refs []deletion.ObjectRef) ([]deletion.ObjectRef, error) {
	byScope := map[deletion.Scope][]deletion.ObjectRef{}
	for _, ref := range refs {
		byScope[ref.Scope()] = append(byScope[ref.Scope()], ref)
	}
	if len(byScope) > 1 {
		if all, err := a.Can(ctx, "get", "*", "*", "", "", deletion.Cached); all || err != nil {
			return nil, err
		}
	}
	var scopes [][]deletion.ObjectRef
	for _, some := range byScope {
		scopes = append(scopes, some)
	}
	var mu sync.Mutex
	forbidden := map[types.UID]bool{}
	w := &wholeReader{Actor: a, keep: func(whole Whole) error {
		mu.Lock()
		defer mu.Unlock()
		forbidden[whole.Ref.UID] = true
		return nil
	}}
	err := parallel.Each(scopes, func(_ int, some []deletion.ObjectRef) error { return w.reportForbidden(ctx, some) })
	return slices.DeleteFunc(slices.Clone(refs), func(ref deletion.ObjectRef) bool { return !forbidden[ref.UID] }), err
}

// reportForbidden hands keep those that the caller may not get, of objects that share a scope.
func (w *wholeReader) reportForbidden(ctx context.Context, refs []deletion.ObjectRef) error {
	first := refs[0]
	may := func(name string) (bool, error) {
		return w.Can(ctx, "get", first.Group(), first.Resource, first.Namespace, name, deletion.Cached)
	}
	allowed, err := may("")
	if err == nil && !allowed && len(refs) > fewGets {
		refs, err = w.grantedByName(ctx, kube.PlaceOf(w.cluster.servedAs(first), first.Namespace), refs)
	}
	if allowed || err != nil {
		return err
	}
	for _, ref := range refs {
		if allowed, err = may(ref.Name); err == nil && !allowed {
			err = w.keep(Whole{Ref: ref})
		}
		if err != nil {
			return err
		}
	}
	return nil
}
