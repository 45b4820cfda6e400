package kube

import (
	"context"
	"net/http"
	"strconv"
	"time"

	"k8s.io/apimachinery/pkg/watch"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

// ListForWatch hands keep every object of a kind, a page at a time, and returns the version from which to watch each
// of the readings.
func (c *Client) ListForWatch(ctx context.Context, r *plan.Resource, readings []reduce.Reading, keep func([]*plan.Object)) ([]string, error) {
	release, err := c.slots.acquire(ctx, r.Group)
	if err != nil {
		return nil, err
	}
	defer release()
	versions := make([]string, len(readings))
	for i, reading := range readings {
		if versions[i], err = c.listPages(ctx, Scope{Place: Place{Resource: r}}, reading, keep); err != nil {
			return nil, err
		}
	}
	return versions, nil
}

// Watch follows a kind from a version on, with bookmarks. The server is asked to end it after life.
func (c *Client) Watch(ctx context.Context, r *plan.Resource, reading reduce.Reading, version string, life time.Duration) (*Watcher, error) {
	ctx, cancel := context.WithTimeout(ctx, life+silenceLimit)
	req := c.Request(http.MethodGet, r, "", reading.Form, AsMetadata).
		Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("resourceVersion", version).Param("timeoutSeconds", strconv.Itoa(int(life.Seconds())))
	setParam(req, "fieldSelector", reading.FieldSelector)
	unanswered := time.AfterFunc(silenceLimit, cancel)
	watcher, err := req.Watch(Quiet(ctx))
	unanswered.Stop()
	if err != nil {
		cancel()
		return nil, err
	}
	return &Watcher{watcher, ctx, cancel}, nil
}

// Watcher is one open watch.
type Watcher struct {
	watch.Interface
	ctx    context.Context
	cancel context.CancelFunc
}

// Stop ends it.
func (w *Watcher) Stop() {
	w.Interface.Stop()
	w.cancel()
}

// Err says why its channel has closed. It is nil if the server ended it.
func (w *Watcher) Err() error { return w.ctx.Err() }
