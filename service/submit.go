package service

import (
	"context"
	"fmt"

	"github.com/google/uuid"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/policy"
	"github.com/cascade/cascade/store"
)

// Submit plans a request. A dry run is saved; anything else is recorded and queued, or recorded as refused.
func (s *Service) Submit(ctx context.Context, call Call, request deletion.Request) (Reply, error) {
	request, err := request.Normalize(s.limits)
	if err != nil {
		return Reply{}, err
	}
	return once(ctx, s, call, "submit", request, func(key *store.Reservation) (*deletion.Deletion, error) {
		return s.submit(ctx, deletion.Origin{Requester: call.Caller, Request: request}, key)
	})
}

// Replay saves a new plan from a recorded request, with the rights of whoever asks now.
func (s *Service) Replay(ctx context.Context, call Call, id string, replay deletion.ReplayRequest) (Reply, error) {
	return once(ctx, s, call, "replay "+id, replay, func(key *store.Reservation) (*deletion.Deletion, error) {
		original, err := s.readable(ctx, call.Caller, id)
		if err != nil {
			return nil, err
		}
		if !isRequester(call.Caller, original) && !call.Caller.IsAuditor() {
			return nil, deletion.Errorf(deletion.CodeForbidden, "Only the requester or an auditor may replay a deletion.")
		}
		request := original.Request
		request.DryRun, request.Acknowledge, request.Sweep = true, nil, nil
		if replay.Cluster != "" {
			request.Cluster = replay.Cluster
		}
		if request, err = request.Normalize(s.limits); err != nil {
			return nil, err
		}
		return s.submit(ctx, deletion.Origin{Requester: call.Caller, Request: request, ReplayOf: id}, key)
	})
}

func (s *Service) submit(ctx context.Context, origin deletion.Origin, key *store.Reservation) (*deletion.Deletion, error) {
	id, err := uuid.NewV7()
	if err != nil {
		return nil, fmt.Errorf("make an id: %w", err)
	}
	origin.CreatedAt = deletion.Now()
	p, err := s.newPlanning(id.String(), origin.Requester, origin.Request)
	if err != nil {
		return nil, err
	}
	if err = p.run(ctx); err == nil && !p.request.DryRun {
		if err = p.applicable(); err == nil {
			err = policy.Unacknowledged(p.plan.Warnings, p.request.Acknowledge)
		}
	}
	origin.Cluster, origin.ClusterUID, origin.Request = p.request.Cluster, p.clusterUID, p.request
	if err != nil {
		return nil, s.refuseNew(ctx, id.String(), origin, p, err)
	}

	state := clearedState(p.plan)
	if p.request.DryRun {
		state = deletion.StatePlanned
	}
	if state != deletion.StateRunning {
		p.plan.ExpiresAt = new(origin.CreatedAt.Add(planLifetime))
	}
	record := newRecord(id.String(), origin, p, state)
	if p.request.DryRun {
		err = s.store.SavePlan(ctx, record, key)
	} else {
		record.Snapshots = snapshotsDue(p.request)
		err = s.store.Create(ctx, record, nil, key)
	}
	if err != nil {
		return nil, err
	}
	s.entered(ctx, record)
	return record, nil
}

// clearedState is the state that a plan enters once it has passed the guards.
func clearedState(plan deletion.Plan) deletion.State {
	if plan.ApprovalRequired {
		return deletion.StateAwaitingApproval
	}
	return deletion.StateRunning
}

func snapshotsDue(request deletion.Request) deletion.Snapshots {
	if request.WantsSnapshot() {
		return deletion.Snapshots{State: deletion.SnapshotsPending}
	}
	return deletion.Snapshots{State: deletion.SnapshotsNone}
}

func newRecord(id string, origin deletion.Origin, p *planning, state deletion.State) *deletion.Deletion {
	record := &deletion.Deletion{Snapshots: deletion.Snapshots{State: deletion.SnapshotsNone}}
	record.Apply(deletion.Change{DeletionID: id, At: deletion.Now(), Origin: &origin, Plan: &p.plan, Sight: &p.sight, State: state})
	return record
}

func (s *Service) entered(ctx context.Context, record *deletion.Deletion) {
	s.metrics.Entered(record.State)
	if record.State != deletion.StatePlanned {
		s.log.InfoContext(ctx, "deletion changed state", "deletion", record.ID, "state", record.State)
	}
}
