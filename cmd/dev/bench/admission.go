package main

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
)

// elsewhere are the times of work that does not go through Cascade's API, and of one cascade that does.
type elsewhere struct{ bare, newborn, kubectl, rollout, cascade time.Duration }

// admission measures the same cluster without the webhook and with it. At its default rate, the controller manager would
// hide any delay.
func (b *bench) admission(ctx context.Context) error {
	without, err := b.workElsewhere(ctx)
	if err != nil {
		return err
	}
	remove, err := b.installWebhook(ctx)
	if err != nil {
		return err
	}
	with, err := b.workElsewhere(ctx)
	if err == nil {
		err = b.snapshotNamespace(ctx)
	}
	if err := errors.Join(err, remove()); err != nil {
		return err
	}
	for _, row := range []struct {
		work          string
		with, without time.Duration
	}{
		{"A recorded DELETE", with.bare, without.bare},
		{"The same of an object just made", with.newborn, without.newborn},
		{"A recorded kubectl delete", with.kubectl, without.kubectl},
		{"A rollout of " + count(b.n(1000)) + " pods", with.rollout, without.rollout},
		{"Owner with " + count(b.n(1000)) + " dependents, through Cascade", with.cascade, without.cascade},
	} {
		b.report(line{work: row.work, cascade: took(row.with), floor: took(row.without, "no webhook"), ratios: []string{within(row.with, row.without, "the same without")}})
	}
	return nil
}

func (b *bench) workElsewhere(ctx context.Context) (times elsewhere, err error) {
	runs := max(3, b.n(51))
	s, err := b.makeBatch(ctx, appNamespace, 2*runs, false)
	if err != nil {
		return times, err
	}
	// An object of under three seconds is planned from live lists.
	if err := errors.Join(b.warmKubectl(ctx), pause(ctx, 5*time.Second)); err != nil {
		return times, err
	}
	bare := func(name string) error {
		return b.client.CoreV1().ConfigMaps(appNamespace).Delete(ctx, name, metav1.DeleteOptions{})
	}
	each := func(remove func(name string) error) (time.Duration, error) {
		return median(runs, func() (time.Duration, error) {
			name := s.members[0].Name
			s.members = s.members[1:]
			took, err := timed(func() error { return remove(name) })()
			return took, errors.Join(err, pause(ctx, 30*time.Millisecond))
		})
	}
	if times.bare, err = each(bare); err != nil {
		return times, err
	}
	if times.kubectl, err = each(func(name string) error {
		return b.kubectl(ctx, "delete", "configmap", name, "--namespace", appNamespace)
	}); err != nil {
		return times, err
	}
	times.newborn, err = b.timeRemoval(ctx, contest{size: 1, namespace: appNamespace}, runs,
		timedRemover(func(_ context.Context, s batch) error { return bare(s.members[0].Name) }))
	if err != nil {
		return times, err
	}
	if times.rollout, err = b.rollOut(ctx); err != nil {
		return times, err
	}
	times.cascade, err = b.timeRemoval(ctx, contest{size: b.n(1000), owned: true}, 3, timedRemover(b.deleteOwner))
	return times, errors.Join(err, b.quietCollector(ctx))
}

// rollOut times how long a Deployment takes to replace every pod. None gets ready without a kubelet, so all may be unavailable.
func (b *bench) rollOut(ctx context.Context) (time.Duration, error) {
	namespace, err := b.nextNamespace(ctx)
	if err != nil {
		return 0, err
	}
	deployments, labels, pods := b.client.AppsV1().Deployments(namespace), map[string]string{"app": app}, int32(b.n(1000))
	settled := func() error {
		return until(ctx, "a rollout", func(ctx context.Context) (bool, error) {
			d, err := deployments.Get(ctx, app, metav1.GetOptions{})
			return err == nil && d.Status.ObservedGeneration == d.Generation && d.Status.Replicas == *d.Spec.Replicas && d.Status.UpdatedReplicas == *d.Spec.Replicas, err
		})
	}
	change := func(patch string) error {
		_, err := deployments.Patch(ctx, app, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		return errors.Join(err, settled())
	}
	_, err = deployments.Create(ctx, &appsv1.Deployment{ObjectMeta: metav1.ObjectMeta{Name: app}, Spec: appsv1.DeploymentSpec{
		Replicas: &pods, Selector: &metav1.LabelSelector{MatchLabels: labels}, Strategy: appsv1.DeploymentStrategy{Type: appsv1.RecreateDeploymentStrategyType},
		Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: podSpec},
	}}, create)
	if err := errors.Join(err, settled()); err != nil {
		return 0, err
	}
	var revision int
	took, err := median(7, timed(func() error {
		revision++
		return change(`{"spec": {"template": {"metadata": {"annotations": {"revision": "` + strconv.Itoa(revision) + `"}}}}}`)
	}))
	return took, errors.Join(err, change(`{"spec": {"replicas": 0}}`))
}

// installWebhook starts the server again with a listener for reviews, and has the cluster send them.
func (b *bench) installWebhook(ctx context.Context) (remove func() error, err error) {
	address, err := b.box.ReserveAddress()
	if err != nil {
		return nil, err
	}
	b.server.stop()
	if b.server, err = b.startServer(ctx, "--admission-listen", address); err != nil {
		return nil, err
	}
	manifest, err := b.command(ctx, b.binary, "admission", "manifest", "--url", "https://"+address, "--data-dir", filepath.Join(b.dir, "data"))
	file := filepath.Join(b.dir, "webhook.yaml")
	if err := errors.Join(err, os.WriteFile(file, []byte(manifest), 0o600), b.kubectl(ctx, "apply", "--filename", file)); err != nil {
		return nil, err
	}
	return func() error { return b.kubectl(ctx, "delete", "--filename", file) }, until(ctx, "reviews to arrive", func(ctx context.Context) (bool, error) {
		metrics, err := b.server.send(ctx, http.MethodGet, "/metrics", nil)
		return bytes.Contains(metrics, []byte(`cascade_coverage_up{cluster="default"} 1`)), err
	})
}

// snapshotNamespace times the DELETE of a large namespace, which is answered once its snapshots are committed.
func (b *bench) snapshotNamespace(ctx context.Context) error {
	size, objects := b.n(10_000), b.objects
	namespace, err := b.nextNamespace(ctx)
	if err := errors.Join(err, b.fill(ctx, namespace, size), pause(ctx, 5*time.Second)); err != nil {
		return err
	}
	b.objects = objects
	answered, err := timed(func() error { return b.client.CoreV1().Namespaces().Delete(ctx, namespace, metav1.DeleteOptions{}) })()
	if err != nil {
		return err
	}
	var found deletion.Page[deletion.Deletion]
	token, err := b.command(ctx, b.binary, "token", "--user", "admin", "--data-dir", filepath.Join(b.dir, "data"))
	admin := *b.server
	admin.token = strings.TrimSpace(token)
	err = errors.Join(err, until(ctx, "the namespace to go", func(ctx context.Context) (bool, error) {
		err := admin.call(ctx, http.MethodGet, "/v1/deletions?kind=Namespace&name="+namespace, nil, &found)
		return len(found.Items) != 1 || found.Items[0].Done, errors.Join(err, pause(ctx, time.Second))
	}))
	if err == nil && (len(found.Items) != 1 || found.Items[0].Snapshots.Objects < size || found.Items[0].State != deletion.StateSucceeded) {
		err = fmt.Errorf("a namespace of %d objects is recorded as %+v", size, found.Items)
	}
	if err == nil {
		b.report(line{work: "DELETE of a namespace of " + count(size) + ", with its plan and snapshots committed", cascade: took(answered)})
	}
	return err
}
