package plan

import (
	"slices"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
)

// Rule is one thing that the planner knows beyond owner references. It has one of three functions, or only references.
type Rule struct {
	// Reads are the references that it follows. Every reference also feeds the InUse warning.
	Reads []*Reference

	// effect says what else goes with an object of the kind.
	kind   schema.GroupKind
	effect func(s *scene, going *Object) []effect
	// leftover says what stays that nothing will collect.
	leftover *leftoverRule
	// warn says what a person should know about the finished plan.
	warn func(*cascade) []deletion.Warning
}

// RuleSet is the rules that a cluster is read for and planned by. It never changes.
type RuleSet struct {
	rules      []Rule
	references []*Reference
	effects    map[schema.GroupKind][]func(*scene, *Object) []effect
	leftovers  []leftoverRule
	warnings   []func(*cascade) []deletion.Warning
}

// NewRuleSet keeps the order of the rules.
func NewRuleSet(rules ...Rule) *RuleSet {
	set := &RuleSet{rules: rules, effects: map[schema.GroupKind][]func(*scene, *Object) []effect{}}
	for _, rule := range rules {
		for _, reference := range rule.Reads {
			if !slices.Contains(set.references, reference) {
				set.references = append(set.references, reference)
			}
		}
		switch {
		case rule.effect != nil:
			set.effects[rule.kind] = append(set.effects[rule.kind], rule.effect)
		case rule.leftover != nil:
			set.leftovers = append(set.leftovers, *rule.leftover)
		case rule.warn != nil:
			set.warnings = append(set.warnings, rule.warn)
		}
	}
	return set
}

// With returns a set that has more rules.
func (set *RuleSet) With(more ...Rule) *RuleSet { return NewRuleSet(slices.Concat(set.rules, more)...) }

// References returns all that its rules read, each once.
func (set *RuleSet) References() []*Reference { return set.references }

// effect is a deletion that some controller makes because another object goes.
type effect struct {
	object  *Object
	reason  deletion.Reason
	message string
	timing  timing
	// alongWith are other objects that must be gone as well.
	alongWith []*Object
	// background is set when the controller sends that policy, which overrides the object's own finalizers.
	background bool
	// stalled is what keeps the controller from getting to it while holds last.
	stalled *deletion.Wait
}

// timing says when an effect sets in.
type timing uint8

const (
	// afterwards is once its cause is gone.
	afterwards timing = iota
	// firstContent is once its cause is terminating, which then waits for it.
	firstContent
	// laterContent is like firstContent, but only once all of that is gone.
	laterContent
)

// leftoverRule recognises one kind of object that nothing will collect. Any of its functions may be nil.
type leftoverRule struct {
	reason deletion.Reason
	// of returns what an object that goes will leave behind.
	of func(s *scene, going *Object) []leftover
	// found returns the evidence that an earlier deletion left this object behind, or "".
	found func(s *scene, o *Object) string
	// wanted returns why the object must not be swept after all, or "". Owners and users are checked for every rule.
	wanted func(s *scene, o *Object) string
	// inherited is set when the object's own dependents are left over for the same reason.
	inherited bool
	// kept is set when the object turns out to be someone else's, so that its fate is Keep.
	kept bool
}

// leftover is an object and the evidence against it.
type leftover struct {
	object  *Object
	message string
}
