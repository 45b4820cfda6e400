package audits

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

// edit changes rows as someone would who has the database's password, and not the server's key.
func (w world) edit(statement string, args ...any) {
	w.t.Helper()
	db := st.Must(pgx.Connect(w.t.Context(), w.server.Database))
	defer db.Close(w.t.Context())
	if tag := st.Must(db.Exec(w.t.Context(), statement, args...)); tag.RowsAffected() == 0 {
		w.t.Fatalf("no row was changed by %s", statement)
	}
}

func (w world) awaitAlarms(count string) {
	w.t.Helper()
	sandboxtest.Eventually(w.t, "the metric to count "+count, func() bool {
		return strings.Contains(string(w.auditor.Do(w.t, http.MethodGet, "/metrics", nil).Body), "\ncascade_unverified_records_total "+count)
	})
}

func TestNothingRunsThatTheKeyDoesNotVouchFor(t *testing.T) {
	t.Parallel()
	policy := save(t, "rules: [{name: all, when: '\"approve\" in request.labels', effect: RequireApproval, message: Ask.}]")
	w := setup(t, cascadetest.Options{Flags: []string{"--policy", policy}})
	meant, precious := w.ConfigMap(t, w.ns, "meant"), w.ConfigMap(t, w.ns, "precious")
	other := w.server.Admin(t)

	// A saved plan gets another's targets and items, or another requester.
	mine, theirs := w.admin.Preview(t, cascadetest.Targets(meant)).ID, w.admin.Preview(t, cascadetest.Targets(precious)).ID
	w.edit("UPDATE saved_plans SET (header, items) = (SELECT header, items FROM saved_plans WHERE id = $2) WHERE id = $1", mine, theirs)
	w.admin.Act(t, mine, "execute", nil).Problem(t, http.StatusConflict, deletion.CodePlanStale)
	w.edit("UPDATE saved_plans SET header = replace(header, $2, $3) WHERE id = $1", theirs, w.admin.User, other.User)
	other.Act(t, theirs, "execute", nil).Problem(t, http.StatusConflict, deletion.CodePlanStale)
	w.awaitAlarms("2")

	// A requester makes their own deletion seem another's, to approve it.
	both := w.server.Admin(t, deletion.GroupApprovers)
	request := cascadetest.Targets(precious)
	request.Labels = map[string]string{"approve": "yes"}
	awaiting := both.Begin(t, request).ID
	w.edit("UPDATE deletions SET origin = replace(origin, $2, $3) WHERE id = $1", awaiting, both.User, other.User)
	both.Act(t, awaiting, "approve", nil).Problem(t, http.StatusInternalServerError, deletion.CodeInternal)
	w.awaitAlarms("3")

	// Someone claims another's deletion, to have its Secrets restored.
	done := w.remove("secret").ID
	w.edit("UPDATE deletions SET origin = replace(origin, $2, $3) WHERE id = $1", done, w.admin.User, other.User)
	other.Act(t, done, "restore", nil).Problem(t, http.StatusInternalServerError, deletion.CodeInternal)

	// A deletion that awaits approval is put to work without one.
	awaiting = both.Begin(t, request).ID
	w.edit("UPDATE deletions SET status = replace(status, 'AwaitingApproval', 'Running') WHERE id = $1", awaiting)
	w.edit("INSERT INTO work (id, phase, due_at) VALUES ($1, 'idle', 0)", awaiting)
	sandboxtest.Eventually(t, "the server to refuse it", func() bool { return strings.Contains(w.server.Log(), `server's key" deletion=`+awaiting) })
	w.MustBeUntouched(t, meant, precious)
}

func TestTheWorkRowCannotAddATarget(t *testing.T) {
	t.Parallel()
	w := setup(t, cascadetest.Options{})
	held, precious := w.ConfigMap(t, w.ns, "held", sandboxtest.Finalizers(sandboxtest.Hold)), w.ConfigMap(t, w.ns, "precious")
	d, _ := w.admin.BlockedOn(t, w.admin.Begin(t, cascadetest.Impatient("", held)).ID, deletion.WaitFinalizer, held)
	item := w.admin.Preview(t, cascadetest.Targets(precious)).Plan.Items[0]
	item.Reason, item.Via = deletion.ReasonSwept, []types.UID{held.GetUID()}
	w.server.Stop(t)
	w.edit("UPDATE work SET tracked = $2 WHERE id = $1", d.ID, string(st.Must(json.Marshal([]deletion.Item{item}))))
	w.Release(t, held)
	w.server.Restart(t)
	equal(t, "its results", w.admin.Await(t, d.ID, deletion.StateSucceeded).Results.Summary, deletion.ResultSummary{Total: 1, Deleted: 1})
	w.MustBeUntouched(t, precious)
}
