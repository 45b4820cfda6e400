package external

import (
	"context"
	"slices"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/preflight"
	"github.com/cascade/cascade/store"
)

// history is what the store knows of an object. If err is set, it knows nothing.
type history struct {
	admission store.Admission
	claims    []store.Claim
	err       error
}

// reviewDelete decides on a DELETE or an eviction. It fails with store.ErrOvertaken if it must start over.
func (r *Reviewer) reviewDelete(ctx context.Context, q *request) (Answer, error) {
	var root *plan.Object
	var err error
	if q.object.UID == "" {
		if root, err = r.root(ctx, q); root == nil {
			return Answer{}, err
		}
		q.object.UID = root.UID
	}
	past := r.historyOf(ctx, q)
	switch {
	case past.err != nil && q.FailsClosed:
		// The guards cannot be asked either: they might refuse Cascade's own DELETE.
		return Answer{}, past.err
	case r.isOwn(q, past):
		_, err = r.noteOutlived(ctx, q, q.object, past.admission)
		return Answer{}, err
	case root == nil:
		if root, err = r.root(ctx, q); root == nil {
			return Answer{}, err
		}
	}
	if root.Terminating && (q.user.IsServiceAccount() || slices.ContainsFunc(past.claims, isFollowed)) {
		return Answer{}, r.logForce(ctx, q)
	}

	routine := r.isChurn(ctx, q, root) || r.isPartOfAnother(ctx, q, past)
	verdict, err := r.Checker.Review(ctx, preflight.Review{
		Cluster: r.Cluster, User: q.user, Root: root, Policy: policyFor(q.options, root), GracePeriodSeconds: q.options.GracePeriodSeconds,
		Enforced: q.FailsClosed, Routine: routine, PlanBy: q.by(planShare),
	})
	switch {
	case err != nil:
		return Answer{}, err
	case verdict.Refusal != nil:
		return r.refuse(ctx, q, verdict, past), nil
	case routine:
		return Answer{}, nil
	case q.dryRun:
		return Answer{Warnings: preview(verdict)}, nil
	case past.err != nil:
		return Answer{}, past.err
	}
	if err := r.logForce(ctx, q); err != nil {
		return Answer{}, err
	}
	return r.admit(ctx, q, verdict, past)
}

// root returns nil if the object has gone, in which case the DELETE finds nothing.
func (r *Reviewer) root(ctx context.Context, q *request) (*plan.Object, error) {
	ctx, cancel := context.WithDeadline(ctx, q.by(planShare))
	defer cancel()
	return r.Cluster.Current(ctx, q.object, q.old.ResourceVersion)
}

func (r *Reviewer) historyOf(ctx context.Context, q *request) (past history) {
	deadline := q.by(planShare / 2)
	if r.storeDown.Load() { // It may be back, but nobody should wait long to find out.
		deadline = time.Now().Add(500 * time.Millisecond)
	}
	ctx, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	if past.admission, past.err = r.Store.Admission(ctx, r.Cluster.Name(), q.object.UID); past.err == nil {
		past.claims, past.err = r.Store.Claims(ctx, r.Cluster.Name(), q.object.UID, q.user.User)
	}
	return past
}

// isOwn reports whether the DELETE is one that Cascade is sending, or could. Those look like their caller's, and have
// passed the guards.
func (r *Reviewer) isOwn(q *request, past history) bool {
	return slices.ContainsFunc(past.claims, func(claim store.Claim) bool {
		return !claim.External && claim.Active && claim.Begun && (claim.SameUser || r.Cluster.WritesAs(q.user.User))
	})
}

// isFollowed reports whether the record will give the object its result.
func isFollowed(claim store.Claim) bool {
	return claim.Active && claim.Outcome == "" || claim.Outcome.Unsettled()
}

// isChurn reports whether a program deletes what has a controller that stays.
func (r *Reviewer) isChurn(ctx context.Context, q *request, root *plan.Object) bool {
	controller, controlled := root.Controller()
	if !controlled || !q.user.IsServiceAccount() {
		return false
	}
	ref := deletion.ObjectRef{APIVersion: controller.APIVersion, Kind: controller.Kind, Namespace: root.Namespace, Name: controller.Name, UID: controller.UID}
	owner := r.Cluster.Guess(ref)
	if owner == nil || owner.UID != ref.UID {
		owner, _ = r.look(ctx, q, ref) // What cannot be shown to be churn is recorded.
	}
	return owner != nil && !owner.Terminating
}

// isPartOfAnother reports whether the DELETE only carries on a cascade that is on record and has begun: as when an
// operator clears up, or kubectl works through a file that begins with its namespace. Another person's is their own doing.
func (r *Reviewer) isPartOfAnother(ctx context.Context, q *request, past history) bool {
	return slices.ContainsFunc(past.claims, func(claim store.Claim) bool {
		if claim.Direct || !isFollowed(claim) || !claim.SameUser && !q.user.IsServiceAccount() {
			return false
		}
		return claim.Begun || claim.External && r.rootGoes(ctx, q, claim.ID)
	})
}

// rootGoes is for a record whose executor has not looked yet.
func (r *Reviewer) rootGoes(ctx context.Context, q *request, id string) bool {
	record, err := r.Store.Get(ctx, id)
	if err != nil {
		return false
	}
	target := record.Request.Targets[0]
	root, err := r.look(ctx, q, deletion.ObjectRef{APIVersion: target.APIVersion, Kind: target.Kind, Namespace: target.Namespace, Name: target.Name})
	return err == nil && (root == nil || root.Terminating)
}

// look reads an object live. It returns nil if that is gone.
func (r *Reviewer) look(ctx context.Context, q *request, ref deletion.ObjectRef) (*plan.Object, error) {
	ctx, cancel := context.WithDeadline(ctx, q.by(snapshotShare))
	defer cancel()
	return r.Cluster.Current(ctx, ref, "")
}
