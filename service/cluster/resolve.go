package cluster

import (
	"context"
	"slices"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// Resolve finds a kind by any of kubectl's spellings: Deployment, deploy, deployments.apps, deployments.v1.apps.
// The apiVersion may be empty. A name that several groups use means the core group's, and is otherwise ambiguous.
// An alias, such as OpenShift's Project, means the kind behind it.
func (c *Cluster) Resolve(ctx context.Context, apiVersion, kind string) (*plan.Resource, error) {
	asked := time.Now()
	if cat := c.discovery.latest.Load(); cat != nil && c.index.followsDiscovery() {
		if r, err := cat.resolve(apiVersion, kind); err == nil {
			return r, nil
		}
	}
	cat, err := c.discovery.refresh(ctx, asked)
	if err != nil {
		return nil, c.unavailable(ctx, err)
	}
	return cat.resolve(apiVersion, kind)
}

// ResourcesOfKind returns every resource last seen served with exactly this Kind. It sends nothing.
func (c *Cluster) ResourcesOfKind(kind string) []*plan.Resource {
	cat := c.discovery.latest.Load()
	if cat == nil {
		return nil
	}
	var found []*plan.Resource
	for _, k := range cat.kinds {
		if k.resource.Kind == kind {
			found = append(found, k.resource)
		}
	}
	return found
}

func (cat *catalog) resolve(apiVersion, spelling string) (*plan.Resource, error) {
	gv, err := schema.ParseGroupVersion(apiVersion)
	if err != nil || apiVersion != "" && gv.Version == "" {
		return nil, deletion.Errorf(deletion.CodeInvalidRequest, "apiVersion %s is not of the form group/version", apiVersion)
	}
	name, qualifier, _ := strings.Cut(strings.ToLower(spelling), ".")

	var named, matches []*kind
	for _, k := range cat.kinds {
		if name == "" || !slices.Contains(k.names, name) {
			continue
		}
		named = append(named, k)
		if k.isIn(qualifier) && (apiVersion == "" || k.resource.Group == gv.Group && slices.Contains(k.versions, gv.Version)) {
			matches = append(matches, k)
		}
	}
	if core := slices.IndexFunc(matches, func(k *kind) bool { return k.resource.Group == "" }); core >= 0 {
		return matches[core].resource, nil
	}

	if len(matches) > 0 {
		first := cat.original(matches[0].resource)
		if !slices.ContainsFunc(matches, func(k *kind) bool { return cat.original(k.resource) != first }) {
			return first, nil
		}
	}

	if apiVersion != "" {
		spelling += " in " + apiVersion
	}
	switch {
	case len(matches) > 1:
		return nil, deletion.Errorf(deletion.CodeAmbiguousKind,
			"kind %s is ambiguous; give the apiVersion of one of: %s", spelling, describe(matches))
	case slices.Contains(cat.down, gv), qualifier != "" && cat.isDown(qualifier):
		return nil, tryLater("kind %s cannot be looked up: %s", spelling, groupDown)
	case len(named) > 0:
		return nil, deletion.Errorf(deletion.CodeUnknownKind, "the cluster does not serve %s; it serves %s", spelling, describe(named))
	}
	return nil, deletion.Errorf(deletion.CodeUnknownKind, "the cluster does not serve %s%s", spelling, cat.hint(name, gv))
}

// isIn reports whether the part of a spelling after its first dot, a group or version.group, fits this kind.
func (k *kind) isIn(qualifier string) bool {
	version, group, _ := strings.Cut(qualifier, ".")
	return qualifier == "" || qualifier == k.resource.Group || group == k.resource.Group && slices.Contains(k.versions, version)
}

// hint names what a misspelt kind may have meant, or the groups that could not be asked.
func (cat *catalog) hint(name string, gv schema.GroupVersion) string {
	const stem = 4
	var alike []*kind
	for _, k := range cat.kinds {
		if len(name) >= stem && len(alike) < 5 && strings.HasPrefix(k.resource.Resource, name[:stem]) {
			alike = append(alike, k)
		}
	}
	var hint string
	if len(alike) > 0 {
		hint = "; it serves " + describe(alike)
	}
	if gv.Empty() {
		for _, down := range cat.down {
			hint += "; " + down.String() + " is down and could not be asked"
		}
	}
	return hint
}

func describe(kinds []*kind) string {
	var names []string
	for _, k := range kinds {
		for _, version := range k.versions {
			names = append(names, k.resource.Kind+" in "+schema.GroupVersion{Group: k.resource.Group, Version: version}.String())
		}
	}
	slices.Sort(names)
	return strings.Join(names, ", ")
}
