package cluster

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

const (
	// watchSettle is how long a new watch must last to count as healthy. By then it has replayed what was missed, or
	// said that it cannot.
	watchSettle = 200 * time.Millisecond
	// watchLife is the least time that the server is asked to keep a watch open.
	watchLife = 5 * time.Minute
	// Retries of a kind must come sooner than hangMemory.
	firstRetry, lastRetry = 200 * time.Millisecond, 10 * time.Second
)

// feed keeps one kind of the index current: it lists, watches from the list's version, and starts over when it must.
// It stands in for client-go's reflector, which keeps a second copy of each object and hides most failures.
type feed struct {
	cluster  *Cluster
	resource *plan.Resource
	readings []reduce.Reading
	relists  *semaphore.Weighted

	cancel context.CancelFunc
	done   chan struct{}
	wake   chan struct{}

	mu       sync.Mutex
	watching int // The readings whose watch is healthy.
	failing  bool
}

func (c *Cluster) startFeed(ctx context.Context, r *plan.Resource, relists *semaphore.Weighted) *feed {
	ctx, cancel := context.WithCancel(ctx)
	f := &feed{
		cluster: c, resource: r, readings: reduce.Readings(r), relists: relists,
		cancel: cancel, done: make(chan struct{}), wake: make(chan struct{}, 1),
	}
	c.index.setState(r, feedStarting)
	go f.run(ctx)
	return f
}

// stop returns once the kind has left the index.
func (f *feed) stop() {
	f.cancel()
	<-f.done
}

// hurry ends the wait before the next try.
func (f *feed) hurry() {
	select {
	case f.wake <- struct{}{}:
	default:
	}
}

func (f *feed) run(ctx context.Context) {
	defer close(f.done)
	defer f.cluster.index.drop(f.resource)
	for pause := firstRetry; ; pause = min(2*pause, lastRetry) {
		began := time.Now()
		err := f.listAndWatch(ctx)
		if ctx.Err() != nil {
			return
		}
		f.cluster.index.setState(f.resource, feedBroken)
		if time.Since(began) > 2*requestLimit {
			pause = firstRetry
		}
		// One failure is routine, and Run reports a cluster that is down.
		if pause >= lastRetry/4 && !f.failing && f.cluster.discovery.reachable.Load() {
			f.failing = true
			f.cluster.log.WarnContext(ctx, "a kind cannot be watched", "resource", f.resource.GroupResource().String(), "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-f.wake:
			pause = firstRetry
		case <-time.After(wait.Jitter(pause, 0.5)):
		}
	}
}

func (f *feed) listAndWatch(ctx context.Context) error {
	versions, err := f.relist(ctx)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	for i, reading := range f.readings {
		group.Go(func() (err error) {
			for version := versions[i]; err == nil; {
				version, err = f.watch(ctx, reading, version)
			}
			return err
		})
	}
	return group.Wait()
}

// relist brings the index up to a new list, a page at a time, and returns the version of each reading.
func (f *feed) relist(ctx context.Context) ([]string, error) {
	if err := f.relists.Acquire(ctx, 1); err != nil {
		return nil, err
	}
	defer f.relists.Release(1)
	c, everywhere := f.cluster, scope{place: place{resource: f.resource}}
	release, err := c.slots.acquire(ctx, f.resource.Group)
	if err != nil {
		return nil, err
	}
	defer release()

	listed, versions := map[types.UID]bool{}, make([]string, len(f.readings))
	for i, reading := range f.readings {
		versions[i], err = c.listPages(ctx, everywhere, reading, func(page []*plan.Object) {
			for _, obj := range page {
				listed[obj.UID] = true
			}
			c.index.putListed(page)
		})
		if err != nil {
			return nil, err
		}
	}
	c.index.prune(f.resource, listed)
	return versions, nil
}

// watch applies the events of one watch, and returns the version from which the next can resume. After an error the
// kind must be listed again.
func (f *feed) watch(ctx context.Context, reading reduce.Reading, version string) (string, error) {
	life := wait.Jitter(watchLife, 1)
	ctx, cancel := context.WithTimeout(ctx, life+silenceLimit)
	defer cancel()
	req := f.cluster.api.request(http.MethodGet, f.resource, "", reading.Form, asMetadata).
		Param("watch", "true").Param("allowWatchBookmarks", "true").
		Param("resourceVersion", version).Param("timeoutSeconds", strconv.Itoa(int(life.Seconds())))
	setParam(req, "fieldSelector", reading.FieldSelector)
	unanswered := time.AfterFunc(silenceLimit, cancel)
	watcher, err := req.Watch(quiet(ctx))
	unanswered.Stop()
	if err != nil {
		return "", err
	}
	defer watcher.Stop()

	for settle := time.After(watchSettle); ; {
		select {
		case <-settle:
			settle = nil
			f.count(+1)
			defer f.count(-1)
		case event, open := <-watcher.ResultChan():
			if !open && settle != nil {
				return "", errors.New("the watch ended at once")
			}
			if !open {
				return version, ctx.Err()
			}
			if version, err = f.apply(reading, event); err != nil {
				return "", err
			}
		}
	}
}

// apply returns the version that the event brings the watch to.
func (f *feed) apply(reading reduce.Reading, event watch.Event) (string, error) {
	if event.Type == watch.Error {
		// The message stays out of the log: a decoder's may quote an object.
		status, _ := statusOf(apierrors.FromObject(event.Object))
		return "", fmt.Errorf("the watch ended with %d %s", status.Code, status.Reason)
	}
	header, err := meta.Accessor(event.Object)
	if err != nil {
		return "", err
	}
	version := header.GetResourceVersion()
	switch event.Type {
	case watch.Added, watch.Modified:
		f.cluster.index.putWatched(reduced(reading, event.Object))
	case watch.Deleted:
		f.cluster.index.remove(reduced(reading, event.Object))
	}
	return version, nil
}

// count notes a watch that has become healthy, or has ended.
func (f *feed) count(delta int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	f.watching += delta
	switch {
	case f.watching == len(f.readings):
		f.failing = false
		f.cluster.index.setState(f.resource, feedHealthy)
	case delta < 0:
		f.cluster.index.setState(f.resource, feedBroken)
	}
}
