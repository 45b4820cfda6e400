package helm

import (
	"bytes"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"testing"
)

func pack(text string) string {
	var packed bytes.Buffer
	encoder := base64.NewEncoder(base64.StdEncoding, &packed)
	zipper, _ := gzip.NewWriterLevel(encoder, gzip.BestSpeed) // Neither the level nor a buffer can fail.
	_, _ = io.WriteString(zipper, text)
	_, _ = zipper.Close(), encoder.Close()
	return packed.String()
}

func TestDecodeRelease(t *testing.T) {
	t.Parallel()
	file := func(path, name string) string {
		return fmt.Sprintf(`{"name": %q, "data": %q}`, path, base64.StdEncoding.EncodeToString([]byte("kind: CRD\r\nmetadata: {name: "+name+"}")))
	}
	whole := pack(`{"manifest": "{kind: Pod, metadata: {name: a}}"}`)
	for name, c := range map[string]struct{ data, want string }{
		"a typed list":       {pack(`{"manifest": "{kind: PodList, items: [{metadata: {name: a}}]}"}`), `[Pod "a"] []`},
		"a kind named *List": {pack(`{"manifest": "{kind: AllowList, metadata: {name: a}}"}`), `[AllowList "a"] []`},
		"a chart's CRDs":     {pack(`{"chart": {"files": [` + file("crds/x/a.YML", "a") + "," + file("docs/crds/b.yaml", "b") + `]}}`), `[] [CRD "a"]`},
		"a failed revision":  {pack(`{"manifest": "{kind: Pod, metadata: {name: a, labels: {v: 1}}}\n---\n{kind: Job, metadata: {generateName: b}}"}`), `[Pod "a"] []`},
		"not base64":         {"canary!", "it is not gzip in base64"},
		"cut short":          {whole[:len(whole)-12], "it is damaged"},
		"too large":          {pack(strings.Repeat(" ", maxReleaseBytes+1)), "it unpacks to more than 64 MiB"},
		"a bad YAML":         {pack(`{"manifest": "canary: [*canary"}`), "its manifest is not valid YAML"},
		"not a release":      {pack(`["canary"]`), "it is damaged"},
	} {
		contents, err := decodeRelease([]byte(c.data))
		got := fmt.Sprint(contents.members, contents.crds)
		if err != nil {
			got = err.Error()
		}
		if got != c.want {
			t.Errorf("%s: got %s, want %s", name, got, c.want)
		}
	}
}

func FuzzRecord(f *testing.F) {
	f.Add("kind: Pod\nmetadata: {name: a}\n---\n# Source: app/charts/db/x\nkind: List\nitems: [{kind: Pod, metadata: {name: b}}]", "pre-delete", `, "info": {}`)
	f.Fuzz(func(t *testing.T, manifest, event, more string) {
		quoted, _ := json.Marshal(manifest)
		contents, err := decodeRelease([]byte(pack(fmt.Sprintf(`{"manifest": %s, "hooks": [{"manifest": %[1]s, "events": [%q]}]%s}`, quoted, event, more))))
		if err != nil && !regexp.MustCompile(`^(it is damaged|(its manifest|one of its hooks) is not valid YAML)$`).MatchString(err.Error()) {
			t.Errorf("the error may quote the record: %v", err)
		}
		for _, o := range slices.Concat(contents.members, contents.hooks, contents.crds) {
			if o.Kind == "" || o.Name == "" {
				t.Errorf("incomplete: %+v", o)
			}
		}
	})
}
