package preflight

import (
	"context"
	"sync"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
)

// rights asks the cluster what a caller may do to objects: once for a whole scope, and by name only if that fails.
type rights struct {
	actor       *cluster.Actor
	consistency deletion.Consistency

	mu     sync.Mutex
	scopes map[grant]func() (bool, error)
}

type grant struct {
	verb  string
	scope deletion.Scope
}

func newRights(actor *cluster.Actor, consistency deletion.Consistency) *rights {
	return &rights{actor: actor, consistency: consistency, scopes: map[grant]func() (bool, error){}}
}

func (r *rights) toDelete(ctx context.Context, object deletion.ObjectRef) error {
	allowed, err := r.allow(ctx, "delete", object)
	if err == nil && !allowed {
		why := r.actor.WhyNot(ctx, "delete", object)
		return deletion.Errorf(deletion.CodeForbidden, "The cluster does not let you delete %s.%s", object, why).About(object)
	}
	return err
}

func (r *rights) allow(ctx context.Context, verb string, object deletion.ObjectRef) (bool, error) {
	if allowed, err := r.allowAll(ctx, verb, object); allowed || err != nil {
		return allowed, err
	}
	return r.actor.Can(ctx, verb, object.Group(), object.Resource, object.Namespace, object.Name, r.consistency)
}

// allowAll asks about the object's whole scope.
func (r *rights) allowAll(ctx context.Context, verb string, object deletion.ObjectRef) (bool, error) {
	key := grant{verb, object.Scope()}
	r.mu.Lock()
	if r.scopes[key] == nil {
		r.scopes[key] = sync.OnceValues(func() (bool, error) {
			return r.actor.Can(ctx, verb, object.Group(), object.Resource, object.Namespace, "", r.consistency)
		})
	}
	wholeScope := r.scopes[key]
	r.mu.Unlock()
	return wholeScope()
}
