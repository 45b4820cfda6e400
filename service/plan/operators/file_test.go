package operators

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
)

const opening = "operators:\n  - name: Acme\n    kinds:\n      - kind: Widget.example.com\n"

func TestAMistakeNamesItsLine(t *testing.T) {
	entry := func(lines ...string) string { return opening + "        " + strings.Join(lines, "\n        ") + "\n" }
	for _, c := range []struct {
		text string
		line int
		says string
	}{
		{"operators:\n", 1, "a value is missing"},
		{"operator: []\n", 1, "field operator not found"},
		{"operators:\n  - name: Acme\n", 2, "needs a name and kinds"},
		{"operators:\n  - kinds:\n      - kind: Secret\n", 3, "needs a name"},
		{"operators:\n  - name: Acme\n    pods: app in\n", 3, "found"},
		{"operators:\n  - name: Acme\n    pods: {app: acme}\n", 3, "want a text"},
		{"operators:\n  - name: Acme\n    kinds:\n      - finalizers: [a]\n", 4, "needs a kind"},
		{strings.Replace(opening, "Widget.example.com", "widgets.example.com", 1), 4, "is no kind"},
		{strings.Replace(opening, "Widget.example.com", "Widget.v1.example.com", 1), 4, "without a version"},
		{strings.Replace(opening, "Widget.example.com", "example.com/Widget", 1), 4, "is no kind"},
		{strings.Replace(opening, "Widget.example.com", "Widget", 1), 4, "add its group"},
		{strings.Replace(opening, "Widget.example.com", "Deployment", 1), 4, "write Deployment.apps"},
		{strings.Replace(opening, "Widget.example.com", "Configmap", 1), 4, "write ConfigMap"},
		{strings.Replace(opening, "Widget.example.com", `"*"`, 1), 4, "needs finalizers"},
		{strings.Replace(entry("finalizers: [a]", "deletes: [{field: spec.a}]"), "Widget.example.com", `"*"`, 1), 4, "needs the category"},
		{strings.Replace(entry("keeps: [{field: data.a, kind: Secret}]"), "Widget.example.com", "Secret", 1), 5, "only a Secret's metadata"},
		{entry("category: managed"), 5, "only with the kind"},
		{entry("finalizer: a"), 5, "field finalizer not found"},
		{entry("finalizers: [a b]"), 5, "not the name of a finalizer"},
		{entry("finalizers: ['*']"), 5, "not the name of a finalizer"},
		{entry("deletes:", "  - {name: a, kind: Secret}"), 6, "under finalizers"},
		{entry("dataLoss:"), 5, "a value is missing"},
		{entry("dataLoss: {}"), 5, "a value is missing"},
		{entry("dataLoss: true"), 5, "cannot unmarshal"},
		{entry("dataLoss:", "  when: 'true'"), 6, "needs a message"},
		{entry("dataLoss:", "  message: a", "  when: spec.wipe"), 7, "undeclared reference"},
		{entry("dataLoss:", "  message: a", "  when: size(self)"), 7, "not a bool"},
		{entry("hangs:", "  message: a", "  when: ! self.spec.on"), 7, "put the value in quotes"},
		{entry("references:", "  - kind: Secret"), 6, "a field or a name"},
		{entry("references:", "  - field: spec.a"), 6, "take a kind"},
		{entry("references:", "  - {field: 'spec.a[0]', kind: Secret}"), 6, "is no field"},
		{entry("references:", "  - {field: 'spec..a', kind: Secret}"), 6, "is no field"},
		{entry("references:", "  - {field: 'spec.**', kind: Secret}"), 6, "before a key"},
		{entry("references:", "  - {field: 'spec.**.a.**.b', kind: Secret}"), 6, "only once"},
		{entry("restore:", "  drop: ['spec.*.a']"), 6, "drop takes no *"},
		{entry("defaultNamespace: Cert_Manager"), 5, "not the name of a namespace"},
		{entry("keeps:", "  - {field: spec.a, selector: a=b, kind: Secret}"), 6, "in one way"},
		{entry("keeps:", "  - {name: a}"), 6, "needs the kind"},
		{entry("keeps:", "  - {name: '{uid}', kind: Secret}"), 6, "only {name} and {namespace}"},
		{entry("keeps:", "  - {selector: 'a=={name}==', kind: Secret}"), 6, "found"},
		{entry("keeps:", "  - {among: children, kind: Secret}"), 6, "none of [dependents users]"},
		{entry("keeps:", "  - name: a", "    kind: Secret", "    propagationPolicy: Orphan"), 8, "only with deletes"},
	} {
		path := filepath.Join(t.TempDir(), "operators.yaml")
		if err := os.WriteFile(path, []byte(c.text), 0o600); err != nil {
			t.Fatal(err)
		}
		_, err := Load(path)
		if got := fmt.Sprint(err); !strings.HasPrefix(got, path+": ") || !strings.Contains(got, fmt.Sprintf("line %d: ", c.line)) || !strings.Contains(got, c.says) {
			t.Errorf("%s\ngives %q, want line %d and %q", c.text, got, c.line, c.says)
		}
	}
}

func TestPathsAsPeopleWriteThem(t *testing.T) {
	for want, spellings := range map[string][]string{
		"spec rules refs":                       {"spec.rules.refs", ".spec.rules[*].refs[*]", "spec.rules[].refs"},
		"metadata annotations example.com/name": {"metadata.annotations[example.com/name]", `metadata.annotations["example.com/name"]`},
	} {
		for _, text := range spellings {
			if got, err := (path{}).parse(text); !slices.Equal(got, strings.Fields(want)) {
				t.Errorf("%s gives %q, %v", text, got, err)
			}
		}
	}
}

func TestWildcardsInPaths(t *testing.T) {
	content := fields{"spec": fields{
		"ref": "top", "list": []any{fields{"ref": "first"}, fields{"below": fields{"ref": "deep"}}}, "map": fields{"b": fields{"ref": "b"}, "a": fields{"ref": "a"}},
	}}
	for text, want := range map[string]string{
		"spec.list.ref": "first", "spec.list.*.ref": "first", "spec.map.*.ref": "a b", "spec.**.ref": "top first deep a b", "spec.**.below.ref": "deep", "spec.ref.*": "",
	} {
		steps, err := (path{}).parse(text)
		if got := all[string](content, steps...); err != nil || !slices.Equal(got, strings.Fields(want)) {
			t.Errorf("%s gives %q, %v", text, got, err)
		}
	}
}

func TestEveryCodedRuleIsDeclared(t *testing.T) {
	for kind := range coded {
		if len(BuiltIn().Handlers(kind, nil)) != 2 {
			t.Errorf("%s lacks its entry in a built-in file, or has two", kind)
		}
	}
}

// Whatever file is accepted must be able to read any object.
func FuzzParse(f *testing.F) {
	entries, _ := builtInFiles.ReadDir("builtin")
	for _, entry := range entries {
		text, _ := builtInFiles.ReadFile("builtin/" + entry.Name())
		f.Add(text)
	}
	object := &unstructured.Unstructured{Object: fields{"metadata": fields{"name": "a"}, "spec": []any{nil, "a", fields{"name": int64(1)}}}}
	f.Fuzz(func(t *testing.T, text []byte) {
		rules, err := parse(text)
		if err != nil && rules != nil {
			t.Fatalf("%v, and yet rules", err)
		}
		for _, rule := range rules {
			for _, reference := range rule.Reads {
				reference.Read(object, func(_, _ string) {})
			}
			if read := rule.Handler.Read; read != nil && read(object) == nil {
				t.Fatalf("the rule for %s reads nothing", rule.Handler.Kind)
			}
		}
	})
}
