package execute

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

const (
	// parallelWrites is where an API server stops getting faster.
	parallelWrites = 32
	// maxUndigested is how far the writes may run ahead while progress is being recorded.
	maxUndigested = 4 * parallelWrites
	// reportEvery is how often progress is recorded while sending, and so how soon a cancel is noticed.
	reportEvery = 200 * time.Millisecond
	// maxFailures ends an attempt's writes, since a cluster that is down or sheds load need not be asked 50,000 times.
	maxFailures = 2 * parallelWrites
)

// write is one request about one object. It must touch no state of the attempt: many run at once.
type write struct {
	node *node
	send func(context.Context) (vanished bool, err error)
	// owed is set when the deletion cannot succeed without it.
	owed bool
}

type reply struct {
	write
	vanished bool
	err      error
}

// halted reports whether this attempt may send no more.
func (r *run) halted() bool { return r.stopping() || r.overBudget() || r.failures >= maxFailures }

// send performs writes in parallel, recording progress as it goes, until they are done or it must stop.
func (r *run) send(ctx context.Context, writes []write) (err error) {
	if len(writes) == 0 || r.halted() {
		return nil
	}
	r.acted = true
	mark := func(unanswered bool) {
		for _, w := range writes {
			w.node.unanswered = unanswered
		}
	}
	mark(true)
	defer mark(false)
	var halt atomic.Bool
	expiry := r.clearedAt.Add(verdictLife)
	replies := r.dispatch(ctx, writes, func(w write) bool {
		// What is not owed is the garbage collector's to delete, whatever the guards say.
		return !halt.Load() && r.lease.Valid() && (!w.owed || time.Now().Before(expiry))
	})
	for {
		select {
		case answer, open := <-replies:
			if !open {
				if err == nil && !r.lease.Valid() {
					return store.ErrLeaseLost
				}
				return err
			}
			r.digest(answer)
		case <-r.reports.C:
			if err == nil {
				err = r.report(ctx)
			}
		}
		halt.Store(err != nil || r.halted())
	}
}

// dispatch sends the writes in order for as long as it may, and closes the channel after the last reply.
func (r *run) dispatch(ctx context.Context, writes []write, may func(write) bool) <-chan reply {
	replies := make(chan reply, min(len(writes), maxUndigested))
	var taken atomic.Int64
	var senders sync.WaitGroup
	for range min(len(writes), parallelWrites) {
		senders.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(writes)) && may(writes[i]); i = taken.Add(1) - 1 {
				replies <- r.perform(ctx, writes[i])
			}
		})
	}
	go func() {
		senders.Wait()
		close(replies)
	}()
	return replies
}

// perform sends one write. A refusal would end the deletion, so it counts only if a server that is ready repeats it.
func (r *run) perform(ctx context.Context, w write) reply {
	vanished, err := w.send(ctx)
	if w.owed && refusalIn(err) != nil {
		if err = r.cluster.Ready(ctx); err == nil {
			vanished, err = w.send(ctx)
		}
	}
	return reply{w, vanished, err}
}

// refusalIn returns the cluster's answer if trying again would not change it.
func refusalIn(err error) *metav1.Status {
	answer, answered := errors.AsType[*apierrors.StatusError](err)
	fault := cluster.Classify(err)
	// A webhook that is down answers 500, and may come back.
	if !answered || fault != cluster.Forbidden && fault != cluster.Denied || answer.ErrStatus.Code >= http.StatusInternalServerError {
		return nil
	}
	return &answer.ErrStatus
}

// digest notes what the cluster answered to a write.
func (r *run) digest(answer reply) {
	n := answer.node
	n.asked, n.unanswered = true, false
	fault := cluster.Classify(answer.err)
	n.noteAnswer(fault)
	switch fault {
	case "", cluster.NotFound:
		n.sent, n.vanished = true, answer.vanished || fault == cluster.NotFound
		return
	case cluster.Conflict:
		// It is read and judged again in the next round.
		if n.object != nil {
			n.conflictedAt = n.object.ResourceVersion
		}
		return
	case cluster.Unavailable:
		r.failures++
	}
	n.failure = answer.err
	switch status := refusalIn(answer.err); {
	case status == nil:
		r.unsure = true
	case answer.owed:
		r.fail(n, deletion.NewStatus(n.Object, status.Code, status.Reason, status.Message),
			deletion.Errorf(deletion.CodeDeleteRefused, "The cluster refused a write to %s; its result has the answer.", n.Object))
	}
}
