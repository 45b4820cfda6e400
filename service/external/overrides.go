package external

import (
	"context"
	"errors"
	"slices"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

// logForce records a person's DELETE that ends a terminating pod at once.
func (r *Reviewer) logForce(ctx context.Context, q *request) error {
	if !q.forces() || q.dryRun || q.user.IsServiceAccount() {
		return nil
	}
	return r.logOverrides(ctx, q, []deletion.Override{q.override(r.Cluster.Name(), deletion.Force, "")})
}

// logOverrides logs each override once, and shows a forced finalizer or pod in the deletions that were waiting for it.
func (r *Reviewer) logOverrides(ctx context.Context, q *request, overrides []deletion.Override) error {
	past := r.historyOf(ctx, q)
	if past.err != nil {
		return past.err
	}
	if object, err := r.root(ctx, q); object == nil {
		return err
	}
	for _, o := range overrides {
		once := store.Once{Of: []string{string(o.Type), o.Cluster, string(o.Object.UID), q.old.ResourceVersion, o.Actor.User, o.Finalizer}, For: repeatWindow}
		if err := r.Store.LogOverride(ctx, o, once); err != nil && !errors.Is(err, store.ErrRepeated) {
			return err
		}
		for _, claim := range past.claims {
			if !claim.Active || o.Type != deletion.RemoveFinalizer && o.Type != deletion.Force {
				continue
			}
			if _, err := r.Store.Update(ctx, claim.ID, nil, unblockedBy(o)); err != nil {
				return err
			}
		}
	}
	return nil
}

// unblockedBy adds the action that POST …/unblock would have, unless that is what sent the request.
func unblockedBy(o deletion.Override) store.Decide {
	return func(record *deletion.Deletion) ([]deletion.Change, error) {
		known := slices.ContainsFunc(record.Actions, func(past deletion.Action) bool {
			return past.Type == deletion.ActionUnblock && past.UID == o.Object.UID && past.Finalizer == o.Finalizer
		})
		// An action is shown whole to the requester.
		if known || record.Done || !record.Visibility.Redactor().Shows(o.Object) {
			return nil, nil
		}
		action := deletion.NewAction(deletion.ActionUnblock, o.Actor, "", o.At)
		action.PlanDigest, action.UID, action.Finalizer, action.Force = record.Plan.Digest, o.Object.UID, o.Finalizer, o.Type == deletion.Force
		return []deletion.Change{{Type: deletion.ChangeAction, At: o.At, Action: action}}, nil
	}
}
