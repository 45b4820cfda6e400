package plan

import (
	"slices"
	"strconv"
	"strings"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cascade/cascade/service/deletion"
)

// Gate is a webhook or an admission policy that examines a write.
type Gate struct {
	// Config is the webhook configuration or the policy.
	Config *Object
	rule   AdmissionRule
	// Subresource is set when it sees only a write to one, which no caller's dry run can stand for.
	Subresource bool
	// down is set when it is sure to be asked, fails closed, and has nothing to answer for it.
	down bool
}

// Refusal is admission's answer to a Write.
type Refusal struct {
	Verb   Verb
	Answer string
	// By is the webhook configuration or the policy that refuses, if that is known.
	By *Object
}

// Wait is the refusal as something that an object waits for.
func (r Refusal) Wait() deletion.Wait {
	if r.By == nil {
		return deletion.Wait{Type: deletion.WaitAdmission}
	}
	return waitOn(deletion.WaitAdmission, r.By)
}

// Refused puts the API server's answer down to the gate that it names.
func (w Write) Refused(answer string) *Refusal {
	refusal := &Refusal{Verb: w.Verb, Answer: answer}
	for _, gate := range w.Gates {
		name := "webhook " + strconv.Quote(gate.rule.Webhook)
		if gate.rule.Webhook == "" {
			name = "ValidatingAdmissionPolicy '" + gate.Config.Name + "'"
		}
		if refusal.By == nil && strings.Contains(answer, name) {
			refusal.By = gate.Config
		}
	}
	return refusal
}

// Foreseen returns the refusal that needs no dry run, or nil: that of a webhook which fails closed and is down.
// Passed says that a dry run of the write has succeeded, which clears the gates that saw it.
func (w Write) Foreseen(passed bool) *Refusal {
	for _, gate := range w.Gates {
		if gate.down && (gate.Subresource || !passed) {
			answer := gate.Config.String() + " has a webhook that fails closed, and nothing answers behind " + gate.rule.Gatekeeper.String()
			return &Refusal{Verb: w.Verb, Answer: answer, By: gate.Config}
		}
	}
	return nil
}

// Examined returns the writes that some webhook or admission policy could match, with their gates.
func Examined(v View, writes []Write) (examined []Write) {
	s := &scene{View: v}
	for _, w := range writes {
		if w.Gates = s.gatesOf(w); len(w.Gates) > 0 {
			examined = append(examined, w)
		}
	}
	return examined
}

// Probes returns the items whose deletion or release some webhook or admission policy could refuse. It leaves out
// terminating objects.
func Probes(v View, plan deletion.Plan) (probes []deletion.Item) {
	s := &scene{View: v}
	for _, item := range plan.Items {
		if item.Fate != deletion.FateDelete && item.Fate != deletion.FateOrphan {
			continue
		}
		if len(s.gates()) == 0 {
			return nil
		}
		if o := v.Find(KeyOf(item.Object)); o != nil && o.UID == item.Object.UID && !o.Terminating && len(s.gatesOf(ItemWrite(item, o))) > 0 {
			probes = append(probes, item)
		}
	}
	return probes
}

// gates has one entry for each rule in force that matches DELETE or UPDATE.
func (s *scene) gates() []Gate {
	return memo(s, "admission", "", func() (gates []Gate) {
		bound := deletion.Select(s.OfKind(KindAdmissionPolicy, ""), func(policy *Object) bool { return len(s.Users(policy.Key())) > 0 })
		for _, config := range sorted(slices.Concat(s.OfKind(KindMutatingWebhooks, ""), s.OfKind(KindValidatingWebhooks, ""), bound)) {
			for _, rule := range SpecOf[AdmissionSpec](config).Rules {
				if rule.Delete || rule.Update {
					gates = append(gates, Gate{Config: config, rule: rule})
				}
			}
		}
		return gates
	})
}

func (s *scene) gatesOf(w Write) (gates []Gate) {
	o := w.Object
	for _, gate := range s.gates() {
		rule := gate.rule
		// No webhook is asked about admission's own objects.
		if w.Verb == VerbDelete && !rule.Delete || w.Verb != VerbDelete && !rule.Update || rule.Webhook != "" && o.Resource.Group == admissionv1.GroupName {
			continue
		}
		if !s.matches(rule, o, "") {
			gate.Subresource = w.Verb == VerbFinalize &&
				slices.ContainsFunc(finalSubresources[o.Resource.GroupKind()], func(sub string) bool { return s.matches(rule, o, sub) })
			if !gate.Subresource {
				continue
			}
		}
		// An extension server need not call admission at all.
		sure := !rule.Conditional && !o.Resource.Aggregated && anyOf(rule.Versions, "*", o.Resource.Version)
		gate.down = sure && rule.Gatekeeper.Name != "" && s.down(rule.Gatekeeper)
		gates = append(gates, gate)
	}
	return gates
}

// matches reports whether a rule covers the object or its subresource, whatever the operation.
func (s *scene) matches(rule AdmissionRule, o *Object, subresource string) bool {
	resource, suffix, otherScope := o.Resource.Resource, "", admissionv1.NamespacedScope
	if subresource != "" {
		suffix = "/" + subresource
	}
	if o.Namespace != "" {
		otherScope = admissionv1.ClusterScope
	}
	if !anyOf(rule.Groups, "*", o.Resource.Group) || !anyOf(rule.Resources, "*/*", resource+"/*", "*"+suffix, resource+suffix) ||
		rule.Scope == string(otherScope) || !rule.Objects.Matches(labels.Set(o.Labels)) {
		return false
	}
	if o.is(KindNamespace) {
		return rule.Namespaces.Matches(labels.Set(o.Labels))
	}
	if o.Namespace == "" || rule.Namespaces.Empty() {
		return true
	}
	namespace := s.Find(Key{Kind: KindNamespace, Name: o.Namespace})
	return namespace == nil || rule.Namespaces.Matches(labels.Set(namespace.Labels))
}

func anyOf(listed []string, wanted ...string) bool {
	return slices.ContainsFunc(listed, func(each string) bool { return slices.Contains(wanted, each) })
}
