package service

import (
	"context"
	"slices"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/execute"
)

// recheck is the one answer to "may this still run?". It plans a stored deletion again, live, with its requester's
// rights, and runs every guard again. It returns a refusal if the plan that was shown may no longer run, and an error
// if that could not be found out.
func (s *Service) recheck(ctx context.Context, pending execute.Pending) (*planning, *deletion.Error, error) {
	record := pending.Record
	request := record.Request
	request.Consistency = deletion.Live
	p, err := s.newPlanning(record.ID, record.Requester, request)
	if err != nil {
		return nil, nil, deletion.Errorf(deletion.CodeClusterUnavailable, "The cluster %s is no longer configured.", record.Cluster)
	}
	saved := record.Plan
	saved.Items, p.saved, p.owed, p.selection = pending.Items, &saved, pending.Owed, request.Selection()
	if p.begun() {
		// Objects are found by their UIDs from here on. A name may have a successor, and a kind may be gone.
		p.request.Targets = slices.DeleteFunc(slices.Clone(request.Targets), func(t deletion.Target) bool {
			return t.HelmRelease == "" || !slices.ContainsFunc(p.owed, func(item deletion.Item) bool { return item.Reason == deletion.ReasonInHelmRelease })
		})
	}
	// The record's sight goes on covering the items that it shows.
	p.sight = record.Sight
	p.sight.Named = slices.Clip(p.sight.Named)
	err = p.stillCleared(ctx, record)
	p.sight.Named = record.Sight.Named
	switch code := deletion.CodeOf(err); {
	case err == nil:
		return p, nil, nil
	case code == deletion.CodeUnknownKind, code == deletion.CodeAmbiguousKind, code == deletion.CodeInvalidRequest:
		err = deletion.Stale(deletion.Difference{Message: err.Error()})
	}
	if refusal, ok := p.refusal(ctx, err); ok {
		return p, refusal, nil
	}
	return nil, nil, err
}

func (p *planning) stillCleared(ctx context.Context, record *deletion.Deletion) error {
	if same, err := p.cluster.Is(ctx, record.ClusterUID, deletion.Live); err != nil {
		return err
	} else if !same {
		return deletion.Stale(deletion.Difference{Message: "The name " + record.Cluster + " now stands for another cluster."})
	}
	if err := p.run(ctx); err != nil {
		return err
	}
	if err := p.applicable(); err != nil {
		return err
	}
	// A saved plan can still be put before an approver. Any other has been, or was let through without.
	for _, reason := range p.plan.ApprovalReasons {
		if record.State != deletion.StatePlanned && !slices.Contains(record.Plan.ApprovalReasons, reason) {
			return deletion.Errorf(deletion.CodePolicyDenied, "It now needs an approval that was not asked for, so request it again: %s", reason)
		}
	}
	return nil
}

// check is recheck for the executor.
func (s *Service) check(ctx context.Context, pending execute.Pending) (*execute.Refusal, error) {
	p, refusal, err := s.recheck(ctx, pending)
	if refusal == nil {
		return nil, err
	}
	return &execute.Refusal{Failure: refusal.Failure(), Sight: &p.sight}, nil
}
