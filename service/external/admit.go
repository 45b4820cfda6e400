package external

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/execute"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/preflight"
	"github.com/cascade/cascade/service/restore"
	"github.com/cascade/cascade/store"
)

const (
	// MaxBatch is the most deletions in one batch, and batchPause the silence that ends one.
	MaxBatch   = deletion.MaxPageSize
	batchPause = 5 * time.Second
	// repeatWindow is how long retries of one DELETE share a record.
	repeatWindow = time.Hour
	// retryPatience keeps a record open for a controller that is known to retry. The usual back-off ends at 1,000 seconds.
	retryPatience = 20 * time.Minute
)

// admit lets a DELETE go on once it is on record: on a new one, or on that of the same DELETE a moment ago.
func (r *Reviewer) admit(ctx context.Context, q *request, verdict preflight.Reviewed, past history) (Answer, error) {
	was := past.admission
	next := store.Admission{Fingerprint: r.fingerprint(q, verdict), OpenedAt: q.arrived, Patience: execute.LongestDelay}
	retries := was.Fingerprint == next.Fingerprint
	if retries && was.DeletionID != "" && time.Since(was.OpenedAt) < repeatWindow {
		return Answer{DeletionID: was.DeletionID, Warnings: cautions(verdict)}, r.Store.SwapAdmission(ctx, was, readmitted(was))
	}
	if retries {
		next.Patience = retryPatience
	}
	taken, err := r.awaitEarlier(ctx, q, verdict, past)
	if err != nil || slices.Contains(taken, q.object.UID) {
		return Answer{}, err
	}

	id, err := uuid.NewV7()
	if err != nil {
		return Answer{}, err
	}
	captured, err := r.capture(ctx, q, id.String(), verdict)
	if err != nil {
		return Answer{}, err
	}
	if captured.Incomplete && verdict.Enforced {
		verdict.Refusal = deletion.Errorf(deletion.CodeTimedOut, "not all that it deletes could be kept for a restore in time")
		verdict.Refused = verdict.Plan.Items
		return r.refuse(ctx, q, verdict, past), nil
	}
	// A controller may have been quicker meanwhile, or a DELETE that went unseen. The index usually answers.
	if now, err := r.root(ctx, q); err == nil && (now == nil || now.Terminating && !verdict.Objects[q.object.UID].Terminating) {
		return Answer{}, nil
	}
	origin := q.origin()
	burst := store.Burst{Cluster: r.Cluster.Name(), User: q.user.User, Pause: batchPause, Most: MaxBatch}
	if origin.Batch, err = r.Store.JoinBatch(ctx, burst, id.String()); err != nil {
		return Answer{}, err
	}
	record := verdict.Record(id.String(), origin, deletion.StateRunning)
	record.Snapshots, next.DeletionID, next.At = captured.Snapshots, record.ID, deletion.Now()
	attributions := alreadyGoing(verdict, append(taken, captured.Gone...))
	err = r.Store.Admit(ctx, store.Admitted{Record: record, Chunks: captured.Chunks, Attributions: attributions, Admission: next, Replaces: was})
	if err != nil {
		return Answer{}, err
	}
	if time.Since(next.At) > execute.UsualDelay/3 {
		r.restartClock(ctx, q, record.ID)
	}
	r.entered(ctx, record)
	answer := Answer{DeletionID: record.ID, Warnings: cautions(verdict)}
	if captured.Incomplete {
		answer.Warnings = slices.Insert(answer.Warnings, 0,
			fmt.Sprintf("Cascade could keep only %d of the objects in time, so a restore of %s will not bring back all.", captured.Objects, record.ID))
	}
	return answer, nil
}

func (q *request) origin() deletion.Origin {
	return deletion.Origin{Requester: q.user, CreatedAt: q.arrived, Source: deletion.SourceCluster}
}

func (r *Reviewer) entered(ctx context.Context, record *deletion.Deletion) {
	r.Metrics.Entered(record.State)
	r.Log.InfoContext(ctx, "deletion changed state", "deletion", record.ID, "state", record.State, "source", record.Source)
}

func (r *Reviewer) capture(ctx context.Context, q *request, id string, verdict preflight.Reviewed) (restore.Captured, error) {
	vault, err := restore.NewVault(r.SnapshotKey, id)
	if err != nil {
		return restore.Captured{}, err
	}
	ctx, cancel := context.WithDeadline(ctx, q.by(snapshotShare))
	defer cancel()
	return r.Capturer.Hurry(ctx, r.Cluster, vault, verdict.Plan.Items, cluster.Whole{Ref: q.object, JSON: q.Request.OldObject.Raw})
}

// restartClock is for a record whose commit took so long that its DELETE would seem to have had no effect. If it fails,
// the results only lack their deletedBy.
func (r *Reviewer) restartClock(ctx context.Context, q *request, id string) {
	if was, err := r.Store.Admission(ctx, r.Cluster.Name(), q.object.UID); err == nil && was.DeletionID == id {
		_ = r.Store.SwapAdmission(ctx, was, readmitted(was))
	}
}

func readmitted(a store.Admission) store.Admission {
	a.At, a.IntactAt = deletion.Now(), time.Time{}
	return a
}

// alreadyGoing attributes what was terminating or gone before this DELETE, which the executor could no longer tell.
func alreadyGoing(verdict preflight.Reviewed, gone []types.UID) (attributions []deletion.Attribution) {
	isGone := sets.New(gone...)
	for _, item := range verdict.Plan.Items {
		uid := item.Object.UID
		if object := verdict.Objects[uid]; isGone.Has(uid) || object != nil && object.Terminating {
			attributions = append(attributions, deletion.Attribution{UID: uid, DeletedBy: deletion.SomeoneElse})
		}
	}
	return attributions
}

// fingerprint is the same for a retry whose record and snapshots would be. A status that changes meanwhile does not count.
// It is keyed, because the root may be a Secret.
func (r *Reviewer) fingerprint(q *request, verdict preflight.Reviewed) string {
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(q.Request.OldObject.Raw, &fields) // An eviction has none.
	delete(fields, "status")
	delete(fields, "metadata")
	mac := hmac.New(sha256.New, r.SnapshotKey)
	facts := json.NewEncoder(mac)
	// Neither a hash nor these values can fail.
	_ = errors.Join(facts.Encode([]string{q.user.User, string(verdict.Request.PropagationPolicy), verdict.Plan.Digest}),
		facts.Encode(fields), facts.Encode(q.old.Labels))
	for _, item := range verdict.Plan.Items {
		if kind, object := item.Object.GroupKind(), verdict.Objects[item.Object.UID]; !item.Direct() && object != nil && (kind == plan.KindSecret || kind == plan.KindConfigMap) {
			mac.Write([]byte(object.ResourceVersion + "\n"))
		}
	}
	return fmt.Sprintf("%x", mac.Sum(nil))
}

// refuse records a refusal, once for all its retries. It stands even if that fails.
func (r *Reviewer) refuse(ctx context.Context, q *request, verdict preflight.Reviewed, past history) Answer {
	answer := Answer{Refusal: explain(verdict)}
	if q.dryRun || past.err != nil || q.isOver() {
		return answer
	}
	ctx, cancel := context.WithDeadline(ctx, q.by((snapshotShare+answerShare)/2))
	defer cancel()
	id, err := uuid.NewV7()
	if err == nil {
		record := verdict.Record(id.String(), q.origin(), deletion.StateRefused)
		record.Error = verdict.Refusal.Failure()
		once := store.Once{Of: []string{"refusal", record.Cluster, string(q.object.UID), q.user.User, string(record.Error.Code)}, For: repeatWindow}
		if err = r.Store.CreateOnce(ctx, record, deletion.RefusedResults(verdict.Refused), once); err == nil {
			r.entered(ctx, record)
			answer.DeletionID = record.ID
		}
	}
	if err != nil && !errors.Is(err, store.ErrRepeated) {
		r.Log.WarnContext(ctx, "a refusal could not be recorded", "error", err)
	}
	return answer
}
