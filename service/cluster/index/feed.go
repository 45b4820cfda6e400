package index

import (
	"context"
	"errors"
	"fmt"
	"math"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/api/meta"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/watch"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

const (
	// watchSettle is how long a new watch must last to count as healthy. By then it has replayed what was missed, or
	// said that it cannot.
	watchSettle = 200 * time.Millisecond
	// watchLife is the least time that the server is asked to keep a watch open.
	watchLife       = 5 * time.Minute
	routineFailures = 5
)

// retries of a kind come sooner than the client forgets that it hung.
var retries = wait.Backoff{Duration: 200 * time.Millisecond, Factor: 2, Jitter: 0.5, Steps: math.MaxInt, Cap: 10 * time.Second}

// feed keeps one kind of the index current: it lists, watches from the list's version, and starts over when it must.
// It stands in for client-go's reflector, which keeps a second copy of each object and hides most failures.
type feed struct {
	index    *Index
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

func (x *Index) startFeed(ctx context.Context, r *plan.Resource, relists *semaphore.Weighted) *feed {
	ctx, cancel := context.WithCancel(ctx)
	f := &feed{
		index: x, resource: r, readings: x.api.Reducer().Readings(r), relists: relists,
		cancel: cancel, done: make(chan struct{}), wake: make(chan struct{}, 1),
	}
	x.setState(r, feedStarting)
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
	defer f.index.drop(f.resource)
	pace := retries
	for failures := 1; ; failures++ {
		began := time.Now()
		err := f.listAndWatch(ctx)
		if ctx.Err() != nil {
			return
		}
		f.index.setState(f.resource, feedBroken)
		if time.Since(began) > 2*kube.RequestLimit {
			pace, failures = retries, 1
		}
		// A few failures are routine, and the client reports a cluster that is down.
		if failures >= routineFailures && !f.failing && f.index.api.Reachable() {
			f.failing = true
			f.index.log.WarnContext(ctx, "a kind cannot be watched", "resource", f.resource.GroupResource().String(), "error", err)
		}
		select {
		case <-ctx.Done():
			return
		case <-f.wake:
			pace, failures = retries, 0
		case <-time.After(pace.Step()):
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
	listed := map[types.UID]bool{}
	versions, err := f.index.api.ListForWatch(ctx, f.resource, f.readings, func(page []*plan.Object) {
		for _, obj := range page {
			listed[obj.UID] = true
		}
		f.index.putListed(page)
	})
	if err == nil {
		f.index.prune(f.resource, listed)
	}
	return versions, err
}

// watch applies the events of one watch, and returns the version from which the next can resume. After an error the
// kind must be listed again.
func (f *feed) watch(ctx context.Context, reading reduce.Reading, version string) (string, error) {
	watcher, err := f.index.api.Watch(ctx, f.resource, reading, version, wait.Jitter(watchLife, 1))
	if err != nil {
		return "", err
	}
	defer watcher.Stop()

	for settle := time.After(watchSettle); ; {
		f.index.advance(stream{f.resource, reading.FieldSelector}, version)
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
				return version, watcher.Err()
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
		status, _ := kube.StatusOf(apierrors.FromObject(event.Object))
		return "", fmt.Errorf("the watch ended with %d %s", status.Code, status.Reason)
	}
	header, err := meta.Accessor(event.Object)
	if err != nil {
		return "", err
	}
	version := header.GetResourceVersion()
	switch event.Type {
	case watch.Added, watch.Modified:
		f.index.putWatched(kube.Reduced(reading, event.Object))
	case watch.Deleted:
		f.index.remove(kube.Reduced(reading, event.Object))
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
		f.index.setState(f.resource, feedHealthy)
	case delta < 0:
		f.index.setState(f.resource, feedBroken)
	}
}
