package api

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/cascade/cascade/service/deletion"
)

func accept(body []byte) (deletion.Request, error) {
	request, err := decodeRequest(body)
	if err != nil {
		return request, err
	}
	return request.Normalize(deletion.DefaultLimits)
}

// A request is either refused as the caller's fault, or names its objects and means the same when it is read back.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{
		`{"targets":[{"apiVersion":"apps/v1","kind":"Deployment","namespace":"shop","name":"web","uid":"1"}],"dryRun":true}`,
		`{"targets":[{"kind":"po","labelSelector":"a in (b,c),!d","olderThan":"7d","allNamespaces":true}],"propagationPolicy":"orphan"}`,
		`{"targets":[{"helmRelease":"shop"}],"defaultNamespace":"shop","dryRun":true,"sweep":["helmhook"],"acknowledge":["DataLoss"]}`,
		`{"targets":[{"kind":"ns","name":"x"}],"reason":"\ud800é","labels":{"a/b":"c"},"timeoutSeconds":1,"gracePeriodSeconds":0,"snapshot":false}`,
		`{"targets":[null],"targets":[]}`, `[`, `null`, ``,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		request, err := accept(body)
		if err != nil {
			if code := deletion.CodeOf(err); code != deletion.CodeInvalidRequest && code != deletion.CodeTooLarge {
				t.Fatalf("%v has the code %q", err, code)
			}
			return
		}
		for _, target := range request.Targets {
			if strings.TrimSpace(target.Name+target.LabelSelector+target.HelmRelease) == "" || strings.Contains(target.Name, "/") {
				t.Fatalf("%+v was accepted", target)
			}
		}
		recorded, err := json.Marshal(request)
		if err != nil {
			t.Fatal(err)
		}
		again, err := accept(recorded)
		if diff := cmp.Diff(request, again, cmpopts.EquateEmpty()); err != nil || diff != "" {
			t.Fatalf("%s reads back with %v: %s", recorded, err, diff)
		}
	})
}

func TestAFaultInABodyIsPlacedInJSONsTerms(t *testing.T) {
	for body, want := range map[string]string{
		"{\n\"targets\": [\n{},]}":      "body: is not JSON: invalid character ']' looking for beginning of value, on line 3",
		`[]`:                            "body: cannot be a JSON array",
		`{"targets":[{"name":7}]}`:      "targets.name: cannot be a JSON number",
		`{"targets":[{},{"title":""}]}`: `unknown field "targets[1].title"`,
		`{"labels":{"a":"1","a":"2"}}`:  `duplicate field "labels.a"`,
	} {
		if _, err := decodeRequest([]byte(body)); err == nil || err.Error() != want {
			t.Errorf("%s: got %v, want %s", body, err, want)
		}
	}
}
