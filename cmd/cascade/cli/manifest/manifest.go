// Package manifest finds the objects that Kubernetes manifests name. It reads them as kubectl does.
package manifest

import (
	"bufio"
	"bytes"
	"cmp"
	stdjson "encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
	"k8s.io/apimachinery/pkg/util/yaml"
	"sigs.k8s.io/json"
)

// Object is what a manifest says to identify an object.
type Object struct {
	APIVersion, Kind, Namespace, Name string
	Labels                            map[string]string
	// Place says where it was read, as in app.yaml:12.
	Place string
}

// lineBreaks makes the splitter see every break that YAML does. It would miss a separator after a bare CR.
var lineBreaks = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// Read returns the objects in a stream of YAML or JSON documents, with Lists opened. Errors begin with their place.
func Read(name string, in io.Reader) ([]Object, error) {
	whole, err := io.ReadAll(transform.NewReader(in, unicode.BOMOverride(transform.Nop)))
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var objects []Object
	documents := yaml.NewYAMLReader(bufio.NewReader(strings.NewReader(lineBreaks.Replace(string(whole)))))
	for line := 1; ; {
		text, err := documents.Read()
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, line, err)
		}
		found, err := readDocument(name, line, text)
		if err != nil {
			return nil, err
		}
		// The separator that ended it is not part of it.
		objects, line = append(objects, found...), line+bytes.Count(text, []byte("\n"))+1
	}
}

var preamble = regexp.MustCompile(`\A(?:(?:---.*|[ \t]*(?:#.*)?)\n)*`)

// readDocument reads what lies between two separators: one YAML document, or any number of JSON values.
func readDocument(name string, line int, text []byte) (objects []Object, err error) {
	place := fmt.Sprintf("%s:%d", name, line+bytes.Count(preamble.Find(text), []byte("\n")))
	for values := yaml.NewYAMLOrJSONDecoder(bytes.NewReader(text), len(text)); ; {
		var value stdjson.RawMessage
		if err := values.Decode(&value); errors.Is(err, io.EOF) {
			return objects, nil
		} else if err != nil {
			offset, cause := locate(err, text)
			return nil, fmt.Errorf("%s:%d: %s", name, line+offset, cause)
		}
		if len(value) == 0 || string(value) == "null" {
			continue
		}
		found, err := open(value, Object{Place: place})
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
}

var (
	yamlFault = regexp.MustCompile(`yaml: (?:line (\d+): )?(.*)`)
	oddSpace  = regexp.MustCompile(`(?m)^ *\t|\x{a0}`)
)

// locate returns how many lines into a document a syntax error lies, and its cause.
func locate(err error, text []byte) (lines int, cause string) {
	if fault, ok := errors.AsType[yaml.JSONSyntaxError](err); ok {
		return bytes.Count(text[:min(int(fault.Offset), len(text)-1)], []byte("\n")), "not valid JSON: " + fault.Err.Error()
	}
	if fault := yamlFault.FindStringSubmatch(err.Error()); fault != nil {
		line, _ := strconv.Atoi(fault[1])
		if oddSpace.Match(text) {
			fault[2] += "; look for tabs and no-break spaces, which YAML does not take for spaces"
		}
		return max(line-1, 0), "not valid YAML: " + fault[2]
	}
	return 0, "not valid YAML or JSON: " + err.Error()
}

type document struct {
	APIVersion string `json:"apiVersion"`
	Kind       string `json:"kind"`
	Metadata   struct {
		Namespace string            `json:"namespace"`
		Name      string            `json:"name"`
		Labels    map[string]string `json:"labels"`
	} `json:"metadata"`
	Items stdjson.RawMessage `json:"items"`
}

// open returns the object that a value is, or those that it lists. The items of a PodList and its like take their
// kind from the list, which is in implied.
func open(value []byte, implied Object) ([]Object, error) {
	var d document
	if err := json.UnmarshalCaseSensitivePreserveInts(value, &d); err != nil {
		return nil, fmt.Errorf("%s: %s", implied.Place, mismatch(err))
	}
	object := Object{
		APIVersion: cmp.Or(d.APIVersion, implied.APIVersion), Kind: cmp.Or(d.Kind, implied.Kind),
		Namespace: d.Metadata.Namespace, Name: d.Metadata.Name, Labels: d.Metadata.Labels, Place: implied.Place,
	}
	switch {
	case object.Kind == "":
		return nil, fmt.Errorf("%s: kind is missing", object.Place)
	case strings.HasSuffix(object.Kind, "List") && object.Name == "":
		return openList(object, d.Items)
	case object.APIVersion == "":
		return nil, fmt.Errorf("%s: the %.64s has no apiVersion", object.Place, object.Kind)
	case object.Name == "":
		return nil, fmt.Errorf("%s: the %.64s has no metadata.name", object.Place, object.Kind)
	}
	return []Object{object}, nil
}

func openList(list Object, value []byte) (objects []Object, err error) {
	var items []stdjson.RawMessage
	if stdjson.Unmarshal(value, &items) != nil {
		return nil, fmt.Errorf("%s: the %.64s has neither a list of items nor a metadata.name", list.Place, list.Kind)
	}
	for i, item := range items {
		implied := Object{Kind: strings.TrimSuffix(list.Kind, "List"), Place: fmt.Sprintf("%s, item %d", list.Place, i+1)}
		if implied.Kind != "" {
			implied.APIVersion = list.APIVersion
		}
		found, err := open(item, implied)
		if err != nil {
			return nil, err
		}
		objects = append(objects, found...)
	}
	return objects, nil
}

// mismatch says in a manifest's terms, instead of Go's, that a value is of the wrong type.
func mismatch(err error) string {
	fault, ok := errors.AsType[*stdjson.UnmarshalTypeError](err)
	switch {
	case !ok:
		return err.Error()
	case fault.Field == "":
		return "expected a Kubernetes object, and found a bare " + fault.Value
	case fault.Value == "number" || fault.Value == "bool":
		return fmt.Sprintf("%s holds a %s; put text in quotes", fault.Field, fault.Value)
	}
	return fmt.Sprintf("%s holds an unexpected %s", fault.Field, fault.Value)
}
