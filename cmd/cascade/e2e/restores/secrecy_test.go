package restores

import (
	"bytes"
	"compress/flate"
	"encoding/base64"
	"encoding/hex"
	"fmt"
	"io"
	"net/http"
	"os/exec"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/klauspost/compress/s2"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store/storetest"
)

const canary = "CanaryQ7vXw2LpZr9KdT4mYb"

// spellings returns a text as it is, in hex, and in base64 wherever it may begin.
func spellings(text string) []string {
	inHex := hex.EncodeToString([]byte(text))
	found := []string{text, inHex, strings.ToUpper(inHex)}
	for offset := range 3 {
		whole := text[offset:]
		found = append(found, base64.StdEncoding.EncodeToString([]byte(whole[:len(whole)/3*3])))
	}
	return found
}

func holds(haystack []byte, text string) bool {
	for _, once := range spellings(text) {
		for _, twice := range spellings(once) { // A Secret's data is in base64, and so are the log's entries when served.
			if bytes.Contains(haystack, []byte(twice)) {
				return true
			}
		}
	}
	return false
}

func (w world) database(t *testing.T) *pgx.Conn {
	t.Helper()
	conn := storetest.Must(pgx.Connect(t.Context(), w.server.Database))
	t.Cleanup(func() { conn.Close(t.Context()) })
	return conn
}

// dump returns every value in the database by table, and also decompressed if it can be.
func (w world) dump(t *testing.T) map[string][]byte {
	t.Helper()
	conn, dump := w.database(t), map[string][]byte{}
	listed := storetest.Must(conn.Query(t.Context(), "SELECT tablename FROM pg_tables WHERE schemaname = current_schema()"))
	for _, table := range storetest.Must(pgx.CollectRows(listed, pgx.RowTo[string])) {
		rows := storetest.Must(conn.Query(t.Context(), "SELECT * FROM "+pgx.Identifier{table}.Sanitize()))
		for rows.Next() {
			for _, value := range storetest.Must(rows.Values()) {
				dump[table] = fmt.Appendf(dump[table], "%s\n", value)
				if data, ok := value.([]byte); ok {
					inflated, _ := io.ReadAll(flate.NewReader(bytes.NewReader(data)))
					dump[table] = append(dump[table], inflated...)
					if size, err := s2.DecodedLen(data); err == nil && size < 1<<24 {
						decoded, _ := s2.Decode(nil, data)
						dump[table] = append(dump[table], decoded...)
					}
				}
			}
		}
		storetest.Check(t, rows.Err())
	}
	return dump
}

const canariesYAML = `
apiVersion: v1
kind: Secret
metadata:
  name: holder-of-the-password
  annotations: {kubectl.kubernetes.io/last-applied-configuration: '{"stringData":{"password":"%[1]s"}}'}
stringData: {password: %[1]s}
---
apiVersion: v1
kind: Pod
metadata: {name: shell}
spec: {containers: [{name: app, image: app, env: [{name: PASSWORD, value: %[1]s}]}]}
---
apiVersion: %[2]s
kind: Widget
metadata: {name: db}
password: %[1]s
`

// A policy and a schema that refuse the objects, and quote their values in doing so.
const (
	quotingPolicyYAML = `
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [secrets]}]
  validations: [{expression: "false", messageExpression: "'weak: ' + object.metadata.annotations['kubectl.kubernetes.io/last-applied-configuration']"}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`
	quotingSchema = `{"spec":{"versions":[{"name":"v1","served":true,"storage":true,
		"schema":{"openAPIV3Schema":{"type":"object","properties":{"password":{"type":"string","enum":["none"]}}}}}]}}`
)

func TestSecretValuesAreNeverReadable(t *testing.T) {
	t.Parallel()
	w := setup(t, cascadetest.Options{Flags: []string{"--log-level", "debug"}})
	auditor := w.server.Admin(t, deletion.GroupAuditors)
	crd, apiVersion := w.WidgetCRD(t)
	objects := w.Apply(t, w.ns, fmt.Sprintf(canariesYAML, canary, apiVersion))
	secret, pod, widget := objects[0], objects[1], objects[2]
	places := map[string][]byte{}
	keep := func(place string, response cascadetest.Response) cascadetest.Response {
		places[place] = append(places[place], response.Body...)
		return response
	}

	w.admin.Preview(t, cascadetest.Targets(objects...))
	id := remove(t, w.admin, objects...)
	binding := w.Apply(t, "", fmt.Sprintf(quotingPolicyYAML, w.ns))[1]
	w.Patch(t, crd, quotingSchema)
	attempt := func(request deletion.RestoreRequest) deletion.Restoration {
		return restoration(t, keep("a restoration", w.admin.Act(t, id, "restore", request)))
	}
	sandboxtest.Eventually(t, "the refusals", func() bool { return attempt(deletion.RestoreRequest{DryRun: true}).Summary.Failed == 2 })
	r := attempt(deletion.RestoreRequest{})
	want(t, r, deletion.RestoreFailed, http.StatusForbidden, "the admission policy "+w.ns+" denies it", secret)
	want(t, r, deletion.RestoreFailed, http.StatusUnprocessableEntity, "not valid at password", widget)
	w.Delete(t, binding, "")
	sandboxtest.Eventually(t, "the policy to be lifted", func() bool { r = attempt(deletion.RestoreRequest{}); return r.Summary.Failed == 1 })
	w.mustMatch(t, r, secret, pod)

	for _, path := range []string{
		"/v1/deletions", "/v1/deletions/" + id, "/v1/deletions/" + id + "/events", "/v1/deletions/" + id + "/receipt",
		"/v1/audit/objects", "/v1/audit/entries", "/v1/audit/export?format=csv", "/v1/audit/export?format=ndjson", "/metrics",
	} {
		equal(t, path, keep(path, auditor.Do(t, http.MethodGet, path, nil)).Status, http.StatusOK)
	}
	places["the server's log"] = []byte(w.server.Log())
	for table, values := range w.dump(t) {
		places["table "+table] = values
	}
	for place, values := range places {
		if holds(values, canary) {
			t.Errorf("the canary is in %s", place)
		}
	}
	// The search does find what is meant to be there, through base64 and compression, but not in a snapshot.
	for place, visible := range map[string]bool{"/v1/audit/entries": true, "table saved_plans": true, "table snapshots": false} {
		equal(t, "whether the Secret's name is in "+place, holds(places[place], secret.GetName()), visible)
	}
	equal(t, "whether there are snapshots", len(places["table snapshots"]) > 0, true)
}

func (w world) verify(t *testing.T) error {
	t.Helper()
	out, err := exec.CommandContext(t.Context(), cascadetest.Binary(t), "audit", "verify", "--database", w.server.Database, "--data-dir", w.server.DataDir).
		CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, out)
	}
	return nil
}

func TestErasure(t *testing.T) {
	t.Parallel()
	w := setup(t, cascadetest.Options{})
	auditor, conn := w.server.User(t, deletion.GroupAuditors), w.database(t)
	o, other := w.Create(t, "v1", "Secret", w.ns, "erased"), w.Create(t, "v1", "Secret", w.ns, "other")
	id, otherID := remove(t, w.admin, o), remove(t, w.admin, other)
	kept := w.admin.Get(t, id)
	equal(t, "state", kept.Snapshots.State, deletion.SnapshotsKept)
	equal(t, "lifetime", kept.Snapshots.ExpiresAt.Sub(kept.CreatedAt).Round(time.Hour), 30*24*time.Hour)
	chunks := func() (n int) {
		storetest.Check(t, conn.QueryRow(t.Context(), "SELECT count(*) FROM snapshots").Scan(&n))
		return n
	}

	path := "/v1/deletions/" + id + "/snapshots"
	w.server.Admin(t).Do(t, http.MethodDelete, path, nil).Problem(t, http.StatusNotFound, deletion.CodeNotFound)
	w.admin.Do(t, http.MethodDelete, path, nil).Problem(t, http.StatusForbidden, deletion.CodeForbidden)
	equal(t, "chunks", chunks(), 2)

	erased := auditor.Do(t, http.MethodDelete, path+"?reason=Personal+data", nil).Deletion(t, http.StatusOK)
	equal(t, "snapshots", erased.Snapshots, deletion.Snapshots{State: deletion.SnapshotsErased})
	equal(t, "the reason", erased.LastAction(deletion.ActionEraseSnapshots).Reason, "Personal data")
	equal(t, "a repeat", auditor.Do(t, http.MethodDelete, path, nil).Deletion(t, http.StatusOK), erased)
	equal(t, "chunks", chunks(), 1)
	refused(t, w.admin, id, "its snapshots were erased")
	w.mustBeAbsent(t, o)
	wantRestored(t, restore(t, w.admin, otherID), other)
	storetest.Check(t, w.verify(t))

	storetest.Must(conn.Exec(t.Context(), "UPDATE snapshots SET data = set_byte(data, 20, get_byte(data, 20) # 1)"))
	refused(t, w.admin, otherID, "its snapshots are missing, damaged, or sealed with another key")
	if w.verify(t) == nil {
		t.Error("a damaged snapshot verifies")
	}
}
