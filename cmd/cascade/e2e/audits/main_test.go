// Package audits tests the audit routes and commands, and webhooks, through the real binary.
package audits

import (
	"bytes"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

func TestMain(m *testing.M) {
	sandboxtest.Main(m, sandbox.Options{ShareCluster: true, SharePostgres: true})
}

// world is a server with a log of its own, a fresh namespace, someone who deletes and someone who audits.
type world struct {
	*sandboxtest.Env
	t              *testing.T
	server         *cascadetest.Server
	admin, auditor cascadetest.Caller
	ns             string
}

func setup(t *testing.T, options cascadetest.Options) world {
	env := sandboxtest.Shared(t)
	server := cascadetest.Start(t, env, options)
	return world{env, t, server, server.Admin(t), server.User(t, deletion.GroupAuditors), env.Namespace(t)}
}

// remove makes a ConfigMap and deletes it.
func (w world) remove(name string) deletion.Deletion {
	w.t.Helper()
	return w.admin.Delete(w.t, cascadetest.Targets(w.ConfigMap(w.t, w.ns, name)))
}

func read[T any](w world, path string) T {
	w.t.Helper()
	return cascadetest.Decode[T](w.t, w.auditor.Do(w.t, http.MethodGet, path, nil), http.StatusOK)
}

func save(t *testing.T, text string) string {
	path := filepath.Join(t.TempDir(), "file")
	st.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// run runs cascade audit in an auditor's shell, which has a server and a token set, and no data folder.
func (w world) run(args ...string) (stdout, stderr string, ok bool) {
	cmd := exec.CommandContext(w.t.Context(), cascadetest.Binary(w.t), append([]string{"audit"}, args...)...)
	cmd.Env = []string{"HOME=" + w.t.TempDir(), "CASCADE_SERVER=" + w.server.URL, "CASCADE_TOKEN=" + w.auditor.Token}
	var out, errOut bytes.Buffer
	cmd.Stdout, cmd.Stderr = &out, &errOut
	err := cmd.Run()
	return out.String(), errOut.String(), err == nil
}

// succeeds expects the command to print mention, and returns all that it printed.
func (w world) succeeds(mention string, args ...string) string {
	w.t.Helper()
	stdout, stderr, ok := w.run(args...)
	if !ok || !strings.Contains(stdout, mention) {
		w.t.Fatalf("cascade audit %q should succeed and say %q:\n%s%s", args, mention, stdout, stderr)
	}
	return stdout
}

func (w world) fails(mention string, args ...string) {
	w.t.Helper()
	if stdout, stderr, ok := w.run(args...); ok || stdout != "" || !strings.Contains(stderr, mention) {
		w.t.Errorf("cascade audit %q should fail and say %q:\n%s%s", args, mention, stdout, stderr)
	}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}
