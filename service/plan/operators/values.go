package operators

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/validation"
	"k8s.io/client-go/kubernetes/scheme"

	"github.com/cascade/cascade/service/plan"
)

// value is one sort of scalar in the file.
type value[T any] interface {
	parse(text string) (T, error)
}

// at is a value and its line, which is 0 if it was not given.
type at[T value[T]] struct {
	value T
	line  int
}

// UnmarshalYAML implements yaml.Unmarshaler.
func (a *at[T]) UnmarshalYAML(node *yaml.Node) (err error) {
	text := strings.TrimSpace(node.Value)
	if node.Kind != yaml.ScalarNode || text == "" {
		return mistake(node.Line, "want a text here; quote one that begins with {, [ or *")
	}
	a.line = node.Line
	if a.value, err = a.value.parse(text); err != nil {
		return mistake(node.Line, "%v", err)
	}
	return nil
}

// phrase is a part of a sentence.
type phrase string

func (phrase) parse(text string) (phrase, error) {
	return phrase(strings.TrimSuffix(strings.Join(strings.Fields(text), " "), ".")), nil
}

type finalizer string

func (finalizer) parse(text string) (finalizer, error) {
	whole := text
	if prefix, open := strings.CutSuffix(text, "*"); open && prefix != "" {
		whole = prefix + "x"
	}
	if len(validation.IsQualifiedName(whole)) > 0 {
		return "", fmt.Errorf("%q is not the name of a finalizer", text)
	}
	return finalizer(text), nil
}

type namespaceName string

func (namespaceName) parse(text string) (namespaceName, error) {
	if len(validation.IsDNS1123Label(text)) > 0 {
		return "", fmt.Errorf("%q is not the name of a namespace", text)
	}
	return namespaceName(text), nil
}

type kindName schema.GroupKind

var kindPattern = regexp.MustCompile(`^[A-Z][A-Za-z0-9-]*(\.[a-z0-9-]+)*$`)

func (kindName) parse(text string) (kindName, error) {
	kind := schema.ParseGroupKind(text)
	if kind == plan.AnyKind {
		return kindName(kind), nil
	}
	if !kindPattern.MatchString(text) || versionPattern.MatchString(kind.Group) {
		return kindName{}, fmt.Errorf("%q is no kind: write it as in a manifest, then its group without a version, such as Secret or Deployment.apps", text)
	}
	if !scheme.Scheme.IsGroupRegistered(kind.Group) && strings.Contains(kind.Group, ".") {
		return kindName(kind), nil
	}
	var meant []string
	for known := range scheme.Scheme.AllKnownTypes() {
		if known.GroupKind() == kind {
			return kindName(kind), nil
		}
		if strings.EqualFold(known.Kind, kind.Kind) && known.Version == "v1" {
			meant = append(meant, known.GroupKind().String())
		}
	}
	if len(meant) > 0 {
		return kindName{}, fmt.Errorf("%s is no kind: write %s", text, slices.Min(meant))
	}
	if strings.Contains(kind.Group, ".") { // A later Kubernetes may have it.
		return kindName(kind), nil
	}
	return kindName{}, fmt.Errorf("%s is no kind of Kubernetes itself: add its group, as in %s.example.com", text, kind.Kind)
}

var versionPattern = regexp.MustCompile(`^v\d+((alpha|beta)\d+)?(\.|$)`)

type podSelector struct{ labels.Selector }

func (podSelector) parse(text string) (podSelector, error) {
	selector, err := labels.Parse(text)
	return podSelector{selector}, err
}

// template is a name in which {name} and {namespace} stand for those of an object.
type template string

func (template) parse(text string) (template, error) {
	if strings.ContainsAny(template(text).of("", ""), "{}") {
		return "", errors.New("only {name} and {namespace} can stand in braces")
	}
	return template(text), nil
}

func (t template) of(namespace, name string) string {
	return strings.ReplaceAll(strings.ReplaceAll(string(t), "{name}", name), "{namespace}", namespace)
}

// selectorTemplate is a template of a label selector.
type selectorTemplate template

func (selectorTemplate) parse(text string) (selectorTemplate, error) {
	t, err := template("").parse(text)
	if err == nil {
		_, err = labels.Parse(t.of("a", "a"))
	}
	return selectorTemplate(t), err
}

type policyName metav1.DeletionPropagation

func (policyName) parse(text string) (policyName, error) {
	return oneOf[policyName](text, "Background", "Foreground", "Orphan")
}

// relation says how objects are tied to the one that goes.
type relation string

const (
	dependents relation = "dependents"
	users      relation = "users"
)

func (relation) parse(text string) (relation, error) { return oneOf(text, dependents, users) }

func oneOf[T ~string](text string, choices ...T) (T, error) {
	for _, choice := range choices {
		if strings.EqualFold(text, string(choice)) {
			return choice, nil
		}
	}
	return "", fmt.Errorf("%q is none of %v", text, choices)
}
