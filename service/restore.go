package service

import (
	"context"

	"github.com/cascade/cascade/service/deletion"
)

// Restore re-creates what a deletion removed, as the caller.
func (s *Service) Restore(
	ctx context.Context, call Call, id string, body deletion.RestoreRequest,
) (restoration deletion.Restoration, replayed bool, err error) {
	_, err = actOn(ctx, s, call, id, deletion.ActionRestore, body, body.Reason, func(a act) (*deletion.Deletion, error) {
		if !isRequester(a.caller, a.record) && !a.caller.IsAuditor() {
			return nil, a.forbid(ctx, "Only the requester or an auditor may restore a deletion.")
		}
		return nil, deletion.Errorf(deletion.CodeWrongState, "No snapshots of this deletion were taken.")
	})
	return restoration, false, err
}
