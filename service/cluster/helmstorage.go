package cluster

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

const helmRecordPrefix = "sh.helm.release.v1."

// helmRecords returns a release's records under both of Helm's drivers, the latest first. A caller who may list neither
// kind learns nothing, and one who may not list the kind that holds a record is refused.
func (a *Actor) helmRecords(ctx context.Context, cat *catalog, namespace, selector string) ([]*plan.Object, error) {
	var readable, forbidden []*plan.Resource
	for _, kind := range []schema.GroupKind{plan.KindSecret, plan.KindConfigMap} {
		r := cat.resource(kind)
		_, err := a.cluster.send(ctx, place{r, namespace},
			a.request(http.MethodGet, r, namespace, reduce.Metadata, asMetadataList).Param("labelSelector", selector))
		switch {
		case apierrors.IsForbidden(err):
			forbidden = append(forbidden, r)
		case err != nil:
			return nil, a.cluster.explain(ctx, r, err)
		default:
			readable = append(readable, r)
		}
	}
	var records []*plan.Object
	for _, r := range readable {
		found, err := a.cluster.recordsIn(ctx, r, namespace, selector)
		if err != nil {
			return nil, err
		}
		records = append(records, found...)
	}
	for _, r := range forbidden {
		// Secrets are where a release usually is, so without them the answer does not depend on whether it exists.
		if r.GroupKind() == plan.KindSecret && len(records) == 0 {
			return nil, mayNotList(r, namespace)
		}
		found, err := a.cluster.recordsIn(ctx, r, namespace, selector)
		if len(found) > 0 {
			return nil, mayNotList(r, namespace)
		}
		// Without impersonation, Cascade has no more rights than its caller.
		if err != nil && deletion.CodeOf(err) != deletion.CodeForbidden {
			return nil, err
		}
	}
	slices.SortFunc(records, func(a, b *plan.Object) int {
		return cmp.Or(cmp.Compare(revision(b), revision(a)), cmp.Compare(b.Resource.Kind, a.Resource.Kind))
	})
	return records, nil
}

func mayNotList(r *plan.Resource, namespace string) error {
	return deletion.Errorf(deletion.CodeForbidden, "reading a Helm release needs the right to list %s in namespace %s", r.Resource, namespace)
}

func (c *Cluster) recordsIn(ctx context.Context, r *plan.Resource, namespace, selector string) ([]*plan.Object, error) {
	found, err := c.List(ctx, r, namespace, selector)
	return slices.DeleteFunc(found, func(o *plan.Object) bool { return !strings.HasPrefix(o.Name, helmRecordPrefix) }), err
}

// revision is zero, and so the oldest, for a record without a number.
func revision(record *plan.Object) int {
	n, _ := strconv.Atoi(record.Labels["version"])
	return n
}

// helmData fetches one record's content as the caller. It lists, since that is the right which Helm asks for.
func (a *Actor) helmData(ctx context.Context, record *plan.Object) ([]byte, error) {
	at := place{record.Resource, record.Namespace}
	reply, err := a.cluster.send(ctx, at, a.request(http.MethodGet, at.resource, at.namespace, reduce.Typed, "").
		Param("fieldSelector", scope{name: record.Name}.fieldSelector(reduce.Reading{})))
	if secrets, ok := reply.(*corev1.SecretList); ok && len(secrets.Items) == 1 {
		return secrets.Items[0].Data["release"], nil
	}
	if configMaps, ok := reply.(*corev1.ConfigMapList); ok && len(configMaps.Items) == 1 {
		return []byte(configMaps.Items[0].Data["release"]), nil
	}
	return nil, a.cluster.explain(ctx, at.resource, cmp.Or(err, errors.New("a Helm record went while it was read")))
}
