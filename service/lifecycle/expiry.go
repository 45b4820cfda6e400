// Package lifecycle makes the changes that time brings to a record.
package lifecycle

import (
	"context"
	"errors"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

// Expire ends the waits for approval, and the keeping of snapshots, whose time is up. It is safe to run on every replica.
func Expire(ctx context.Context, records *store.Store, now time.Time) error {
	ids, err := records.Expired(ctx, now)
	for _, id := range ids {
		failed := expire(ctx, records, id, now)
		if deletion.CodeOf(failed) == deletion.CodeStoreUnavailable {
			return failed
		}
		err = errors.Join(err, failed)
	}
	return err
}

func expire(ctx context.Context, records *store.Store, id string, now time.Time) error {
	record, err := records.Get(ctx, id)
	if err != nil {
		return err
	}
	change := deletion.Change{Type: deletion.ChangeSnapshots, At: now, Snapshots: &deletion.Snapshots{State: deletion.SnapshotsExpired}}
	if record.State == deletion.StateAwaitingApproval {
		items, err := records.Items(ctx, id)
		if err != nil {
			return err
		}
		change = unapproved(record, items, now)
	}
	_, err = records.Update(ctx, id, nil, func(current *deletion.Deletion) ([]deletion.Change, error) {
		// An approver, or another replica, may have been quicker.
		if at := current.ExpiresAt(); at == nil || at.After(now) || current.State != record.State {
			return nil, nil
		}
		return []deletion.Change{change}, nil
	})
	return err
}

func unapproved(record *deletion.Deletion, items []deletion.Item, now time.Time) deletion.Change {
	const message = "Nobody approved the deletion in time."
	refusal := deletion.Change{
		Type: deletion.ChangeState, At: now, State: deletion.StateRefused,
		Error:   &deletion.Failure{Code: deletion.CodeApprovalExpired, Message: message},
		Results: deletion.SkippedResults(items, message, now),
	}
	if record.Snapshots.State == deletion.SnapshotsPending {
		refusal.Snapshots = &deletion.Snapshots{State: deletion.SnapshotsNone}
	}
	return refusal
}
