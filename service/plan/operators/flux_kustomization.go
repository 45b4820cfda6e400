package operators

import (
	"cmp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/plan"
)

var (
	kindKustomization = schema.GroupKind{Group: "kustomize.toolkit.fluxcd.io", Kind: "Kustomization"}
	// kindInventoryEntry is no kind of object. Its keys lead from an object's id to the Kustomizations that have applied it.
	kindInventoryEntry = schema.GroupKind{Kind: "inventory entry"}
)

// optOuts are the labels or annotations, with their values, for which Flux passes an object by.
var optOuts = [][2]string{
	{"kustomize.toolkit.fluxcd.io/prune", "disabled"}, {"kustomize.toolkit.fluxcd.io/reconcile", "disabled"}, {"kustomize.toolkit.fluxcd.io/ssa", "Ignore"},
}

type kustomization struct {
	fluxObject
	// spares says why its settings keep the inventory, if they do.
	spares  string
	entries int
	source  plan.Key
}

func kustomizationRules(operator *plan.Operator) []plan.Rule {
	inventory := plan.Refer(kindKustomization, kindInventoryEntry, "its inventory", func(u *unstructured.Unstructured, names plan.Names) {
		if !readFluxObject(operator, u.Object).remote {
			for _, id := range all[string](u.Object, "status", "inventory", "entries", "id") {
				names("", id)
			}
		}
	})
	inventory.Advisory = true
	read := func(raw metav1.Object) plan.Handling {
		return readKustomization(operator, raw.GetNamespace(), contentOf(raw))
	}
	return []plan.Rule{
		{Handler: &plan.Handler{Operator: operator, Kind: kindKustomization, Whole: true, Read: read}, Reads: append(controllerReferences(operator), inventory)},
		{Managers: kustomizationsOf, Annotations: []string{optOuts[0][0], optOuts[1][0], optOuts[2][0]}},
	}
}

func readKustomization(operator *plan.Operator, namespace string, content fields) *kustomization {
	source := get[fields](content, "spec", "sourceRef")
	k := &kustomization{
		fluxObject: readFluxObject(operator, content), entries: len(get[[]any](content, "status", "inventory", "entries")),
		source: plan.Key{
			Kind:      schema.GroupKind{Group: fluxSources, Kind: get[string](source, "kind")},
			Namespace: cmp.Or(get[string](source, "namespace"), namespace), Name: get[string](source, "name"),
		},
	}
	switch policy := get[string](content, "spec", "deletionPolicy"); {
	case policy == "Orphan":
		k.spares = "has the deletion policy Orphan"
	case (policy == "" || policy == "MirrorPrune") && !get[bool](content, "spec", "prune"):
		k.spares = "does not prune"
	}
	return k
}

// inventoryID is <namespace>_<name>_<group>_<kind>. Only RBAC's names have colons, or underscores of their own.
func inventoryID(o *plan.Object) plan.Key {
	name := strings.ReplaceAll(o.Name, ":", "__")
	return plan.Key{Kind: kindInventoryEntry, Name: o.Namespace + "_" + name + "_" + o.Resource.Group + "_" + o.Resource.Kind}
}

func keyOfID(id string) plan.Key {
	parts := strings.Split(id, "_")
	last := len(parts) - 1
	if last < 3 {
		return plan.Key{}
	}
	name := strings.ReplaceAll(strings.Join(parts[1:last-1], "_"), "__", ":")
	return plan.Key{Kind: schema.GroupKind{Group: parts[last-1], Kind: parts[last]}, Namespace: parts[0], Name: name}
}

// Cleanup implements plan.Handling.
func (k *kustomization) Cleanup(v plan.View, o *plan.Object) plan.Cleanup {
	cleanup, spares := plan.Cleanup{Operator: k.operator}, cmp.Or(k.spares, k.whyIdle(v, o))
	switch {
	case k.remote && spares == "" && k.entries > 0:
		cleanup.Notes = []plan.Note{inAnotherCluster(o, "Flux deletes "+counted(k.entries))}
	case !k.remote && spares == "":
		cleanup.Finalizer, cleanup.Notes = fluxFinalizer, []plan.Note{secondCascade(o, "Flux deletes what it applied")}
	}
	inInventory := "It is in the inventory of " + o.String()
	for _, use := range o.Uses {
		if use.Kind != kindInventoryEntry {
			continue
		}
		applied := v.Find(keyOfID(use.Name))
		if applied == nil {
			continue
		}
		next, label := plan.Affected{Object: applied, Policy: metav1.DeletePropagationBackground}, appliedBy(kindKustomization, applied)
		rival, optOut := activeRival(v, applied, o), optOutOf(applied)
		if rival != nil && spares == "" && optOut == "" {
			next.Doubt = "but " + rival.String() + " applies it too, and the last to do so decides"
		}
		switch {
		case label != o.Key() && label.Name != "":
			next.Message, next.TakenOver = inInventory+", but its labels name "+label.String()+".", true
		case label != o.Key():
			next.Message = inInventory + ", but lacks the labels by which Flux owns an object."
		case spares != "":
			next.Message = inInventory + ", which " + spares + "."
		case optOut != "":
			next.Message = inInventory + ", but is marked " + optOut + "."
		default:
			next.Message = inInventory + ", so Flux deletes it."
			cleanup.Deletes = append(cleanup.Deletes, next)
			continue
		}
		cleanup.Keeps = append(cleanup.Keeps, next)
	}
	k.actAsAccount(v, o, &cleanup)
	return cleanup
}

func optOutOf(o *plan.Object) string {
	for _, mark := range optOuts {
		if strings.EqualFold(o.Labels[mark[0]], mark[1]) || strings.EqualFold(o.Annotation(mark[0]), mark[1]) {
			return mark[0] + "=" + mark[1]
		}
	}
	return ""
}

// appliers returns, in order, the Kustomizations that have an object in their inventory.
func appliers(v plan.View, o *plan.Object) []*plan.Object {
	return slices.SortedFunc(slices.Values(v.Users(inventoryID(o))), byKey)
}

// activeRival returns another Kustomization that takes the object over at each of its runs, or nil.
func activeRival(v plan.View, applied, own *plan.Object) *plan.Object {
	for _, other := range appliers(v, applied) {
		if other.UID != own.UID && !other.Terminating && !plan.HandlingOf[*kustomization](other).suspended {
			return other
		}
	}
	return nil
}

func kustomizationsOf(v plan.View, o *plan.Object) (managers []plan.Manager) {
	label := appliedBy(kindKustomization, o)
	if label.Name == "" {
		return nil
	}
	if v.Find(label) == nil {
		managers = unseenManager("Flux", label)
	}
	for _, applier := range appliers(v, o) {
		k, when := plan.HandlingOf[*kustomization](applier), "at its next run"
		if k.suspended {
			when = "once it is resumed"
		}
		says := "Flux, through " + applier.String() + ", which will undo this deletion " + when + ": change " + k.source.String() + " instead"
		managers = slices.Insert(managers, 0, plan.Manager{Object: applier, Says: says})
	}
	return managers
}
