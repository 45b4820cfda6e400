// Package external records, guards and keeps for a restore what other tools delete, as the cluster's admission webhook.
//
// Admission tells who; the watch tells what. A review plans the cascade and commits a record with its snapshots before it
// answers, and package execute then gives results to what is seen to go. Whatever could have gone unseen is logged as a gap.
package external

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync/atomic"
	"time"

	admissionv1 "k8s.io/api/admission/v1"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/external/webhook"
	"github.com/cascade/cascade/service/metrics"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/preflight"
	"github.com/cascade/cascade/service/restore"
	"github.com/cascade/cascade/store"
)

// The shares of a review's time by which each step must have ended.
const (
	planShare, snapshotShare, answerShare = 0.55, 0.7, 0.9
	// longestReview lets a large record finish its commit after the answer has had to be given.
	longestReview = 2 * time.Minute
)

// Installation is how this server takes part in a cluster's webhook.
type Installation struct {
	Identity *webhook.Identity
	// Replica names this server. It is the same after a restart in the same place.
	Replica string
	// Chart is the Service whose configuration the server fills in. It is zero where someone applies a manifest.
	Chart webhook.Address
}

// Config is what a Reviewer works with.
type Config struct {
	Cluster *cluster.Cluster
	Installation
	Store       *store.Store
	Checker     *preflight.Checker
	Capturer    *restore.Capturer
	SnapshotKey []byte
	Metrics     *metrics.Metrics
	Log         *slog.Logger
}

// Reviewer answers one cluster's reviews. It is safe for concurrent use.
type Reviewer struct {
	Config
	run     string
	pending pending
	// storeDown is set while the last report of coverage has failed, and hasPeers while it showed other replicas.
	storeDown, hasPeers atomic.Bool
	// host is the one in the configuration's URL, once that has been read.
	host atomic.Pointer[string]
}

// NewReviewer makes one. It must Join before it is sent a review.
func NewReviewer(config Config) *Reviewer {
	r := &Reviewer{Config: config, run: rand.Text()}
	r.host.Store(new(""))
	return r
}

// Review is one question of the API server.
type Review struct {
	Request *admissionv1.AdmissionRequest
	// FailsClosed is set if it comes through the webhook of enforced namespaces.
	FailsClosed bool
	// Timeout is how long the API server waits.
	Timeout time.Duration
}

// Answer decides on a review in time, whatever hangs. It fails only for one that no API server would send.
func (r *Reviewer) Answer(ctx context.Context, review Review) (Answer, error) {
	q, err := parse(review, r.Cluster.Name())
	if err != nil {
		return Answer{}, err
	}
	q.hungUp = ctx.Done()
	if review.FailsClosed && !r.couldBeEnforced(ctx, q) {
		return Answer{}, deletion.Errorf(deletion.CodeForbidden, "This path is only for namespaces labelled %s=true.", deletion.EnforceLabel)
	}
	answer := r.decideInTime(ctx, q)
	r.Metrics.Reviewed(r.Cluster.Name(), answer.result(), time.Since(q.arrived))
	return answer, nil
}

// couldBeEnforced confines what the path of the webhook that fails closed is good for: the API server quotes that one to
// users when a call fails.
func (r *Reviewer) couldBeEnforced(ctx context.Context, q *request) bool {
	ref := deletion.ObjectRef{APIVersion: "v1", Kind: plan.KindNamespace.Kind, Name: q.object.Namespace}
	if q.object.GroupKind() == plan.KindNamespace {
		if ref.Name = q.object.Name; q.updates { // The API server goes by the labels that it is about to get.
			return true
		}
	}
	namespace := r.Cluster.Guess(ref)
	if namespace == nil || !deletion.Enforced(namespace.Labels) {
		namespace, _ = r.look(ctx, q, ref) // If it cannot be read, failing closed is what was asked for.
	}
	return namespace != nil && deletion.Enforced(namespace.Labels)
}

func (r *Reviewer) decideInTime(ctx context.Context, q *request) Answer {
	switch {
	case q.isProbe():
		return Answer{Warnings: []string{r.Identity.ProbeAnswer(r.Cluster.Name())}}
	case q.ignored:
		return Answer{}
	}
	// The work goes on without the API server, which may go on without the answer.
	detached, cancel := context.WithTimeout(context.WithoutCancel(ctx), longestReview)
	decided, settle := make(chan Answer, 1), r.pending.add(q.arrived)
	go func() {
		defer cancel()
		answer, err := r.decide(detached, q)
		if err != nil {
			r.Log.WarnContext(ctx, "a review could not be recorded", "kind", q.object.Kind, "namespace", q.object.Namespace, "error", err)
			answer = q.unrecorded(err)
		}
		// Without an answer in time the request has gone on, and only a record makes up for that.
		unheard := q.isOver() && (answer.Refusal != nil || answer.DeletionID == "")
		switch {
		case q.dryRun, q.FailsClosed, !unheard && !answer.missed:
			settle("")
		case deletion.CodeOf(err) == deletion.CodeStoreUnavailable:
			settle(deletion.GapDatabaseDown)
		default:
			settle(deletion.GapReviewFailed)
		}
		decided <- answer
	}()
	late := time.NewTimer(time.Until(q.by(answerShare)))
	defer late.Stop()
	select {
	case answer := <-decided:
		return answer
	case <-late.C:
		return q.unrecorded(errLate)
	}
}

func (r *Reviewer) decide(ctx context.Context, q *request) (answer Answer, err error) {
	defer func() {
		if p := recover(); p != nil {
			err = fmt.Errorf("panic: %v\n%s", p, debug.Stack())
		}
	}()
	if q.updates {
		return Answer{}, r.logOverrides(ctx, q, q.overrides)
	}
	// Each round that is lost means that another review has won one.
	for {
		if answer, err = r.reviewDelete(ctx, q); !errors.Is(err, store.ErrOvertaken) || q.isOver() {
			return answer, err
		}
	}
}

// Host returns the name or address under which the API server was told to call, if that is a URL.
func (r *Reviewer) Host() string { return *r.host.Load() }

// HasPeers reports whether other replicas serve this cluster's reviews.
func (r *Reviewer) HasPeers() bool { return r.hasPeers.Load() }
