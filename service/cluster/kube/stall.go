package kube

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"sync"
	"time"

	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/client-go/rest"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

// A fixed timeout would be either slow to notice a hang or quick to blame a large list on a busy server. So a read
// that is late gets a second opinion: it hangs only if a list of one object of its kind is late too, while the server
// answers several other requests.
const (
	lateAfter    = 2 * time.Second
	witnesses    = 5
	witnessPause = 400 * time.Millisecond
	// silenceLimit is how long a cluster may leave the cheapest request unanswered before it counts as down.
	silenceLimit = 10 * time.Second
	// hangMemory is how long a hang is held against a kind, and secondChance how long a live read then waits for it.
	hangMemory   = 30 * time.Second
	secondChance = 500 * time.Millisecond
)

// RequestLimit bounds a request. It is just past the API server's own limit.
const RequestLimit = 65 * time.Second

var errHung = errors.New("the API server gives no answer for it")

// Namespaces is the resource of that name.
var Namespaces = &plan.Resource{GroupVersionResource: schema.GroupVersionResource{Version: "v1", Resource: "namespaces"}}

// Send sends a request that reads from a place. An *unreadable error blames the kind, and any other the cluster.
func (c *Client) Send(ctx context.Context, at Place, req *rest.Request) (runtime.Object, error) {
	if err := c.outage.err(ctx); err != nil {
		return nil, err
	}
	if c.hangs.known(at) && !c.responds(ctx, at, secondChance) {
		return nil, &unreadable{at.Resource, errHung}
	}
	limited, stop := context.WithTimeoutCause(ctx, RequestLimit, errHung)
	defer stop()
	watched, abort := context.WithCancelCause(limited)
	defer abort(nil)
	late := time.AfterFunc(lateAfter, func() {
		if err := c.diagnose(watched, at); err != nil {
			abort(err)
		}
	})
	defer late.Stop()

	obj, err := Fetch(watched, req)
	if err == nil {
		return obj, nil
	}
	if watched.Err() != nil {
		err = context.Cause(watched)
	}
	return nil, c.blame(ctx, at, err)
}

// blame decides whether a failed read is the fault of its kind or of the whole cluster.
func (c *Client) blame(ctx context.Context, at Place, err error) error {
	status, replied := StatusOf(err)
	_, silent := errors.AsType[*silence](err)
	switch {
	case ctx.Err() != nil:
		return ctx.Err()
	case errors.Is(err, errHung):
		c.hangs.note(at)
	case silent, status.Code == http.StatusUnauthorized:
		return err
	case at.Resource.Aggregated || !isBuiltIn(at.Resource.Group):
		if !replied || status.Code >= http.StatusTooManyRequests {
			if down := c.ping(ctx); down != nil {
				return down
			}
		}
	// The server's own kinds depend on nothing that could fail for one of them alone, so this will pass.
	case !replied, status.Code == http.StatusTooManyRequests, status.Code > http.StatusInternalServerError:
		return err
	case status.Code == http.StatusInternalServerError: // As when one stored object cannot be decrypted.
		if down := c.ping(ctx); down != nil {
			return down
		}
	}
	return &unreadable{at.Resource, err}
}

// diagnose returns the reason to give up on a late read, or nil if it is only slow.
func (c *Client) diagnose(ctx context.Context, at Place) error {
	suspect, acquit := context.WithCancel(ctx)
	defer acquit()
	go func() {
		if c.responds(suspect, at, RequestLimit) {
			acquit()
		}
	}()
	for range witnesses {
		if err := c.ping(suspect); err != nil && suspect.Err() == nil {
			return err
		}
		if !sleep(suspect, witnessPause) {
			return nil
		}
	}
	return errHung
}

// responds reports whether a list of one object from the place gets any answer in time.
func (c *Client) responds(ctx context.Context, at Place, within time.Duration) bool {
	ctx, cancel := context.WithTimeout(ctx, within)
	defer cancel()
	if err := c.listOne(at).Do(Quiet(ctx)).Error(); err != nil && !answered(err) {
		return false
	}
	c.hangs.forget(at)
	return true
}

// silence is a cluster's failure to serve even the cheapest request.
type silence struct{ cause error }

func (s *silence) Error() string {
	return fmt.Sprintf("the API server does not serve requests: %v", s.cause)
}

// ping checks that the server and its storage work. A refusal is an answer too.
func (c *Client) ping(ctx context.Context) error {
	ctx, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	_, err := Fetch(ctx, c.listOne(Place{Resource: Namespaces}))
	if status, _ := StatusOf(err); err == nil || status.Code == http.StatusForbidden {
		return nil
	}
	return &silence{err}
}

func (c *Client) listOne(at Place) *rest.Request {
	return c.Request(http.MethodGet, at.Resource, at.Namespace, reduce.Metadata, AsMetadataList).Param("limit", "1")
}

// hangs remembers where reads have lately hung, so that only the first pays for finding out.
type hangs struct {
	mu    sync.Mutex
	until map[Place]time.Time
}

func (h *hangs) note(at Place) {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	if h.until == nil {
		h.until = map[Place]time.Time{}
	}
	for other, until := range h.until {
		if now.After(until) {
			delete(h.until, other)
		}
	}
	h.until[at] = now.Add(hangMemory)
}

func (h *hangs) forget(at Place) {
	h.mu.Lock()
	defer h.mu.Unlock()
	delete(h.until, at)
}

// known reports whether the place, or its kind as a whole, has lately hung.
func (h *hangs) known(at Place) bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	now := time.Now()
	return now.Before(h.until[at]) || now.Before(h.until[Place{Resource: at.Resource}])
}

// KnownToHang returns the error of a read from a place that has lately hung, or nil.
func (c *Client) KnownToHang(at Place) error {
	if c.hangs.known(at) {
		return &unreadable{at.Resource, errHung}
	}
	return nil
}
