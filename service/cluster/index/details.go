package index

import (
	"context"
	"errors"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/parallel"
	"github.com/cascade/cascade/service/plan"
)

// Contents reads what few plans need and the index therefore does not keep. Each returns nil for what does not exist.
type Contents struct {
	Release   func(ctx context.Context, namespace, name string) (*plan.Release, error)
	ConfigMap func(ctx context.Context, namespace, name string) (map[string]string, error)
	// ArgoClusters takes no name.
	ArgoClusters func(ctx context.Context, namespace, _ string) ([]plan.ArgoCluster, error)
}

// details are the contents of one sort that a view has been asked for.
type details[T any] struct {
	known   map[types.NamespacedName]*detail[T]
	missing []*detail[T]
}

type detail[T any] struct {
	of    types.NamespacedName
	value T
	err   error
}

// get answers with nothing until the next fill.
func (d *details[T]) get(namespace, name string) (T, error) {
	of := types.NamespacedName{Namespace: namespace, Name: name}
	if d.known == nil {
		d.known = map[types.NamespacedName]*detail[T]{}
	}
	if d.known[of] == nil {
		d.known[of] = &detail[T]{of: of}
		d.missing = append(d.missing, d.known[of])
	}
	return d.known[of].value, d.known[of].err
}

// fill fails only if the cluster does. What is refused or damaged is for the plan to report.
func (d *details[T]) fill(ctx context.Context, read func(context.Context, string, string) (T, error)) error {
	missing := d.missing
	d.missing = nil
	return parallel.Each(missing, func(_ int, each *detail[T]) error {
		each.value, each.err = read(ctx, each.of.Namespace, each.of.Name)
		if code := deletion.CodeOf(each.err); code == deletion.CodeForbidden || code == deletion.CodeInvalidRequest {
			return nil
		}
		return each.err
	})
}

func (v *view) Release(namespace, name string) (*plan.Release, error) {
	return v.releases.get(namespace, name)
}

func (v *view) ConfigMap(namespace, name string) (map[string]string, error) {
	return v.configMaps.get(namespace, name)
}

func (v *view) ArgoClusters(namespace string) ([]plan.ArgoCluster, error) {
	return v.argoClusters.get(namespace, "")
}

func (v *view) lacksDetails() bool {
	return len(v.releases.missing)+len(v.configMaps.missing)+len(v.argoClusters.missing) > 0
}

func (v *view) fillDetails(ctx context.Context, from Contents) error {
	return errors.Join(v.releases.fill(ctx, from.Release), v.configMaps.fill(ctx, from.ConfigMap), v.argoClusters.fill(ctx, from.ArgoClusters))
}
