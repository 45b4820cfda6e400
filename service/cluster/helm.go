package cluster

import (
	"context"
	"slices"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// HelmRelease reads every revision of a release from the Secrets or ConfigMaps in which Helm keeps it, as the caller,
// who like a user of Helm must be allowed to list them. It returns nil when there is no such release.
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
	release := &plan.Release{Namespace: namespace, Name: name, Former: map[types.UID]bool{}, Kept: map[types.UID]bool{}}
	if release.Records, err = a.helmRecords(ctx, cat, namespace, selector.String()); err != nil || len(release.Records) == 0 {
		return nil, err
	}
	var members, hooks, crds history
	for i, record := range release.Records {
		data, err := a.helmData(ctx, record)
		if err != nil {
			return nil, err
		}
		contents, err := decodeRelease(data)
		if err != nil && i == 0 {
			return nil, deletion.Errorf(deletion.CodeInvalidRequest, "the record of Helm release %s cannot be read: %v", name, err)
		}
		if err != nil {
			release.Damaged = append(release.Damaged, record)
			continue
		}
		current := i == 0 && !contents.uninstalled
		members.add(contents.members, current)
		hooks.add(contents.hooks, current)
		crds.add(contents.crds, current)
		release.Subcharts = append(release.Subcharts, contents.subcharts...)
		if current {
			release.PreDelete, release.PostDelete = cat.keys(contents.preDelete, namespace), cat.keys(contents.postDelete, namespace)
		}
	}
	slices.Sort(release.Subcharts)
	release.Subcharts = slices.Compact(release.Subcharts)

	if release.Members, err = c.existing(ctx, release, members); err != nil {
		return nil, err
	}
	if release.Hooks, err = c.existing(ctx, release, hooks); err != nil {
		return nil, err
	}
	if release.CRDs, err = c.existing(ctx, release, crds); err != nil {
		return nil, err
	}
	return release, nil
}

// history gathers what the revisions name, from the latest back. The first current of them are the latest's.
type history struct {
	names   []named
	current int
	seen    map[deletion.ObjectRef]bool
}

func (h *history) add(names []named, current bool) {
	if h.seen == nil {
		h.seen = map[deletion.ObjectRef]bool{}
	}
	for _, name := range names {
		if !h.seen[name.ObjectRef] {
			h.seen[name.ObjectRef], h.names = true, append(h.names, name)
		}
	}
	if current {
		h.current = len(h.names)
	}
}

// existing reads the objects that manifests name, leaves out those that do not exist, and notes in the release what
// the last revision to name each one says of it.
func (c *Cluster) existing(ctx context.Context, release *plan.Release, h history) ([]*plan.Object, error) {
	cat, err := c.catalogWith(ctx, deletion.Each(h.names, named.GroupKind)...)
	if err != nil {
		return nil, err
	}
	var refs []deletion.ObjectRef
	var places []int
	for i, name := range h.names {
		r := cat.successor(name.GroupKind())
		if r == nil && cat.isDown(name.Group()) {
			return nil, tryLater("%s cannot be read: %s", name.GroupKind(), groupDown)
		}
		if r != nil {
			refs, places = append(refs, name.as(r, release.Namespace).Ref()), append(places, i)
		}
	}
	found, err := c.lookUp(ctx, refs)
	if err != nil {
		return nil, err
	}
	var objects []*plan.Object
	seen := map[types.UID]bool{}
	for i, holder := range found {
		if holder.err != nil {
			return nil, holder.err
		}
		o := holder.object
		if o == nil || seen[o.UID] {
			continue
		}
		seen[o.UID], objects = true, append(objects, o)
		release.Kept[o.UID] = release.Kept[o.UID] || h.names[places[i]].kept
		if _, member := release.Former[o.UID]; !member {
			release.Former[o.UID] = places[i] >= h.current
		}
	}
	return objects, nil
}

// as places a manifest's object as Helm does, in the release's namespace unless it names another.
func (n named) as(r *plan.Resource, namespace string) *plan.Object {
	if n.Namespace != "" {
		namespace = n.Namespace
	}
	return &plan.Object{Resource: r, Namespace: placeOf(r, namespace).namespace, Name: n.Name}
}

func (cat *catalog) keys(names []named, namespace string) []plan.Key {
	return deletion.Each(names, func(name named) plan.Key {
		if r := cat.successor(name.GroupKind()); r != nil {
			return name.as(r, namespace).Key()
		}
		return plan.KeyOf(name.ObjectRef)
	})
}

// successor finds a kind whatever its version, for a release outlives the API versions that it was installed with.
func (cat *catalog) successor(kind schema.GroupKind) *plan.Resource {
	groups := []string{kind.Group}
	if kind.Group == "extensions" {
		groups = append(groups, "apps", "networking.k8s.io")
	}
	for _, group := range groups {
		if r := cat.resource(schema.GroupKind{Group: group, Kind: kind.Kind}); r != nil {
			return cat.original(r)
		}
	}
	return nil
}
