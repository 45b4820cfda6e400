package cluster

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"
)

// knockPeriod is how often a cluster that is down is asked whether it is back.
const knockPeriod = 500 * time.Millisecond

var errOutage = errors.New("the cluster is known to be down")

// outage keeps requests from waiting for a cluster that is known to be down. One begins only while Run is there to
// end it.
type outage struct {
	watched, down atomic.Bool
	// began wakes Run.
	began chan struct{}
}

func newOutage() *outage { return &outage{began: make(chan struct{}, 1)} }

func (o *outage) err() error {
	if o.watched.Load() && o.down.Load() {
		return errOutage
	}
	return nil
}

// note takes the outcome of a reading of discovery.
func (o *outage) note(reachable bool) {
	if was := o.down.Swap(!reachable); !was && !reachable {
		select {
		case o.began <- struct{}{}:
		default:
		}
	}
}

// failFast is a transport that sends nothing during an outage.
type failFast struct {
	outage *outage
	next   http.RoundTripper
}

func (f failFast) RoundTrip(req *http.Request) (*http.Response, error) {
	if err := f.outage.err(); err != nil {
		if req.Body != nil {
			_ = req.Body.Close()
		}
		return nil, err
	}
	return f.next.RoundTrip(req)
}

// knock returns once the server gives any answer. Its requests overlap, so that one which is lost does not delay the
// news, and one which is slow still brings it.
func (d *discovery) knock(ctx context.Context) {
	ctx, answered := context.WithCancel(ctx)
	defer answered()
	var knocks sync.WaitGroup
	defer knocks.Wait()
	for again := true; again; again = sleep(ctx, knockPeriod) {
		knocks.Go(func() {
			if _, err := d.get(ctx, "/version", nil); err == nil {
				answered()
			}
		})
	}
}
