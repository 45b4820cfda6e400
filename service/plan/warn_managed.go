package plan

import (
	"cmp"
	"slices"
	"strings"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
)

const fluxFinalizer = "finalizers.fluxcd.io"

// managedElsewhere warns where a deployment tool will delete more, or put back what is deleted.
func managedElsewhere(c *cascade) (warnings []deletion.Warning) {
	var byManager groups[string]
	for _, n := range c.deleted {
		if what := secondCascade(n.Object); what != "" {
			message := "The finalizer of " + n.String() + " starts a second cascade, which this plan does not show: " + what + "."
			warnings = append(warnings, warning(deletion.WarnManagedElsewhere, message, n.Object))
		}
		// Controllers copy labels and annotations to what they make, so only an object without one speaks for itself.
		if _, controlled := n.Controller(); !controlled && !n.is(KindEndpoints) {
			if manager := c.manager(n.Object); manager != "" {
				byManager.add(manager, n.Object)
			}
		}
	}
	for _, manager := range byManager.keys {
		managed := byManager.members[manager]
		message := names(managed) + agree(managed, " is", " are") + " managed by " + manager + ", which may put " + agree(managed, "it", "them") + " back."
		warnings = append(warnings, warning(deletion.WarnManagedElsewhere, message, managed...))
	}
	return warnings
}

func secondCascade(o *Object) string {
	switch {
	case slices.ContainsFunc(o.Finalizers, func(name string) bool { return strings.HasPrefix(name, "resources-finalizer.argocd.argoproj.io") }):
		return "Argo CD deletes everything that it deployed"
	case SpecOf[KustomizationSpec](o).Prunes && o.HasFinalizer(fluxFinalizer):
		return "Flux prunes everything that it applied"
	case o.is(KindFluxHelmRelease) && o.HasFinalizer(fluxFinalizer):
		return "Flux uninstalls its Helm release"
	}
	return ""
}

// manager names the tool that claims the object, unless this deletion ends that claim too.
func (c *cascade) manager(o *Object) string {
	if o.Marks == nil && len(o.Labels) == 0 {
		return ""
	}
	for _, flux := range []struct {
		kind            schema.GroupKind
		name, namespace string
	}{
		{KindFluxHelmRelease, "helm.toolkit.fluxcd.io/name", "helm.toolkit.fluxcd.io/namespace"},
		{KindFluxKustomization, "kustomize.toolkit.fluxcd.io/name", "kustomize.toolkit.fluxcd.io/namespace"},
	} {
		if key := (Key{Kind: flux.kind, Namespace: o.Labels[flux.namespace], Name: o.Labels[flux.name]}); key.Name != "" {
			if found := c.Find(key); found != nil && !c.stays(found) {
				return ""
			}
			return "Flux, through " + key.String()
		}
	}
	marks := cmp.Or(o.Marks, &Marks{})
	if application := cmp.Or(marks.ArgoApplication, o.Labels["argocd.argoproj.io/instance"]); application != "" {
		return "Argo CD, through " + Key{Kind: KindArgoApplication, Name: application}.String()
	}
	release := &Release{Namespace: marks.HelmNamespace, Name: marks.HelmRelease}
	targeted := slices.ContainsFunc(c.in.Releases, func(r *Release) bool { return r.Namespace == release.Namespace && r.Name == release.Name })
	if release.Name == "" || targeted || c.namespaceGoes(release.Namespace) {
		return ""
	}
	return release.title()
}
