package service

import (
	"context"
	"errors"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/restore"
)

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
	return actOn(ctx, s, call, id, erasing, body, deletion.Action{Reason: body.Reason}, func(a act) (*deletion.Deletion, error) {
		return s.store.Update(ctx, id, a.key, func(current *deletion.Deletion) ([]deletion.Change, error) {
			if current.State == deletion.StatePlanned {
				return nil, a.inState(current)
			}
			if !current.Snapshots.Held() {
				return nil, nil
			}
			erased := &deletion.Snapshots{State: deletion.SnapshotsErased}
			return []deletion.Change{{Type: deletion.ChangeSnapshots, At: a.action.At, Action: a.action, Snapshots: erased}}, nil
		})
	})
}
