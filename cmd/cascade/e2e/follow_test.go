package e2e

import (
	"bufio"
	"encoding/json"
	"iter"
	"maps"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

// events yields a deletion's events as they arrive.
func events(t *testing.T, c cascadetest.Caller, id string) iter.Seq[deletion.Event] {
	return func(yield func(deletion.Event) bool) {
		request, err := http.NewRequestWithContext(t.Context(), http.MethodGet, c.URL+"/v1/deletions/"+id+"/events", nil)
		check(t, err)
		maps.Copy(request.Header, c.With("Authorization", "Bearer "+c.Token).Header)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		equal(t, "Content-Type", response.Header.Get("Content-Type"), "text/event-stream")
		lines := bufio.NewScanner(response.Body)
		for lines.Scan() {
			if data, ok := strings.CutPrefix(lines.Text(), "data: "); ok {
				var event deletion.Event
				check(t, json.Unmarshal([]byte(data), &event))
				if !yield(event) {
					return
				}
			}
		}
		check(t, lines.Err())
	}
}

func TestEventsAreLiveAndResumeOnAnotherReplica(t *testing.T) {
	w := setup(t)
	owner := w.ConfigMap(t, w.ns, "owner")
	held := w.ConfigMap(t, w.ns, "held", sandboxtest.OwnedBy(owner, false), sandboxtest.Finalizers(hold))
	id := w.admin.Preview(t, impatient("", owner)).ID

	var seen []deletion.Event
	for event := range events(t, w.admin.Via(w.replica(t)), id) {
		if event.ID == "" {
			equal(t, "a saved plan's state", event.State, deletion.StatePlanned)
			w.admin.Act(t, id, "execute", deletion.ExecuteRequest{Reason: "line\n\ndata: {}"}).Deletion(t, http.StatusAccepted)
			continue
		}
		if seen = append(seen, event); event.State == deletion.StateBlocked && len(event.Blockers) > 0 {
			equal(t, "the blocker", event.Blockers[0].Object.UID, held.GetUID())
			w.Release(t, held)
			break
		}
	}
	seen = slices.AppendSeq(seen, events(t, w.admin.With("Last-Event-ID", seen[len(seen)-1].ID), id))

	equal(t, "the history", slices.Collect(events(t, w.admin, id)), seen)
	last := seen[len(seen)-1]
	equal(t, "the last state", last.State, deletion.StateSucceeded)
	equal(t, "the last summary", last.Summary, deletion.ResultSummary{Total: 2, Deleted: 2})
	equal(t, "events after the last", len(slices.Collect(events(t, w.admin.With("Last-Event-ID", last.ID), id))), 0)
	w.admin.With("Last-Event-ID", "latest").Do(t, http.MethodGet, "/v1/deletions/"+id+"/events", nil).Problem(t, http.StatusBadRequest, deletion.CodeInvalidRequest)
}

func TestWaitHoldsTheAnswerUntilSomeoneIsNeeded(t *testing.T) {
	w := setup(t)
	held := w.ConfigMap(t, w.ns, "held", sandboxtest.Finalizers(hold))
	d := w.admin.Do(t, http.MethodPost, "/v1/deletions?wait=60s", impatient("", held)).Deletion(t, http.StatusAccepted)
	equal(t, "state", d.State, deletion.StateBlocked)
	path := "/v1/deletions/" + d.ID
	equal(t, "state once a wait runs out", w.admin.Do(t, http.MethodGet, path+"?wait=10ms", nil).Deletion(t, http.StatusOK).State, deletion.StateBlocked)

	elsewhere, answer := w.admin.Via(w.replica(t)), make(chan cascadetest.Response, 1)
	go func() {
		defer close(answer)
		answer <- elsewhere.Do(t, http.MethodGet, path+"?wait=60s", nil)
	}()
	unblock := deletion.UnblockRequest{UID: held.GetUID(), Finalizer: hold, Reason: "Its operator is gone"}
	equal(t, "state after unblock", w.admin.Do(t, http.MethodPost, path+"/unblock?wait=60s", unblock).Deletion(t, http.StatusAccepted).State, deletion.StateSucceeded)
	equal(t, "state on the other replica", (<-answer).Deletion(t, http.StatusOK).State, deletion.StateSucceeded)
}
