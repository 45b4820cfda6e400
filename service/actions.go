package service

import (
	"context"
	"errors"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/execute"
	"github.com/cascade/cascade/store"
)

// act is one action on one deletion, on its way into the record.
type act struct {
	*Service
	caller deletion.Caller
	record *deletion.Deletion
	// items and results are loaded for an action that leads to writes in the cluster.
	items   []deletion.Item
	results []deletion.Result
	action  *deletion.Action
	key     *store.Reservation
}

// actOn does what all actions share: it checks the reason, honours the idempotency key, and finds the deletion.
func actOn[B any](
	ctx context.Context, s *Service, call Call, id string, of deletion.ActionType, body B, reason string,
	do func(act) (*deletion.Deletion, error),
) (Reply, error) {
	if err := s.limits.CheckNote(reason, nil); err != nil {
		return Reply{}, err
	}
	return once(ctx, s, call, string(of)+" "+id, body, func(key *store.Reservation) (*deletion.Deletion, error) {
		record, err := s.readable(ctx, call.Caller, id)
		if err != nil {
			return nil, err
		}
		a := act{Service: s, caller: call.Caller, record: record, action: deletion.NewAction(of, call.Caller, reason, deletion.Now()), key: key}
		if of == deletion.ActionExecute || of == deletion.ActionApprove || of == deletion.ActionUnblock || of == deletion.ActionRestore {
			verified, err := s.store.Verified(ctx, id)
			if err != nil {
				return nil, s.unverified(ctx, id, err)
			}
			a.record, a.items, a.results = verified.Header, verified.Items, verified.Results
		}
		a.action.PlanDigest = a.record.Plan.Digest
		return do(a)
	})
}

// unverified raises the alarm if err says that a stored row is not what the server signed.
func (s *Service) unverified(ctx context.Context, id string, err error) error {
	if errors.Is(err, store.ErrUnverified) {
		s.metrics.Unverified()
		s.log.ErrorContext(ctx, "a stored deletion is not vouched for by the server's key", "deletion", id, "error", err)
	}
	return err
}

// forbid records and returns a refusal of the action itself.
func (a act) forbid(ctx context.Context, message string) error {
	return a.deny(ctx, a.record, a.action, deletion.Errorf(deletion.CodeForbidden, "%s", message))
}

func (a act) requesterOnly(ctx context.Context) error {
	if isRequester(a.caller, a.record) {
		return nil
	}
	return a.forbid(ctx, "Only the requester may do this.")
}

// done reports whether the record already holds this action, which makes repeating it change nothing.
func (a act) done(record *deletion.Deletion) bool {
	for _, past := range record.Actions {
		if past.Type == a.action.Type && past.UID == a.action.UID && past.Finalizer == a.action.Finalizer {
			return true
		}
	}
	return false
}

// commit records the action with a change, if the deletion is still in one of the states that allow it.
func (a act) commit(ctx context.Context, change deletion.Change, allowed ...deletion.State) (*deletion.Deletion, error) {
	var applied bool
	record, err := a.store.Update(ctx, a.record.ID, a.key, func(current *deletion.Deletion) ([]deletion.Change, error) {
		if applied = !a.done(current); !applied {
			return nil, nil
		}
		if err := a.inState(current, allowed...); err != nil {
			return nil, err
		}
		change.Type, change.At, change.Action = deletion.ChangeAction, deletion.Now(), a.action
		return []deletion.Change{change}, nil
	})
	if err == nil && applied && change.State != "" {
		a.entered(ctx, record)
	}
	return record, err
}

func (a act) inState(record *deletion.Deletion, allowed ...deletion.State) error {
	for _, state := range allowed {
		if record.State == state {
			return nil
		}
	}
	return deletion.Errorf(deletion.CodeWrongState, "%s is not possible, because the deletion is %s.", a.action.Type, record.State)
}

// clear plans the deletion again and commits what cleared returns, or ends the deletion as Refused.
func (a act) clear(ctx context.Context, from deletion.State, origin *deletion.Origin, cleared func(*planning) deletion.Change) (*deletion.Deletion, error) {
	if a.done(a.record) || a.record.State != from {
		return a.commit(ctx, deletion.Change{})
	}
	checked := *a.record
	if origin != nil {
		checked.Origin = *origin
	}
	p, refusal, err := a.recheck(ctx, execute.Pending{Record: &checked, Items: a.items})
	if err != nil {
		return nil, err
	}
	if refusal == nil {
		change := cleared(p)
		change.Origin = origin
		return a.commit(ctx, change, from)
	}

	change := deletion.RefusedChange(refusal.Failure(), a.items)
	change.Origin, change.Sight = origin, &p.sight
	change.Denial = &deletion.Denial{Action: *a.action, Error: *refusal.Failure()}
	var overtaken bool
	record, err := a.store.Update(context.WithoutCancel(ctx), a.record.ID, nil, func(current *deletion.Deletion) ([]deletion.Change, error) {
		// The same action on another replica may have won, and its deletions are what made this plan look stale.
		if overtaken = current.State != from; overtaken {
			return nil, nil
		}
		return []deletion.Change{change}, nil
	})
	if err != nil {
		return nil, err
	}
	if overtaken {
		return a.commit(ctx, deletion.Change{})
	}
	a.entered(ctx, record)
	refusal.DeletionID = record.ID
	return nil, lensFor(a.caller, record).Error(*refusal)
}
