package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

const (
	// Each of these namespaces, of 1,000 and of 10,000 objects, has the Deployment app, with 100 pods.
	appNamespace, crowdedNamespace, app = "shop", "crowded", "web"
	// clusterOwner is a ClusterRole that owns 101 ConfigMaps in several namespaces.
	clusterOwner = "bench-owner"
	// family is how many objects one ConfigMap of the filling owns, itself included.
	family = 100
)

var (
	create  = metav1.CreateOptions{}
	podSpec = corev1.PodSpec{Containers: []corev1.Container{{Name: "main", Image: "registry.example.com/app:1.0"}}}
)

// appSize counts the Deployment, its ReplicaSet and its pods.
func (b *bench) appSize() int { return b.n(100) + 2 }

func (b *bench) fillSmall(ctx context.Context) error {
	progress("filling the cluster to %s objects", count(b.n(10_000)))
	if err := b.makeApp(ctx, appNamespace, b.n(1000)); err != nil {
		return err
	}
	return b.fillTo(ctx, b.n(10_000))
}

func (b *bench) fillLarge(ctx context.Context) error {
	progress("filling the cluster to %s objects", count(b.n(100_000)))
	// The controllers would make the pods only once they had worked through any backlog.
	if err := b.quietCollector(ctx); err != nil {
		return err
	}
	if err := b.makeApp(ctx, crowdedNamespace, b.n(10_000)); err != nil {
		return err
	}
	if err := b.makeClusterOwner(ctx, clusterOwner); err != nil {
		return err
	}
	b.objects += b.appSize()
	return b.fillTo(ctx, b.n(100_000))
}

func (b *bench) makeClusterOwner(ctx context.Context, name string) error {
	role, err := b.client.RbacV1().ClusterRoles().Create(ctx, &rbacv1.ClusterRole{ObjectMeta: metav1.ObjectMeta{Name: name}}, create)
	if err != nil {
		return err
	}
	owner := metav1.OwnerReference{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Name: role.Name, UID: role.UID}
	namespaces := []string{metav1.NamespaceDefault, metav1.NamespacePublic, metav1.NamespaceSystem}
	return inParallel(ctx, b.appSize()-1, func(ctx context.Context, i int) error {
		_, err := b.makeConfigMap(ctx, objectMeta(namespaces[i%len(namespaces)], name, i, owner))
		return err
	})
}

func (b *bench) fillTo(ctx context.Context, total int) error {
	for b.objects < total {
		namespace, err := b.nextNamespace(ctx)
		if err != nil {
			return err
		}
		if err := b.fill(ctx, namespace, min(max(b.n(1000), 200), total-b.objects)); err != nil {
			return err
		}
	}
	return nil
}

// fill makes ConfigMaps, Secrets and pods, six to three to one, with one ConfigMap owning each hundred. More owners
// would slow the collector's restarts, for it looks each one up.
func (b *bench) fill(ctx context.Context, namespace string, objects int) error {
	b.objects += objects
	name := func(f int) string { return "family-" + strconv.Itoa(f) }
	owners := make([]metav1.OwnerReference, (objects+family-1)/family)
	if err := inParallel(ctx, len(owners), func(ctx context.Context, f int) (err error) {
		owners[f], err = b.makeConfigMap(ctx, objectMeta(namespace, name(f), 0))
		return err
	}); err != nil {
		return err
	}
	core := b.client.CoreV1()
	return inParallel(ctx, objects, func(ctx context.Context, i int) (err error) {
		switch meta := objectMeta(namespace, name(i/family), i%family, owners[i/family]); {
		case i%family == 0: // The owner.
		case i%10 < 6:
			_, err = b.makeConfigMap(ctx, meta)
		case i%10 < 9:
			_, err = core.Secrets(namespace).Create(ctx, &corev1.Secret{ObjectMeta: meta, StringData: map[string]string{"key": "value"}}, create)
		default:
			_, err = core.Pods(namespace).Create(ctx, &corev1.Pod{ObjectMeta: meta, Spec: podSpec}, create)
		}
		return err
	})
}

// makeApp makes a namespace of that many objects, the app among them.
func (b *bench) makeApp(ctx context.Context, namespace string, objects int) error {
	if err := b.makeNamespace(ctx, namespace); err != nil {
		return err
	}
	labels, replicas := map[string]string{"app": app}, int32(b.appSize()-2)
	deployments := b.client.AppsV1().Deployments(namespace)
	if _, err := deployments.Create(ctx, &appsv1.Deployment{
		ObjectMeta: metav1.ObjectMeta{Name: app},
		Spec: appsv1.DeploymentSpec{
			Replicas: &replicas, Selector: &metav1.LabelSelector{MatchLabels: labels},
			Template: corev1.PodTemplateSpec{ObjectMeta: metav1.ObjectMeta{Labels: labels}, Spec: podSpec},
		},
	}, create); err != nil {
		return err
	}
	b.objects += b.appSize()
	if err := b.fill(ctx, namespace, objects-b.appSize()); err != nil {
		return err
	}
	return until(ctx, "the app's pods", func(ctx context.Context) (bool, error) {
		now, err := deployments.Get(ctx, app, metav1.GetOptions{})
		return err == nil && now.Status.Replicas == replicas, err
	})
}

func (b *bench) nextNamespace(ctx context.Context) (string, error) {
	b.namespaces++
	name := "team-" + strconv.Itoa(b.namespaces)
	return name, b.makeNamespace(ctx, name)
}

// makeNamespace also makes the account that pods need, rather than wait for a controller to.
func (b *bench) makeNamespace(ctx context.Context, name string) error {
	if _, err := b.client.CoreV1().Namespaces().Create(ctx, &corev1.Namespace{ObjectMeta: metav1.ObjectMeta{Name: name}}, create); err != nil {
		return err
	}
	_, err := b.client.CoreV1().ServiceAccounts(name).Create(ctx, &corev1.ServiceAccount{ObjectMeta: metav1.ObjectMeta{Name: "default"}}, create)
	if apierrors.IsAlreadyExists(err) {
		return nil
	}
	return err
}

func (b *bench) makeConfigMap(ctx context.Context, meta metav1.ObjectMeta) (metav1.OwnerReference, error) {
	made, err := b.client.CoreV1().ConfigMaps(meta.Namespace).Create(ctx, &corev1.ConfigMap{ObjectMeta: meta, Data: map[string]string{"key": "value"}}, create)
	if err != nil {
		return metav1.OwnerReference{}, err
	}
	return metav1.OwnerReference{APIVersion: "v1", Kind: "ConfigMap", Name: made.Name, UID: made.UID}, nil
}

const instanceLabel = "app.kubernetes.io/instance"

func objectMeta(namespace, instance string, i int, owners ...metav1.OwnerReference) metav1.ObjectMeta {
	return metav1.ObjectMeta{
		Namespace: namespace, Name: fmt.Sprintf("%s-%d", instance, i), OwnerReferences: owners,
		Labels: map[string]string{"app.kubernetes.io/name": "bench", "app.kubernetes.io/part-of": namespace, instanceLabel: instance},
	}
}

// batch is a set of ConfigMaps made to be deleted. They share a label, and may share an owner.
type batch struct {
	namespace, instance string
	owner               metav1.OwnerReference
	members             []metav1.OwnerReference
}

func (s batch) selector() string { return instanceLabel + "=" + s.instance }

// makeTargets makes a batch in a new namespace, and waits until previews of it come from the index.
func (b *bench) makeTargets(ctx context.Context, size int, owned bool) (batch, error) {
	namespace, err := b.nextNamespace(ctx)
	if err != nil {
		return batch{}, err
	}
	s, err := b.makeBatch(ctx, namespace, size, owned)
	b.objects += size
	return s, cmp.Or(err, pause(ctx, 5*time.Second))
}

func (b *bench) makeBatch(ctx context.Context, namespace string, size int, owned bool) (s batch, err error) {
	s = batch{namespace: namespace, instance: "doomed", members: make([]metav1.OwnerReference, size)}
	var owners []metav1.OwnerReference
	if owned {
		if s.owner, err = b.makeConfigMap(ctx, objectMeta(namespace, "owner", 0)); err != nil {
			return s, err
		}
		owners = append(owners, s.owner)
	}
	err = inParallel(ctx, size, func(ctx context.Context, i int) (err error) {
		s.members[i], err = b.makeConfigMap(ctx, objectMeta(namespace, s.instance, i, owners...))
		return err
	})
	return s, err
}
