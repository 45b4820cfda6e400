package targets

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cascade/cascade/service/deletion"
)

const stdin = `{apiVersion: v1, kind: Secret, metadata: {name: key, namespace: shop, labels: {app: web}}}
---
{apiVersion: v1, kind: Service, metadata: {name: db}}`

var (
	args  = strings.Fields
	piped = []string{"-"}
)

func TestKubectlsSpellings(t *testing.T) {
	secret := deletion.Target{APIVersion: "v1", Kind: "Secret", Namespace: "shop", Name: "key"}
	for _, c := range []struct {
		given Selection
		want  []deletion.Target
	}{
		{Selection{Args: args("deploy/web svc/db")}, []deletion.Target{{Kind: "deploy", Name: "web"}, {Kind: "svc", Name: "db"}}},
		{Selection{Args: args("deploy web api")}, []deletion.Target{{Kind: "deploy", Name: "web"}, {Kind: "deploy", Name: "api"}}},
		{
			Selection{Args: args("deploy,svc web"), Namespace: "shop"},
			[]deletion.Target{{Kind: "deploy", Namespace: "shop", Name: "web"}, {Kind: "svc", Namespace: "shop", Name: "web"}},
		},
		{
			Selection{Args: args("jobs"), Selector: "a=b", AllNamespaces: true, OlderThan: "7d"},
			[]deletion.Target{{Kind: "jobs", LabelSelector: "a=b", AllNamespaces: true, OlderThan: "7d"}},
		},
		{Selection{HelmReleases: args("shop"), Namespace: "shop"}, []deletion.Target{{HelmRelease: "shop", Namespace: "shop"}}},
		{Selection{Files: piped}, []deletion.Target{secret, {APIVersion: "v1", Kind: "Service", Name: "db"}}},
		{Selection{Files: piped, Selector: "app=web"}, []deletion.Target{secret}},
	} {
		list, err := c.given.List(strings.NewReader(stdin))
		if diff := cmp.Diff(c.want, list.Targets); diff != "" || err != nil {
			t.Errorf("%+v: %v\n%s", c.given, err, diff)
		}
	}
}

func TestWhatCouldDeleteMoreThanWasMeantIsRefused(t *testing.T) {
	for want, given := range map[string]Selection{
		"say what to delete":              {Selector: "a=b"},
		"say which pods":                  {Args: args("pods")},
		`"deploy/" is not TYPE/NAME`:      {Args: args("deploy/")},
		`"api" is not TYPE/NAME`:          {Args: args("deploy/web api")},
		"a type or a name is empty":       {Args: []string{"deploy", ""}},
		"give names or -l":                {Args: args("deploy web"), Selector: "a=b"},
		"-l does not apply":               {HelmReleases: args("shop"), Selector: "a=b"},
		"-A goes with":                    {Args: args("deploy/web"), AllNamespaces: true},
		"give -n or -A":                   {Args: args("pods"), Selector: "a=b", AllNamespaces: true, Namespace: "shop"},
		"--older-than goes with":          {Files: piped, Selector: "app=web", OlderThan: "1d"},
		"give objects or -f":              {Files: piped, Args: args("b.yaml")},
		"no object in the manifests":      {Files: piped, Selector: "app=none"},
		"-l must not be empty":            {Files: piped, Selector: " "},
		"stdin:1: the Secret is in the n": {Files: piped, Namespace: "staging"},
	} {
		if _, err := given.List(strings.NewReader(stdin)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%+v: got %v, want %s", given, err, want)
		}
	}
}

func TestExplainNamesPlacesAndFlags(t *testing.T) {
	list, err := Selection{Files: piped}.List(strings.NewReader(stdin))
	if err != nil {
		t.Fatal(err)
	}
	for message, want := range map[string]string{
		"targets[1].kind: not served":  "stdin:3: not served",
		"targets[0].name: too long":    "stdin:1: name: too long",
		"targets[0].olderThan: no age": "--older-than: no age",
		"sweep[2]: not one of":         "--sweep: not one of",
		"targets: too many":            "targets: too many",
		"targets[7].kind: unknown":     "targets[7].kind: unknown",
	} {
		got := list.Explain(deletion.Errorf(deletion.CodeUnknownKind, "%s", message))
		if got.Error() != want || deletion.CodeOf(got) != deletion.CodeUnknownKind {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}
