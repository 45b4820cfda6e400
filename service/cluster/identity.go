package cluster

import (
	"context"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// A cluster is known by the UID of this namespace, which cannot be deleted. Its name and address can come to mean another.
var systemNamespace = plan.Key{Kind: plan.KindNamespace, Name: metav1.NamespaceSystem}

// UID returns the cluster's identity. It is empty if Cascade may not read it.
func (c *Cluster) UID(ctx context.Context, consistency deletion.Consistency) (types.UID, error) {
	if uid := c.indexedUID(); uid != "" && consistency == deletion.Cached {
		return uid, nil
	}
	namespace, err := c.Namespace(ctx, systemNamespace.Name)
	switch {
	case namespace != nil:
		return namespace.UID, nil
	case Classify(err) == Forbidden:
		return "", nil
	}
	return "", err
}

// Is reports whether this is the cluster that had a UID. A deletion that recorded none has to trust the name.
func (c *Cluster) Is(ctx context.Context, uid types.UID, consistency deletion.Consistency) (bool, error) {
	if uid == "" {
		return true, nil
	}
	now, err := c.UID(ctx, consistency)
	if err == nil && now == "" {
		err = kube.TryLater("its namespace %s cannot be read, which tells it from other clusters", systemNamespace.Name)
	}
	return now == uid, err
}

func (c *Cluster) indexedUID() types.UID {
	if namespace := c.index.Find(systemNamespace); namespace != nil {
		return namespace.UID
	}
	return ""
}

// Namespace reads a namespace live. It returns nil when there is none.
func (c *Cluster) Namespace(ctx context.Context, name string) (*plan.Object, error) {
	resource, err := c.Resolve(ctx, "v1", plan.KindNamespace.Kind)
	if err != nil {
		return nil, err
	}
	return c.namespaces.Do(ctx, name, time.Now(), func(ctx context.Context, begin func()) (*plan.Object, error) {
		begin()
		return c.Get(ctx, resource, "", name)
	})
}
