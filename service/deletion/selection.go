package deletion

import (
	"time"

	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
)

// Selection says which objects a request's targets mean, by name or by selector and age.
type Selection struct {
	named     map[namedObject]bool
	selectors map[selected][]selector
}

// selected is where a selector looks. The empty namespace stands for all.
type selected struct {
	kind      schema.GroupKind
	namespace string
}

type namedObject struct {
	selected
	name string
}

type selector struct {
	labels.Selector
	minAge time.Duration
}

// Selection needs the request as it is recorded, with each kind as the cluster spells it.
func (r Request) Selection() Selection {
	s := Selection{named: map[namedObject]bool{}, selectors: map[selected][]selector{}}
	for _, t := range r.Targets {
		at := selected{schema.FromAPIVersionAndKind(t.APIVersion, t.Kind).GroupKind(), t.Namespace}
		if t.LabelSelector == "" {
			s.named[namedObject{at, t.Name}] = true
			continue
		}
		parsed, err := labels.Parse(t.LabelSelector)
		if minAge, ageErr := t.MinAge(); err == nil && ageErr == nil {
			s.selectors[at] = append(s.selectors[at], selector{parsed, minAge})
		}
	}
	return s
}

// Has reports whether some target means an object that has these labels and was created then.
func (s Selection) Has(object ObjectRef, has map[string]string, created time.Time) bool {
	here := selected{object.GroupKind(), object.Namespace}
	if s.named[namedObject{here, object.Name}] {
		return true
	}
	for _, at := range []selected{here, {kind: here.kind}} {
		for _, candidate := range s.selectors[at] {
			if candidate.Matches(labels.Set(has)) && (candidate.minAge == 0 || time.Since(created) > candidate.minAge) {
				return true
			}
		}
	}
	return false
}

// Deselected is the difference for a target that the request no longer means.
func Deselected(object ObjectRef) Difference {
	return Difference{
		Object: &object, Was: FateDelete, Now: FateKeep,
		Message: object.String() + " was to be deleted, but the request no longer selects it.",
	}
}
