package sandboxtest

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/module"

	"github.com/cascade/cascade/deploy/sandbox"
)

// Application is a real application, by the manifests in its makers' Go module.
type Application struct {
	// Namespace is the one that its bindings name.
	Namespace string
	module    string
	files     []string
}

// The applications. Their versions and checksums are in ../applications.
var (
	ArgoCD = Application{"argocd", "github.com/argoproj/argo-cd/v3", []string{"manifests/install.yaml"}}
	// NamespacedArgoCD has no cluster-scoped part, and goes in any namespace.
	NamespacedArgoCD = Application{"", ArgoCD.module, []string{"manifests/namespace-install.yaml"}}
	// IngressNginx has a webhook that refuses every write of an Ingress while it is installed.
	IngressNginx = Application{"ingress-nginx", "k8s.io/ingress-nginx", []string{"deploy/static/provider/cloud/deploy.yaml"}}
	Cassandra    = Application{"cassandra", "k8s.io/kubernetes", []string{cassandra + "service.yaml", cassandra + "statefulset.yaml", cassandra + "pdb.yaml"}}
)

const cassandra = "test/e2e/testing-manifests/statefulset/cassandra/"

// Manifest downloads the application's module, unless Go has it, and returns the manifests as one.
func (a Application) Manifest(t testing.TB) string {
	t.Helper()
	var pins struct{ Require []module.Version }
	goJSON(t, &pins, "mod", "edit", "-json")
	pin := pins.Require[slices.IndexFunc(pins.Require, func(v module.Version) bool { return v.Path == a.module })]

	// With the version spelt out, Go does not look for what the module requires in turn.
	var download struct{ Dir string }
	goJSON(t, &download, "mod", "download", "-json", pin.String())
	var documents []string
	for _, name := range a.files {
		text, err := os.ReadFile(filepath.Join(download.Dir, name))
		check(t, err)
		documents = append(documents, string(text))
	}
	return strings.Join(documents, "\n---\n")
}

func goJSON[T any](t testing.TB, into *T, args ...string) {
	t.Helper()
	out, err := sandbox.Go(t.Context(), "applications", args...)
	check(t, err)
	check(t, json.Unmarshal([]byte(out), into))
}
