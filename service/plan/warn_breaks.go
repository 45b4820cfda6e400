package plan

import (
	"maps"
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
)

// withoutAnswer says what follows when a Service that the API server calls does not answer.
var withoutAnswer = map[Usage]string{
	AsGatekeeper: "it fails closed, so the API server will refuse every request that it matches",
	AsAPIServer:  "its API will be down, and no namespace will finish deleting",
	AsConverter:  "its conversion webhook will be down, so its instances cannot be read in other versions, nor garbage-collected",
	AsBackend:    "it fails open, so the requests that it matches will pass unchecked",
}

// startKinds are those without which a pod that refers to one does not start.
var startKinds = []schema.GroupKind{KindSecret, KindConfigMap, KindServiceAccount, KindClaim}

// breaksCluster warns where the API server loses something that it needs in order to answer.
func breaksCluster(c *cascade) []deletion.Warning {
	return slices.Concat(c.lostAnswers(AsGatekeeper, AsAPIServer, AsConverter), c.lostParams(true), c.lostBuiltIns())
}

// lostAnswers warns of each object that stays and has the API server call, in one of these ways, a Service that will
// stop answering.
func (c *cascade) lostAnswers(usages ...Usage) (warnings []deletion.Warning) {
	touched := map[string]bool{}
	for _, n := range c.deleted {
		if n.is(KindService) || n.serves() || slices.ContainsFunc(startKinds, n.is) {
			touched[n.Namespace] = true
		}
	}
	for _, namespace := range slices.Sorted(maps.Keys(touched)) {
		for _, caller := range deletion.Select(c.usersAs(Key{Kind: KindCalledNamespace, Name: namespace}, AsCalled), c.stays) {
			for _, use := range caller.Uses {
				if use.Namespace != namespace || !slices.Contains(usages, use.As) {
					continue
				}
				if w, lost := c.lostAnswer(caller, use); lost {
					warnings = append(warnings, w)
				}
			}
		}
	}
	return warnings
}

func (c *cascade) lostAnswer(caller *Object, use Use) (deletion.Warning, bool) {
	service := c.Find(use.Key)
	if service == nil {
		return deletion.Warning{}, false
	}
	say := func(lasting bool, loss, proviso string, lost ...*Object) (deletion.Warning, bool) {
		message := caller.String() + " stays but " + loss + ": " + proviso + withoutAnswer[use.As] + "."
		switch objects := prepend(caller, lost); {
		case use.As == AsBackend:
			return warning(deletion.WarnProtectionRemoved, message, objects...), true
		case lasting:
			return danger(deletion.WarnBreaksCluster, message, objects...), true
		default:
			return warning(deletion.WarnBreaksCluster, message, objects...), true
		}
	}
	if c.going(service.UID) {
		if use.As == AsBackend {
			return deletion.Warning{}, false // It is a leftover, or else the Service is in use.
		}
		return say(true, "loses "+service.String(), "", service)
	}
	whole := c.backendOf(service)
	going, staying := whole.where(func(o *Object) bool { return c.going(o.UID) }), whole.where(c.stays)
	lost := going.all()
	loss := "loses " + names(lost) + ", the last behind " + service.String()
	switch answering := len(staying.endpoints) > 0 || len(staying.pods) > 0 && (staying.ready() || !going.ready()); {
	case answering || len(lost) == 0:
	case len(staying.workloads) == 0:
		return say(true, loss, "", lost...)
	case len(going.pods) == 0:
	case c.guardsOwnPods(caller, use.Key, going.pods[0]):
		return say(true, loss, "it must itself admit their replacements, and ", lost...)
	default:
		return say(false, loss, "until they are replaced, ", lost...)
	}
	if needed := c.lostToStart(staying); len(needed) > 0 {
		return say(true, "the pods behind "+service.String()+" lose "+names(needed), "once they stop or restart, ", needed...)
	}
	return deletion.Warning{}, false
}

// guardsOwnPods reports whether a webhook that fails closed is asked about the pods that would bring it back.
func (s *scene) guardsOwnPods(config *Object, service Key, pod *Object) bool {
	return slices.ContainsFunc(SpecOf[AdmissionSpec](config).Rules, func(rule AdmissionRule) bool {
		return rule.Create && rule.Gatekeeper == service && s.matches(rule, pod, "")
	})
}

// lostToStart returns what goes that the backend's pods cannot start without.
func (c *cascade) lostToStart(b backend) (lost []*Object) {
	for _, o := range b.all() {
		for _, use := range o.Uses {
			if !slices.Contains(startKinds, use.Kind) {
				continue
			}
			if needed := c.Find(use.Key); needed != nil && c.going(needed.UID) && !keptByControlPlane(needed) && !slices.Contains(lost, needed) {
				lost = append(lost, needed)
			}
		}
	}
	return lost
}

// Bootstrapped reports whether it is one of the roles and bindings that the API server makes when it starts.
func (o *Object) Bootstrapped() bool {
	return o.Resource.Group == KindRole.Group && o.Labels["kubernetes.io/bootstrapping"] == "rbac-defaults"
}

// lostBuiltIns warns of what the control plane runs on, and makes again only when an API server restarts.
func (c *cascade) lostBuiltIns() (warnings []deletion.Warning) {
	for _, n := range c.deleted {
		var consequence string
		switch {
		case n.Bootstrapped():
			consequence = "the cluster's own components, or all its users, lose the rights that it gives"
		case n.is(KindAPIService) && n.Labels["kube-aggregator.kubernetes.io/automanaged"] == "onstart":
			consequence = "its API leaves discovery, so that clients and controllers no longer find it"
		default:
			continue
		}
		warnings = append(warnings, danger(deletion.WarnBreaksCluster, n.String()+" is built in: until an API server restarts, "+consequence+".", n.Object))
	}
	return warnings
}
