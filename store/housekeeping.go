package store

import (
	"context"
	"errors"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// housekeepingBatch keeps each of housekeeping's transactions short.
const housekeepingBatch = 500

// keepHouse drops and expires what has had its time. Every replica runs it, and each step is safe to run twice.
func (s *Store) keepHouse(ctx context.Context) error {
	now := deletion.Now()
	return errors.Join(
		s.drain(ctx, `DELETE FROM saved_plans WHERE id IN (SELECT id FROM saved_plans WHERE expires_at <= ? LIMIT ?)`, nanos(now)),
		s.drain(ctx, `DELETE FROM idempotency_keys WHERE expires_at + 0 <= ? AND id IN (SELECT id FROM idempotency_keys k WHERE expires_at <= ?
			AND NOT EXISTS (SELECT 1 FROM saved_plans p WHERE p.id = k.deletion_id)
			AND NOT EXISTS (SELECT 1 FROM deletions d WHERE d.id = k.deletion_id AND (d.finished_at = 0 OR d.finished_at > ?))
			LIMIT ?)`, nanos(now), nanos(now), nanos(now.Add(-keyLife))),
		s.drain(ctx, `DELETE FROM rate_windows WHERE (second, caller) IN (SELECT second, caller FROM rate_windows WHERE second < ? LIMIT ?)`,
			now.Add(-time.Minute).Unix()),
		s.lapseRecords(ctx, now),
		s.announceCheckpoint(ctx),
	)
}

// drain repeats a DELETE, whose last parameter is its limit, until nothing is left.
func (s *Store) drain(ctx context.Context, statement string, args ...any) error {
	for deleted := int64(housekeepingBatch); deleted == housekeepingBatch; {
		err := s.write(ctx, func(q session) error {
			result := q.Exec(statement, append(args, housekeepingBatch)...)
			deleted = result.RowsAffected
			return result.Error
		})
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Store) lapseRecords(ctx context.Context, now time.Time) error {
	var ids []string
	err := s.read(ctx, func(q session) error {
		return q.Table("deletions").Where("lapses_at > 0 AND lapses_at <= ?", nanos(now)).
			Order("lapses_at").Limit(housekeepingBatch).Pluck("id", &ids).Error
	})
	for _, id := range ids {
		_, failed := s.update(ctx, id, nil, func(tx session, r *record) ([]deletion.Change, error) { return lapse(tx, r, now) })
		if deletion.CodeOf(failed) == deletion.CodeStoreUnavailable {
			return failed
		}
		err = errors.Join(err, failed)
	}
	return err
}

// lapse ends a wait for approval, or the keeping of snapshots, if its time is up.
func lapse(tx session, r *record, now time.Time) ([]deletion.Change, error) {
	d := &r.Deletion
	if at := lapsesAt(d); at == nil || at.After(now) {
		return nil, nil
	}
	if d.State != deletion.StateAwaitingApproval {
		expired := &deletion.Snapshots{State: deletion.SnapshotsExpired}
		return []deletion.Change{{Type: deletion.ChangeSnapshots, At: now, Snapshots: expired}}, nil
	}
	items, err := scanPlaced[deletion.Item](tx.Table("objects").Select("pos, item").Where("seq = ? AND fate <> ''", r.seq).Order("pos"))
	if err != nil {
		return nil, err
	}
	const message = "Nobody approved the deletion in time."
	refusal := deletion.Change{
		Type: deletion.ChangeState, At: now, State: deletion.StateRefused,
		Error:   &deletion.Failure{Code: deletion.CodeApprovalExpired, Message: message},
		Results: deletion.SkippedResults(values(items), message, now),
	}
	if d.Snapshots.State == deletion.SnapshotsPending {
		refusal.Snapshots = &deletion.Snapshots{State: deletion.SnapshotsNone}
	}
	return []deletion.Change{refusal}, nil
}
