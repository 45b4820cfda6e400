package kube

import (
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// OfKind returns every resource that is served with exactly this Kind. A nil catalog has none.
func (cat *Catalog) OfKind(kind string) []*plan.Resource {
	return cat.where(func(r *plan.Resource) bool { return r.Kind == kind })
}

// Deletable returns every resource that has the delete verb.
func (cat *Catalog) Deletable() []*plan.Resource {
	return cat.where(func(r *plan.Resource) bool { return r.Deletable })
}

func (cat *Catalog) where(match func(*plan.Resource) bool) (found []*plan.Resource) {
	if cat == nil {
		return nil
	}
	for _, k := range cat.kinds {
		if match(k.resource) {
			found = append(found, k.resource)
		}
	}
	return found
}

// Resolve finds a kind by any of kubectl's spellings: Deployment, deploy, deployments.apps, deployments.v1.apps.
// The apiVersion may be empty. A name that several groups use means the core group's, and is otherwise ambiguous.
// An alias, such as OpenShift's Project, means the kind behind it.
func (cat *Catalog) Resolve(apiVersion, spelling string) (*plan.Resource, error) {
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
		first := cat.Original(matches[0].resource)
		if !slices.ContainsFunc(matches, func(k *kind) bool { return cat.Original(k.resource) != first }) {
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
	case slices.Contains(cat.Down, gv), qualifier != "" && cat.IsDown(qualifier):
		return nil, TryLater("kind %s cannot be looked up: %s", spelling, GroupDown)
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
func (cat *Catalog) hint(name string, gv schema.GroupVersion) string {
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
		for _, down := range cat.Down {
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
