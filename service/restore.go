package service

import (
	"context"
	"crypto/rand"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/restore"
)

// Restore re-creates what a deletion removed, as the caller, or in a dry run says what it would do. Once its intent is
// recorded a restore goes on without the caller, who is answered at its end or when until is closed. A dry run is
// recorded nowhere, so it is always waited for.
//
// Under a key that is already bound it writes nothing: it answers with the caller's latest restore, or a new dry run.
func (s *Service) Restore(
	ctx context.Context, call Call, id string, body deletion.RestoreRequest, until <-chan struct{},
) (restoration deletion.Restoration, replayed bool, err error) {
	s.awaitExternal(ctx, call.Caller, id, body.Batch, until)
	reply, err := actOn(ctx, s, call, id, restoring, body, deletion.Action{Reason: body.Reason}, func(a act) (_ *deletion.Deletion, err error) {
		restoration, err = a.restore(ctx, body)
		return a.record, err
	})
	switch {
	case err != nil:
	case !body.DryRun:
		restoration, err = s.awaitRestoration(ctx, id, until, func(part *deletion.Restoration) bool {
			return part.Actor == call.Caller.User && (reply.Replayed || part.ID == restoration.ID)
		})
	case reply.Replayed:
		call.IdempotencyKey = ""
		restoration, _, err = s.Restore(ctx, call, id, body, until)
		return restoration, true, err
	}
	if err != nil {
		return deletion.Restoration{}, false, err
	}
	return shownRestoration(call.Caller, reply.Record, restoration), reply.Replayed, nil
}

// restore returns a dry run whole, and a real restore as it begins.
func (a act) restore(ctx context.Context, body deletion.RestoreRequest) (none deletion.Restoration, err error) {
	if err := restorable(a.record); err != nil {
		return none, err
	}
	leave, err := a.service.restorer.admit(ctx, a.caller.User)
	if err != nil {
		return none, err
	}
	var detached bool
	defer func() {
		if !detached {
			leave()
		}
	}()
	order, err := a.restoreOrder(ctx)
	if err != nil {
		return none, err
	}
	dryRun := body.DryRun
	order.DryRun = dryRun
	var others []member
	if body.Batch && a.record.Batch != "" {
		if others, err = a.joinBatch(ctx, &order); err != nil {
			return none, err
		}
	}
	prepared, err := restore.Prepare(ctx, order)
	if err != nil {
		return none, err
	}
	begun := deletion.Restoration{
		DeletionID: a.record.ID, DryRun: dryRun, Actor: a.caller.User, At: a.action.At, State: deletion.RestorationRunning,
		Summary: deletion.RestoreSummary{Total: prepared.Total()}, Warnings: []deletion.Warning{}, Items: []deletion.RestoreResult{},
	}
	if dryRun {
		return a.rehearse(ctx, prepared, &progress{sofar: begun}, order.Items)
	}

	begun.ID = rand.Text()
	release, err := a.service.store.HoldRestore(ctx, begun.ID)
	if err != nil {
		return none, err
	}
	// A caller who hangs up from here on must not leave an intent on record that nothing acts on.
	ctx = context.WithoutCancel(ctx)
	_, err = a.service.store.Update(ctx, a.record.ID, a.key, func(current *deletion.Deletion) ([]deletion.Change, error) {
		intent := deletion.Change{Type: deletion.ChangeAction, At: a.action.At, Action: a.action, Restoration: &begun}
		if len(others) > 0 {
			intent.Visibility = &a.record.Visibility
		}
		return []deletion.Change{intent}, restorable(current)
	})
	if err != nil {
		release()
		return none, err
	}
	detached = true
	go func() {
		defer leave()
		defer release()
		a.service.restorer.carryOut(ctx, prepared, &progress{sofar: begun, others: others, action: a.action})
	}()
	return begun, nil
}

func (a act) rehearse(ctx context.Context, prepared *restore.Prepared, p *progress, items []deletion.Item) (deletion.Restoration, error) {
	p.run(ctx, a.service.restorer, prepared)
	sortAsPlanned(p.sofar.Items, items)
	if a.key == nil {
		return p.sofar, nil
	}
	_, err := a.service.store.Update(ctx, a.record.ID, a.key, func(*deletion.Deletion) ([]deletion.Change, error) { return nil, nil })
	return p.sofar, err
}

func (a act) restoreOrder(ctx context.Context) (order restore.Order, err error) {
	id := a.record.ID
	if order.Cluster, err = a.service.clusters.Of(a.record); err != nil {
		return order, err
	}
	if same, err := order.Cluster.Is(ctx, a.record.ClusterUID, deletion.Live); err != nil {
		return order, err
	} else if !same {
		return order, deletion.Errorf(deletion.CodeWrongState, "Restore is not possible, because the name %s now stands for another cluster.", a.record.Cluster)
	}
	order.Actor, order.Items, order.Results = order.Cluster.As(a.caller, id), a.items, a.results
	order.Archive, err = a.service.openSnapshots(ctx, id)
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
	case kept.Usable(time.Now()):
		return nil
	case kept.State == deletion.SnapshotsExpired, kept.State == deletion.SnapshotsKept:
		why = "its snapshots have expired"
	case !record.Request.WantsSnapshot():
		why = "the request turned snapshots off"
	default:
		why = "nothing was deleted"
	}
	return deletion.Errorf(deletion.CodeWrongState, "Restore is not possible, because %s.", why)
}
