package main

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

const bareNote = "bare DELETEs"

func configMap(namespace, name string) deletion.Target {
	return deletion.Target{APIVersion: "v1", Kind: "ConfigMap", Namespace: namespace, Name: name}
}

// remover deletes a batch in one way, and returns the time that took.
type remover func(context.Context, batch) (time.Duration, error)

func timedRemover(remove func(context.Context, batch) error) remover {
	return func(ctx context.Context, s batch) (time.Duration, error) {
		return timed(func() error { return remove(ctx, s) })()
	}
}

// contest is one kind of batch, to be deleted in several ways.
type contest struct {
	size  int
	owned bool
	// namespace is empty for a new one each time.
	namespace string
}

// timeRemoval returns the median over new batches, each of which meets an idle collector.
func (b *bench) timeRemoval(ctx context.Context, c contest, runs int, remove remover) (time.Duration, error) {
	return median(runs, func() (_ time.Duration, err error) {
		if err := b.quietCollector(ctx); err != nil {
			return 0, err
		}
		namespace := c.namespace
		if namespace == "" {
			if namespace, err = b.nextNamespace(ctx); err != nil {
				return 0, err
			}
		}
		s, err := b.makeBatch(ctx, namespace, c.size, c.owned)
		if err != nil {
			return 0, err
		}
		// The watchers of the cluster take in the new objects.
		if err := pause(ctx, min(50*time.Millisecond+time.Duration(c.size)*time.Millisecond/2, 3*time.Second)); err != nil {
			return 0, err
		}
		b.backlog = c.owned
		return remove(ctx, s)
	})
}

// removals are the times that each tool takes to delete one batch.
type removals struct{ cascade, kubectl, floor time.Duration }

func (r removals) line(work string, ratios ...string) line {
	return line{work: work, cascade: took(r.cascade), kubectl: took(r.kubectl), floor: took(r.floor, bareNote), ratios: ratios}
}

func (b *bench) compareRemovals(ctx context.Context, c contest, runs, kubectlRuns int, cascade, kubectl remover) (r removals, err error) {
	if err = b.warmKubectl(ctx); err != nil {
		return r, err
	}
	if r.kubectl, err = b.timeRemoval(ctx, c, kubectlRuns, kubectl); err != nil {
		return r, err
	}
	if r.floor, err = b.timeRemoval(ctx, c, runs, timedRemover(b.bareDeletes)); err != nil {
		return r, err
	}
	r.cascade, err = b.timeRemoval(ctx, c, runs, cascade)
	return r, err
}

func (b *bench) deleteOwner(ctx context.Context, s batch) error {
	return b.server.delete(ctx, configMap(s.namespace, s.owner.Name), len(s.members)+1)
}

func (b *bench) compareCascades(ctx context.Context, kubectlRuns int) (removals, error) {
	return b.compareRemovals(ctx, contest{size: b.n(1000), owned: true}, 3, kubectlRuns, timedRemover(b.deleteOwner), b.kubectlCascade)
}

func (b *bench) cascadeAgainstCollector(ctx context.Context) error {
	r, err := b.compareCascades(ctx, 1) // The collector's rate limit makes one run as good as many.
	if err == nil {
		b.report(r.line(fmt.Sprintf("Owner with %s dependents, until recorded as Succeeded", count(b.n(1000))),
			faster(r.cascade, r.kubectl, "kubectl"), within(r.cascade, r.floor, bareNote)))
	}
	return err
}

func (b *bench) cascadeAgainstFastCollector(ctx context.Context) error {
	r, err := b.compareCascades(ctx, 3)
	if err == nil {
		b.report(r.line(fmt.Sprintf("Owner with %s dependents, collector raised to 500 requests a second", count(b.n(1000))),
			faster(r.cascade, r.kubectl, "kubectl")))
	}
	return err
}

func (b *bench) bySelector(ctx context.Context) error {
	r, err := b.compareRemovals(ctx, contest{size: b.n(1000)}, 3, 3,
		timedRemover(func(ctx context.Context, s batch) error {
			target := configMap(s.namespace, "")
			target.LabelSelector = s.selector()
			return b.server.delete(ctx, target, len(s.members))
		}),
		timedRemover(func(ctx context.Context, s batch) error {
			return b.kubectl(ctx, "delete", "configmap", "--selector", s.selector(), "--namespace", s.namespace, "--wait=false")
		}))
	if err == nil {
		b.report(r.line(count(b.n(1000))+" objects by selector", faster(r.cascade, r.kubectl, "`kubectl delete --wait=false`"), within(r.cascade, r.floor, bareNote)))
	}
	return err
}

func (b *bench) oneObject(ctx context.Context) error { return b.oneObjectIn(ctx, appNamespace, 1000) }

func (b *bench) oneObjectInCrowd(ctx context.Context) error {
	return b.oneObjectIn(ctx, crowdedNamespace, 10_000)
}

func (b *bench) oneObjectIn(ctx context.Context, namespace string, size int) error {
	runs := max(3, b.n(21))
	r, err := b.compareRemovals(ctx, contest{size: 1, namespace: namespace}, runs, runs,
		timedRemover(func(ctx context.Context, s batch) error {
			return b.server.delete(ctx, configMap(s.namespace, s.members[0].Name), 1)
		}),
		timedRemover(func(ctx context.Context, s batch) error {
			return b.kubectl(ctx, "delete", "configmap", s.members[0].Name, "--namespace", s.namespace)
		}))
	if err == nil {
		b.report(r.line("One object in a namespace of "+count(b.n(size))+", until recorded", within(r.cascade, r.kubectl, "kubectl")))
	}
	return err
}

func (b *bench) manySingles(ctx context.Context) error {
	size := b.n(200)
	c := contest{size: size, namespace: appNamespace}
	bare, err := b.timeRemoval(ctx, c, 3, timedRemover(b.bareDeletes))
	if err != nil {
		return err
	}
	all, err := b.timeRemoval(ctx, c, 3, timedRemover(func(ctx context.Context, s batch) error {
		return each(ctx, size, size, func(ctx context.Context, i int) error {
			return b.server.delete(ctx, configMap(s.namespace, s.members[i].Name), 1)
		})
	}))
	if err == nil {
		b.report(line{
			work:    fmt.Sprintf("%d single deletions at once in one namespace", size),
			cascade: figure(float64(size)/all.Seconds()) + " a second", floor: figure(float64(size)/bare.Seconds()) + " a second (" + bareNote + ")",
			ratios: []string{times(bare.Seconds()/all.Seconds(), "the rate of "+bareNote)},
		})
	}
	return err
}

// clusterScopedDeletion deletes a ClusterRole whose dependents could be anywhere.
func (b *bench) clusterScopedDeletion(ctx context.Context) error {
	const name = "doomed-owner"
	ours, err := median(5, func() (time.Duration, error) {
		if err := cmp.Or(b.makeClusterOwner(ctx, name), pause(ctx, time.Second)); err != nil {
			return 0, err
		}
		return timed(func() error {
			return b.server.delete(ctx, deletion.Target{Kind: "ClusterRole", Name: name}, b.appSize())
		})()
	})
	if err != nil {
		return err
	}
	b.backlog = true
	floor, err := b.listEveryKind(ctx, 3, "")
	if err != nil {
		return err
	}
	l := line{
		work:    fmt.Sprintf("Deletion of a cluster-scoped owner, %d objects, cluster of %s", b.appSize(), count(b.objects)),
		cascade: took(ours), floor: took(floor, "list every kind"), ratios: []string{faster(ours, floor, "listing")},
	}
	if b.smallDeletion != 0 {
		l.ratios = append(l.ratios, within(ours, b.smallDeletion, "the same in the small cluster"))
	}
	b.smallDeletion = cmp.Or(b.smallDeletion, ours)
	b.report(l)
	return nil
}

func (b *bench) largeCascade(ctx context.Context) error {
	few, many := b.n(5000), b.n(50_000)
	short, err := b.timeRemoval(ctx, contest{size: few, owned: true}, 1, timedRemover(b.deleteOwner))
	if err != nil {
		return err
	}
	long, err := b.timeRemoval(ctx, contest{size: many, owned: true}, 1, timedRemover(b.deleteOwner))
	if err == nil {
		b.report(line{
			work:    "A cascade of " + count(many),
			cascade: fmt.Sprintf("%s; of %s, %s", took(long), count(few), took(short)),
			ratios:  []string{within(long/time.Duration(many), short/time.Duration(few), "the smaller, per object")},
		})
	}
	return err
}
