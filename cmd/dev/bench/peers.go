package main

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/watch"
)

var configMaps = corev1.SchemeGroupVersion.WithResource("configmaps")

// environment points a program at the sandbox, and keeps the user's own clusters and settings from it.
func (b *bench) environment() []string {
	env := []string{"HOME=" + b.dir, "KUBECONFIG=" + b.box.Kubeconfig()}
	for _, name := range []string{"GOGC", "GOMEMLIMIT", "GODEBUG"} {
		env = append(env, name+"="+os.Getenv(name))
	}
	return env
}

func (b *bench) command(ctx context.Context, program string, args ...string) (string, error) {
	var stderr strings.Builder
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env, cmd.Stderr = b.environment(), &stderr
	out, err := cmd.Output()
	if err != nil {
		return "", fmt.Errorf("%s %s: %w: %s", filepath.Base(program), strings.Join(args, " "), err, &stderr)
	}
	return string(out), nil
}

func (b *bench) kubectl(ctx context.Context, args ...string) error {
	_, err := b.command(ctx, b.box.Bin("kubectl"), args...)
	return err
}

// warmKubectl fills the cache of discovery, which a user of kubectl has.
func (b *bench) warmKubectl(ctx context.Context) error {
	return b.kubectl(ctx, "get", "namespace", appNamespace)
}

// tree times kubectl-tree, which must show that many objects. It returns zero when that is not on PATH.
func (b *bench) tree(ctx context.Context, runs, objects int, args ...string) (time.Duration, error) {
	program, err := exec.LookPath("kubectl-tree")
	if errors.Is(err, exec.ErrNotFound) {
		return 0, nil
	}
	return median(runs, timed(func() error {
		out, err := b.command(ctx, program, args...)
		if shown := strings.Count(out, "\n") - 1; err == nil && shown != objects {
			return fmt.Errorf("kubectl-tree showed %d objects, not %d", shown, objects)
		}
		return err
	}))
}

// listEveryKind times what a preview without an index needs at the least: a metadata list, all at once, of each
// deletable kind in the namespace, or in the cluster when that is empty.
func (b *bench) listEveryKind(ctx context.Context, runs int, namespace string) (time.Duration, error) {
	groups, err := b.client.Discovery().ServerPreferredResources()
	if err != nil {
		return 0, err
	}
	var kinds []schema.GroupVersionResource
	for _, group := range groups {
		for _, r := range group.APIResources {
			if slices.Contains(r.Verbs, "list") && slices.Contains(r.Verbs, "delete") && r.Name != "events" && (r.Namespaced || namespace == "") {
				kinds = append(kinds, schema.FromAPIVersionAndKind(group.GroupVersion, "").GroupVersion().WithResource(r.Name))
			}
		}
	}
	return median(runs, timed(func() error {
		return inParallel(ctx, len(kinds), func(ctx context.Context, i int) error {
			_, err := b.metadata.Resource(kinds[i]).Namespace(namespace).List(ctx, metav1.ListOptions{})
			return err
		})
	}))
}

// bareDeletes sends a DELETE for the batch's owner, if it has one, and then for each member in parallel.
func (b *bench) bareDeletes(ctx context.Context, s batch) error {
	remove := func(ctx context.Context, ref metav1.OwnerReference) error {
		err := b.metadata.Resource(configMaps).Namespace(s.namespace).Delete(ctx, ref.Name, *metav1.NewPreconditionDeleteOptions(string(ref.UID)))
		if apierrors.IsNotFound(err) { // The collector came first.
			return nil
		}
		return err
	}
	if s.owner.Name != "" {
		if err := remove(ctx, s.owner); err != nil {
			return err
		}
	}
	return inParallel(ctx, len(s.members), func(ctx context.Context, i int) error { return remove(ctx, s.members[i]) })
}

// kubectlCascade deletes the batch's owner with kubectl, and times that until the collector has taken every member.
func (b *bench) kubectlCascade(ctx context.Context, s batch) (time.Duration, error) {
	client := b.metadata.Resource(configMaps).Namespace(s.namespace)
	now, err := client.List(ctx, metav1.ListOptions{Limit: 1})
	if err != nil {
		return 0, err
	}
	watcher, err := client.Watch(ctx, metav1.ListOptions{LabelSelector: s.selector(), ResourceVersion: now.ResourceVersion})
	if err != nil {
		return 0, err
	}
	defer watcher.Stop()
	return timed(func() error {
		if err := b.kubectl(ctx, "delete", "configmap", s.owner.Name, "--namespace", s.namespace); err != nil {
			return err
		}
		left := len(s.members)
		for event := range watcher.ResultChan() {
			if event.Type == watch.Deleted {
				if left--; left == 0 {
					return nil
				}
			}
		}
		return fmt.Errorf("the watch ended with %d dependents left", left)
	})()
}
