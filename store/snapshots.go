package store

import (
	"context"

	"github.com/cascade/cascade/service/deletion"
)

// PutSnapshots stores a deletion's encrypted chunks in place of any earlier ones, and logs the change, which holds
// their digests.
func (l *Lease) PutSnapshots(ctx context.Context, chunks [][]byte, change deletion.Change) error {
	_, err := l.update(ctx, func(tx session, r *record) ([]deletion.Change, error) {
		if r.Deletion.Snapshots.State == deletion.SnapshotsErased { // Erased for good, even if they were yet to be taken.
			return nil, nil
		}
		if err := tx.Exec("DELETE FROM snapshots WHERE seq = ?", r.seq).Error; err != nil {
			return nil, err
		}
		for i, chunk := range chunks {
			if err := insert(tx, []snapshotRow{{r.seq, int64(i), chunk}}); err != nil {
				return nil, err
			}
		}
		if len(change.SnapshotDigests) == 0 {
			change.SnapshotDigests = deletion.Each(chunks, chunkDigest)
		}
		return []deletion.Change{change}, nil
	})
	return err
}

// Snapshots returns a record's encrypted chunks, in order.
func (s *Store) Snapshots(ctx context.Context, id string) (chunks [][]byte, err error) {
	err = s.readRecord(ctx, id, func(q session, r *record) error {
		var found []snapshotRow
		err := q.Table("snapshots").Where("seq = ?", r.seq).Order("chunk").Find(&found).Error
		chunks = deletion.Each(found, func(row snapshotRow) []byte { return row.Data })
		return err
	})
	return chunks, err
}
