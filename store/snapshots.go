package store

import (
	"context"

	"github.com/cascade/cascade/service/deletion"
)

// Capture stores one deletion's encrypted chunks, each in a short transaction of its own.
//
// They count only once Commit has logged their digests. Until then the record's snapshots are Pending, and chunks of
// such a record are neither read nor verified: the next capture or the deletion's end drops them.
type Capture struct {
	lease   *Lease
	digests []string
}

// Capture begins to store snapshots in place of any earlier ones.
func (l *Lease) Capture() *Capture { return &Capture{lease: l} }

// Put stores the next chunk.
func (c *Capture) Put(ctx context.Context, chunk []byte) error {
	_, err := c.put(ctx, chunk, nil)
	return err
}

// Commit stores the last chunk, logs the digests of all, and returns the record.
func (c *Capture) Commit(ctx context.Context, last []byte, kept deletion.Snapshots) (*deletion.Deletion, error) {
	return c.put(ctx, last, &kept)
}

func (c *Capture) put(ctx context.Context, chunk []byte, kept *deletion.Snapshots) (*deletion.Deletion, error) {
	number := int64(len(c.digests))
	c.digests = append(c.digests, chunkDigest(chunk))
	return c.lease.update(ctx, func(tx session, r *record) ([]deletion.Change, error) {
		state := r.Deletion.Snapshots.State
		if state == deletion.SnapshotsErased { // Erased for good, even if they were yet to be taken.
			return nil, nil
		}
		if number == 0 {
			if err := tx.Exec("DELETE FROM snapshots WHERE seq = ?", r.seq).Error; err != nil {
				return nil, err
			}
		}
		if err := insert(tx, []snapshotRow{{r.seq, number, chunk}}); err != nil {
			return nil, err
		}
		switch {
		case kept != nil:
			return []deletion.Change{{Type: deletion.ChangeSnapshots, Snapshots: kept, SnapshotDigests: c.digests}}, nil
		case state != deletion.SnapshotsPending:
			return []deletion.Change{{Type: deletion.ChangeSnapshots, Snapshots: &deletion.Snapshots{State: deletion.SnapshotsPending}}}, nil
		}
		return nil, nil
	})
}

// capturing reports whether a record may have chunks that its log does not name yet.
func capturing(d *deletion.Deletion) bool {
	return d.State.Active() && d.Snapshots.State == deletion.SnapshotsPending
}

// abandonSnapshots drops the chunks of a deletion that the next change ends without them, since they would never expire.
func (w *writer) abandonSnapshots(next deletion.Change) error {
	d := &w.record.Deletion
	switch {
	case !next.State.Done():
	case capturing(d):
		w.dropSnapshots = true
	case d.Snapshots.State == deletion.SnapshotsKept && next.Snapshots != nil && next.Snapshots.State == deletion.SnapshotsNone:
		w.dropSnapshots = true
		// Only a change of this type takes digests back.
		return w.apply(deletion.Change{Type: deletion.ChangeSnapshots, At: deletion.Now(), Snapshots: next.Snapshots})
	}
	return nil
}

const snapshotsOf = "FROM snapshots WHERE seq = (SELECT seq FROM deletions WHERE id = ?)"

// SnapshotChunks counts a record's encrypted chunks.
func (s *Store) SnapshotChunks(ctx context.Context, id string) (count int, err error) {
	err = s.read(ctx, func(q session) error { return q.Raw("SELECT count(*) "+snapshotsOf, id).Row().Scan(&count) })
	return count, err
}

// SnapshotChunk returns one encrypted chunk, or nil if there is none of that number.
func (s *Store) SnapshotChunk(ctx context.Context, id string, number int) ([]byte, error) {
	var found snapshotRow
	err := s.read(ctx, func(q session) error {
		return q.Raw("SELECT data "+snapshotsOf+" AND chunk = ?", id, number).Scan(&found).Error
	})
	return found.Data, err
}
