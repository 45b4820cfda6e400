package execute

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	apierrors "k8s.io/apimachinery/pkg/api/errors"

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
	var halt atomic.Bool
	replies := dispatch(ctx, writes, func() bool { return !halt.Load() && r.lease.Valid() })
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
func dispatch(ctx context.Context, writes []write, may func() bool) <-chan reply {
	replies := make(chan reply, min(len(writes), maxUndigested))
	var taken atomic.Int64
	var senders sync.WaitGroup
	for range min(len(writes), parallelWrites) {
		senders.Go(func() {
			for i := taken.Add(1) - 1; i < int64(len(writes)) && may(); i = taken.Add(1) - 1 {
				vanished, err := writes[i].send(ctx)
				replies <- reply{writes[i], vanished, err}
			}
		})
	}
	go func() {
		senders.Wait()
		close(replies)
	}()
	return replies
}

// digest notes what the cluster answered to a write.
func (r *run) digest(answer reply) {
	n := answer.node
	n.asked = true
	fault := cluster.Classify(answer.err)
	switch fault {
	case "", cluster.NotFound:
		n.sent, n.vanished = true, answer.vanished || fault == cluster.NotFound
		return
	case cluster.Conflict:
		// It is read and judged again in the next round.
		return
	case cluster.Unavailable:
		r.failures++
	}
	n.failure = answer.err
	refusal, answered := errors.AsType[*apierrors.StatusError](answer.err)
	switch {
	// A webhook that is down answers 500, and may come back.
	case !answered || fault == cluster.Unavailable || refusal.ErrStatus.Code >= http.StatusInternalServerError:
		r.unsure = true
	case answer.owed:
		status := refusal.ErrStatus
		r.fail(n, deletion.NewStatus(n.Object, status.Code, status.Reason, status.Message),
			deletion.Errorf(deletion.CodeDeleteRefused, "The cluster refused a write to %s; its result has the answer.", n.Object))
	}
}
