package operators

import (
	"cmp"
	"slices"
	"sync"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// rule is what the planner gets of one kind's entry in a file.
func (k *kindText) rule(operator *plan.Operator) plan.Rule {
	kinds := func(names []at[kindName]) []schema.GroupKind {
		return deletion.Each(names, func(name at[kindName]) schema.GroupKind { return schema.GroupKind(name.value) })
	}
	handler := &plan.Handler{
		Operator: operator, Kind: schema.GroupKind(k.Kind.value), Category: string(k.Category.value), Whole: k.readsContent(),
		Finalizers: deletion.Each(k.Finalizers, func(name at[finalizer]) string { return string(name.value) }),
		Restore: plan.Restoring{
			Last: k.Restore.Last, First: kinds(k.Restore.First), Adopts: kinds(k.Restore.Adopts), Remakes: kinds(k.Restore.Remakes),
			Drop: deletion.Each(k.Restore.Drop, func(field at[path]) []string { return field.value }),
		},
	}
	if len(k.Needs)+len(k.Deletes)+len(k.Keeps) > 0 || k.DataLoss != nil || k.ExternalEffect != nil || k.Hangs != nil {
		handler.Read = func(raw metav1.Object) plan.Handling { return k.read(handler, raw) }
	}
	if k.Restore.Refuse != nil || k.DataLoss != nil {
		handler.Restore.Refuse = k.refusal
	}
	rule := plan.Rule{Handler: handler}
	for _, l := range k.References {
		rule.Reads = append(rule.Reads, l.reference(k, l.usage(), true))
	}
	for _, l := range k.LocalReferences {
		rule.Reads = append(rule.Reads, l.reference(k, l.usage(), false))
	}
	for _, l := range k.Makes {
		rule.Reads = append(rule.Reads, l.reference(k, plan.AsMade, false))
	}
	return rule
}

// home is where an object's names are looked for.
func (k *kindText) home(raw metav1.Object) string {
	return cmp.Or(raw.GetNamespace(), string(k.DefaultNamespace.value))
}

// lazily spares the conversion of a built-in kind to a rule that turns out not to need it.
func lazily(raw metav1.Object) func() fields {
	return sync.OnceValue(func() fields { return contentOf(raw) })
}

// of returns its message if it may be so of the object, and otherwise "". The statement may be nil.
func (s *statement) of(content func() fields) string {
	if s == nil {
		return ""
	}
	switch may, sure := s.When.value.mayHold(content); {
	case sure:
		return string(s.Message.value)
	case may:
		return string(s.Message.value) + " (its rule's condition failed, and is taken to hold)"
	}
	return ""
}

func (k *kindText) refusal(raw metav1.Object) string {
	if k.Restore.Refuse != nil {
		return k.Restore.Refuse.of(lazily(raw))
	}
	if k.DataLoss.of(lazily(raw)) != "" {
		return "its deletion destroys its data, so it would come back empty"
	}
	return ""
}

// declared is what a file's rule says of one object.
type declared struct {
	handler                         *plan.Handler
	needs, deletes, keeps           []followed
	dataLoss, externalEffect, hangs string
}

// followed is a link whose condition may hold.
type followed struct {
	*link
	keys []plan.Key
	sure bool
}

func (k *kindText) read(handler *plan.Handler, raw metav1.Object) plan.Handling {
	content := lazily(raw)
	follow := func(links []link) (all []followed) {
		for i := range links {
			if may, sure := links[i].When.value.mayHold(content); may {
				all = append(all, followed{&links[i], links[i].keys(raw, k.home(raw), content), sure})
			}
		}
		return all
	}
	return &declared{
		handler: handler, needs: follow(k.Needs), deletes: follow(k.Deletes), keeps: follow(k.Keeps),
		dataLoss: k.DataLoss.of(content), externalEffect: k.ExternalEffect.of(content), hangs: k.Hangs.of(content),
	}
}

// Cleanup implements plan.Handling.
func (d *declared) Cleanup(v plan.View, o *plan.Object) plan.Cleanup {
	cleanup := plan.Cleanup{Operator: d.handler.Operator}
	operator, held := cleanup.Operator.Name, slices.IndexFunc(o.Finalizers, d.handler.Removes)
	switch {
	case held < 0:
		cleanup.Keeps = affected(v, o, d.deletes, ", which lacks the finalizer behind which "+operator+" would delete it.")
	case len(d.deletes) > 0:
		cleanup.Finalizer, cleanup.Deletes = o.Finalizers[held], affected(v, o, d.deletes, ", so "+operator+" deletes it.")
	}
	cleanup.Keeps = append(cleanup.Keeps, affected(v, o, d.keeps, ", and "+operator+" leaves it.")...)
	for _, needed := range d.needs {
		for _, key := range needed.keys {
			if found := find(v, key); found != nil {
				key = found.Key()
			}
			if held >= 0 {
				cleanup.Needs = append(cleanup.Needs, key)
			}
		}
	}
	note := func(code deletion.WarningCode, opening, message string) {
		if message != "" {
			cleanup.Notes = append(cleanup.Notes, plan.Note{Code: code, Message: opening + ": " + message + "."})
		}
	}
	note(deletion.WarnDataLoss, "Deleting "+o.String()+" destroys data", d.dataLoss)
	note(deletion.WarnExternalEffect, reachesOutside(o), d.externalEffect)
	note(deletion.WarnWillHang, o.String()+" will hang", d.hangs)
	return cleanup
}

func affected(v plan.View, from *plan.Object, links []followed, outcome string) (all []plan.Affected) {
	for _, l := range links {
		found, evidence := l.objects(v, from, l.keys)
		for _, o := range found {
			next := plan.Affected{Object: o, Message: evidence + outcome, Policy: metav1.DeletionPropagation(l.Policy.value)}
			if !l.sure {
				next.Doubt = "but its rule's condition failed, and is only taken to hold"
			}
			all = append(all, next)
		}
	}
	return all
}
