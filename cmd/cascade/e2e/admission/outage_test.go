//go:build unix

package admission

import (
	"bytes"
	"net/http"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

func TestCascadesAbsenceStopsNothingAndIsStated(t *testing.T) {
	t.Parallel()
	env := sandboxtest.New(t, sandbox.Options{})
	database, network := behindPartition(t, env.Database(t))
	w := setup(t, env, cascadetest.Options{Race: true, Database: database})
	strict, own := w.fresh(t), w
	strict.enforce(t)
	strict.ConfigMap(t, strict.ns, "locked")
	own.ns = w.Create(t, "v1", "Namespace", "", "cascade", sandboxtest.Labels(deletion.EnforceLabel, "true")).GetName()
	w.Create(t, "v1", "Secret", own.ns, "kept", sandboxtest.OwnedBy(w.ConfigMap(t, own.ns, "guarded"), false), sandboxtest.Labels(deletion.ProtectLabel, "true"))
	equal(t, "the gap before the webhook", w.auditor.Gaps(t)[0].Reason, deletion.GapWebhookMissing)

	awaitGap := func() {
		sandboxtest.Eventually(t, "a gap to open", func() bool { gaps := w.auditor.Gaps(t); return gaps[len(gaps)-1].Until == nil })
	}
	reinstall := func() { w.config = w.server.InstallWebhook(t, w.server.AdmissionAddress) }
	front := newBalancer(t, w.server)
	restart := func() { w.server.Restart(t) }
	remove := func() {
		must(t)(w.kubectl(t, w.person.User, "delete", "validatingwebhookconfiguration", "--selector", "cascade/admission"))
	}
	for _, c := range []struct {
		name        string
		reason      deletion.GapReason
		locks       bool
		begin, mend func()
	}{
		{"stopped", deletion.GapCascadeDown, true, func() { w.server.Stop(t) }, restart},
		{"killed", deletion.GapCascadeDown, true, w.server.Kill, restart},
		{"hung", deletion.GapCascadeDown, true, func() { w.server.Signal(t, syscall.SIGSTOP) }, func() { w.server.Signal(t, syscall.SIGCONT) }},
		{"no-database", deletion.GapDatabaseDown, true, w.StopPostgres, func() { st.Check(t, w.StartPostgres(t.Context())) }},
		{"cut-off", deletion.GapDatabaseDown, true, network.Lock, network.Unlock},
		{"removed", deletion.GapWebhookMissing, false, func() { remove(); awaitGap() }, reinstall},
		{"narrowed", deletion.GapWebhookChanged, false, func() {
			must(t)(w.kubectl(t, w.person.User, "patch", "validatingwebhookconfiguration", "cascade", "--type", "json", "--patch", `[{"op": "remove", "path": "/webhooks/0/rules/0"}]`))
			awaitGap()
		}, func() { remove(); reinstall() }},
		{"unreachable", deletion.GapWebhookUnreachable, true, func() {}, nil},
	} {
		if c.mend == nil {
			remove()
			w.config = w.server.InstallWebhook(t, front.address)
			c.begin, c.mend = func() { front.cut.Store(true); awaitGap() }, func() { front.cut.Store(false) }
		}
		w.ConfigMap(t, w.ns, c.name)
		own.ConfigMap(t, own.ns, c.name)
		before := len(w.auditor.Gaps(t))
		c.begin()
		began := time.Now()
		var tries sync.WaitGroup
		for _, in := range []world{w, own} {
			tries.Go(func() {
				if out, err := in.kubectl(t, w.person.User, "delete", "configmap", c.name); err != nil {
					t.Errorf("%s: in %s: %s", c.name, in.ns, out)
				}
			})
		}
		if c.reason == deletion.GapDatabaseDown {
			says(t, refused(t)(own.kubectl(t, w.person.User, "delete", "configmap", "guarded")), deletion.ProtectLabel)
		}
		if c.locks {
			refused(t)(strict.kubectl(t, w.person.User, "delete", "configmap", "locked"))
		}
		tries.Wait()
		ended := time.Now()
		c.mend()
		var gaps []deletion.Gap
		sandboxtest.Eventually(t, "the gap of "+c.name, func() bool {
			if w.auditor.Do(t, http.MethodGet, "/readyz", nil).Status == http.StatusOK {
				gaps = w.auditor.AwaitCoverage(t)
			}
			return len(gaps) > before
		})
		// An outage of the database between two beats is known only from the first review that meets it.
		late := gaps[before].From.After(began) && (c.reason != deletion.GapDatabaseDown || gaps[before].From.After(ended))
		if gaps[before].Reason != c.reason || late || gaps[len(gaps)-1].Until.Before(ended) {
			t.Errorf("%s, from %s until %s, is stated as %+v", c.name, began, ended, gaps[before:])
		}
	}
	for _, d := range w.records(t) {
		// A server that wakes may still make a true record of a review that had waited for it.
		if name := d.Request.Targets[0].Name; name != "hung" {
			t.Errorf("%s went unseen, yet has a record", name)
		}
	}
	w.fresh(t).exportNamesGaps(t)
	strict.ownDeletionWaits(t, front)

	w.verify(t)

	// Even in an enforced namespace, the API server does not call for churn or for ordinary updates.
	w.server.Kill()
	strict.Create(t, "coordination.k8s.io/v1", "Lease", strict.ns, "leader")
	strict.do(t, "delete", "lease", "leader")
	strict.do(t, "label", "configmap", "locked", "colour=green")
	for _, user := range []string{w.account(t, "kube-system", "generic-garbage-collector"), "system:kube-controller-manager"} {
		strict.Create(t, "v1", "Secret", strict.ns, "collected")
		must(t)(strict.kubectl(t, user, "delete", "secret", "collected", "--wait=false"))
	}
	// The way out in an emergency needs nothing of Cascade.
	strict.do(t, "label", "namespace", strict.ns, deletion.EnforceLabel+"-")
	sandboxtest.Eventually(t, "the namespace to open", func() bool {
		_, err := strict.kubectl(t, w.person.User, "delete", "configmap", "locked")
		return err == nil
	})
}

// ownDeletionWaits has the webhook fail closed on one of Cascade's own DELETEs.
func (w world) ownDeletionWaits(t *testing.T, front *balancer) {
	target := w.ConfigMap(t, w.ns, "own")
	front.cut.Store(true)
	d, blocker := w.person.BlockedOn(t, w.person.Begin(t, cascadetest.Impatient("", target)).ID, deletion.WaitAdmission, target)
	identity, _ := identityOf(w.server)
	says(t, blocker.Message, "failed calling webhook")
	equal(t, "the secret in "+blocker.Message, strings.Contains(blocker.Message+w.server.Log(), identity.EnforcedPath("default")), false)
	front.cut.Store(false)
	w.person.Await(t, d.ID, deletion.StateSucceeded)
}

func (w world) exportNamesGaps(t *testing.T) {
	w.ConfigMap(t, w.ns, "seen")
	w.do(t, "delete", "configmap", "seen")
	w.only(t, deletion.StateSucceeded)
	gaps := w.auditor.Gaps(t)
	for _, format := range []string{"csv", "ndjson"} {
		export := w.auditor.Do(t, http.MethodGet, "/v1/audit/export?format="+format, nil)
		equal(t, "the gaps in its header", export.Header.Get("Cascade-Gaps"), strconv.Itoa(len(gaps)))
		file := filepath.Join(t.TempDir(), "export")
		verify := func(content []byte) (string, error) {
			st.Check(t, os.WriteFile(file, content, 0o600))
			return w.cascade(t, w.auditor, "audit", "verify", "--data-dir", w.server.DataDir, "--server", w.server.URL, "--export", file)
		}
		says(t, must(t)(verify(export.Body)), "DatabaseDown")
		says(t, refused(t)(verify(bytes.Replace(export.Body, []byte("DatabaseDown"), []byte("CascadeDown"), 1))), "gaps in coverage")
	}
	since := gaps[len(gaps)-1].Until.Add(time.Microsecond).Format(time.RFC3339Nano)
	equal(t, "gaps of a later period", w.auditor.Do(t, http.MethodGet, "/v1/audit/export?since="+since, nil).Header.Get("Cascade-Gaps"), "0")
	server := st.Must(client.New(client.Config{Server: w.server.URL, Token: w.auditor.Token}))
	equal(t, "the client's gaps", st.Must(client.Collect(server.AuditCoverage(t.Context(), deletion.Filter{}))), gaps)
	page := cascadetest.Decode[deletion.Page[deletion.Gap]](t, w.auditor.Do(t, http.MethodGet, "/v1/audit/coverage?limit=2", nil), http.StatusOK)
	equal(t, "two pages", append(page.Items, list[deletion.Gap](t, w, "/v1/audit/coverage?pageToken="+page.NextPageToken)...), gaps)
	says(t, must(t)(w.cascade(t, w.auditor, "audit", "coverage")), "WebhookUnreachable")
}
