package service

import (
	"context"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/restore"
)

// Restore re-creates what a deletion removed, as the caller, or in a dry run says what it would do. The intent is
// recorded before the first write, and the results after the last.
//
// Under a key that is already bound it writes nothing: it answers with the caller's latest restore, or a new dry run.
func (s *Service) Restore(
	ctx context.Context, call Call, id string, body deletion.RestoreRequest,
) (restoration deletion.Restoration, replayed bool, err error) {
	reply, err := actOn(ctx, s, call, id, deletion.ActionRestore, body, body.Reason, func(a act) (_ *deletion.Deletion, err error) {
		if restoration, err = a.restore(ctx, body.DryRun); err != nil {
			return nil, err
		}
		if a.key != nil {
			// Failing to bind the key only lets a retry run again, which is safe.
			if _, err := s.store.Update(context.WithoutCancel(ctx), id, a.key, unchanged); err != nil {
				s.store.Unreserve(ctx, a.key)
			}
		}
		return a.record, nil
	})
	if reply.Replayed && err == nil {
		if body.DryRun {
			return s.restoreAgain(ctx, call, id, body)
		}
		restoration, err = s.lastRestoration(ctx, id, call.Caller.User)
	}
	if err != nil {
		return deletion.Restoration{}, false, err
	}
	lens := lensFor(call.Caller, reply.Record)
	restoration.Items, restoration.Warnings = deletion.Each(restoration.Items, lens.RestoreResult), deletion.Each(restoration.Warnings, lens.Warning)
	return restoration, reply.Replayed, nil
}

// restoreAgain answers a repeated dry run, of which nothing was kept.
func (s *Service) restoreAgain(ctx context.Context, call Call, id string, body deletion.RestoreRequest) (deletion.Restoration, bool, error) {
	restoration, _, err := s.Restore(ctx, Call{Caller: call.Caller}, id, body)
	return restoration, true, err
}

func unchanged(*deletion.Deletion) ([]deletion.Change, error) { return nil, nil }

func (a act) restore(ctx context.Context, dryRun bool) (deletion.Restoration, error) {
	order, err := a.restoreOrder(ctx)
	if err != nil {
		return deletion.Restoration{}, err
	}
	order.DryRun = dryRun
	order.Begin = func() error {
		_, err := a.store.Update(ctx, a.record.ID, nil, func(current *deletion.Deletion) ([]deletion.Change, error) {
			return []deletion.Change{{Type: deletion.ChangeAction, At: a.action.At, Action: a.action}}, restorable(current)
		})
		return err
	}
	restoration, err := restore.Run(ctx, order)
	if err != nil {
		return deletion.Restoration{}, err
	}
	restoration.DeletionID, restoration.DryRun, restoration.Actor, restoration.At = a.record.ID, dryRun, a.caller.User, a.action.At
	if dryRun {
		return restoration, nil
	}
	_, err = a.store.Update(context.WithoutCancel(ctx), a.record.ID, nil, func(*deletion.Deletion) ([]deletion.Change, error) {
		return restoredChanges(restoration), nil
	})
	if err == nil {
		a.log.InfoContext(ctx, "deletion restored", "deletion", a.record.ID, "restored", restoration.Summary.Restored, "failed", restoration.Summary.Failed)
	}
	return restoration, err
}

func (a act) restoreOrder(ctx context.Context) (order restore.Order, err error) {
	id := a.record.ID
	if !isRequester(a.caller, a.record) && !a.caller.IsAuditor() {
		return order, a.forbid(ctx, "Only the requester or an auditor may restore a deletion.")
	}
	if err := restorable(a.record); err != nil {
		return order, err
	}
	if order.Cluster, err = a.cluster(a.record.Cluster); err != nil {
		return order, deletion.Errorf(deletion.CodeClusterUnavailable, "The cluster %s is no longer configured.", a.record.Cluster)
	}
	order.Actor = order.Cluster.As(a.caller, id)
	if order.Archive, err = a.openSnapshots(ctx, id); err != nil {
		return order, err
	}
	if order.Items, err = a.store.Items(ctx, id); err != nil {
		return order, err
	}
	order.Results, err = a.store.Results(ctx, id)
	return order, err
}

// restorable returns why a deletion cannot be restored, if it cannot.
func restorable(record *deletion.Deletion) error {
	var why string
	switch kept := record.Snapshots; {
	case !record.Done:
		why = "the deletion is " + string(record.State) + ", and must be done first"
	case kept.State == deletion.SnapshotsErased:
		why = "its snapshots were erased"
	case kept.State == deletion.SnapshotsExpired, kept.State == deletion.SnapshotsKept && time.Now().After(*kept.ExpiresAt):
		why = "its snapshots have expired"
	case kept.State == deletion.SnapshotsKept:
		return nil
	case !record.Request.WantsSnapshot():
		why = "the request turned snapshots off"
	default:
		why = "nothing was deleted"
	}
	return deletion.Errorf(deletion.CodeWrongState, "Restore is not possible, because %s.", why)
}

// restoredChanges cuts a restoration into entries of a size that readers of the log can hold.
func restoredChanges(restoration deletion.Restoration) (changes []deletion.Change) {
	for rest := restoration.Items; len(rest) > 0 || changes == nil; {
		part, size := restoration, min(len(rest), deletion.MaxPageSize)
		part.Items, rest = rest[:size], rest[size:]
		changes = append(changes, deletion.Change{Type: deletion.ChangeRestored, At: deletion.Now(), Restoration: &part})
	}
	return changes
}

// lastRestoration puts a user's latest restoration together again from the log.
func (s *Service) lastRestoration(ctx context.Context, id, user string) (last deletion.Restoration, err error) {
	for read := int64(-1); ; {
		changes, err := s.store.Changes(ctx, id, read, eventBatch)
		if err != nil || len(changes) == 0 {
			return last, err
		}
		for _, logged := range changes {
			read = logged.Index
			switch part := logged.Change.Restoration; {
			case part == nil || part.Actor != user:
			case len(last.Items) < last.Summary.Total:
				last.Items = append(last.Items, part.Items...)
			default:
				last = *part
			}
		}
	}
}
