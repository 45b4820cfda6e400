package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
)

func appIn(namespace string) deletion.Target {
	return deletion.Target{APIVersion: "apps/v1", Kind: "Deployment", Namespace: namespace, Name: app}
}

// timePreview returns the median of previews sent one at a time.
func (b *bench) timePreview(ctx context.Context, target deletion.Target) (time.Duration, error) {
	return median(max(9, b.n(500)), func() (time.Duration, error) { return b.server.preview(ctx, target, b.appSize()) })
}

// previews are the times that each tool takes to show one cascade.
type previews struct{ cascade, kubectl, tree, floor time.Duration }

func (p previews) line(work string, ratios ...string) line {
	return line{
		work: work, cascade: took(p.cascade), kubectl: took(p.kubectl, "shows one object"), tree: took(p.tree),
		floor: took(p.floor, "list every kind"), ratios: ratios,
	}
}

func (p previews) againstPeers() []string {
	return []string{faster(p.cascade, p.tree, "kubectl-tree"), faster(p.cascade, p.floor, "listing")}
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
	b.report(p.line(b.previewWork(1000), append(p.againstPeers(), within(p.cascade, b.baseline, first))...))
	if p, err = b.comparePreviews(ctx, appIn(crowdedNamespace), 5); err == nil {
		b.report(p.line(b.previewWork(10_000), within(p.cascade, b.baseline, first)))
	}
	return err
}

func (b *bench) previewClusterScoped(ctx context.Context) error {
	p, err := b.comparePreviews(ctx, deletion.Target{Kind: "ClusterRole", Name: clusterOwner}, 3)
	if err == nil {
		work := fmt.Sprintf("Preview of a cluster-scoped owner, %d objects, cluster of %s", b.appSize(), count(b.objects))
		b.report(p.line(work, faster(p.cascade, p.floor, "listing")))
	}
	return err
}

func (b *bench) previewRate(ctx context.Context, n int) (float64, error) {
	return throughput(ctx, n, workers, func(ctx context.Context, _ int) error {
		_, err := b.server.preview(ctx, appIn(appNamespace), b.appSize())
		return err
	})
}

func (b *bench) concurrentPreviews(ctx context.Context) error {
	cached, err := b.previewRate(ctx, max(2*workers, b.n(5000)))
	if err != nil {
		return err
	}
	dryRun := metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}}
	bare, err := throughput(ctx, max(2*workers, b.n(5000)), workers, func(ctx context.Context, _ int) error {
		return b.client.AppsV1().Deployments(appNamespace).Delete(ctx, app, dryRun)
	})
	if err == nil {
		b.report(line{
			work:    fmt.Sprintf("%d callers previewing at once, with no errors", workers),
			cascade: figure(cached) + " a second", floor: figure(bare) + " a second (bare dry-run DELETEs)",
			ratios: []string{times(cached/bare, "the rate of bare dry-run DELETEs")},
		})
	}
	return err
}

// fairness times small previews beside another caller's 15 large ones, while an object changes 20 times a second.
func (b *bench) fairness(ctx context.Context) error {
	size := b.n(5000)
	s, err := b.makeTargets(ctx, size, true)
	if err != nil {
		return err
	}
	greedy := *b.server
	if greedy.token, err = b.token(ctx, "greedy"); err != nil {
		return err
	}
	small := func() (time.Duration, error) {
		return median(max(9, b.n(200)), func() (time.Duration, error) { return b.server.preview(ctx, appIn(appNamespace), b.appSize()) })
	}
	alone, err := small()
	if err != nil {
		return err
	}
	var done atomic.Bool
	var load errgroup.Group
	repeat := func(work func() error) {
		load.Go(func() (err error) {
			for err == nil && !done.Load() {
				err = work()
			}
			return err
		})
	}
	for range 15 {
		repeat(func() error {
			_, err := greedy.preview(ctx, configMap(s.namespace, s.owner.Name), size+1)
			return err
		})
	}
	repeat(func() error {
		patch := fmt.Appendf(nil, `{"data": {"at": %q}}`, time.Now())
		_, err := b.client.CoreV1().ConfigMaps(s.namespace).Patch(ctx, s.members[0].Name, types.MergePatchType, patch, metav1.PatchOptions{})
		return cmp.Or(err, pause(ctx, 50*time.Millisecond))
	})
	beside, err := small()
	done.Store(true)
	if err = cmp.Or(err, load.Wait()); err == nil {
		b.report(line{
			work:    fmt.Sprintf("Preview of %d objects, beside another caller's 15 of %s and steady churn", b.appSize(), count(size)),
			cascade: took(beside), ratios: []string{within(beside, alone, "the same alone")},
		})
	}
	return err
}

// manySelectors previews the same objects by a name each, and by a selector each.
func (b *bench) manySelectors(ctx context.Context) error {
	s, err := b.makeTargets(ctx, 0, false)
	if err != nil {
		return err
	}
	names, selectors := make([]deletion.Target, b.n(5000)), make([]deletion.Target, b.n(5000))
	b.objects += len(names)
	if err := inParallel(ctx, len(names), func(ctx context.Context, i int) error {
		instance := "app-" + strconv.Itoa(i)
		made, err := b.makeConfigMap(ctx, objectMeta(s.namespace, instance, 0))
		names[i], selectors[i] = configMap(s.namespace, made.Name), configMap(s.namespace, "")
		selectors[i].LabelSelector = instanceLabel + "=" + instance
		return err
	}); err != nil {
		return err
	}
	var each [2]time.Duration
	for i, targets := range [][]deletion.Target{names, selectors} {
		if each[i], err = median(3, func() (time.Duration, error) { return b.server.previewAll(ctx, targets, len(targets)) }); err != nil {
			return err
		}
	}
	b.report(line{work: "Preview of " + count(len(names)) + " selectors", cascade: took(each[1]), ratios: []string{within(each[1], each[0], "as many names")}})
	return nil
}

func (b *bench) memoryAtRest(ctx context.Context) error {
	resident, err := b.server.resident(ctx)
	if err == nil {
		b.report(line{
			work:    fmt.Sprintf("Resident memory at rest, cluster of %s", count(b.objects)),
			cascade: fmt.Sprintf("%s MiB; indexed %s after the start", figure(resident), took(b.server.synced)),
		})
	}
	return err
}

// soak compares the peaks of its second and last quarters. The first is left out, for the heap grows to its working size.
func (b *bench) soak(ctx context.Context) error {
	const steps = 20
	var samples []float64
	for range steps {
		if _, err := b.previewRate(ctx, b.n(100_000)/steps); err != nil {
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
		work:    fmt.Sprintf("Resident memory over %s previews", count(b.n(100_000))),
		cascade: fmt.Sprintf("%s MiB in the second quarter, %s MiB in the last", figure(early), figure(late)),
		ratios:  []string{times(late/early, "the earlier")},
	})
	return nil
}
