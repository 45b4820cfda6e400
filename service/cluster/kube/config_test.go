package kube

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestLoadConfigs(t *testing.T) {
	t.Parallel()
	path := filepath.Join(t.TempDir(), "config")
	err := os.WriteFile(path, []byte(`
current-context: b
clusters: [{name: a, cluster: {server: "https://a.example.com"}}, {name: b, cluster: {server: "https://b.example.com"}}]
contexts: [{name: a, context: {cluster: a}}, {name: b, context: {cluster: b}}]
`), 0o600)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		path     string
		contexts []string
		want     string
	}{
		{path, nil, "default=https://b.example.com "},
		{path, []string{"a", "b"}, "a=https://a.example.com b=https://b.example.com "},
		{path, []string{"c"}, `no context "c"`},
		{path, []string{""}, `no context ""`},
		{path, []string{"a", "a"}, "named twice"},
		{path + ".absent", nil, "config.absent"},
	} {
		configs, err := LoadConfigs(c.path, c.contexts)
		got := fmt.Sprint(err)
		for _, named := range configs {
			got += named.Name + "=" + named.Config.Host + " "
		}
		if !strings.Contains(got, c.want) {
			t.Errorf("contexts %q gave %q, want %q", c.contexts, got, c.want)
		}
	}
}
