package service

import (
	"context"

	"github.com/cascade/cascade/service/deletion"
)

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
			if state := current.Snapshots.State; state != deletion.SnapshotsKept && state != deletion.SnapshotsPending {
				return nil, nil
			}
			erased := &deletion.Snapshots{State: deletion.SnapshotsErased}
			return []deletion.Change{{Type: deletion.ChangeSnapshots, At: a.action.At, Action: a.action, Snapshots: erased}}, nil
		})
	})
}
