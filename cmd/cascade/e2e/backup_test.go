package e2e

import (
	"net/http"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

// These are the commands of docs/operations.md.
func TestABackupVerifiesAndItsDeletionsResume(t *testing.T) {
	w := setup(t)
	run := func(program string, args ...string) {
		t.Helper()
		if out, err := exec.CommandContext(t.Context(), program, args...).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v\n%s", filepath.Base(program), err, out)
		}
	}
	done := w.admin.Delete(t, cascadetest.Targets(w.ConfigMap(t, w.ns, "x")))
	held := w.ConfigMap(t, w.ns, "held", sandboxtest.Finalizers(hold))
	blocked, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", held)).ID, deletion.WaitFinalizer, held)
	checkpoint := w.server.User(t, deletion.GroupAuditors).Do(t, http.MethodGet, "/v1/audit/checkpoint", nil).Body
	dump := filepath.Join(t.TempDir(), "cascade.dump")
	run(w.Bin("pg_dump"), "--format=custom", "--file="+dump, w.server.Database)
	w.server.Kill()

	restored := w.server.Options
	restored.Database = w.Database(t)
	run(w.Bin("pg_restore"), "--no-owner", "--dbname="+restored.Database, dump)
	run(restored.Binary, "audit", "verify", "--database", restored.Database, "--data-dir", restored.DataDir, "--since", file(t, string(checkpoint)))
	admin := w.admin.Via(cascadetest.Start(t, w.Env, restored))
	equal(t, "the record", admin.Get(t, done.ID), done)
	w.Release(t, held)
	admin.Await(t, blocked.ID, deletion.StateSucceeded)
}
