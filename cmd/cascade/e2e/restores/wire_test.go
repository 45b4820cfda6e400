package restores

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/client-go/rest"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
	"github.com/cascade/cascade/store/storetest"
)

// wire stands between a server and the sandbox's API server, and shows a test each request before it goes on.
type wire struct {
	// tap may return false to lose the request.
	tap atomic.Pointer[func(*http.Request) bool]
	// cutAt, unless it is 0, is the number of bytes after which an answer with whole objects breaks off.
	cutAt atomic.Int64
}

func setupWired(t *testing.T, options cascadetest.Options) (world, *wire) {
	t.Helper()
	config := sandboxtest.Shared(t).Config()
	proxy := httputil.NewSingleHostReverseProxy(storetest.Must(url.Parse(config.Host)))
	proxy.Transport, proxy.FlushInterval, proxy.ErrorLog = storetest.Must(rest.TransportFor(config)), -1, log.New(io.Discard, "", 0)
	var tapped wire
	front := httptest.NewServer(http.HandlerFunc(func(rw http.ResponseWriter, r *http.Request) {
		if tap := tapped.tap.Load(); tap != nil && !(*tap)(r) {
			http.Error(rw, "lost", http.StatusBadGateway)
			return
		}
		proxy.ServeHTTP(rw, r)
	}))
	proxy.ModifyResponse = func(r *http.Response) error {
		if limit := tapped.cutAt.Load(); limit > 0 && readsWhole(r.Request) {
			r.Body = http.MaxBytesReader(nil, r.Body, limit)
		}
		return nil
	}
	t.Cleanup(front.Close)
	kubeconfig := filepath.Join(t.TempDir(), "kubeconfig")
	storetest.Check(t, os.WriteFile(kubeconfig, fmt.Appendf(nil, `
current-context: default
contexts: [{name: default, context: {cluster: default}}]
clusters: [{name: default, cluster: {server: %q}}]
`, front.URL), 0o600))
	options.Kubeconfig = kubeconfig
	return setup(t, options), &tapped
}

func (w *wire) watch(tap func(*http.Request) bool) { w.tap.Store(&tap) }

// family makes an owner and its dependents, and returns the owner first.
func (w world) family(t *testing.T, name string, dependents int) []object {
	t.Helper()
	family := []object{w.ConfigMap(t, w.ns, name)}
	for i := range dependents {
		family = append(family, w.ConfigMap(t, w.ns, fmt.Sprint(name, "-", i), sandboxtest.OwnedBy(family[0], false)))
	}
	return family
}

var plainKinds = regexp.MustCompile(`/(configmaps|widgets)(/|$)`)

// readsWhole reports whether a request asks for whole ConfigMaps or Widgets, as only a capture does.
func readsWhole(r *http.Request) bool {
	return r.Method == http.MethodGet && plainKinds.MatchString(r.URL.Path) && r.Header.Get("Accept") == "application/json"
}

// history returns a deletion's entries in the audit log.
func (w world) history(t *testing.T, id string) []ledger.Entry {
	t.Helper()
	response := w.server.User(t, deletion.GroupAuditors).Do(t, http.MethodGet, "/v1/deletions/"+id+"/receipt", nil)
	return deletion.Each(cascadetest.Decode[deletion.Receipt](t, response, http.StatusOK).Entries, func(e deletion.ReceiptEntry) ledger.Entry {
		return storetest.Must(ledger.Decode(e.Data))
	})
}

func (w world) count(t *testing.T, id string, matches func(ledger.Entry) bool) (n int) {
	t.Helper()
	for _, entry := range w.history(t, id) {
		if matches(entry) {
			n++
		}
	}
	return n
}

func TestLargeCascades(t *testing.T) {
	t.Parallel()
	w, wire := setupWired(t, cascadetest.Options{Binary: cascadetest.Binary(t)})
	single, few, many := w.family(t, "single", 0), w.family(t, "few", 17), w.family(t, "many", 1000)
	crd, apiVersion := w.WidgetCRD(t)
	scattered := []object{crd}
	for i := range 21 {
		namespace := w.Create(t, "v1", "Namespace", "", fmt.Sprint(w.ns, "-", i))
		scattered = append(scattered, w.Create(t, apiVersion, "Widget", namespace.GetName(), "a"))
	}
	var gets, pages atomic.Int32
	wire.watch(func(r *http.Request) bool {
		if readsWhole(r) && r.URL.Query().Has("limit") {
			pages.Add(1)
		} else if readsWhole(r) {
			gets.Add(1)
		}
		return true
	})
	var last string
	for _, c := range []struct {
		name        string
		family      []object
		gets, pages int32
	}{
		{"one object costs one GET", single, 1, 0},
		{"a few among many cost no list", few, 18, 0},
		{"many namespaces cost one list", scattered, 0, 1},
		{"many objects cost pages", many, 0, 3},
	} {
		t.Run(c.name, func(t *testing.T) {
			last = remove(t, w.admin, c.family[0])
			equal(t, "objects kept", w.admin.Get(t, last).Snapshots.Objects, len(c.family))
			equal(t, "GETs and pages", [2]int32{gets.Swap(0), pages.Swap(0)}, [2]int32{c.gets, c.pages})
		})
	}

	wire.tap.Store(nil)
	keyed := w.admin.With("Idempotency-Key", "large")
	r := restore(t, keyed, last)
	equal(t, "restored", r.Summary.Restored, len(many))
	equal(t, "results on record", len(w.recorded(t, last, r.ID).Items), len(many))
	equal(t, "a retry", restore(t, keyed, last), r)
}

// recorded returns a restore's last entry in the log, with the results of all its entries.
func (w world) recorded(t *testing.T, id, restoreID string) (r deletion.Restoration) {
	t.Helper()
	for _, entry := range w.history(t, id) {
		if part := entry.Restoration; part != nil && part.ID == restoreID {
			part.Items = append(r.Items, part.Items...)
			r = *part
		}
	}
	return r
}

func TestInterruptions(t *testing.T) {
	t.Parallel()
	w, wire := setupWired(t, cascadetest.Options{})

	t.Run("nothing is deleted until its snapshot is committed, and none is taken after", func(t *testing.T) {
		family := w.family(t, "captured", 3)
		var deletes atomic.Int32
		wire.watch(func(r *http.Request) bool {
			if r.Method == http.MethodDelete && !isDryRun(r) {
				deletes.Add(1)
			}
			return !readsWhole(r)
		})
		id := w.admin.Begin(t, cascadetest.Targets(family[0])).ID
		w.admin.Until(t, id, "the cause to be shown", func(d deletion.Deletion) bool { return len(d.Blockers) > 0 })
		equal(t, "DELETEs while nothing could be read", deletes.Load(), 0)

		// The owner's DELETE gets through, and then the server dies.
		wire.watch(func(r *http.Request) bool {
			return deletes.Load() == 0 && (r.Method != http.MethodDelete || deletes.Add(1) == 1)
		})
		w.WaitGone(t, family[0])
		w.server.Kill()
		w.WaitGone(t, family...)
		wire.tap.Store(nil)
		w.server.Restart(t)
		equal(t, "objects kept", w.admin.Await(t, id, deletion.StateSucceeded).Snapshots.Objects, 4)
		equal(t, "entries with digests", w.count(t, id, func(e ledger.Entry) bool { return len(e.SnapshotDigests) > 0 }), 1)
		w.mustMatch(t, restore(t, w.admin, id), family...)
	})

	t.Run("an object that takes a target's name is not kept in its place", func(t *testing.T) {
		target := w.ConfigMap(t, w.ns, "replaced")
		var replaced atomic.Bool
		wire.watch(func(r *http.Request) bool { return !readsWhole(r) || replaced.Load() })
		id := w.admin.Begin(t, cascadetest.Targets(target)).ID
		w.Delete(t, target, "")
		w.ConfigMap(t, w.ns, "replaced")
		replaced.Store(true)
		// On a slow machine the plan is checked again first, and found stale.
		d := w.admin.Until(t, id, "its end", func(d deletion.Deletion) bool { return d.Done })
		equal(t, "objects kept", d.Snapshots.Objects, 0)
	})

	t.Run("a page that is too large to arrive is read in smaller ones", func(t *testing.T) {
		w := w
		w.ns = w.Namespace(t)
		family := w.family(t, "paged", 60)
		wire.watch(func(r *http.Request) bool {
			r.Header.Del("Accept-Encoding")
			return true
		})
		wire.cutAt.Store(int64(30 * len(storetest.Must(family[1].MarshalJSON()))))
		defer wire.cutAt.Store(0)
		id := remove(t, w.admin, family[0])
		equal(t, "objects kept", w.admin.Get(t, id).Snapshots.Objects, len(family))
	})

	t.Run("a restore that was killed is finished by a repeat", func(t *testing.T) {
		w := w
		w.ns = w.Namespace(t)
		family := w.family(t, "killed", 40)
		family[0] = w.own(t, family[0], family[1])
		originals := append([]object{w.namespace(t)}, family...)
		id := remove(t, w.admin, w.namespace(t))

		var creates atomic.Int32
		midway, dead := make(chan struct{}), make(chan struct{})
		wire.watch(func(r *http.Request) bool {
			if !createsConfigMap(r) {
				return true
			}
			n := creates.Add(1)
			if n == 20 {
				close(midway)
			}
			if n >= 20 {
				<-dead
			}
			return n < 20
		})
		answered := make(chan error, 1)
		go func() { answered <- post(t.Context(), w.admin, "/v1/deletions/"+id+"/restore", nil) }()
		<-midway
		sandboxtest.Eventually(t, "the first creates", func() bool { return len(w.List(t, "v1", "ConfigMap", w.ns)) == 19+1 })
		w.server.Kill()
		close(dead)
		if <-answered == nil {
			t.Fatal("the restore was answered")
		}
		wire.tap.Store(nil)
		w.server.Restart(t)

		equal(t, "intents on record", len(w.admin.Get(t, id).Actions), 1)
		storetest.Must(w.database(t).Exec(t.Context(), "UPDATE running_restores SET expires_at = 1"))
		killed := follow(t, w.admin, "/v1/deletions/"+id+"/restore?wait=60s")
		equal(t, "the killed restore", killed.State, deletion.RestorationInterrupted)
		r := restore(t, w.admin, id)
		equal(t, "summary", r.Summary, deletion.RestoreSummary{Total: 44, AlreadyRestored: 20, Restored: 22, Skipped: 2})
		w.collect(t)
		w.mustMatch(t, r, originals...)
		logged := w.recorded(t, id, r.ID)
		equal(t, "the results on record", outcomes(logged), outcomes(r))
		logged.Items = r.Items
		equal(t, "the last entry", logged, r)
		equal(t, "who asked", logged.Actor, w.admin.User)
	})

	t.Run("a cluster that goes down ends a restore, which is recorded", func(t *testing.T) {
		family := w.family(t, "outage", 50)
		id := remove(t, w.admin, family[0])
		wire.watch(func(*http.Request) bool { return false })
		w.admin.Act(t, id, "restore", nil).Problem(t, http.StatusServiceUnavailable, deletion.CodeClusterUnavailable)
		equal(t, "intents on record", len(w.admin.Get(t, id).Actions), 0)

		var down atomic.Bool
		wire.watch(func(r *http.Request) bool { return !down.Load() && (!createsConfigMap(r) || !down.Swap(true)) })
		r := restore(t, w.admin, id)
		wantRestored(t, r, family[0])
		want(t, r, deletion.RestoreFailed, http.StatusServiceUnavailable, "not available", family[1:]...)
		equal(t, "results on record", outcomes(w.recorded(t, id, r.ID)), outcomes(r))
		wire.tap.Store(nil)
		w.mustMatch(t, restore(t, w.admin, id), family...)
	})

	t.Run("two replicas restore at once", func(t *testing.T) {
		family := w.family(t, "raced", 30)
		family[0] = w.own(t, family[0], family[1])
		id := remove(t, w.admin, family[0])
		// Each has found the first name free before either takes it.
		var creates atomic.Int32
		both := make(chan struct{})
		wire.watch(func(r *http.Request) bool {
			if createsConfigMap(r) {
				if creates.Add(1) == 2 {
					close(both)
				}
				<-both
			}
			return true
		})
		var results [2]deletion.Restoration
		var running sync.WaitGroup
		for i, caller := range []cascadetest.Caller{w.admin, w.admin.Via(cascadetest.Start(t, w.Env, w.server.Options))} {
			running.Go(func() {
				if err := post(t.Context(), caller, "/v1/deletions/"+id+"/restore", &results[i]); err != nil {
					t.Error(err)
				}
			})
		}
		running.Wait()
		w.collect(t)
		for _, r := range results {
			equal(t, "objects back", r.Summary.Restored+r.Summary.AlreadyRestored, len(family))
			w.mustMatch(t, r, family...)
		}
		equal(t, "objects created", results[0].Summary.Restored+results[1].Summary.Restored, len(family))
	})
}

func createsConfigMap(r *http.Request) bool {
	return r.Method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/configmaps")
}

func isDryRun(r *http.Request) bool {
	body := storetest.Must(io.ReadAll(r.Body))
	r.Body = io.NopCloser(bytes.NewReader(body))
	return bytes.Contains(body, []byte("dryRun"))
}

// post is for a call beside the test's own goroutine, or one that is meant to break.
func post(ctx context.Context, c cascadetest.Caller, path string, into *deletion.Restoration) error {
	request := storetest.Must(http.NewRequestWithContext(ctx, http.MethodPost, c.URL+path, nil))
	request.Header.Set("Authorization", "Bearer "+c.Token)
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	return json.NewDecoder(response.Body).Decode(&into)
}
