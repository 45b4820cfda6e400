package service

import (
	"context"
	"errors"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/restore"
	"github.com/cascade/cascade/store"
)

const snapshotLifetime = 30 * 24 * time.Hour

// capture commits a deletion's snapshots, and returns the record with them. An attempt that ended before its first
// write may have taken some already; they are replaced, since the objects may have changed meanwhile.
func (s *Service) capture(ctx context.Context, lease *store.Lease, record *deletion.Deletion, items []deletion.Item) (*deletion.Deletion, error) {
	if !holdsSnapshots(record) || len(items) == 0 {
		return record, nil
	}
	found, err := s.cluster(record.Cluster)
	if err != nil {
		return nil, err
	}
	vault, err := restore.NewVault(s.snapshotKey, record.ID)
	if err != nil {
		return nil, err
	}
	stored := lease.Capture()
	source := restore.Source{Cluster: found, Actor: found.As(record.Requester, record.ID)}
	var unstored error
	last, objects, err := s.capturer.Capture(ctx, source, vault, items, func(chunk []byte) error {
		unstored = stored.Put(ctx, chunk)
		return unstored
	})
	if unstored != nil {
		return nil, unstored
	}
	if known, ok := errors.AsType[*deletion.Error](err); ok {
		// With this code the executor shows the wait as a blocker, and tries again.
		return nil, deletion.Errorf(deletion.CodeClusterUnavailable, "its snapshots cannot be taken: %s", known.Message).Because(known.Cause)
	}
	if err != nil {
		return nil, err
	}
	return stored.Commit(ctx, last, deletion.Snapshots{
		State: deletion.SnapshotsKept, ExpiresAt: new(deletion.Now().Add(snapshotLifetime)), Objects: objects,
	})
}

// foreseeRestore adds to a plan what a restore would not bring back. Without a server there are no snapshots.
func (p *planning) foreseeRestore(ctx context.Context) error {
	if p.store == nil || !p.request.WantsSnapshot() {
		return nil
	}
	warnings, err := restore.Foresee(ctx, p.actor, p.plan.Items, p.objects)
	p.plan.Warnings = append(p.plan.Warnings, warnings...)
	return err
}

// holdsSnapshots reports whether a deletion has snapshots, or is due to.
func holdsSnapshots(record *deletion.Deletion) bool {
	return record.Snapshots.State == deletion.SnapshotsKept || record.Snapshots.State == deletion.SnapshotsPending
}

func (s *Service) openSnapshots(ctx context.Context, id string) (*restore.Archive, error) {
	vault, err := restore.NewVault(s.snapshotKey, id)
	if err != nil {
		return nil, err
	}
	chunks, err := s.store.SnapshotChunks(ctx, id)
	if err != nil {
		return nil, err
	}
	archive, err := vault.Open(ctx, chunks, func(ctx context.Context, number int) ([]byte, error) { return s.store.SnapshotChunk(ctx, id, number) })
	if errors.Is(err, restore.ErrDamaged) {
		return nil, deletion.Errorf(deletion.CodeWrongState,
			"Restore is not possible, because its snapshots are missing, damaged, or sealed with another key.").Because(err)
	}
	return archive, err
}

// EraseSnapshots destroys a deletion's snapshots, and keeps any that are still due from being taken.
func (s *Service) EraseSnapshots(ctx context.Context, call Call, id string, body deletion.DecisionRequest) (Reply, error) {
	return actOn(ctx, s, call, id, deletion.ActionEraseSnapshots, body, body.Reason, func(a act) (*deletion.Deletion, error) {
		if !a.caller.IsAuditor() {
			return nil, a.forbid(ctx, "Only an auditor may erase snapshots.")
		}
		return s.store.Update(ctx, id, a.key, func(current *deletion.Deletion) ([]deletion.Change, error) {
			if current.State == deletion.StatePlanned {
				return nil, a.inState(current)
			}
			if !holdsSnapshots(current) {
				return nil, nil
			}
			erased := &deletion.Snapshots{State: deletion.SnapshotsErased}
			return []deletion.Change{{Type: deletion.ChangeSnapshots, At: a.action.At, Action: a.action, Snapshots: erased}}, nil
		})
	})
}
