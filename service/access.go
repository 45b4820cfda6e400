package service

import (
	"context"

	"github.com/google/uuid"

	"github.com/cascade/cascade/service/deletion"
)

// readable returns a deletion's header. To anyone who may not read it, it does not exist.
func (s *Service) readable(ctx context.Context, caller deletion.Caller, id string) (*deletion.Deletion, error) {
	if uuid.Validate(id) != nil {
		return nil, deletion.Errorf(deletion.CodeNotFound, "%.64q is not a deletion's id. Give all 36 characters of it.", id)
	}
	record, err := s.store.Get(ctx, id)
	if err != nil && deletion.CodeOf(err) != deletion.CodeNotFound {
		return nil, err
	}
	const kept = "Records are kept for good; only a plan that was never executed is dropped, after 24 hours at most."
	switch {
	case err != nil && caller.IsAuditor():
		return nil, deletion.Errorf(deletion.CodeNotFound, "No deletion has this id. %s", kept)
	case err != nil || !isRequester(caller, record) && !caller.IsAuditor() && !reviews(caller, record):
		return nil, deletion.Errorf(deletion.CodeNotFound,
			"No deletion that you may read has this id. Someone else's needs the group %s, or %s if it was put up for approval. %s",
			deletion.GroupAuditors, deletion.GroupApprovers, kept)
	}
	return record, nil
}

func isRequester(caller deletion.Caller, record *deletion.Deletion) bool {
	return caller.User == record.Requester.User && caller.Reaches(record.Cluster)
}

// reviews reports whether the deletion was put before the caller for approval.
func reviews(caller deletion.Caller, record *deletion.Deletion) bool {
	return caller.IsApprover() && !isRequester(caller, record) &&
		record.Plan.ApprovalRequired && record.State != deletion.StatePlanned
}

// lensFor is how a reader sees a record: an approver must see all that they approve.
func lensFor(caller deletion.Caller, record *deletion.Deletion) *deletion.Lens {
	if reviews(caller, record) {
		return deletion.Sight{All: true}.Lens()
	}
	return lensOf(caller, record.Sight)
}

// lensOf is how callers see their own requests.
func lensOf(caller deletion.Caller, sight deletion.Sight) *deletion.Lens {
	sight.All = sight.All || caller.IsAuditor()
	return sight.Lens()
}
