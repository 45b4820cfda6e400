package operators

import (
	"cmp"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/plan"
)

// link says how to get from an object to others.
type link struct {
	Kind     at[kindName]         `yaml:"kind"`
	Field    at[path]             `yaml:"field"`
	Name     at[template]         `yaml:"name"`
	Selector at[selectorTemplate] `yaml:"selector"`
	Among    at[relation]         `yaml:"among"`
	When     at[condition]        `yaml:"when"`
	Policy   at[policyName]       `yaml:"propagationPolicy"`
}

func (l link) line() int {
	return cmp.Or(l.Kind.line, l.Field.line, l.Name.line, l.Selector.line, l.Among.line, l.When.line, l.Policy.line)
}

func (l link) kind() schema.GroupKind { return schema.GroupKind(l.Kind.value) }

func (l link) named() bool { return l.Field.line+l.Name.line > 0 }

func (l link) check() error {
	ways := slices.DeleteFunc([]int{l.Field.line + l.Name.line, l.Selector.line, l.Among.line}, func(line int) bool { return line == 0 })
	switch {
	case len(ways) != 1:
		return mistake(l.line(), "say in one way which objects are meant: by field or name, by selector, or by among")
	case l.kind() == plan.AnyKind, l.Kind.line == 0 && (l.Field.line == 0 || l.Name.line > 0):
		return mistake(l.line(), "this needs the kind of the objects that are meant")
	}
	return nil
}

func (l link) checkNamed() error {
	if !l.named() || l.Kind.line == 0 {
		return mistake(l.line(), "references, makes and needs take a kind, and a field or a name")
	}
	return nil
}

// usage is none of those that other rules act on, which have no field's name in them.
func (l link) usage() plan.Usage {
	if l.Field.line == 0 {
		return plan.Usage("the " + l.kind().Kind + " of its name")
	}
	return plan.Usage("the value of " + l.Field.value.String())
}

// keys returns what the field names, or else the name. A key that states no namespace gets home, even if its kind has none.
func (l link) keys(raw metav1.Object, home string, content func() fields) (keys []plan.Key) {
	given := false
	if l.Field.line > 0 {
		field := l.Field.value
		if last := len(field) - 1; last > 1 && field[last] == "name" && field[0] != "metadata" { // Its kind and namespace may stand beside it.
			field = field[:last]
		}
		field.each(content(), func(entry any) {
			if _, isRef := entry.(fields); !isRef && len(field) < len(l.Field.value) {
				return
			}
			key := l.keyIn(entry, home)
			if given = given || key.Name != ""; key.Name != "" && (l.Kind.line == 0 || key.Kind == l.kind()) {
				keys = append(keys, key)
			}
		})
	}
	if !given && l.Name.line > 0 {
		keys = append(keys, plan.Key{Kind: l.kind(), Namespace: home, Name: l.Name.value.of(raw.GetNamespace(), raw.GetName())})
	}
	return keys
}

// keyIn reads a name, or a reference in any of the API's usual shapes.
func (l link) keyIn(entry any, namespace string) plan.Key {
	key := plan.Key{Kind: l.kind(), Namespace: namespace}
	ref, isRef := entry.(fields)
	if !isRef {
		key.Name, _ = entry.(string)
		return key
	}
	key.Name, key.Namespace = get[string](ref, "name"), cmp.Or(get[string](ref, "namespace"), namespace)
	kind := get[string](ref, "kind")
	if !kindPattern.MatchString(kind) { // Then its neighbours are not about a kind either.
		return key
	}
	key.Kind.Kind = kind
	if version := get[string](ref, "apiVersion"); version != "" {
		key.Kind.Group = schema.FromAPIVersionAndKind(version, "").Group
	}
	key.Kind.Group = cmp.Or(get[string](ref, "group"), get[string](ref, "apiGroup"), key.Kind.Group)
	return key
}

// reference declares the link, so that the users of what it names can be found.
func (l link) reference(from *kindText, as plan.Usage, acrossNamespaces bool) *plan.Reference {
	reference := plan.Refer(schema.GroupKind(from.Kind.value), l.kind(), as, func(raw metav1.Object, names plan.Names) {
		content := lazily(raw)
		if may, _ := l.When.value.mayHold(content); !may {
			return
		}
		for _, key := range l.keys(raw, from.home(raw), content) {
			// Only the cluster knows whether the kind has namespaces.
			names("", key.Name)
			if acrossNamespaces || key.Namespace == from.home(raw) {
				names(key.Namespace, key.Name)
			}
		}
	})
	reference.AcrossNamespaces = acrossNamespaces || from.DefaultNamespace.line > 0
	return reference
}

// find looks for a key whose kind may turn out to have no namespaces.
func find(v plan.View, key plan.Key) *plan.Object {
	return cmp.Or(v.Find(key), v.Find(plan.Key{Kind: key.Kind, Name: key.Name}))
}

// objects returns those that the link leads to, given its keys, and the evidence as a clause.
func (l link) objects(v plan.View, from *plan.Object, keys []plan.Key) (found []*plan.Object, evidence string) {
	keep := func(objects []*plan.Object, match func(*plan.Object) bool) {
		for _, o := range objects {
			if o != nil && match(o) {
				found = append(found, o)
			}
		}
	}
	ofKind := func(o *plan.Object) bool { return o.Resource.GroupKind() == l.kind() }
	switch {
	case l.Among.value == dependents:
		keep(v.Dependents(from), ofKind)
		return found, "It is owned by " + from.String()
	case l.Among.value == users:
		keep(v.Users(from.Key()), ofKind)
		return found, "It refers to " + from.String()
	case l.Selector.line > 0:
		// A name that no label can hold is in none.
		if selector, err := labels.Parse(template(l.Selector.value).of(from.Namespace, from.Name)); err == nil {
			keep(l.candidates(v, from.Namespace, selector), func(o *plan.Object) bool { return selector.Matches(labels.Set(o.Labels)) })
		}
		return found, "Its labels tie it to " + from.String()
	}
	for _, key := range keys {
		keep([]*plan.Object{find(v, key)}, func(*plan.Object) bool { return true })
	}
	if l.Name.line > 0 {
		return found, "It has the name that " + from.String() + " gives it"
	}
	return found, "It is named in the " + l.Field.value.String() + " of " + from.String()
}

// candidates narrows a kind down by one label, so that many objects with a selector each cost one scan together.
func (l link) candidates(v plan.View, namespace string, selector labels.Selector) []*plan.Object {
	requirements, _ := selector.Requirements()
	written, _ := labels.Parse(template(l.Selector.value).of("a", "a"))
	label, value := "", ""
	for _, requirement := range requirements {
		if exact, is := selector.RequiresExactMatch(requirement.Key()); is {
			if fixed, _ := written.RequiresExactMatch(requirement.Key()); label == "" || fixed != exact {
				label, value = requirement.Key(), exact
			}
		}
	}
	return plan.Memo(v, "by label", l.kind().String()+" "+namespace+" "+label, func() map[string][]*plan.Object {
		byValue := map[string][]*plan.Object{}
		objects := v.OfKind(l.kind(), namespace)
		if len(objects) == 0 { // The kind may have no namespaces.
			objects = plan.Memo(v, "in no namespace", l.kind().String(), func() []*plan.Object {
				return slices.DeleteFunc(slices.Clone(v.InNamespace("")), func(o *plan.Object) bool { return o.Resource.GroupKind() != l.kind() })
			})
		}
		for _, o := range objects {
			byValue[o.Labels[label]] = append(byValue[o.Labels[label]], o)
		}
		return byValue
	})[value]
}
