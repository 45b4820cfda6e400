package e2e

import (
	"net/http"
	"sync"
	"testing"
	"time"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/service/deletion"
)

func TestAnIdempotencyKeyGivesOneDeletionOverAllReplicas(t *testing.T) {
	w := setup(t)
	replica := w.replica(t)
	keyed := w.admin.With("Idempotency-Key", "teardown-1")
	request := deletion.Request{Targets: []deletion.Target{{Kind: "cm", Namespace: w.ns, Name: "x"}}}
	// An error does not bind the key.
	keyed.Submit(t, request).Problem(t, http.StatusNotFound, deletion.CodeNotFound)
	w.ConfigMap(t, w.ns, "x")

	responses := make([]cascadetest.Response, 12)
	var senders sync.WaitGroup
	for i := range responses {
		senders.Go(func() { responses[i] = keyed.Via([]*cascadetest.Server{w.server, replica}[i%2]).Submit(t, request) })
	}
	senders.Wait()
	ids := list(t, w.admin, "")
	equal(t, "deletions", len(ids), 1)
	firsts := 0
	for _, response := range responses {
		if response.Status == http.StatusConflict {
			response.Problem(t, http.StatusConflict, deletion.CodeInFlight)
			equal(t, "Retry-After", response.Header.Get("Retry-After"), "1")
			continue
		}
		equal(t, "id", response.Deletion(t, http.StatusAccepted).ID, ids[0])
		if response.Header.Get("Idempotent-Replayed") == "" {
			firsts++
		}
	}
	equal(t, "answers that were not replays", firsts, 1)

	done := w.admin.Await(t, ids[0], deletion.StateSucceeded)
	successor := w.ConfigMap(t, w.ns, "x")
	again := keyed.Via(replica).Submit(t, request)
	equal(t, "the replay", again.Deletion(t, http.StatusAccepted), done)
	equal(t, "Idempotent-Replayed", again.Header.Get("Idempotent-Replayed"), "true")
	other := request
	other.Reason = "another request"
	keyed.Submit(t, other).Problem(t, http.StatusUnprocessableEntity, deletion.CodeIdempotencyMismatch)
	keyed.Act(t, done.ID, "replay", nil).Problem(t, http.StatusUnprocessableEntity, deletion.CodeIdempotencyMismatch)
	w.MustBeUntouched(t, successor)

	bo := w.server.Admin(t).With("Idempotency-Key", "teardown-1")
	wantOutcome(t, bo.Delete(t, request), deletion.OutcomeDeleted, successor)
}

func TestReplicasShareEachCallersRateLimit(t *testing.T) {
	const limit = 3
	w := setup(t, "--rate-limit=3")
	replicas := []*cascadetest.Server{w.server, w.replica(t)}
	greedy := w.server.User(t)

	began, served, limited := time.Now().Unix(), int64(0), 0
	for i := 0; limited < 30; i++ {
		response := greedy.Via(replicas[i%2]).Do(t, http.MethodGet, "/v1/whoami", nil)
		if response.Status == http.StatusOK {
			served++
		} else {
			limited++
			response.Problem(t, http.StatusTooManyRequests, deletion.CodeRateLimited)
			equal(t, "Retry-After", response.Header.Get("Retry-After"), "1")
		}
		if seconds := time.Now().Unix() - began + 1; served > limit*seconds || seconds > 120 {
			t.Fatalf("%d requests were served and %d limited within %d seconds", served, limited, seconds)
		}
	}
	equal(t, "another caller", w.admin.Do(t, http.MethodGet, "/v1/whoami", nil).Status, http.StatusOK)
}
