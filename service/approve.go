package service

import (
	"context"

	"github.com/cascade/cascade/service/deletion"
)

// Approve lets a deletion run, with its requester's rights, if the cluster still agrees with its plan.
func (s *Service) Approve(ctx context.Context, call Call, id string, body deletion.DecisionRequest) (Reply, error) {
	return actOn(ctx, s, call, id, deletion.ActionApprove, body, body.Reason, func(a act) (*deletion.Deletion, error) {
		if err := a.secondPersonOnly(ctx); err != nil {
			return nil, err
		}
		if a.record.State == deletion.StateAwaitingApproval && a.action.At.After(*a.record.Plan.ExpiresAt) {
			return nil, deletion.Errorf(deletion.CodeWrongState, "The time for approval has run out.")
		}
		return a.clear(ctx, deletion.StateAwaitingApproval, nil, func(*planning) deletion.Change {
			return deletion.Change{State: deletion.StateRunning}
		})
	})
}

// Reject refuses a deletion that awaits approval.
func (s *Service) Reject(ctx context.Context, call Call, id string, body deletion.DecisionRequest) (Reply, error) {
	return actOn(ctx, s, call, id, deletion.ActionReject, body, body.Reason, func(a act) (*deletion.Deletion, error) {
		if err := a.secondPersonOnly(ctx); err != nil {
			return nil, err
		}
		items, err := s.store.Items(ctx, id)
		if err != nil {
			return nil, err
		}
		why := &deletion.Failure{Code: deletion.CodeRejected, Message: "An approver rejected it."}
		return a.commit(ctx, deletion.RefusedChange(why, items), deletion.StateAwaitingApproval)
	})
}

func (a act) secondPersonOnly(ctx context.Context) error {
	switch {
	case !a.caller.IsApprover():
		return a.forbid(ctx, "Only members of "+deletion.GroupApprovers+" may decide on a deletion.")
	case isRequester(a.caller, a.record):
		return a.forbid(ctx, "Nobody may decide on their own deletion.")
	}
	return nil
}
