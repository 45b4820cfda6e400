package service

import (
	"context"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

// freshFor is how long after it was cleared a deletion may begin without being planned again.
const freshFor = 10 * time.Second

// recheck plans a stored deletion again, live, with its requester's rights, and runs every guard again.
// It returns a refusal if the plan that was shown may no longer run, and an error if that could not be found out.
func (s *Service) recheck(ctx context.Context, record *deletion.Deletion, items []deletion.Item) (*planning, *deletion.Error, error) {
	request := record.Request
	request.Consistency = deletion.Live
	p, err := s.newPlanning(record.ID, record.Requester, request)
	if err != nil {
		return nil, nil, deletion.Errorf(deletion.CodeClusterUnavailable, "The cluster %s is no longer configured.", record.Cluster)
	}
	saved := record.Plan
	saved.Items, p.saved = items, &saved
	// The record's sight goes on covering the items that it shows.
	p.sight = record.Sight
	p.sight.Named = nil
	if err = p.run(ctx); err == nil {
		err = p.applicable()
	}
	switch code := deletion.CodeOf(err); {
	case err == nil:
		return p, nil, nil
	case code == deletion.CodeUnknownKind, code == deletion.CodeAmbiguousKind, code == deletion.CodeInvalidRequest:
		p.sight.Named = record.Sight.Named
		err = stale([]deletion.Difference{{Message: err.Error()}})
	}
	if refusal, ok := p.refusal(ctx, err); ok {
		return p, refusal, nil
	}
	return nil, nil, err
}

// outgrown reports whether a deletion that has begun would now do more than its plan said. The cluster itself gives
// any other refusal, when the write is sent.
func (s *Service) outgrown(ctx context.Context, record *deletion.Deletion, items []deletion.Item) (bool, error) {
	_, refusal, err := s.recheck(ctx, record, items)
	return refusal != nil && refusal.Code == deletion.CodePlanStale, err
}

// prepare runs before a deletion's first write to the cluster, and never once one may have been sent.
func (s *Service) prepare(ctx context.Context, lease *store.Lease, record *deletion.Deletion, items []deletion.Item) (*deletion.Deletion, error) {
	if time.Since(*record.StartedAt) > freshFor {
		p, refusal, err := s.recheck(ctx, record, items)
		if err != nil {
			return nil, err
		}
		if refusal == nil && p.plan.ApprovalRequired && record.LastAction(deletion.ActionApprove) == nil {
			refusal = deletion.Errorf(deletion.CodePolicyDenied, "The deletion began late, and by then it needed approval.")
		}
		if refusal != nil {
			change := refusedChange(refusal.Failure(), items)
			change.Sight, change.Blockers = &p.sight, []deletion.Blocker{}
			record, err = lease.Update(ctx, func(*deletion.Deletion) ([]deletion.Change, error) { return []deletion.Change{change}, nil })
			if err == nil {
				s.entered(ctx, record)
			}
			return record, err
		}
	}
	return s.capture(ctx, lease, record, items)
}
