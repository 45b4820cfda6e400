package sandboxtest

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/mod/modfile"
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
	pins := filepath.Join(goCommand(t, "", "list", "-f", "{{.Dir}}", "github.com/cascade/cascade/deploy/sandbox"), "applications")
	text, err := os.ReadFile(filepath.Join(pins, "go.mod"))
	check(t, err)
	file, err := modfile.Parse("go.mod", text, nil)
	check(t, err)
	pin := file.Require[slices.IndexFunc(file.Require, func(r *modfile.Require) bool { return r.Mod.Path == a.module })]

	// With the version spelt out, Go does not look for what the module requires in turn.
	var download struct{ Dir string }
	check(t, json.Unmarshal([]byte(goCommand(t, pins, "mod", "download", "-json", pin.Mod.String())), &download))
	var documents []string
	for _, name := range a.files {
		text, err := os.ReadFile(filepath.Join(download.Dir, name))
		check(t, err)
		documents = append(documents, string(text))
	}
	return strings.Join(documents, "\n---\n")
}

func goCommand(t testing.TB, dir string, args ...string) string {
	t.Helper()
	var stderr strings.Builder
	cmd := exec.CommandContext(t.Context(), "go", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("go %s: %v\n%s%s", strings.Join(args, " "), err, out, &stderr)
	}
	return strings.TrimSpace(string(out))
}
