package e2e

import (
	"encoding/json"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/docs"
	"github.com/cascade/cascade/service/deletion"
)

// Everyone here may do anything in the cluster, so only Cascade's own roles tell them apart.
func TestEveryRouteAsEveryRole(t *testing.T) {
	w := setupProduction(t)
	requester, second := w.admin, w.server.User(t, deletion.GroupApprovers)
	roles := []cascadetest.Caller{w.server.Admin(t), requester, w.server.Admin(t, deletion.GroupApprovers), w.server.Admin(t, deletion.GroupAuditors)}
	names := []string{"stranger", "requester", "approver", "auditor"}

	// Each of these makes a deletion in some state, and returns its id and the body to send.
	made := 0
	target := func(options ...sandboxtest.Option) object {
		made++
		return w.ConfigMap(t, w.ns, "x"+strconv.Itoa(made), options...)
	}
	none := func() (string, any) { return "", nil }
	preview := func() (string, any) {
		request := withTicket(target())
		request.DryRun = true
		return "", request
	}
	planned := func() (string, any) { return requester.Preview(t, withTicket(target())).ID, nil }
	awaiting := func() (string, any) { return requester.Begin(t, withTicket(target())).ID, nil }
	approved := func(request deletion.Request) string {
		return second.Act(t, requester.Begin(t, request).ID, "approve", nil).Deletion(t, http.StatusAccepted).ID
	}
	blocked := func() (string, any) {
		held := target(sandboxtest.Finalizers(hold))
		request := withTicket(held)
		request.TimeoutSeconds = new(int64(1))
		d, _ := requester.BlockedOn(t, approved(request), deletion.WaitFinalizer, held)
		return d.ID, deletion.UnblockRequest{UID: held.GetUID(), Finalizer: hold, Reason: "A test"}
	}
	done := func() (string, any) {
		x := target()
		id := requester.Await(t, approved(withTicket(x)), deletion.StateSucceeded).ID
		w.ConfigMap(t, w.ns, x.GetName())
		return id, nil
	}
	restored := func() (string, any) {
		id, _ := done()
		requester.Act(t, id, "restore", nil)
		return id, nil
	}
	outsideProduction := requester.Delete(t, cascadetest.Targets(w.ConfigMap(t, w.Namespace(t), "x"))).ID
	unreviewed := func() (string, any) { return outsideProduction, nil }

	everyone, readers, auditors := [4]int{200, 200, 200, 200}, [4]int{404, 200, 200, 200}, [4]int{403, 403, 403, 200}
	tried := map[string]bool{}
	for _, c := range []struct {
		route   string
		arrange func() (string, any)
		want    [4]int
	}{
		{"POST /v1/deletions", preview, everyone},
		{"GET /v1/deletions", none, everyone},
		{"GET /v1/leftovers", none, everyone},
		{"GET /v1/clusters", none, everyone},
		{"GET /v1/whoami", none, everyone},
		{"GET /v1/deletions/{id}", awaiting, readers},
		{"GET /v1/deletions/{id}", planned, [4]int{404, 200, 404, 200}},
		{"GET /v1/deletions/{id}", unreviewed, [4]int{404, 200, 404, 200}},
		{"GET /v1/deletions/{id}/plan", done, readers},
		{"GET /v1/deletions/{id}/results", done, readers},
		{"GET /v1/deletions/{id}/events", done, readers},
		{"GET /v1/deletions/{id}/receipt", done, [4]int{404, 200, 403, 200}},
		{"POST /v1/deletions/{id}/execute", planned, [4]int{404, 202, 404, 403}},
		{"POST /v1/deletions/{id}/approve", awaiting, [4]int{404, 403, 202, 403}},
		{"POST /v1/deletions/{id}/reject", awaiting, [4]int{404, 403, 200, 403}},
		{"POST /v1/deletions/{id}/cancel", awaiting, [4]int{404, 202, 403, 403}},
		{"POST /v1/deletions/{id}/unblock", blocked, [4]int{404, 202, 403, 403}},
		{"POST /v1/deletions/{id}/replay", done, [4]int{404, 200, 403, 200}},
		{"POST /v1/deletions/{id}/restore", done, [4]int{404, 200, 403, 200}},
		{"GET /v1/deletions/{id}/restore", restored, [4]int{404, 200, 403, 200}},
		{"DELETE /v1/deletions/{id}/snapshots", done, [4]int{404, 403, 403, 200}},
		{"GET /v1/audit/objects", none, auditors},
		{"GET /v1/audit/export?format=csv", none, auditors},
		{"GET /v1/audit/entries", none, auditors},
		{"GET /v1/audit/checkpoint", none, auditors},
		{"GET /v1/audit/consistency?from=1&to=2", none, auditors},
		{"GET /v1/audit/keys", none, auditors},
		{"GET /v1/audit/coverage", none, auditors},
		{"GET /v1/audit/overrides", none, auditors},
	} {
		method, pattern, _ := strings.Cut(c.route, " ")
		route, _, _ := strings.Cut(c.route, "?")
		tried[route] = true
		id, body := c.arrange()
		path := strings.Replace(pattern, "{id}", id, 1)
		anonymous := requester
		anonymous.Token = ""
		anonymous.Do(t, method, path, body).Problem(t, http.StatusUnauthorized, deletion.CodeUnauthenticated)

		// Those who are refused go first, and must leave the deletion as it was.
		order := []int{0, 1, 2, 3}
		slices.SortStableFunc(order, func(a, b int) int { return c.want[b] - c.want[a] })
		for _, role := range order {
			var before deletion.Deletion
			if id != "" {
				before = requester.Get(t, id)
			}
			if response := roles[role].Do(t, method, path, body); response.Status != c.want[role] {
				t.Errorf("%s as the %s: got %d, want %d: %.300s", c.route, names[role], response.Status, c.want[role], response.Body)
			}
			if id != "" && c.want[role] >= http.StatusBadRequest {
				equal(t, c.route+" as the "+names[role], requester.Get(t, id), before)
			}
		}
	}

	var document struct {
		Paths map[string]map[string]json.RawMessage `json:"paths"`
	}
	check(t, json.Unmarshal(docs.OpenAPI, &document))
	for path, methods := range document.Paths {
		for method := range methods {
			if route := strings.ToUpper(method) + " " + path; strings.HasPrefix(path, "/v1/") && !tried[route] {
				t.Errorf("the table lacks %s", route)
			}
		}
	}
	equal(t, "the stranger's list", list(t, roles[0], ""), []string{})
	equal(t, "the approver lists what needed no approval", slices.Contains(list(t, roles[2], ""), outsideProduction), false)
	equal(t, "the auditor lists it", slices.Contains(list(t, roles[3], ""), outsideProduction), true)
}
