package operators

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
)

// path leads to fields. Unlike JSONPath it enters every list on its way, so that forgetting a [*] cannot hide a reference.
type path []string

// These steps stand for any one key, and for any number of them.
const anyKey, anyKeys = "*", "**"

var (
	// A key with dots in it stands in brackets. The marks for a list say nothing, but people write them.
	pathStep  = regexp.MustCompile(`\.([\w-]+|\*\*?)|\[\*?\]|\[['"]?([A-Za-z][^\]'"\s]*)['"]?\]`)
	wholePath = regexp.MustCompile(`^(` + pathStep.String() + `)+$`)
)

func (path) parse(text string) (steps path, err error) {
	dotted := "." + strings.TrimPrefix(text, ".")
	if !wholePath.MatchString(dotted) {
		return nil, fmt.Errorf("%q is no field: write it as spec.rules.backendRefs or metadata.annotations[example.com/name]", text)
	}
	for _, step := range pathStep.FindAllStringSubmatch(dotted, -1) {
		if key := step[1] + step[2]; key != "" {
			steps = append(steps, key)
		}
	}
	if at := slices.Index(steps, anyKeys); at >= 0 && (at == len(steps)-1 || slices.Contains(steps[at+1:], anyKeys)) {
		return nil, fmt.Errorf("%q is no field: ** stands only once, and before a key", text)
	}
	return steps, nil
}

func (p path) exact() bool { return !slices.Contains(p, anyKey) && !slices.Contains(p, anyKeys) }

func (p path) String() string { return strings.Join(p, ".") }

// fields is an object's content, or a part of it.
type fields = map[string]any

// each visits the values at the path.
func (p path) each(from any, visit func(any)) {
	switch from := from.(type) {
	case nil:
	case []any:
		if len(p) > 0 && p[0] == anyKey { // As in JSONPath, it stands for an element too.
			p = p[1:]
		}
		for _, element := range from {
			p.each(element, visit)
		}
	case fields:
		switch {
		case len(p) == 0:
			visit(from)
		case p[0] == anyKeys:
			p[1:].each(from, visit)
			p.eachBelow(from, visit)
		case p[0] == anyKey:
			p[1:].eachBelow(from, visit)
		default:
			p[1:].each(from[p[0]], visit)
		}
	default:
		if len(p) == 0 {
			visit(from)
		}
	}
}

// eachBelow goes by the order of the keys, so that an object reads the same each time.
func (p path) eachBelow(from fields, visit func(any)) {
	for _, key := range slices.Sorted(maps.Keys(from)) {
		p.each(from[key], visit)
	}
}

// contentOf returns as much of an object as was read.
func contentOf(raw metav1.Object) fields {
	if whole, ok := raw.(*unstructured.Unstructured); ok {
		return whole.Object
	}
	content, _ := runtime.DefaultUnstructuredConverter.ToUnstructured(raw) // It has just been decoded.
	return content
}

// get returns the value at a path that passes no list, or else the zero value.
func get[T any](from fields, steps ...string) T {
	found, _, _ := unstructured.NestedFieldNoCopy(from, steps...)
	value, _ := found.(T)
	return value
}

// all returns the values of one type at a path.
func all[T any](from fields, steps ...string) (values []T) {
	path(steps).each(from, func(found any) {
		if value, ok := found.(T); ok {
			values = append(values, value)
		}
	})
	return values
}
