package cluster

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

const helmRecordType = "type=helm.sh/release.v1"

// HelmRelease reads a release from the Secrets in which Helm keeps it, as the caller, who like a user of Helm must be
// allowed to list them. It returns nil when there is no such release.
func (a *Actor) HelmRelease(ctx context.Context, namespace, name string) (*plan.Release, error) {
	if a.refusal != nil {
		return nil, a.refusal
	}
	selector, err := labels.ValidatedSelectorFromSet(labels.Set{"owner": "helm", "name": name})
	if err != nil || name == "" || namespace == "" || !fitsInPath(namespace) {
		return nil, deletion.Errorf(deletion.CodeInvalidRequest, "a Helm release needs a valid name and namespace")
	}
	c := a.cluster
	cat, err := c.discovery.current(ctx)
	if err != nil {
		return nil, c.unavailable(ctx, err)
	}
	secrets := cat.resource(plan.KindSecret)
	latest, uids, err := a.helmRecords(ctx, place{secrets, namespace}, selector.String())
	if apierrors.IsForbidden(err) {
		return nil, deletion.Errorf(deletion.CodeForbidden,
			"reading a Helm release needs the right to list secrets in namespace %s", namespace).Because(err)
	}
	if err != nil || latest == nil {
		return nil, c.explain(ctx, secrets, err)
	}
	contents, err := decodeRelease(latest.Data["release"])
	if err != nil {
		return nil, deletion.Errorf(deletion.CodeInvalidRequest, "the record of Helm release %s cannot be read: %v", name, err)
	}

	release := &plan.Release{Namespace: namespace, Name: name, DeleteHooks: contents.deleteHooks}
	if release.Records, err = c.List(ctx, secrets, namespace, selector.String()); err != nil {
		return nil, err
	}
	release.Records = slices.DeleteFunc(release.Records, func(o *plan.Object) bool { return !uids[o.UID] })
	if release.Members, err = c.existing(ctx, namespace, contents.members); err != nil {
		return nil, err
	}
	if release.Hooks, err = c.existing(ctx, namespace, contents.hooks); err != nil {
		return nil, err
	}
	if release.CRDs, err = c.existing(ctx, namespace, contents.crds); err != nil {
		return nil, err
	}
	return release, nil
}

// helmRecords returns the latest revision's Secret, the only one whose data is fetched, and the UIDs of them all.
func (a *Actor) helmRecords(ctx context.Context, at place, selector string) (*corev1.Secret, map[types.UID]bool, error) {
	reply, err := a.cluster.send(ctx, at, a.request(http.MethodGet, at.resource, at.namespace, reduce.Metadata, asMetadataList).
		Param("labelSelector", selector).Param("fieldSelector", helmRecordType))
	all, ok := reply.(*metav1.PartialObjectMetadataList)
	if !ok {
		return nil, nil, errors.Join(errors.New("list Helm's records"), err)
	}
	if len(all.Items) == 0 {
		return nil, nil, nil
	}
	uids := map[types.UID]bool{}
	for _, item := range all.Items {
		uids[item.UID] = true
	}
	revision := func(record metav1.PartialObjectMetadata) int {
		n, _ := strconv.Atoi(record.Labels["version"]) // A record without a number is the oldest.
		return n
	}
	last := slices.MaxFunc(all.Items, func(a, b metav1.PartialObjectMetadata) int { return revision(a) - revision(b) })

	reply, err = a.cluster.send(ctx, at, a.request(http.MethodGet, at.resource, at.namespace, reduce.Typed, "").
		Param("fieldSelector", scope{name: last.Name}.fieldSelector(reduce.Reading{})))
	one, ok := reply.(*corev1.SecretList)
	if !ok || len(one.Items) != 1 {
		return nil, nil, errors.Join(errors.New("read Helm's latest record"), err)
	}
	return &one.Items[0], uids, nil
}

// existing reads the objects that manifests name, and leaves out those that do not exist.
func (c *Cluster) existing(ctx context.Context, namespace string, named []deletion.ObjectRef) ([]*plan.Object, error) {
	kinds := make([]schema.GroupKind, len(named))
	for i, ref := range named {
		kinds[i] = ref.GroupKind()
	}
	cat, err := c.catalogWith(ctx, kinds...)
	if err != nil {
		return nil, err
	}
	var refs []deletion.ObjectRef
	for _, ref := range named {
		r := cat.successor(ref.GroupKind())
		if r == nil && cat.isDown(ref.Group()) {
			return nil, tryLater("%s cannot be read: %s", ref.GroupKind(), groupDown)
		}
		if r == nil {
			continue
		}
		if ref.Namespace == "" {
			ref.Namespace = namespace
		}
		refs = append(refs, (&plan.Object{Resource: r, Namespace: placeOf(r, ref.Namespace).namespace, Name: ref.Name}).Ref())
	}
	found, err := c.lookUp(ctx, refs)
	if err != nil {
		return nil, err
	}
	var objects []*plan.Object
	seen := map[types.UID]bool{}
	for _, h := range found {
		if h.err != nil {
			return nil, h.err
		}
		if h.object != nil && !seen[h.object.UID] {
			seen[h.object.UID] = true
			objects = append(objects, h.object)
		}
	}
	return objects, nil
}

// successor finds a kind whatever its version, for a release outlives the API versions that it was installed with.
func (cat *catalog) successor(kind schema.GroupKind) *plan.Resource {
	groups := []string{kind.Group}
	if kind.Group == "extensions" {
		groups = append(groups, "apps", "networking.k8s.io")
	}
	for _, group := range groups {
		if r := cat.resource(schema.GroupKind{Group: group, Kind: kind.Kind}); r != nil {
			return r
		}
	}
	return nil
}
