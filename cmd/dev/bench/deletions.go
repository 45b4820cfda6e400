package main

import (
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

func (r removals) line(work string, verdicts ...string) line {
	return line{work: work, cascade: took(r.cascade), kubectl: took(r.kubectl), floor: took(r.floor, bareNote), verdicts: verdicts}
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
			faster(r.cascade, r.kubectl, "kubectl", 20), within(r.cascade, r.floor, bareNote, 1.5)))
	}
	return err
}

func (b *bench) cascadeAgainstFastCollector(ctx context.Context) error {
	r, err := b.compareCascades(ctx, 3)
	if err == nil {
		b.report(r.line(fmt.Sprintf("Owner with %s dependents, collector raised to 500 requests a second", count(b.n(1000))),
			figure(r.kubectl.Seconds()/r.cascade.Seconds())+"x as fast as kubectl (no goal)"))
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
		b.report(r.line(count(b.n(1000))+" objects by selector", faster(r.cascade, r.kubectl, "`kubectl delete --wait=false`", 2.5)))
	}
	return err
}

func (b *bench) oneObject(ctx context.Context) error {
	runs := max(3, b.n(21))
	r, err := b.compareRemovals(ctx, contest{size: 1, namespace: appNamespace}, runs, runs,
		timedRemover(func(ctx context.Context, s batch) error {
			return b.server.delete(ctx, configMap(s.namespace, s.members[0].Name), 1)
		}),
		timedRemover(func(ctx context.Context, s batch) error {
			return b.kubectl(ctx, "delete", "configmap", s.members[0].Name, "--namespace", s.namespace)
		}))
	if err == nil {
		b.report(r.line("One object in a namespace of "+count(b.n(1000))+", until recorded", within(r.cascade, r.kubectl, "kubectl", 1.5)))
	}
	return err
}

func (b *bench) manySingles(ctx context.Context) error {
	rate := func(size, atOnce int) (float64, error) {
		all, err := b.timeRemoval(ctx, contest{size: size, namespace: appNamespace}, 3, timedRemover(func(ctx context.Context, s batch) error {
			return each(ctx, size, atOnce, func(ctx context.Context, i int) error {
				return b.server.delete(ctx, configMap(s.namespace, s.members[i].Name), 1)
			})
		}))
		return float64(size) / all.Seconds(), err
	}
	serial, err := rate(b.n(20), 1)
	if err != nil {
		return err
	}
	together, err := rate(b.n(200), b.n(200))
	if err == nil {
		b.report(line{
			work:     fmt.Sprintf("%d single deletions at once in one namespace", b.n(200)),
			cascade:  fmt.Sprintf("%s a second; one at a time, %s", figure(together), figure(serial)),
			verdicts: []string{atLeast(together/serial, "the throughput of one at a time", 5)},
		})
	}
	return err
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
			work:     "A cascade of " + count(many),
			cascade:  fmt.Sprintf("%s; of %s, %s", took(long), count(few), took(short)),
			verdicts: []string{within(long/time.Duration(many), short/time.Duration(few), "the smaller, per object", 1.25)},
		})
	}
	return err
}
