package e2e

import (
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"testing"
	"time"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestRecordsReadTheSameAfterARestart(t *testing.T) {
	t.Parallel()
	for name, sqlite := range map[string]bool{"Postgres": false, "SQLite": true} {
		t.Run(name, func(t *testing.T) {
			w := setupOn(t, sandboxtest.Shared(t), cascadetest.Options{SQLite: sqlite})
			deployment, _, _ := w.Deployment(t, w.ns, "web")
			request := cascadetest.Targets(deployment)
			request.Reason, request.Labels = "Shop is retired ✓\nfor good", map[string]string{"ticket": "OPS-142"}
			done := w.admin.Delete(t, request)
			later, held := w.ConfigMap(t, w.ns, "later"), w.ConfigMap(t, w.ns, "held", sandboxtest.Finalizers(hold))
			saved := w.admin.Preview(t, cascadetest.Targets(later))
			blocked, _ := w.admin.BlockedOn(t, w.admin.Begin(t, impatient("", held)).ID, deletion.WaitFinalizer, held)

			read := func() []string {
				paths := []string{"", "/" + done.ID, "/" + done.ID + "/plan", "/" + done.ID + "/results", "/" + done.ID + "/events", "/" + saved.ID, "/" + blocked.ID}
				return deletion.Each(paths, func(path string) string {
					response := w.admin.Do(t, http.MethodGet, "/v1/deletions"+path, nil)
					equal(t, "status of "+path, response.Status, http.StatusOK)
					return string(response.Body)
				})
			}
			before := read()
			w.server.Kill()
			w.server.Restart(t)
			equal(t, "records", read(), before)

			w.Release(t, held)
			w.admin.Await(t, blocked.ID, deletion.StateSucceeded)
			wantOutcome(t, w.admin.Execute(t, saved.ID), deletion.OutcomeDeleted, later)
			w.server.Stop(t)
		})
	}
}

func TestWithoutTheDatabaseNothingIsDeleted(t *testing.T) {
	w := setupAlone(t, sandbox.Options{ShareCluster: true})
	victim := w.ConfigMap(t, w.ns, "victim")
	saved := w.admin.Preview(t, cascadetest.Targets(victim))
	w.StopPostgres()

	for _, response := range []cascadetest.Response{
		w.admin.Submit(t, cascadetest.Targets(victim)),
		w.admin.With("Idempotency-Key", "k").Submit(t, cascadetest.Targets(victim)),
		w.admin.Act(t, saved.ID, "execute", nil),
		w.admin.Do(t, http.MethodGet, "/v1/deletions", nil),
		w.admin.Do(t, http.MethodGet, "/readyz", nil),
	} {
		response.Problem(t, http.StatusServiceUnavailable, deletion.CodeStoreUnavailable)
		if response.Header.Get("Retry-After") == "" {
			t.Error("a 503 lacks Retry-After")
		}
	}
	equal(t, "/healthz", w.admin.Do(t, http.MethodGet, "/healthz", nil).Status, http.StatusOK)

	check(t, w.StartPostgres(t.Context()))
	sandboxtest.Eventually(t, "readiness", func() bool { return w.admin.Do(t, http.MethodGet, "/readyz", nil).Status == http.StatusOK })
	w.admin.Delete(t, cascadetest.Targets(w.ConfigMap(t, w.ns, "next")))
	w.MustBeUntouched(t, victim)
	equal(t, "records", len(list(t, w.admin, "")), 1)
}

func TestListsFilterAndPage(t *testing.T) {
	w := setup(t)
	bo, auditor := w.server.Admin(t), w.server.User(t, deletion.GroupAuditors)
	deployment, replicaSet, _ := w.Deployment(t, w.ns, "web")
	labelled := cascadetest.Targets(deployment)
	labelled.Labels = map[string]string{"ticket": "OPS 1&2=3%"}
	first := w.admin.Delete(t, labelled)
	elsewhere := w.Namespace(t)
	second := bo.Delete(t, cascadetest.Targets(w.ConfigMap(t, elsewhere, "x")))
	saved := bo.Preview(t, cascadetest.Targets(w.ConfigMap(t, elsewhere, "y")))
	moment := url.QueryEscape(second.CreatedAt.Format(time.RFC3339Nano))

	for query, want := range map[string][]string{
		"":                                     {second.ID, first.ID},
		"state=succeeded":                      {second.ID, first.ID},
		"state=Planned":                        {saved.ID},
		"state=Blocked":                        {},
		"user=" + bo.User:                      {second.ID},
		"cluster=default":                      {second.ID, first.ID},
		"namespace=" + w.ns:                    {first.ID},
		"kind=pod":                             {first.ID},
		"name=" + replicaSet.GetName():         {first.ID},
		"kind=Pod&name=web":                    {},
		"name=%25":                             {},
		"name=" + url.QueryEscape("' OR ''='"): {},
		"label=" + url.QueryEscape("ticket=OPS 1&2=3%"): {first.ID},
		"since=" + moment:  {second.ID},
		"until=" + moment:  {first.ID},
		"since=2000-01-01": {second.ID, first.ID},
	} {
		equal(t, "?"+query, list(t, auditor, query), want)
	}
	equal(t, "bo's own", list(t, bo, ""), []string{second.ID})
	equal(t, "another's, by filter", list(t, bo, "user="+w.admin.User), []string{})

	for _, name := range []string{"since", "until", "state", "limit", "label", "pageToken", "colour"} {
		problem := auditor.Do(t, http.MethodGet, "/v1/deletions?"+name+"=yesterday", nil).Problem(t, http.StatusBadRequest, deletion.CodeInvalidRequest)
		mustContain(t, "the problem", problem.Detail, name)
	}
}

func TestALargeDeletionIsReadInPages(t *testing.T) {
	t.Parallel()
	w := setupOn(t, sandboxtest.Shared(t), cascadetest.Options{Binary: cascadetest.Binary(t)})
	owner := w.ConfigMap(t, w.ns, "owner")
	want := []string{"owner"}
	for i := range deletion.MaxPageSize + 10 {
		want = append(want, w.ConfigMap(t, w.ns, fmt.Sprintf("dependent-%d", i), sandboxtest.OwnedBy(owner, true)).GetName())
	}
	slices.Sort(want)
	saved := w.admin.Preview(t, cascadetest.Targets(owner))
	path := "/v1/deletions/" + saved.ID
	rest := func(d deletion.Deletion) []string {
		equal(t, "items in the record", len(d.Plan.Items), deletion.MaxPageSize)
		items := slices.Concat(d.Plan.Items, pages[deletion.Item](t, w.admin, path+"/plan?limit=3", d.Plan.NextPageToken))
		return slices.Sorted(slices.Values(deletion.Each(items, func(item deletion.Item) string { return item.Object.Name })))
	}
	equal(t, "the saved plan", rest(saved), want)

	d := w.admin.Execute(t, saved.ID)
	equal(t, "the executed plan", rest(d), want)
	results := slices.Concat(d.Results.Items, pages[deletion.Result](t, w.admin, path+"/results?limit=3", d.Results.NextPageToken))
	equal(t, "results", slices.Sorted(slices.Values(deletion.Each(results, func(r deletion.Result) string { return r.Object.Name }))), want)
	equal(t, "orphans", len(pages[deletion.Item](t, w.admin, path+"/plan?fate=Orphan", "")), 0)
	equal(t, "deleted", len(pages[deletion.Result](t, w.admin, path+"/results?outcome=Deleted&limit=400", "")), len(want))
}
