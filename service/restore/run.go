package restore

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
)

const (
	// timeLimit leaves time to record and answer before the server's write timeout.
	timeLimit      = 4 * time.Minute
	parallelWrites = 32
	// stagePatience is how long one stage may wait for the cluster to catch up, so that one that never does leaves
	// time for the others.
	stagePatience         = 30 * time.Second
	firstPause, lastPause = 100 * time.Millisecond, 1600 * time.Millisecond
)

// Order is one restore to carry out.
type Order struct {
	Cluster *cluster.Cluster
	Actor   *cluster.Actor
	Archive *Archive
	// Items and Results are the whole of the deletion's.
	Items   []deletion.Item
	Results []deletion.Result
	DryRun  bool
	// Begin is called before the first write, and not in a dry run. Its error ends the restore.
	Begin func() error
}

type run struct {
	Order
	*steps
	stop       context.CancelCauseFunc
	stageBegan time.Time
	// bystanders remembers, by ObjectRef, the namespaces and owners that the restore does not create.
	bystanders sync.Map
}

// Run creates what is missing, and fills in a Restoration's summary, warnings and items. It keeps no state but a mark on
// each object, and the API server lets only one create have a name, so it may be repeated or run twice at once.
//
// An error means that nothing was written. After Begin it goes on even if ctx ends, so that what it did can be recorded.
func Run(ctx context.Context, order Order) (deletion.Restoration, error) {
	all, err := newSteps(order.Archive, order.Items, order.Results)
	if err != nil {
		return deletion.Restoration{}, err
	}
	if err := order.Cluster.Ping(ctx); err != nil {
		return deletion.Restoration{}, err
	}
	if !order.DryRun {
		if err := order.Begin(); err != nil {
			return deletion.Restoration{}, err
		}
		ctx = context.WithoutCancel(ctx)
	}
	ctx, cancel := context.WithTimeout(ctx, timeLimit)
	defer cancel()
	r := &run{Order: order, steps: all}
	ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)

	for _, stage := range all.order() {
		r.each(ctx, stage, r.bringBack)
	}
	unlinked := slices.DeleteFunc(slices.Clone(all.all), func(s *step) bool {
		return !s.restored() || len(s.lateOwners) == 0 || s.verdict.outcome == deletion.RestoreFailed
	})
	r.each(ctx, unlinked, r.link)
	return all.report(order.Results), nil
}

// each gives the steps of one stage their verdicts, which take effect together at its end.
func (r *run) each(ctx context.Context, stage []*step, try func(context.Context, *step) verdict) {
	r.stageBegan = time.Now()
	verdicts := make([]verdict, len(stage))
	var group errgroup.Group
	group.SetLimit(parallelWrites)
	for i, s := range stage {
		group.Go(func() error {
			verdicts[i] = r.persist(ctx, s, try)
			return nil
		})
	}
	_ = group.Wait()
	for i, s := range stage {
		s.verdict = verdicts[i]
	}
}

// persist tries a step again while its failure may be a passing one, and stops the restore if the cluster is down.
func (r *run) persist(ctx context.Context, s *step, try func(context.Context, *step) verdict) verdict {
	for pause := firstPause; ctx.Err() == nil; pause *= 2 {
		v := try(ctx, s)
		if v.outcome == deletion.RestoreFailed && ctx.Err() != nil {
			break
		}
		if v.passing && pause <= lastPause && r.wait(ctx, pause) {
			continue
		}
		if v.code == http.StatusServiceUnavailable {
			if err := r.Cluster.Ping(ctx); err != nil {
				r.stop(err)
			}
		}
		return v
	}
	if cause := context.Cause(ctx); !errors.Is(cause, context.DeadlineExceeded) {
		return failure("The restore stopped", cause)
	}
	return outOfTime
}

// wait pauses, unless the stage's patience or the restore's time is up.
func (r *run) wait(ctx context.Context, pause time.Duration) bool {
	if time.Since(r.stageBegan) > stagePatience {
		return false
	}
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

// await asks until a controller has done its part, or the stage's patience is up.
func (r *run) await(ctx context.Context, done func() (bool, error)) (bool, error) {
	for {
		if ok, err := done(); ok || err != nil || !r.wait(ctx, firstPause) {
			return ok, err
		}
	}
}

// bystander is Holder for an object that many steps ask about.
func (r *run) bystander(ctx context.Context, ref deletion.ObjectRef) (metav1.Object, error) {
	known, _ := r.bystanders.LoadOrStore(ref, sync.OnceValues(func() (metav1.Object, error) { return r.Cluster.Holder(ctx, ref) }))
	holder, err := known.(func() (metav1.Object, error))()
	if err != nil {
		r.bystanders.Delete(ref)
	}
	return holder, err
}
