package service

import (
	"context"

	"github.com/google/uuid"

	"github.com/cascade/cascade/service/authz"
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
	case err != nil && authz.IsAuditor(caller):
		return nil, deletion.Errorf(deletion.CodeNotFound, "No deletion has this id. %s", kept)
	case err != nil || !authz.MayRead(caller, record):
		return nil, deletion.Errorf(deletion.CodeNotFound,
			"No deletion that you may read has this id. Someone else's needs the group %s, or %s if it was put up for approval. %s",
			deletion.GroupAuditors, deletion.GroupApprovers, kept)
	}
	return record, nil
}

// redactorFor is how a reader sees a record.
func redactorFor(caller deletion.Caller, record *deletion.Deletion) *deletion.Redactor {
	visible := record.Visibility
	visible.All = visible.All || authz.SeesAll(caller, record)
	return visible.Redactor()
}

// shown returns a record as a reader gets it.
func shown(caller deletion.Caller, record deletion.Deletion) deletion.Deletion {
	record.AllowedActions, record.Origin = authz.Allowed(caller, &record), record.Stated()
	return redactorFor(caller, &record).Deletion(record)
}
