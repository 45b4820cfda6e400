package kube

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"github.com/cascade/cascade/service/parallel"
)

const (
	// knockPeriod is how often a cluster that is down is asked whether it is back.
	knockPeriod = 500 * time.Millisecond
	// glance is how long a request waits for that news itself, so that one just after a recovery is not turned away.
	glance = 100 * time.Millisecond
)

var errOutage = errors.New("the cluster is known to be down")

// outage keeps requests from waiting for a cluster that is known to be down. One begins only while Monitor is there to
// end it.
type outage struct {
	watched, down atomic.Bool
	// began wakes Monitor.
	began chan struct{}
	// answers reports whether the server gives any answer.
	answers func(context.Context) bool
	glances parallel.Shared[struct{}, bool]
}

func newOutage(answers func(context.Context) bool) *outage {
	return &outage{began: make(chan struct{}, 1), answers: answers}
}

func (o *outage) known() bool { return o.watched.Load() && o.down.Load() }

func (o *outage) err(ctx context.Context) error {
	if !o.known() {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, glance)
	defer cancel()
	back, _ := o.glances.Do(ctx, struct{}{}, time.Now(), func(ctx context.Context, begin func()) (bool, error) {
		begin()
		return o.answers(ctx), nil
	})
	if !back {
		return errOutage
	}
	o.down.Store(false)
	return nil
}

// answers does not count a gateway that answers in the server's place.
func (c *Client) answers(ctx context.Context) bool {
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.base.JoinPath("/version").String(), nil)
	if err != nil {
		return false
	}
	resp, err := c.http.Do(req)
	if err != nil {
		return false
	}
	_ = resp.Body.Close()
	return resp.StatusCode < http.StatusInternalServerError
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
	if err := f.outage.err(req.Context()); err != nil {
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
