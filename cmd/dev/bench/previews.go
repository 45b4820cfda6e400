package main

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

func appIn(namespace string) deletion.Target {
	return deletion.Target{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace, Name: app}
}

// timePreview returns the median of previews sent one at a time.
func (b *bench) timePreview(ctx context.Context, target deletion.Target) (time.Duration, error) {
	return median(max(9, b.n(500)), func() (time.Duration, error) { return b.server.preview(ctx, target, deletion.Cached, b.appSize()) })
}

// previews are the times that each tool takes to show one cascade.
type previews struct{ cascade, kubectl, tree, floor time.Duration }

func (p previews) line(work string, verdicts ...string) line {
	return line{
		work: work, cascade: took(p.cascade), kubectl: took(p.kubectl, "shows one object"), tree: took(p.tree),
		floor: took(p.floor, "list every kind"), verdicts: verdicts,
	}
}

func (p previews) againstPeers() []string {
	return []string{faster(p.cascade, p.tree, "kubectl-tree", 20), faster(p.cascade, p.floor, "listing", 10)}
}

func (b *bench) comparePreviews(ctx context.Context, target deletion.Target, runs int) (p previews, err error) {
	if p.cascade, err = b.timePreview(ctx, target); err != nil {
		return p, err
	}
	if err = b.warmKubectl(ctx); err != nil {
		return p, err
	}
	args := []string{target.Kind, target.Name, "--namespace=" + target.Namespace}
	if p.kubectl, err = median(runs, timed(func() error {
		return b.kubectl(ctx, slices.Concat([]string{"delete", "--dry-run=server"}, args)...)
	})); err != nil {
		return p, err
	}
	if target.Namespace == "" {
		args = append(args, "--all-namespaces")
	}
	if p.tree, err = b.tree(ctx, runs, b.appSize(), args...); err != nil {
		return p, err
	}
	p.floor, err = b.listEveryKind(ctx, runs, target.Namespace)
	return p, err
}

func (b *bench) previewWork(namespaceSize int) string {
	return fmt.Sprintf("Preview of %d objects, namespace of %s, cluster of %s", b.appSize(), count(b.n(namespaceSize)), count(b.objects))
}

func (b *bench) previewInSmallCluster(ctx context.Context) error {
	p, err := b.comparePreviews(ctx, appIn(appNamespace), 9)
	if err == nil {
		b.baseline = p.cascade
		b.report(p.line(b.previewWork(1000), p.againstPeers()...))
	}
	return err
}

// previewBaseline takes the time that previewInLargeCluster is held against, unless it has been taken.
func (b *bench) previewBaseline(ctx context.Context) error {
	if b.baseline != 0 {
		return nil
	}
	return b.previewInSmallCluster(ctx)
}

func (b *bench) previewInLargeCluster(ctx context.Context) error {
	p, err := b.comparePreviews(ctx, appIn(appNamespace), 9)
	if err != nil {
		return err
	}
	const first = "the first preview"
	b.report(p.line(b.previewWork(1000), append(p.againstPeers(), within(p.cascade, b.baseline, first, 1.25))...))
	if p, err = b.comparePreviews(ctx, appIn(crowdedNamespace), 5); err == nil {
		b.report(p.line(b.previewWork(10_000), within(p.cascade, b.baseline, first, 1.25)))
	}
	return err
}

func (b *bench) previewClusterScoped(ctx context.Context) error {
	p, err := b.comparePreviews(ctx, deletion.Target{Kind: "ClusterRole", Name: clusterOwner}, 3)
	if err == nil {
		work := fmt.Sprintf("Preview of a cluster-scoped owner, %d objects, cluster of %s", b.appSize(), count(b.objects))
		b.report(p.line(work, faster(p.cascade, p.floor, "listing", 200)))
	}
	return err
}

func (b *bench) previewRate(ctx context.Context, consistency deletion.Consistency, n int) (float64, error) {
	return throughput(ctx, n, workers, func(ctx context.Context, _ int) error {
		_, err := b.server.preview(ctx, appIn(appNamespace), consistency, b.appSize())
		return err
	})
}

func (b *bench) concurrentPreviews(ctx context.Context) error {
	cached, err := b.previewRate(ctx, deletion.Cached, max(2*workers, b.n(5000)))
	if err != nil {
		return err
	}
	live, err := b.previewRate(ctx, deletion.Live, max(2*workers, b.n(640)))
	if err != nil {
		return err
	}
	b.report(line{
		work:     fmt.Sprintf("%d callers previewing at once, with no errors", workers),
		cascade:  fmt.Sprintf("%s a second; live, %s", figure(cached), figure(live)),
		verdicts: []string{atLeast(cached/live, "the throughput of live previews", 30)},
	})
	return nil
}

func (b *bench) memoryAtRest(ctx context.Context) error {
	resident, err := b.server.resident(ctx)
	if err == nil {
		b.report(line{
			work:     fmt.Sprintf("Resident memory at rest, cluster of %s", count(b.objects)),
			cascade:  fmt.Sprintf("%s MiB; indexed %s after the start", figure(resident), took(b.server.synced)),
			verdicts: []string{verdict(figure(resident)+" MiB", "at most 200 MiB", resident <= 200)},
		})
	}
	return err
}

// soak compares the peaks of its second and last quarters. The first is left out, for the heap grows to its working size.
func (b *bench) soak(ctx context.Context) error {
	const steps = 20
	var samples []float64
	for range steps {
		if _, err := b.previewRate(ctx, deletion.Cached, b.n(100_000)/steps); err != nil {
			return err
		}
		resident, err := b.server.resident(ctx)
		if err != nil {
			return err
		}
		samples = append(samples, resident)
	}
	early, late := slices.Max(samples[steps/4:steps/2]), slices.Max(samples[3*steps/4:])
	b.report(line{
		work:     fmt.Sprintf("Resident memory over %s previews", count(b.n(100_000))),
		cascade:  fmt.Sprintf("%s MiB in the second quarter, %s MiB in the last", figure(early), figure(late)),
		verdicts: []string{verdict(figure(late/early)+"x", "level, at most 1.1x", late/early <= 1.1)},
	})
	return nil
}
