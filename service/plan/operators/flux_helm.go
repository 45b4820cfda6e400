package operators

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

var kindHelmRelease = schema.GroupKind{Group: "helm.toolkit.fluxcd.io", Kind: "HelmRelease"}

// driftDetection is a label or an annotation, by which one object opts out.
const driftDetection = "helm.toolkit.fluxcd.io/driftDetection"

type helmRelease struct {
	fluxObject
	// storage is the namespace of the release's records. It is empty until an install begins.
	storage, name string
	// unrecorded is set while its status has no history, as during the first install.
	unrecorded bool
	// chart is the source that Flux made for it.
	chart                                  plan.Key
	policy                                 metav1.DeletionPropagation
	runsHooks, keepsHistory, correctsDrift bool
}

func helmReleaseRules(operator *plan.Operator) []plan.Rule {
	read := func(raw metav1.Object) plan.Handling { return readHelmRelease(operator, raw.GetName(), contentOf(raw)) }
	return []plan.Rule{
		{Handler: &plan.Handler{Operator: operator, Kind: kindHelmRelease, Whole: true, Read: read}, Reads: controllerReferences(operator)},
		{Managers: helmReleaseOf, Annotations: []string{driftDetection}},
	}
}

func readHelmRelease(operator *plan.Operator, name string, content fields) *helmRelease {
	uninstall := get[fields](content, "spec", "uninstall")
	policy, _ := policyName("").parse(cmp.Or(get[string](uninstall, "deletionPropagation"), "background"))
	h := &helmRelease{
		fluxObject: readFluxObject(operator, content), storage: get[string](content, "status", "storageNamespace"),
		policy: metav1.DeletionPropagation(policy), runsHooks: !get[bool](uninstall, "disableHooks"), keepsHistory: get[bool](uninstall, "keepHistory"),
		correctsDrift: get[string](content, "spec", "driftDetection", "mode") == "enabled",
	}
	if history := all[fields](content, "status", "history"); len(history) > 0 {
		latest := slices.MaxFunc(history, func(a, b fields) int { return cmp.Compare(get[int64](a, "version"), get[int64](b, "version")) })
		h.name = get[string](latest, "name")
	} else {
		if target := get[string](content, "spec", "targetNamespace"); target != "" {
			name = target + "-" + name
		}
		h.name, h.unrecorded = cmp.Or(get[string](content, "spec", "releaseName"), name), true
	}
	// It is [<kind>/]<namespace>/<name>.
	if parts := append([]string{"HelmChart"}, strings.Split(get[string](content, "status", "helmChart"), "/")...); len(parts) > 2 {
		parts = parts[len(parts)-3:]
		h.chart = plan.Key{Kind: schema.GroupKind{Group: fluxSources, Kind: parts[0]}, Namespace: parts[1], Name: parts[2]}
	}
	return h
}

// Cleanup implements plan.Handling.
func (h *helmRelease) Cleanup(v plan.View, o *plan.Object) plan.Cleanup {
	cleanup, idle := plan.Cleanup{Operator: h.operator}, h.whyIdle(v, o)
	finalizes := o.HasFinalizer(fluxFinalizer) && !h.suspended
	if finalizes {
		cleanup.Finalizer = fluxFinalizer
	}
	if idle == "" && !h.remote {
		cleanup.Notes = []plan.Note{secondCascade(o, "Flux uninstalls its Helm release")}
	}
	switch {
	case h.storage == "":
	case !h.remote:
		h.uninstall(v, o, idle, &cleanup)
		h.actAsAccount(v, o, &cleanup)
	case idle == "":
		cleanup.Notes = []plan.Note{inAnotherCluster(o, "Flux uninstalls its Helm release")}
	}
	if chart := v.Find(h.chart); chart != nil && finalizes {
		cleanup.Deletes = append(cleanup.Deletes, plan.Affected{Object: chart, Message: "Flux made it for " + o.String() + ", and so deletes it."})
	} else if chart != nil {
		cleanup.Keeps = append(cleanup.Keeps, plan.Affected{Object: chart, Message: "Flux made it for " + o.String() + ", which " + idle + "."})
	}
	return cleanup
}

// uninstall adds what helm uninstall does, or what stays because Flux is idle.
func (h *helmRelease) uninstall(v plan.View, o *plan.Object, idle string, cleanup *plan.Cleanup) {
	release, err := v.Release(h.storage, h.name)
	if err != nil && idle == "" {
		cleanup.Notes = append(cleanup.Notes, plan.Note{
			Code: deletion.WarnIncomplete, Message: "The Helm release of " + o.String() + " cannot be read, so the plan lacks what Flux uninstalls.",
		})
	}
	if release == nil {
		return
	}
	of := " the Helm release of " + o.String()
	// Members were read apart from the view, whose own copies the guards will ask for.
	add := func(read *plan.Object, deletes bool, next plan.Affected) {
		switch next.Object = v.Find(read.Key()); {
		case next.Object == nil || next.Object.UID != read.UID:
		case deletes:
			if h.unrecorded {
				next.Doubt = "but only once the release is in the status of " + o.String()
			}
			cleanup.Deletes = append(cleanup.Deletes, next)
		default:
			cleanup.Keeps = append(cleanup.Keeps, next)
		}
	}
	for _, member := range release.Members {
		switch owned, former := release.Owns(member), release.Former[member.UID]; {
		case !owned && (former || idle != "" || release.Kept[member.UID]):
		case idle != "":
			add(member, false, plan.Affected{Message: "It is in" + of + ", which " + idle + "."})
		case former:
			add(member, false, plan.Affected{Message: "It is only in an earlier revision of" + of + ", and Flux uninstalls the latest."})
		case release.Kept[member.UID]:
			add(member, false, plan.Affected{Message: "It is in" + of + ", whose manifest gives it a " + plan.HelmResourcePolicy + " annotation."})
		case owned:
			add(member, true, plan.Affected{Message: "It is in" + of + ", so Flux deletes it.", Policy: h.policy})
		default:
			add(member, true, plan.Affected{
				Message: "It has a name from" + of + ", so Flux deletes it.", Policy: h.policy,
				Doubt: "but only if its Helm is too old to check that the release no longer owns it",
			})
		}
	}
	for _, record := range release.Records {
		switch holds := "It holds a revision of" + of; {
		case idle != "":
			add(record, false, plan.Affected{Message: holds + ", which " + idle + "."})
		case h.keepsHistory:
			add(record, false, plan.Affected{Message: holds + ", which keeps its history."})
		default:
			add(record, true, plan.Affected{Message: holds + ", so Flux deletes it."})
		}
	}
	// Without its records, Flux takes a release for uninstalled.
	cleanup.ReliesOn = append(cleanup.ReliesOn, release.Records[0])
	for _, definition := range release.CRDs {
		add(definition, false, plan.Affected{Message: "It came from the crds folder of" + of + ", which Helm never removes."})
	}
	runs := slices.Concat(release.PreDelete, release.PostDelete)
	if !h.runsHooks || idle != "" {
		runs = nil
	}
	for _, hook := range release.Hooks {
		if slices.Contains(runs, hook.Key()) {
			add(hook, true, plan.Affected{Message: "It has the name of a delete hook of" + of + ", so Flux deletes it.", Doubt: "but only if the hook's delete policy says so"})
		} else if release.Hooked(hook) {
			add(hook, false, plan.Affected{Message: "It is a hook of" + of + ", and hooks are no part of what Helm uninstalls."})
		}
	}
	if len(runs) > 0 {
		cleanup.Notes = append(cleanup.Notes, runsHooks(o, "Flux"))
	}
}

func helmReleaseOf(v plan.View, o *plan.Object) []plan.Manager {
	label := appliedBy(kindHelmRelease, o)
	if label.Name == "" {
		return nil
	}
	manager := v.Find(label)
	if manager == nil {
		return unseenManager("Flux", label)
	}
	when, optsOut := "at its next upgrade", o.Labels[driftDetection] == "disabled" || o.Annotation(driftDetection) == "disabled"
	if h := plan.HandlingOf[*helmRelease](manager); h.correctsDrift && !h.suspended && !optsOut {
		when = "at its next run"
	}
	return []plan.Manager{{Object: manager, Says: "Flux, through " + manager.String() + ", which will undo this deletion " + when + ": change its values or chart instead"}}
}
