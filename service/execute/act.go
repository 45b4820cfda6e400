package execute

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/store"
)

const (
	// parallelWrites is where an API server stops getting faster.
	parallelWrites = 32
	// reportEvery is how often progress is recorded while sending, and so how soon a cancel is noticed.
	reportEvery = 200 * time.Millisecond
	// maxFailures ends a batch early, since a cluster that is down need not be asked 50,000 times.
	maxFailures = 2 * parallelWrites
)

// progress says what a step achieved. A greater value outranks a lesser.
type progress int

const (
	didNothing progress = iota
	// didConflict means that an object had changed, and must be read and judged again.
	didConflict
	didWrite
)

// write is one request about one object. It must touch no state of the attempt: many run at once.
type write struct {
	node *node
	send func(context.Context) (vanished bool, err error)
	// owed is set when the deletion cannot succeed without it.
	owed bool
}

// act sends whatever is due.
func (r *run) act(ctx context.Context) (progress, error) {
	if r.stopping() || !r.lease.Begun {
		return didNothing, nil
	}
	did, err := r.deleteTargets(ctx)
	if err != nil || !r.Accelerate || r.record.State == deletion.StateBlocked {
		return did, err
	}
	collected, err := r.collect(ctx)
	return max(did, collected), err
}

// deleteTargets sends the DELETEs that were asked for, in the plan's order.
func (r *run) deleteTargets(ctx context.Context) (progress, error) {
	owed := r.where(func(n *node) bool {
		return n.Direct() && n.verdict == nil && (n.untouched() || n.unread != nil)
	})
	if len(owed) == 0 {
		return didNothing, nil
	}
	if did, ready, err := r.releaseFirst(ctx); !ready {
		return did, err
	}
	if r.othersUnsettled() {
		owed = slices.DeleteFunc(owed, func(n *node) bool { return n.GoesLast })
	}
	slices.SortStableFunc(owed, func(a, b *node) int { return cmp.Compare(a.Wave, b.Wave) })
	did := didNothing
	for len(owed) > 0 {
		size := 1
		for size < len(owed) && owed[size].Wave == owed[0].Wave {
			size++
		}
		wave := owed[:size]
		sent, err := r.deleteWave(ctx, wave)
		did, owed = max(did, sent), owed[size:]
		if err != nil || slices.ContainsFunc(wave, func(n *node) bool { return !n.sent && !n.gone && n.verdict == nil }) {
			return did, err
		}
	}
	return did, nil
}

func (r *run) othersUnsettled() bool {
	// What holds a GoesLast item, such as its namespace, cannot be waited for.
	holders := map[string]bool{}
	for _, n := range r.where(func(n *node) bool { return n.GoesLast }) {
		holders[n.Object.Namespace] = true
	}
	return slices.ContainsFunc(r.nodes, func(n *node) bool {
		holder := r.namespaces[n.Object.Name] == n && holders[n.Object.Name]
		return n.Fate == deletion.FateDelete && !n.GoesLast && !holder && r.unsettled(n) &&
			!r.anyCause(n, func(cause *node) bool { return cause.GoesLast })
	})
}

// releaseFirst orphans what the collector would lose. No owner may be deleted until it is ready.
func (r *run) releaseFirst(ctx context.Context) (did progress, ready bool, err error) {
	due := r.where(func(n *node) bool { return n.ReleaseFirst && !r.final(n) && !n.released() })
	var writes []write
	for _, n := range due {
		if object := n.object; object != nil {
			writes = append(writes, write{node: n, owed: true, send: func(ctx context.Context) (bool, error) {
				return false, r.actor.Release(ctx, object, n.Via, false)
			}})
		}
	}
	did, err = r.send(ctx, writes)
	return did, err == nil && !slices.ContainsFunc(due, func(n *node) bool { return !n.sent }), err
}

func (r *run) deleteWave(ctx context.Context, wave []*node) (progress, error) {
	wave = slices.DeleteFunc(slices.Clone(wave), func(n *node) bool { return !n.untouched() })
	for _, n := range wave {
		if n.object.Labels[deletion.ProtectLabel] == "true" {
			refusal := deletion.Errorf(deletion.CodeProtected, "%s was labelled %s=true after it was planned.", n.Object, deletion.ProtectLabel)
			status := deletion.NewStatus(n.Object, http.StatusForbidden, metav1.StatusReasonForbidden, refusal.Message)
			return didWrite, r.fail(ctx, n, status, refusal.Failure())
		}
	}
	spared, err := r.judgeSweep(ctx, wave)
	if err != nil {
		r.unsure = true
		return didNothing, nil //nolint:nilerr // The cluster could not be read; a later attempt judges again.
	}
	var writes []write
	for _, n := range wave {
		if n.verdict != nil {
			continue
		}
		// The version makes sure that the object is not yet terminating: a second DELETE would change its policy.
		options := cluster.DeleteOptions{Policy: r.record.Request.PropagationPolicy, ResourceVersion: n.object.ResourceVersion}
		if n.Reason != deletion.ReasonSwept {
			options.GracePeriodSeconds = r.record.Request.GracePeriodSeconds
		}
		writes = append(writes, r.deleting(n, options, true))
	}
	did, err := r.send(ctx, writes)
	return max(did, spared), err
}

func (r *run) deleting(n *node, options cluster.DeleteOptions, owed bool) write {
	return write{node: n, owed: owed, send: func(ctx context.Context) (bool, error) {
		return r.actor.Delete(ctx, n.Object, options)
	}}
}

// judgeSweep spares the swept objects that have found an owner or a user since they were planned.
func (r *run) judgeSweep(ctx context.Context, wave []*node) (progress, error) {
	swept := slices.DeleteFunc(slices.Clone(wave), func(n *node) bool { return n.Reason != deletion.ReasonSwept })
	if len(swept) == 0 {
		return didNothing, nil
	}
	var objections map[*node]string
	err := r.cluster.Read(ctx, deletion.Live, nil, func(view plan.View) error {
		objections = map[*node]string{}
		for _, n := range swept {
			if ok, why := plan.StillLeftover(view, n.Item, n.object, r.going); !ok {
				objections[n] = why
			}
		}
		return nil
	})
	if err != nil || len(objections) == 0 {
		return didNothing, err
	}
	for n, why := range objections {
		n.verdict = new(deletion.NewResult(n.Item, deletion.OutcomeSkipped, "It was not swept. "+why, deletion.Now()))
	}
	return didConflict, nil
}

type reply struct {
	write
	vanished bool
	err      error
}

// send performs writes in parallel, recording progress as it goes, until they are done or it must stop.
func (r *run) send(ctx context.Context, writes []write) (did progress, err error) {
	if len(writes) == 0 {
		return didNothing, nil
	}
	replies := make(chan reply, parallelWrites)
	inFlight, failures := 0, 0
	for {
		for ; inFlight < parallelWrites && len(writes) > 0; inFlight++ {
			if err == nil && !r.lease.Valid() {
				err = store.ErrLeaseLost
			}
			if err != nil || r.stopping() || r.overBudget() || failures >= maxFailures {
				// What was not sent is still due, so the attempt must not conclude from here.
				if writes = nil; failures < maxFailures {
					did = max(did, didConflict)
				}
				break
			}
			next := writes[0]
			writes = writes[1:]
			go func() {
				vanished, err := next.send(ctx)
				replies <- reply{next, vanished, err}
			}()
		}
		if inFlight == 0 {
			return did, err
		}
		answer := <-replies
		inFlight--
		achieved, failed := r.digest(ctx, answer)
		did, err = max(did, achieved), cmp.Or(err, failed)
		if achieved == didNothing && cluster.Classify(answer.err) == cluster.Unavailable {
			failures++
		}
		if err == nil && time.Since(r.reportedAt) > reportEvery {
			err = r.report(ctx)
		}
	}
}

// digest notes what the cluster answered to a write.
func (r *run) digest(ctx context.Context, answer reply) (progress, error) {
	n := answer.node
	n.failure = nil
	if answer.err == nil {
		n.sent, n.vanished = true, answer.vanished
		return didWrite, nil
	}
	fault := cluster.Classify(answer.err)
	if fault == cluster.NotFound || fault == cluster.Conflict {
		return didConflict, nil
	}
	n.failure = answer.err
	refusal, answered := errors.AsType[*apierrors.StatusError](answer.err)
	// A webhook that is down answers 500, and may come back.
	if !answered || fault == cluster.Unavailable || refusal.ErrStatus.Code >= http.StatusInternalServerError {
		r.unsure = true
		return didNothing, nil
	}
	if !answer.owed {
		return didNothing, nil
	}
	status := deletion.NewStatus(n.Object, refusal.ErrStatus.Code, refusal.ErrStatus.Reason, refusal.ErrStatus.Message)
	failure := deletion.Errorf(deletion.CodeDeleteRefused, "The cluster refused a write to %s; its result has the answer.", n.Object)
	return didWrite, r.fail(ctx, n, status, failure.Failure())
}
