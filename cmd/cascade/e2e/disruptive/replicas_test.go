package disruptive

import (
	"fmt"
	"net/http"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"golang.org/x/sync/errgroup"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/service/deletion"
)

// newClient returns a client that outlasts any fault, for goroutines that cannot fail the test themselves.
func newClient(t *testing.T, caller cascadetest.Caller) *client.Client {
	t.Helper()
	c, err := client.New(client.Config{Server: caller.URL, Token: caller.Token, RetryFor: 3 * time.Minute})
	check(t, err)
	return c
}

// count runs a query of one number on the server's database.
func (w world) count(t *testing.T, query string) (n int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), w.server.Database)
	check(t, err)
	defer conn.Close(t.Context())
	check(t, conn.QueryRow(t.Context(), query).Scan(&n))
	return n
}

func TestSIGTERMFinishesWhatIsInFlightAndHandsOverTheRest(t *testing.T) {
	w := newWorld(t)
	quick, stuck := w.ConfigMap(t, w.ns, "quick"), w.ConfigMap(t, w.ns, "stuck")
	quickGate, stuckGate := w.proxy.gate(t, writeTo(quick)), w.proxy.gate(t, writeTo(stuck))
	quickID, stuckID := w.admin.Begin(t, targets(quick)).ID, w.admin.Begin(t, targets(stuck)).ID
	eventually(t, "both DELETEs to be in flight", func() bool { return quickGate.reached() && stuckGate.reached() })

	w.server.Signal(t, syscall.SIGTERM)
	eventually(t, "the server to stop listening", func() bool {
		answer, err := http.Get(w.server.URL + "/healthz")
		return err != nil || answer.Body.Close() != nil
	})
	quickGate.open()
	w.server.AwaitExit(t)
	equal(t, "unfinished deletions", w.count(t, "SELECT count(*) FROM work"), 1)
	equal(t, "leases that must first run out", w.count(t, "SELECT count(*) FROM work WHERE phase = 'leased'"), 0)

	next := w.replica(t)
	next.wantSuccess(t, next.admin, quickID, quick)
	next.wantSuccess(t, next.admin, stuckID, stuck)
	equal(t, "DELETEs by the next server", deletion.Each(next.proxy.written(writeTo(quick, stuck)), call.name), []string{"stuck"})
}

func TestAThousandBlockedDeletionsHoldNoWorker(t *testing.T) {
	const blocked, perObject = 1000, 20
	w := worldWith(t, cascadetest.Options{Flags: []string{"--rate-limit=0"}})
	quiet := w
	quiet.ns = w.Namespace(t)
	latency := func(round int) time.Duration {
		owner := quiet.ConfigMap(t, quiet.ns, fmt.Sprint("owner-", round))
		child := quiet.ConfigMap(t, quiet.ns, fmt.Sprint("child-", round), ownedBy(owner, true))
		request := targets(owner)
		request.PropagationPolicy = foreground // It sleeps and is woken, as the blocked ones are.
		d := quiet.wantSuccess(t, quiet.admin, quiet.admin.Begin(t, request).ID, owner, child)
		return d.FinishedAt.Sub(d.CreatedAt)
	}
	before := []time.Duration{latency(0), latency(1), latency(2)}

	var holders []object
	var submissions errgroup.Group
	submissions.SetLimit(100)
	admin := newClient(t, w.admin)
	for i := range blocked / perObject {
		holders = append(holders, w.ConfigMap(t, w.ns, fmt.Sprint("held-", i), held))
		request := impatient("", holders[i])
		request.Snapshot = new(false)
		for range perObject {
			submissions.Go(func() error {
				_, err := admin.Delete(t.Context(), request)
				return err
			})
		}
	}
	check(t, submissions.Wait())
	unfinished := func(state deletion.State, n int) func() bool {
		want := fmt.Sprintf("cascade_deletions_unfinished{state=%q} %d\n", state, n)
		return func() bool {
			return strings.Contains(string(w.admin.Do(t, http.MethodGet, "/metrics", nil).Body), want)
		}
	}
	eventually(t, "all to be Blocked", unfinished(deletion.StateBlocked, blocked))
	eventually(t, "a moment at which none has a worker", func() bool {
		return w.count(t, "SELECT count(*) FROM work WHERE phase = 'idle'") == blocked
	})

	t.Logf("a Foreground deletion took %v alone, and %v beside %d blocked ones", before, []time.Duration{latency(3), latency(4), latency(5)}, blocked)

	// Even with every worker that serves the blocked ones stuck in a read, a new deletion goes through.
	gate := w.proxy.gate(t, func(c call) bool { return strings.Contains(c.path, w.ns+"/configmaps/held-") })
	eventually(t, "their workers to be stuck", func() bool { return gate.waiting.Load() >= 32 })
	single := quiet.ConfigMap(t, quiet.ns, "single")
	quiet.wantSuccess(t, quiet.admin, quiet.admin.Begin(t, targets(single)).ID, single)
	gate.open()

	for _, holder := range holders {
		w.Release(t, holder)
	}
	eventually(t, "none to be Blocked", unfinished(deletion.StateBlocked, 0))
	succeeded, err := client.Collect(admin.List(t.Context(), deletion.Filter{Namespace: w.ns, State: deletion.StateSucceeded}))
	check(t, err)
	equal(t, "deletions that succeeded", len(succeeded), blocked)
}
