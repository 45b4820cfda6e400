package service

import (
	"context"
	"slices"

	"github.com/cascade/cascade/service/deletion"
)

// refuseNew records the refusal of a real deletion, and returns the error as its caller may see it.
func (s *Service) refuseNew(ctx context.Context, id string, origin deletion.Origin, p *planning, err error) error {
	refusal, ok := p.refusal(ctx, err)
	if !ok {
		return err
	}
	shown := lensOf(p.caller, p.sight).Error(*refusal)
	if origin.Request.DryRun {
		return shown
	}
	targets := p.plan.Items
	if p.plan.Digest == "" {
		p.plan.Seal()
		targets = p.unplannedTargets()
	}
	for _, missing := range p.plan.Missing {
		targets = append(slices.Clip(targets), asTarget(missing))
	}
	record := newRecord(id, origin, p, deletion.StateRefused)
	record.Error = refusal.Failure()
	// A caller that hangs up must not keep its refusal out of the record.
	if err := s.store.Create(context.WithoutCancel(ctx), record, deletion.RefusedResults(targets), nil); err != nil {
		return err
	}
	s.entered(ctx, record)
	shown.DeletionID = id
	return shown
}

// unplannedTargets stands in for the items of a plan that was never made.
func (p *planning) unplannedTargets() []deletion.Item {
	var items []deletion.Item
	seen := map[deletion.ObjectRef]bool{}
	for _, t := range p.targets {
		if !seen[t.ref] {
			items, seen[t.ref] = append(items, asTarget(t.ref)), true
		}
	}
	return items
}

func asTarget(object deletion.ObjectRef) deletion.Item {
	return deletion.Item{Object: object, Fate: deletion.FateDelete, Reason: deletion.ReasonTarget}
}

// DenyImpersonation records that a caller tried to speak for someone whom it may not, and returns the refusal.
func (s *Service) DenyImpersonation(ctx context.Context, client deletion.Caller, route string, refusal *deletion.Error) error {
	action := deletion.NewAction(deletion.ActionImpersonate, client, route, deletion.Now())
	change := deletion.Change{Type: deletion.ChangeDenied, At: action.At, Denial: &deletion.Denial{Action: *action, Error: *refusal.Failure()}}
	if err := s.store.Log(context.WithoutCancel(ctx), change); err != nil {
		return err
	}
	return refusal
}

// deny records that an action was refused, and returns the refusal. The deletion stays as it was.
func (s *Service) deny(ctx context.Context, record *deletion.Deletion, action *deletion.Action, refusal *deletion.Error) error {
	ctx = context.WithoutCancel(ctx)
	change := deletion.Change{Type: deletion.ChangeDenied, At: action.At, Denial: &deletion.Denial{Action: *action, Error: *refusal.Failure()}}
	var err error
	if record.State == deletion.StatePlanned {
		// A saved plan is not in the log, and being refused is no reason to enter it.
		change.DeletionID = record.ID
		err = s.store.Log(ctx, change)
	} else {
		refusal.DeletionID = record.ID
		_, err = s.store.Update(ctx, record.ID, nil, func(*deletion.Deletion) ([]deletion.Change, error) {
			return []deletion.Change{change}, nil
		})
	}
	if err != nil {
		return err
	}
	return refusal
}
