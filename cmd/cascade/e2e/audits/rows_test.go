package audits

import (
	"encoding/csv"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

func (w world) rows(query string) []deletion.AuditRow {
	w.t.Helper()
	return read[deletion.Page[deletion.AuditRow]](w, "/v1/audit/objects?"+query).Items
}

func (w world) names(query string) []string {
	w.t.Helper()
	return slices.Sorted(slices.Values(deletion.Each(w.rows(query), func(row deletion.AuditRow) string { return row.Object.Name })))
}

func onBothDatabases(t *testing.T, test func(*testing.T, cascadetest.Options)) {
	t.Parallel()
	for name, options := range map[string]cascadetest.Options{"Postgres": {}, "SQLite": {SQLite: true}} {
		t.Run(name, func(t *testing.T) { test(t, options) })
	}
}

func TestAFilterMatchesOrIsRefused(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, options cascadetest.Options) {
		w := setup(t, options)
		deployment := w.Apply(t, w.ns, sandboxtest.DeploymentYAML("web", 0))[0]
		role := w.Create(t, "rbac.authorization.k8s.io/v1", "Role", w.ns, "a,b")
		crd, version := w.WidgetCRD(t)
		widget := w.Create(t, version, "Widget", w.ns, "gadget")
		other, _ := w.WidgetCRD(t)
		id := w.admin.Delete(t, cascadetest.Targets(deployment, role, widget)).ID

		for _, kind := range []string{"Deployment", "deployment", "deploy", "deployments", "deployments.apps", "deployments.v1.apps"} {
			equal(t, "rows of "+kind, w.names("kind="+kind), []string{"web"})
			equal(t, "deletions of "+kind, read[deletion.Page[deletion.Deletion]](w, "/v1/deletions?kind="+kind).Items[0].ID, id)
		}
		equal(t, "a kind in its group", w.names("kind="+crd.GetName()), []string{"gadget"})
		equal(t, "the same Kind in another group", w.names("kind="+other.GetName()), nil)
		equal(t, "its deletions", len(read[deletion.Page[deletion.Deletion]](w, "/v1/deletions?kind="+other.GetName()).Items), 0)
		equal(t, "a kind that was never deleted", w.names("kind=sts"), nil)
		equal(t, "a name with a comma", w.names("name=a,b"), []string{"a,b"})
		key := w.publicKeys()[0].Key
		w.succeeds("rows: 1", "verify", "--key", key, "--export", save(t, w.succeeds("gadget", "export", "--kind", crd.GetName())))

		before := w.succeeds("cascade/", "checkpoint")
		for _, query := range []string{
			"namespace=" + w.ns + ",other", "name=web,gadget", "name=we*", "name=deploy/web", "user=a,b", "cluster=elsewhere",
			"uid=" + string(deployment.GetUID())[:8], "label=a=1,b=2", "label=" + url.QueryEscape("no key=1"), "state=Planned",
			"name=" + strings.Repeat("x", 800_000),
		} {
			for _, route := range []string{"objects", "export"} {
				w.auditor.Do(t, http.MethodGet, "/v1/audit/"+route+"?"+query, nil).Problem(t, http.StatusBadRequest, deletion.CodeInvalidRequest)
			}
		}
		w.fails("no record has the Kind", "objects", "--kind", "deploymnet")
		w.fails("takes one value", "objects", "-n", "a", "-n", w.ns)
		w.fails("must not be empty", "export", "--user", "")
		equal(t, "the log after refused exports", w.succeeds("cascade/", "checkpoint"), before)
	})
}

const boundClaim = `
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec:
  capacity: {storage: 1Gi}
  accessModes: [ReadWriteOnce]
  persistentVolumeReclaimPolicy: Retain
  csi: {driver: disks.example.com, volumeHandle: disk-1}
  claimRef: {namespace: %[1]s, name: data}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: data}
spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}, storageClassName: "", volumeName: %[1]s}`

func TestRowsAndExportsTellTheWholeStory(t *testing.T) {
	onBothDatabases(t, func(t *testing.T, options cascadetest.Options) {
		options.Flags = []string{"--policy", save(t, "rules: [{name: all, when: '\"ticket\" in request.labels', effect: RequireApproval, message: Ask.}]")}
		w := setup(t, options)
		approver, key := w.server.User(t, deletion.GroupApprovers), w.publicKeys()[0].Key
		decide := func(name, action, comment string) string {
			request := cascadetest.Targets(w.ConfigMap(t, w.ns, name))
			request.Labels = map[string]string{"ticket": "OPS-1"}
			id := w.admin.Begin(t, request).ID
			approver.Act(t, id, action, deletion.DecisionRequest{Reason: comment})
			return w.admin.Until(t, id, "its end", func(d deletion.Deletion) bool { return d.Done }).ID
		}
		decide("rejected", "reject", "Not on a Friday")
		approved := decide("approved", "approve", "Checked the backup")
		early := w.succeeds("approved", "export")
		w.admin.Act(t, approved, "restore", nil)
		w.admin.Act(t, approved, "restore", nil)

		objects := w.Apply(t, w.ns, fmt.Sprintf(boundClaim, w.ns))
		sandboxtest.Eventually(t, "the claim to bind", func() bool { return strings.Contains(fmt.Sprint(w.Get(t, objects[1]).Object["status"]), "Bound") })
		w.admin.Delete(t, cascadetest.Targets(objects[1], w.Create(t, "rbac.authorization.k8s.io/v1", "ClusterRole", "", w.ns+"-unrelated")))
		equal(t, "the namespace's volumes", w.names("kind=pv&namespace="+w.ns), []string{w.ns})
		equal(t, "the namespace's rows", w.names("namespace="+w.ns), slices.Sorted(slices.Values([]string{"approved", "data", "rejected", w.ns})))

		export := w.succeeds("disk-1", "export", "-n", w.ns)
		table := st.Must(csv.NewReader(strings.NewReader(export)).ReadAll())
		cells := func(name string, columns ...string) []string {
			row := table[slices.IndexFunc(table, func(row []string) bool { return row[slices.Index(table[0], "name")] == name })]
			return deletion.Each(columns, func(column string) string { return row[slices.Index(table[0], column)] })
		}
		equal(t, "the approved row", cells("approved", "labels", "approvedBy", "decisionReason", "deletedBy", "restoreOutcome", "restoreActor"),
			[]string{`{"ticket":"OPS-1"}`, approver.User, "Checked the backup", "ThisDeletion", "Restored", w.admin.User})
		equal(t, "the rejected row", cells("rejected", "approvedBy", "rejectedBy", "decisionReason"), []string{"", approver.User, "Not on a Friday"})

		w.succeeds("rows: 2", "verify", "--key", key, "--export", save(t, early))
		w.succeeds("rows: 4", "verify", "--key", key, "--export", save(t, export))
		w.succeeds("rows: 4", "verify", "--key", key, "--export", save(t, w.succeeds("restore", "export", "-n", w.ns, "--format", "ndjson")))
		w.fails("is not what the log gives", "verify", "--key", key, "--export", save(t, strings.Replace(export, "Not on a Friday", "Fine", 1)))
		w.succeeds("Verified the server", "verify", "--key", key)
	})
}
