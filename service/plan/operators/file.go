package operators

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.yaml.in/yaml/v3"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/configfile"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// These types are the file's format, and so a contract with users' files.

type file struct {
	Operators []operatorText `yaml:"operators"`
}

type operatorText struct {
	Name   at[phrase]      `yaml:"name"`
	Pods   at[podSelector] `yaml:"pods"`
	Tested bool            `yaml:"tested"`
	Kinds  []kindText      `yaml:"kinds"`
}

type kindText struct {
	Kind             at[kindName]      `yaml:"kind"`
	Category         at[phrase]        `yaml:"category"`
	DefaultNamespace at[namespaceName] `yaml:"defaultNamespace"`
	Finalizers       []at[finalizer]   `yaml:"finalizers"`
	References       []link            `yaml:"references"`
	LocalReferences  []link            `yaml:"localReferences"`
	Makes            []link            `yaml:"makes"`
	Needs            []link            `yaml:"needs"`
	Deletes          []link            `yaml:"deletes"`
	Keeps            []link            `yaml:"keeps"`
	DataLoss         *statement        `yaml:"dataLoss"`
	ExternalEffect   *statement        `yaml:"externalEffect"`
	Hangs            *statement        `yaml:"hangs"`
	Restore          restoreText       `yaml:"restore"`
}

// statement is something that is so of an object, if its condition holds.
type statement struct {
	When    at[condition] `yaml:"when"`
	Message at[phrase]    `yaml:"message"`
}

type restoreText struct {
	Last    bool           `yaml:"last"`
	First   []at[kindName] `yaml:"first"`
	Adopts  []at[kindName] `yaml:"adopts"`
	Remakes []at[kindName] `yaml:"remakes"`
	Drop    []at[path]     `yaml:"drop"`
	Refuse  *statement     `yaml:"refuse"`
}

func mistake(line int, format string, args ...any) error {
	return fmt.Errorf("line %d: %s", line, fmt.Sprintf(format, args...))
}

func parse(text []byte) (rules []plan.Rule, err error) {
	var tree yaml.Node
	if err := configfile.Decode(text, &tree); err != nil {
		return nil, err
	}
	var written file
	if err := cmp.Or(refuseEmpty(&tree), configfile.Decode(text, &written)); err != nil {
		return nil, err
	}
	for _, each := range written.Operators {
		line := cmp.Or(each.Name.line, each.Pods.line, tree.Line)
		switch {
		case each.Name.line == 0 && len(each.Kinds) > 0:
			return nil, mistake(cmp.Or(each.Pods.line, each.Kinds[0].line(), line), "this operator needs a name")
		case len(each.Kinds) == 0:
			return nil, mistake(line, "an operator needs a name and kinds")
		}
		operator := &plan.Operator{Name: string(each.Name.value), Pods: each.Pods.value.Selector, Tested: each.Tested}
		for i := range each.Kinds {
			kind := &each.Kinds[i]
			if err := kind.check(line); err != nil {
				return nil, err
			}
			rules = append(rules, kind.rule(operator))
		}
	}
	return rules, nil
}

// refuseEmpty finds a field that was begun and left without a value, which would otherwise read as absent.
func refuseEmpty(node *yaml.Node) error {
	if node.ShortTag() == "!!null" || node.Kind == yaml.MappingNode && len(node.Content) == 0 {
		return mistake(node.Line, "a value is missing")
	}
	for _, child := range node.Content {
		if err := refuseEmpty(child); err != nil {
			return err
		}
	}
	return nil
}

func (k *kindText) links() []link {
	return slices.Concat(k.References, k.LocalReferences, k.Makes, k.Needs, k.Deletes, k.Keeps)
}

func (k *kindText) statements() []*statement {
	return slices.DeleteFunc([]*statement{k.DataLoss, k.ExternalEffect, k.Hangs, k.Restore.Refuse}, func(s *statement) bool { return s == nil })
}

func (k *kindText) line() int {
	return cmp.Or(slices.Concat(
		[]int{k.Kind.line, k.Category.line, k.DefaultNamespace.line}, deletion.Each(k.Finalizers, func(f at[finalizer]) int { return f.line }),
		deletion.Each(k.links(), link.line), deletion.Each(k.statements(), (*statement).line))...)
}

func (s *statement) line() int { return cmp.Or(s.When.line, s.Message.line) }

// readsContent reports whether it looks at more of an object than its metadata.
func (k *kindText) readsContent() bool {
	return slices.ContainsFunc(k.links(), func(l link) bool { return l.When.line+l.Field.line > 0 }) ||
		slices.ContainsFunc(k.statements(), func(s *statement) bool { return s.When.line > 0 })
}

// check refuses what would otherwise be ignored. Above is the line to name if the entry has none.
func (k *kindText) check(above int) error {
	kind, line := schema.GroupKind(k.Kind.value), cmp.Or(k.line(), above)
	switch open := kind == plan.AnyKind; {
	case k.Kind.line == 0:
		return mistake(line, "this entry needs a kind, such as Database.example.com")
	case open && len(k.Finalizers) == 0:
		return mistake(line, `the kind "*" needs finalizers, by which its objects are known`)
	case open && len(k.References)+len(k.LocalReferences)+len(k.Makes) > 0:
		return mistake(line, `references and makes need a kind other than "*"`)
	case open && k.readsContent() && k.Category.line == 0:
		return mistake(line, `with a field or a condition, the kind "*" needs the category of the kinds to read`)
	case !open && k.Category.line > 0:
		return mistake(k.Category.line, `a category goes only with the kind "*"`)
	case len(k.Finalizers) == 0 && len(k.Deletes)+len(k.Needs) > 0:
		return mistake(slices.Concat(k.Deletes, k.Needs)[0].line(), "deletes and needs say what happens behind a finalizer, so name it under finalizers")
	}
	var problems []error
	for _, field := range k.Restore.Drop {
		if !field.value.exact() {
			problems = append(problems, mistake(field.line, "drop takes no * in a field"))
		}
	}
	for _, s := range k.statements() {
		if s.Message.line == 0 {
			problems = append(problems, mistake(s.line(), "this needs a message, which says what happens"))
		}
	}
	for _, l := range slices.Concat(k.References, k.LocalReferences, k.Makes, k.Needs) {
		problems = append(problems, l.checkNamed())
	}
	for _, l := range slices.Concat(k.References, k.LocalReferences, k.Makes, k.Needs, k.Keeps) {
		if l.Policy.line > 0 {
			problems = append(problems, mistake(l.Policy.line, "propagationPolicy goes only with deletes"))
		}
	}
	for _, l := range k.links() {
		if problems = append(problems, l.check()); kind == plan.KindSecret && l.Field.line > 0 && l.Field.value[0] != "metadata" {
			problems = append(problems, mistake(l.Field.line, "only a Secret's metadata is read"))
		}
	}
	return errors.Join(problems...)
}
