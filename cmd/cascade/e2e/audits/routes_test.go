package audits

import (
	"bytes"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
	st "github.com/cascade/cascade/store/storetest"
)

type rowPage = deletion.Page[deletion.AuditRow]

func TestRoutes(t *testing.T) {
	t.Parallel()
	policy := save(t, `rules: [{name: tickets, when: '"ticket" in request.labels', effect: RequireApproval, message: Ask}]`)
	w := setup(t, cascadetest.Options{Flags: []string{"--policy", policy}})
	approver := w.server.User(t, deletion.GroupApprovers)
	owner := w.ConfigMap(t, w.ns, "owner")
	w.Create(t, "v1", "Secret", w.ns, "owned", sandboxtest.OwnedBy(owner, false))
	request := cascadetest.Targets(owner)
	request.Reason, request.Labels = "=HYPERLINK(1)", map[string]string{"ticket": "OPS-1"}
	approved := w.admin.Begin(t, request).ID
	approver.Act(t, approved, "approve", nil).Deletion(t, http.StatusAccepted)
	w.admin.Await(t, approved, deletion.StateSucceeded)
	protected := w.ConfigMap(t, w.ns, "protected", sandboxtest.Labels(deletion.ProtectLabel, "true"))
	refused := w.admin.Submit(t, cascadetest.Targets(protected)).Problem(t, http.StatusForbidden, deletion.CodeProtected).DeletionID
	everything := read[rowPage](w, "/v1/audit/objects?since=2020-01-01&namespace="+w.ns).Items

	for name, test := range map[string]func(*testing.T, world){
		"one call says who deleted what, who approved, what went with it and what was refused": func(t *testing.T, _ world) {
			equal(t, "the rows", deletion.Each(everything, func(r deletion.AuditRow) []string {
				return []string{r.DeletionID, r.Object.Name, string(r.Outcome), r.Requester.User, r.ApprovedBy, fmt.Sprint(r.Via)}
			}), [][]string{
				{refused, "protected", "Skipped", w.admin.User, "", "[]"},
				{approved, "owner", "Deleted", w.admin.User, approver.User, "[]"},
				{approved, "owned", "Deleted", w.admin.User, approver.User, fmt.Sprint([]types.UID{owner.GetUID()})},
			})
		},
		"each filter narrows the rows": func(t *testing.T, w world) {
			for query, want := range map[string]int{
				"state=refused": 1, "user=nobody": 0, "approver=" + approver.User: 2, "cluster=default": 3, "namespace=other": 0,
				"kind=secret": 1, "name=owner": 1, "label=ticket%3DOPS-1": 2, "uid=" + string(owner.GetUID()): 1, "outcome=Deleted": 2,
				"since=2100-01-01": 0, "until=2020-01-01T00:00:00+01:00": 0,
			} {
				equal(t, query, len(read[rowPage](w, "/v1/audit/objects?"+query).Items), want)
			}
			first := read[rowPage](w, "/v1/audit/objects?limit=2")
			second := read[rowPage](w, "/v1/audit/objects?limit=2&pageToken="+first.NextPageToken)
			equal(t, "two pages", append(first.Items, second.Items...), everything)
		},
		"an export holds the same rows, and is logged": func(t *testing.T, w world) { checkExports(t, w, everything) },
		"a bad parameter is named":                     checkBadParameters,
		"only auditors may read the trail": func(t *testing.T, w world) {
			for _, route := range []string{"objects", "export", "entries", "checkpoint", "consistency?from=1", "keys"} {
				approver.Do(t, http.MethodGet, "/v1/audit/"+route, nil).Problem(t, http.StatusForbidden, deletion.CodeForbidden)
				cascadetest.Caller{URL: w.server.URL}.Do(t, http.MethodGet, "/v1/audit/"+route, nil).
					Problem(t, http.StatusUnauthorized, deletion.CodeUnauthenticated)
			}
		},
		"the entries, a checkpoint and a proof agree": func(t *testing.T, w world) {
			key := read[deletion.Page[deletion.Key]](w, "/v1/audit/keys").Items[0].Key
			head := st.Must(ledger.OpenCheckpoint(string(w.auditor.Do(t, http.MethodGet, "/v1/audit/checkpoint", nil).Body), key))
			var tree ledger.Tree
			for _, entry := range read[deletion.Page[deletion.Entry]](w, "/v1/audit/entries?limit=3").Items {
				tree.Append(ledger.Leaf(entry.Data))
			}
			proof := read[deletion.ConsistencyProof](w, "/v1/audit/consistency?from=3")
			st.Check(t, ledger.CheckConsistency(ledger.Checkpoint{Size: 3, Root: tree.Root()}, head, proof.Proof))
		},
		"a receipt is for auditors and the requester": func(t *testing.T, w world) {
			receipt := func(c cascadetest.Caller, id string) cascadetest.Response {
				return c.Do(t, http.MethodGet, "/v1/deletions/"+id+"/receipt", nil)
			}
			equal(t, "the requester's", cascadetest.Decode[deletion.Receipt](t, receipt(w.admin, approved), http.StatusOK),
				read[deletion.Receipt](w, "/v1/deletions/"+approved+"/receipt"))
			receipt(approver, approved).Problem(t, http.StatusForbidden, deletion.CodeForbidden)
			receipt(w.server.User(t), approved).Problem(t, http.StatusNotFound, deletion.CodeNotFound)
			saved := w.admin.Preview(t, cascadetest.Targets(w.ConfigMap(t, w.ns, "stays")))
			receipt(w.admin, saved.ID).Problem(t, http.StatusConflict, deletion.CodeWrongState)
		},
	} {
		t.Run(name, func(t *testing.T) {
			w := w
			w.t = t
			test(t, w)
		})
	}

	t.Run("a receipt names nothing that is hidden from the requester", func(t *testing.T) {
		narrow := w.server.User(t)
		w.Grant(t, narrow.User, w.ns, rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{"configmaps"}, Verbs: []string{"*"}})
		alone, owner := w.ConfigMap(t, w.ns, "alone"), w.ConfigMap(t, w.ns, "with-secret")
		w.Create(t, "v1", "Secret", w.ns, "hidden", sandboxtest.OwnedBy(owner, false))
		path := "/v1/deletions/" + narrow.Delete(t, cascadetest.Targets(alone)).ID + "/receipt"
		equal(t, "with nothing hidden", narrow.Do(t, http.MethodGet, path, nil).Status, http.StatusOK)
		path = "/v1/deletions/" + narrow.Delete(t, cascadetest.Targets(owner)).ID + "/receipt"
		narrow.Do(t, http.MethodGet, path, nil).Problem(t, http.StatusForbidden, deletion.CodeForbidden)
		equal(t, "the auditor's", w.auditor.Do(t, http.MethodGet, path, nil).Status, http.StatusOK)
	})
}

func checkExports(t *testing.T, w world, want []deletion.AuditRow) {
	response := w.auditor.Do(t, http.MethodGet, "/v1/audit/export?format=ndjson&namespace="+w.ns, nil)
	header := func(name string) int64 { return st.Must(strconv.ParseInt(response.Header.Get(name), 10, 64)) }
	lines := slices.Collect(bytes.Lines(response.Body))
	equal(t, "the number of rows", len(lines), len(want))
	for i, line := range lines {
		var row deletion.ExportRow
		st.Check(t, json.Unmarshal(line, &row))
		equal(t, "whether it names the gap of a server with no webhook", len(row.Gaps) == 1, row.Last)
		row.Gaps = nil
		equal(t, "a row", row, deletion.ExportRow{AuditRow: want[i], ExportIndex: header("Cascade-Export-Index"), Last: i == len(want)-1})
	}
	entry := read[deletion.Page[deletion.Entry]](w, fmt.Sprint("/v1/audit/entries?start=", header("Cascade-Export-Index"))).Items[0]
	logged := st.Must(ledger.Decode(entry.Data)).Export
	equal(t, "who exported", logged.Actor.User, w.auditor.User)
	equal(t, "the filter", logged.Filter, deletion.Filter{Namespace: w.ns})
	equal(t, "the size", logged.TreeSize, header("Cascade-Tree-Size"))

	response = w.auditor.Do(t, http.MethodGet, "/v1/audit/export?name=owner", nil)
	equal(t, "the default type", response.Header.Get("Content-Type"), "text/csv; charset=utf-8")
	records := st.Must(csv.NewReader(bytes.NewReader(response.Body)).ReadAll())
	equal(t, "the reason", records[1][slices.Index(records[0], "reason")], "'=HYPERLINK(1)")
}

func checkBadParameters(t *testing.T, w world) {
	foreign := read[rowPage](w, "/v1/audit/objects?limit=1").NextPageToken
	for path, name := range map[string]string{
		"objects?since=yesterday": "since", "objects?until=31/01/2026": "until", "objects?since=2026-02-30": "since",
		"objects?since=2026-02-01&until=2026-01-01": "until", "export?until=9999-12-31T23:59:59-05:00": "until",
		"objects?outcome=Gone": "outcome", "objects?state=Done": "state", "objects?label=ticket": "label", "objects?name=": "name",
		"objects?name=%00": "name", "objects?user=a&user=b": "user", "objects?names=web": "names", "objects?limit=1001": "limit",
		"objects?pageToken=abc": "pageToken", "objects?kind=Pod&pageToken=" + foreign: "pageToken", "entries?pageToken=" + foreign: "pageToken",
		"export?format=xlsx": "format", "export?limit=5": "limit", "entries?start=-1": "start", "checkpoint?size=1": "size",
		"consistency": "from", "consistency?from=3&to=2": "from", "consistency?from=1&to=99999": "to",
	} {
		problem := w.auditor.Do(t, http.MethodGet, "/v1/audit/"+path, nil).Problem(t, http.StatusBadRequest, deletion.CodeInvalidRequest)
		if !strings.HasPrefix(problem.Detail, name+":") && !strings.HasSuffix(problem.Detail, strconv.Quote(name)) {
			t.Errorf("%s: %q does not name %s", path, problem.Detail, name)
		}
	}
}
