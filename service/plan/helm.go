package plan

import (
	"slices"

	"github.com/cascade/cascade/service/deletion"
)

func (r *Release) title() string { return "Helm release " + r.Namespace + "/" + r.Name }

func (o *Object) helmKeeps() bool { return o.Marks != nil && o.Marks.HelmKeep }

// helmOrders deletes what helm uninstall would. The release's records go last, so that a deletion which stops halfway
// leaves a release that Helm still knows.
func helmOrders(in Input) (orders []order) {
	for _, release := range in.Releases {
		for _, member := range sorted(release.Members) {
			if !member.helmKeeps() {
				orders = append(orders, order{object: member, reason: deletion.ReasonInHelmRelease, message: "It is in the manifest of " + release.title() + "."})
			}
		}
		for _, record := range sorted(release.Records) {
			orders = append(orders, order{
				object: record, reason: deletion.ReasonInHelmRelease, last: true,
				message: "It holds a revision of " + release.title() + ", and goes last.",
			})
		}
	}
	return orders
}

// leftByRelease makes the rule for one part of a release. Its first record stands for the release as what goes.
func leftByRelease(part func(*Release) []*Object, message func(title string) string) func(*scene, *Object) []leftover {
	return func(s *scene, going *Object) (left []leftover) {
		if !going.is(KindSecret) {
			return nil
		}
		for _, release := range s.in.Releases {
			if len(release.Records) > 0 && slices.MinFunc(release.Records, compareObjects).UID == going.UID {
				for _, o := range sorted(part(release)) {
					left = append(left, leftover{o, message(release.title())})
				}
			}
		}
		return left
	}
}

var helmKept = leftoverRule{
	reason: deletion.ReasonHelmKept,
	of: leftByRelease(func(r *Release) []*Object { return r.Members }, func(title string) string {
		return "It is in " + title + ", but its helm.sh/resource-policy annotation says to keep it."
	}),
	found: func(s *scene, o *Object) string {
		if !o.helmKeeps() || o.Marks.HelmRelease == "" || len(o.Owners) > 0 {
			return ""
		}
		release := &Release{Namespace: o.Marks.HelmNamespace, Name: o.Marks.HelmRelease}
		if release.Namespace == "" || s.helmReleases(release.Namespace)[release.Name] || s.unreadKind(KindSecret) {
			return ""
		}
		return "Its annotations tie it to " + release.title() + ", which has no records left, and say to keep it."
	},
}

var helmCRDs = leftoverRule{
	reason: deletion.ReasonHelmCRD,
	of: leftByRelease(func(r *Release) []*Object { return r.CRDs }, func(title string) string {
		return "It came from the crds folder of " + title + ", which Helm installs but never removes."
	}),
}

var helmHooks = leftoverRule{
	reason: deletion.ReasonHelmHook,
	of: leftByRelease(func(r *Release) []*Object { return r.Hooks }, func(title string) string {
		return "It is a hook of " + title + ", and hooks are no part of what Helm uninstalls."
	}),
	inherited: true,
}

// helmReleases returns the names of the releases that have records in a namespace, under either storage driver.
func (s *scene) helmReleases(namespace string) map[string]bool {
	return memo(s, "releases", namespace, func() map[string]bool {
		releases := map[string]bool{}
		for _, record := range slices.Concat(s.OfKind(KindSecret, namespace), s.OfKind(KindConfigMap, namespace)) {
			if record.Labels["owner"] == "helm" {
				releases[record.Labels["name"]] = true
			}
		}
		return releases
	})
}

func hooksNotRun(c *cascade) (warnings []deletion.Warning) {
	for _, release := range c.in.Releases {
		if release.DeleteHooks {
			warnings = append(warnings, warning(deletion.WarnHooksNotRun,
				"Cascade does not run the pre-delete and post-delete hooks of "+release.title()+": use helm uninstall if they matter."))
		}
	}
	return warnings
}
