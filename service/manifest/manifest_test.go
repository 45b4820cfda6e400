package manifest

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const (
	web   = "apiVersion: apps/v1\nkind: Deployment\nmetadata:\n  name: web\n  namespace: shop\n"
	db    = "apiVersion: v1\nkind: Service\nmetadata: {name: db}\n"
	webJS = `{"apiVersion": "apps/v1", "kind": "Deployment", "metadata": {"name": "web", "namespace": "shop"}}`
	dbJS  = `{"apiVersion": "v1", "kind": "Service", "metadata": {"name": "db"}}`
)

func read(text string) ([]Object, error) {
	var found contents
	if err := found.parse("app.yaml", []byte(text)); err != nil {
		return nil, err
	}
	return found.objects, nil
}

func names(objects []Object) (all string) {
	for _, o := range objects {
		all += fmt.Sprintf("%s %s %s/%s;", o.APIVersion, o.Kind, o.Namespace, o.Name)
	}
	return all
}

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	const clean = web + "---\n" + db
	utf16 := func(order unicode.Endianness, text string) string {
		encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text)
		return encoded
	}
	list := `{"apiVersion": "v1", "kind": "List", "items": [` + webJS + ",\n\t" + dbJS + "]}"
	for name, text := range map[string]string{
		"clean":                  clean,
		"empty documents":        "---\n---\n# Source: chart\n---\n" + web + "--- # next\n\n---\nnull\n---\n" + db + "---\n",
		"no final newline":       strings.TrimSpace(clean),
		"CRLF":                   strings.ReplaceAll(clean, "\n", "\r\n"),
		"CR":                     strings.ReplaceAll(clean, "\n", "\r"),
		"byte order mark":        "\ufeff---\n" + clean,
		"UTF-16 from PowerShell": utf16(unicode.LittleEndian, strings.ReplaceAll(clean, "\n", "\r\n")),
		"big-endian JSON":        utf16(unicode.BigEndian, list),
		"a List":                 list,
		"a stream of JSON":       webJS + "\n" + dbJS,
		"JSON among YAML":        webJS + "\n---\n" + db,
		"flow style":             "{apiVersion: v1, kind: List, items: [" + webJS + ", {kind: List, items: [" + dbJS + "]}]}",
		"an empty and a typed list": web + "---\nkind: List\nitems: []\n---\n" +
			`{"apiVersion": "v1", "kind": "ServiceList", "items": [{"metadata": {"name": "db"}}]}`,
		"a long line": web + "data: " + strings.Repeat("x", 1<<20) + "\n---\n" + db,
	} {
		objects, err := read(text)
		if got, want := names(objects), "apps/v1 Deployment shop/web;v1 Service /db;"; got != want || err != nil {
			t.Errorf("%s: got %q, %v", name, got, err)
		}
	}
}

func TestAKindThatEndsInListIsAnObjectIfItHasAName(t *testing.T) {
	objects, err := read("apiVersion: example.com/v1\nkind: AllowList\nmetadata: {name: office}\nitems: [" + dbJS + "]")
	if got := names(objects); got != "example.com/v1 AllowList /office;" {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestErrorsNameThePlaceAndTheCause(t *testing.T) {
	for text, want := range map[string]string{
		web + "---\nkind: Pod\n\tmetadata: {}\n":                         "app.yaml:8: not valid YAML: found a tab character",
		"---\n" + web + "---\n# Source: x\n\nmetadata: {name: x}\n":      "app.yaml:10: kind is missing",
		"{\n\"kind\": \"Pod\",\n\"metadata\": {\"name\" \"x\"}\n}":       "app.yaml:3: not valid JSON",
		"kind:\u00a0Pod\nmetadata: {}":                                   "app.yaml:2: not valid YAML: mapping values are not allowed in this context; look for tabs and no-break",
		"kind: Pod\nmetadata: {name: x}":                                 "app.yaml:1: the Pod has no apiVersion",
		"apiVersion: v1\nkind: Pod\nmetadata: {generateName: x-}":        "app.yaml:1: the Pod has no metadata.name",
		"apiVersion: v1\nkind: Pod\nmetadata: {name: 123}":               "app.yaml:1: metadata.name holds a number; put text in quotes",
		"apiVersion: v1\nkind: Pod\nmetadata: {name: x, labels: {v: 1}}": "app.yaml:1: metadata.labels holds a number; put text in quotes",
		"apiVersion: v1\nkind: Pod\nmetadata: x":                         "app.yaml:1: metadata holds an unexpected string",
		"apiVersion: v1\nKind: Pod\nmetadata: {name: x}":                 "app.yaml:1: kind is missing",
		"kind: List\nitems: [" + dbJS + ", {metadata: {name: x}}]":       "app.yaml:1, item 2: kind is missing",
		"apiVersion: example.com/v1\nkind: AllowList":                    "app.yaml:1: the AllowList has neither",
		"[" + dbJS + "]":         "app.yaml:1: expected a Kubernetes object, and found a bare array",
		"Error: chart not found": "app.yaml:1: kind is missing",
		"apiVersion: v1\nkind: Pod\nmetadata:\n  name: {{ .Name }}\n": "app.yaml:1: not valid YAML",
	} {
		if objects, err := read(text); err == nil || !strings.HasPrefix(err.Error(), want) || objects != nil {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func TestLoad(t *testing.T) {
	t.Chdir(t.TempDir())
	for path, text := range map[string]string{"app/a.yaml": web, "app/README.md": "# App", "app/empty.yml": "", "app/more/b.JSON": dbJS, "none/x.txt": db} {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		path      string
		recursive bool
		want      string
	}{
		{"app", false, "apps/v1 Deployment shop/web;"},
		{"app", true, "apps/v1 Deployment shop/web;v1 Service /db;"},
		{"none/x.txt", false, "v1 Service /db;"},
		{"none", true, "none holds no Kubernetes objects"},
		{"app/empty.yml", false, "app/empty.yml holds no Kubernetes objects"},
		{"-", false, "stdin holds no Kubernetes objects"},
		{"missing.yaml", false, "open missing.yaml: no such file or directory"},
	} {
		objects, err := Load([]string{c.path}, c.recursive, true, strings.NewReader("---\n"))
		got := names(objects)
		if err != nil {
			got += err.Error()
		}
		if got != c.want {
			t.Errorf("%+v: got %q", c, got)
		}
	}
}

// endless is a pipe that never closes.
type endless struct{}

func (endless) Read(p []byte) (int, error) { return len(p), nil }

func TestTooMuchIsRefusedBeforeAnyIsParsed(t *testing.T) {
	t.Chdir(t.TempDir())
	if err := os.Mkdir("app", 0o700); err != nil {
		t.Fatal(err)
	}
	// They hold only zeros, so parsing one would give another error.
	for path, size := range map[string]int64{"huge.yaml": 200 << 20, "app/a.yaml": maxBytes / 2, "app/b.yaml": maxBytes/2 + 1} {
		if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, size)); err != nil {
			t.Fatal(err)
		}
	}
	for paths, culprit := range map[string]string{"huge.yaml": "huge.yaml", "-": "stdin", "app": "app/b.yaml", "app/b.yaml app/a.yaml": "app/a.yaml"} {
		_, err := Load(strings.Fields(paths), false, false, endless{})
		if err == nil || !strings.HasPrefix(err.Error(), culprit+": the manifests pass the limit of 64 MiB") {
			t.Errorf("%s: got %v", paths, err)
		}
	}
}

func TestOnlyJSONMayBeOneLargeDocument(t *testing.T) {
	filler := strings.Repeat("x", maxYAMLBytes)
	list := `{"kind": "List", "filler": "` + filler + `", "items": [` + dbJS + "]}\n"
	if objects, err := read("---\n" + list + webJS); len(objects) != 2 {
		t.Errorf("got %v, %v", objects, err)
	}
	for _, text := range []string{web + "data: " + filler, "{kind: List, items: [], filler: " + filler + "}"} {
		if _, err := read(db + "---\n" + text); err == nil || !strings.HasPrefix(err.Error(), "app.yaml:5: a document over the limit of 4 MiB") {
			t.Errorf("got %v", err)
		}
	}
}

func FuzzRead(f *testing.F) {
	for _, seed := range []string{web + "---\n" + db, webJS + dbJS, "kind: List\nitems: [" + dbJS + "]", "{\xff", "\xff\xfe{\x00"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		objects, err := read(text)
		if err != nil && !strings.HasPrefix(err.Error(), "app.yaml:") {
			t.Errorf("the error lacks its place: %v", err)
		}
		for _, o := range objects {
			if o.APIVersion == "" || o.Kind == "" || o.Name == "" {
				t.Errorf("incomplete: %+v", o)
			}
		}
	})
}
