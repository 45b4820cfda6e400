package restores

import (
	"context"
	"net/http"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/cascade/cascade/api/client"
	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store/storetest"
)

func follow(t *testing.T, c cascadetest.Caller, path string) deletion.Restoration {
	t.Helper()
	return cascadetest.Decode[deletion.Restoration](t, c.Do(t, http.MethodGet, path, nil), http.StatusOK)
}

// stall lets one ConfigMap be created, and holds the others back until resume is called.
func (w *wire) stall(t *testing.T) (stalled <-chan struct{}, resume func()) {
	var creates atomic.Int32
	reached, resumed := make(chan struct{}), make(chan struct{})
	w.watch(func(r *http.Request) bool {
		if createsConfigMap(r) {
			n := creates.Add(1)
			if n == 2 {
				close(reached)
			}
			if n > 1 {
				<-resumed
			}
		}
		return true
	})
	resume = sync.OnceFunc(func() { close(resumed) })
	t.Cleanup(resume)
	return reached, resume
}

// roundTripper lets a test see a client's requests.
type roundTripper func(*http.Request) (*http.Response, error)

func (f roundTripper) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestARestoreOutlivesItsRequest(t *testing.T) {
	t.Parallel()
	w, wire := setupWired(t, cascadetest.Options{})

	t.Run("it is followed on any replica, by those who may restore", func(t *testing.T) {
		family := w.family(t, "followed", 3)
		id := remove(t, w.admin, family[0])
		path := "/v1/deletions/" + id + "/restore"
		w.admin.Do(t, http.MethodGet, path, nil).Problem(t, http.StatusNotFound, deletion.CodeNotFound)

		_, resume := wire.stall(t)
		response := w.admin.Act(t, id, "restore?wait=0s", nil)
		begun, location := cascadetest.Decode[deletion.Restoration](t, response, http.StatusAccepted), response.Header.Get("Location")
		equal(t, "state", begun.State, deletion.RestorationRunning)
		elsewhere := w.admin.Via(cascadetest.Start(t, w.Env, w.server.Options))
		sandboxtest.Eventually(t, "progress", func() bool {
			return follow(t, elsewhere, location).Summary == deletion.RestoreSummary{Total: 4, Restored: 1}
		})
		w.server.Admin(t).Do(t, http.MethodGet, location, nil).Problem(t, http.StatusNotFound, deletion.CodeNotFound)
		resume()
		r := restoration(t, elsewhere.Do(t, http.MethodGet, location+"&wait=60s", nil))
		w.mustMatch(t, r, family...)

		again := restore(t, w.admin, id)
		equal(t, "the latest", follow(t, w.admin, path), again)
		equal(t, "the earlier one", follow(t, w.admin, location), r)
		w.admin.Do(t, http.MethodGet, path+"?restoreId=unknown", nil).Problem(t, http.StatusNotFound, deletion.CodeNotFound)
	})

	t.Run("it goes on when its caller hangs up", func(t *testing.T) {
		family := w.family(t, "abandoned", 3)
		path := "/v1/deletions/" + remove(t, w.admin, family[0]) + "/restore"
		stalled, resume := wire.stall(t)
		ctx, hangUp := context.WithCancel(t.Context())
		go func() {
			<-stalled
			hangUp()
		}()
		if post(ctx, w.admin, path, nil) == nil {
			t.Fatal("the restore was answered")
		}
		resume()
		w.mustMatch(t, restoration(t, w.admin.Do(t, http.MethodGet, path+"?wait=60s", nil)), family...)
	})

	t.Run("the client follows it to its end", func(t *testing.T) {
		family := w.family(t, "awaited", 3)
		id := remove(t, w.admin, family[0])
		_, resume := wire.stall(t)
		watched := &http.Client{Timeout: 4 * time.Second, Transport: roundTripper(func(r *http.Request) (*http.Response, error) {
			if r.Method == http.MethodGet {
				resume()
			}
			return http.DefaultTransport.RoundTrip(r)
		})}
		c := storetest.Must(client.New(client.Config{Server: w.server.URL, Token: w.admin.Token, HTTPClient: watched}))
		w.mustMatch(t, *storetest.Must(c.Restore(t.Context(), id, deletion.RestoreRequest{})), family...)
	})

	t.Run("one caller's restores queue, and leave room for another's", func(t *testing.T) {
		const running, places = 2, 32
		id := remove(t, w.admin, w.family(t, "queued", 0)...)
		other, secret := w.server.Admin(t), w.Create(t, "v1", "Secret", w.ns, "other")
		otherID := remove(t, other, secret)
		var creates atomic.Int32
		resumed := make(chan struct{})
		wire.watch(func(r *http.Request) bool {
			if createsConfigMap(r) {
				creates.Add(1)
				<-resumed
			}
			return true
		})
		statuses := make(chan int, places+1)
		for range cap(statuses) {
			go func() { statuses <- w.admin.Act(t, id, "restore", deletion.RestoreRequest{DryRun: true}).Status }()
		}
		equal(t, "the first answer", <-statuses, http.StatusTooManyRequests)
		wantRestored(t, restore(t, other, otherID), secret)
		sandboxtest.Eventually(t, "two to run", func() bool { return creates.Load() >= running })
		equal(t, "restores at once", creates.Load(), running)
		close(resumed)
		for range places {
			equal(t, "a later answer", <-statuses, http.StatusOK)
		}
	})

	t.Run("a server that stops records how far it came", func(t *testing.T) {
		family := w.family(t, "stopped", 3)
		id := remove(t, w.admin, family[0])
		stalled, resume := wire.stall(t)
		location := w.admin.Act(t, id, "restore?wait=0s", nil).Header.Get("Location")
		<-stalled
		w.server.Stop(t)
		resume()
		w.server.Restart(t)

		r := restoration(t, w.admin.Do(t, http.MethodGet, location, nil))
		equal(t, "state", r.State, deletion.RestorationInterrupted)
		wantRestored(t, r, family[0])
		want(t, r, deletion.RestoreFailed, http.StatusServiceUnavailable, "Repeat it", family[1:]...)
		w.mustMatch(t, restore(t, w.admin, id), family...)
		storetest.Check(t, w.verify(t))
	})
}
