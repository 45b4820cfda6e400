package cluster

import (
	"context"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

func TestMain(m *testing.M) { sandboxtest.Main(m, sandbox.Options{NoPostgres: true, AuditLog: true}) }

var admin = deletion.Caller{User: "root", Groups: []string{"system:masters"}}

// rig is a Cluster whose requests pass through a wire on their way to a sandbox.
type rig struct {
	*Cluster
	env  *sandboxtest.Env
	wire *wire
}

func newRig(t *testing.T) rig {
	t.Helper()
	t.Parallel()
	return rigOn(t, sandboxtest.Shared(t))
}

func rigOn(t *testing.T, env *sandboxtest.Env) rig {
	return rigWith(t, env, env.Config(), Options{Impersonate: true})
}

func rigWith(t *testing.T, env *sandboxtest.Env, cfg *rest.Config, options Options) rig {
	t.Helper()
	w := &wire{}
	cfg.Wrap(func(next http.RoundTripper) http.RoundTripper {
		w.next = next
		return w
	})
	return rig{must(New("test", cfg, options))(t), env, w}
}

// watch runs the index for the rest of the test, and waits until it answers for every built-in kind.
func (r rig) watch(t *testing.T) {
	t.Helper()
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { r.Run(ctx) })
	t.Cleanup(func() {
		cancel()
		running.Wait()
	})
	r.waitHealthy(t)
}

// waitHealthy disregards custom kinds, which other tests add and break.
func (r rig) waitHealthy(t *testing.T) {
	t.Helper()
	sandboxtest.Eventually(t, "a healthy index", func() bool {
		health := r.Info().Index
		return health.Synced && !slices.ContainsFunc(health.Unhealthy, func(name string) bool { return !strings.HasSuffix(name, ".example.com") })
	})
}

func (r rig) indexed(obj *unstructured.Unstructured) *plan.Object {
	found := r.Guess(refOf(obj))
	if found == nil || found.UID != obj.GetUID() {
		return nil
	}
	return found
}

// object reads an object that must exist.
func (r rig) object(t *testing.T, obj *unstructured.Unstructured) *plan.Object {
	t.Helper()
	resource := must(r.Resolve(t.Context(), obj.GetAPIVersion(), obj.GetKind()))(t)
	found := must(r.Get(t.Context(), resource, obj.GetNamespace(), obj.GetName()))(t)
	if found == nil || found.UID != obj.GetUID() {
		t.Fatalf("Get(%s) = %v", obj.GetName(), found)
	}
	return found
}

// aged returns the object as if it had been made long ago, so that a cached read need not go live for it.
func aged(obj *plan.Object) *plan.Object {
	old := *obj
	old.Created = old.Created.Add(-time.Hour)
	return &old
}

// dependents returns the sorted names of an owner's dependents, and what was unread.
func (r rig) dependents(t *testing.T, consistency deletion.Consistency, owner *plan.Object) (found []string, unread []plan.Unread) {
	t.Helper()
	check(t, r.Read(t.Context(), consistency, []*plan.Object{owner}, func(v plan.View) error {
		found, unread = names(v.Dependents(owner)), v.Unread()
		return nil
	}))
	return found, unread
}

func names(objects []*plan.Object) []string {
	all := make([]string, len(objects))
	for i, obj := range objects {
		all[i] = obj.Name
	}
	slices.Sort(all)
	return all
}

// unreadIn returns what is unread of one API group.
func unreadIn(unread []plan.Unread, apiVersion string) []plan.Unread {
	return slices.DeleteFunc(slices.Clone(unread), func(u plan.Unread) bool { return u.GroupVersion.String() != apiVersion })
}

// wire records requests, and lets a test disturb them.
type wire struct {
	next http.RoundTripper

	mu      sync.Mutex
	sent    []*http.Request
	watches []context.CancelFunc
	fault   fault
}

// fault may answer a request in the server's place. With two nils it lets the request pass.
type fault func(*http.Request) (*http.Response, error)

func (w *wire) RoundTrip(req *http.Request) (*http.Response, error) {
	w.mu.Lock()
	w.sent = append(w.sent, req)
	if isWatch(req) {
		ctx, cut := context.WithCancel(req.Context())
		req, w.watches = req.WithContext(ctx), append(w.watches, cut)
	}
	disturb := w.fault
	w.mu.Unlock()
	if disturb != nil {
		if resp, err := disturb(req); resp != nil || err != nil {
			return resp, err
		}
	}
	return w.next.RoundTrip(req)
}

func (w *wire) inject(f fault) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.fault = f
}

func (w *wire) cutWatches() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, cut := range w.watches {
		cut()
	}
	w.watches = nil
}

// take returns the matching requests among those sent since the last take.
func (w *wire) take(match func(*http.Request) bool) []*http.Request {
	w.mu.Lock()
	defer w.mu.Unlock()
	sent := w.sent
	w.sent = nil
	return slices.DeleteFunc(sent, func(req *http.Request) bool { return !match(req) })
}

func anyRequest(*http.Request) bool { return true }

func isWatch(req *http.Request) bool { return req.URL.Query().Has("watch") }

// isList leaves out the lists of one object that look into a late read.
func isList(req *http.Request) bool {
	return req.URL.Query().Has("limit") && req.URL.Query().Get("limit") != "1"
}

func listOf(resource string) func(*http.Request) bool {
	return func(req *http.Request) bool { return isList(req) && strings.HasSuffix(req.URL.Path, "/"+resource) }
}

// hang leaves the matching requests unanswered.
func hang(match func(*http.Request) bool) fault {
	return func(req *http.Request) (*http.Response, error) {
		if !match(req) {
			return nil, nil
		}
		<-req.Context().Done()
		return nil, req.Context().Err()
	}
}

func must[T any](value T, err error) func(testing.TB) T {
	return func(t testing.TB) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantCode(t *testing.T, err error, code deletion.Code, words ...string) {
	t.Helper()
	if deletion.CodeOf(err) != code {
		t.Fatalf("got error %v (%s), want %s", err, deletion.CodeOf(err), code)
	}
	for _, word := range words {
		if !strings.Contains(err.Error(), word) {
			t.Errorf("%q does not mention %s", err, word)
		}
	}
}

func wantNames(t *testing.T, what string, got []string, want ...string) {
	t.Helper()
	if !slices.Equal(got, want) {
		t.Errorf("%s = %v, want %v", what, got, want)
	}
}
