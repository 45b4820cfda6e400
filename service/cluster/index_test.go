package cluster

import (
	"bytes"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// recorder keeps a subscription's events.
type recorder struct {
	mu     sync.Mutex
	events []Event
}

func (r *recorder) record(event Event) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.events = append(r.events, event)
}

func (r *recorder) saw(obj *unstructured.Unstructured, fits func(Event) bool) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.ContainsFunc(r.events, func(e Event) bool { return e.Object.UID == obj.GetUID() && fits(e) })
}

func anyEvent(Event) bool { return true }

func deleted(e Event) bool { return e.Deleted }

func (r rig) waitIndexed(t *testing.T, objects ...*unstructured.Unstructured) {
	t.Helper()
	for _, obj := range objects {
		sandboxtest.Eventually(t, "the index to have "+obj.GetName(), func() bool { return r.indexed(obj) != nil })
	}
}

func TestSubscribersHearOfTheirObjects(t *testing.T) {
	r := newRig(t)
	ns := r.env.Namespace(t)
	owner := r.env.ConfigMap(t, ns, "owner")
	r.watch(t)
	var byUID, byNamespace recorder
	cancel := r.Subscribe([]types.UID{owner.GetUID()}, nil, byUID.record)
	defer r.Subscribe(nil, []string{ns}, byNamespace.record)()

	stranger := r.env.ConfigMap(t, ns, "stranger")
	child := r.env.ConfigMap(t, ns, "child", sandboxtest.OwnedBy(owner, false))
	r.env.Patch(t, child, `{"metadata": {"ownerReferences": null}}`)
	r.env.Delete(t, owner, "")
	sandboxtest.Eventually(t, "the owner's deletion", func() bool { return byUID.saw(owner, deleted) })
	released := byUID.saw(child, func(e Event) bool { return len(e.Object.Owners) == 0 })
	if !released || byUID.saw(child, deleted) || byUID.saw(stranger, anyEvent) || !byNamespace.saw(stranger, anyEvent) {
		t.Errorf("by UID: %v; by namespace: %v", byUID.events, byNamespace.events)
	}

	cancel()
	late := r.env.ConfigMap(t, ns, "late", sandboxtest.OwnedBy(owner, false))
	sandboxtest.Eventually(t, "a later object to be collected", func() bool { return byNamespace.saw(late, deleted) })
	if byUID.saw(late, anyEvent) {
		t.Error("a cancelled subscription still had events")
	}
}

func TestTheIndexFollowsCRDs(t *testing.T) {
	r := newRig(t)
	r.watch(t)
	ns := r.env.Namespace(t)
	crd, widgets := r.env.WidgetCRD(t)
	widget := r.env.Create(t, widgets, "Widget", ns, "w")
	r.waitIndexed(t, widget)

	// A kind that stops being served leaves the index, but nobody is told that its objects are gone.
	var events recorder
	defer r.Subscribe(nil, []string{ns}, events.record)()
	r.env.Patch(t, crd, `{"spec": {"versions": [{"name": "v1", "served": false, "storage": true, "schema": {"openAPIV3Schema": {"type": "object"}}}]}}`)
	sandboxtest.Eventually(t, "the kind to leave the index", func() bool {
		return r.indexed(widget) == nil && !slices.Contains(r.Info().Index.Unhealthy, crd.GetName())
	})
	if events.saw(widget, deleted) {
		t.Error("an unserved object was announced as deleted")
	}
}

func TestABrokenWatchIsNeverSilentlyStale(t *testing.T) {
	r := newRig(t)
	ns := r.env.Namespace(t)
	raw := r.env.Create(t, "v1", "ServiceAccount", ns, "owner")
	child := func(name string) *unstructured.Unstructured {
		return r.env.ConfigMap(t, ns, name, sandboxtest.OwnedBy(raw, false))
	}
	dropped, replaced := child("dropped"), child("replaced")
	r.watch(t)
	owner := aged(r.object(t, raw))
	var events recorder
	defer r.Subscribe(nil, []string{ns}, events.record)()

	r.wire.inject(func(req *http.Request) (*http.Response, error) {
		if req.URL.Path == "/api/v1/configmaps" {
			return nil, errors.New("connection refused")
		}
		return nil, nil
	})
	r.wire.cutWatches()
	sandboxtest.Eventually(t, "the break to show", func() bool { return slices.Contains(r.Info().Index.Unhealthy, "configmaps") })
	r.env.Delete(t, dropped, "")
	r.env.Delete(t, replaced, "")
	child("replaced")
	child("new")
	found, _ := r.dependents(t, deletion.Cached, owner)
	wantNames(t, "dependents while it is broken", found, "new", "replaced")

	r.wire.inject(nil)
	r.waitHealthy(t)
	found, _ = r.dependents(t, deletion.Cached, owner)
	wantNames(t, "dependents afterwards", found, "new", "replaced")
	if !events.saw(dropped, deleted) || !events.saw(replaced, deleted) {
		t.Errorf("the new list did not prove the deletions: %v", events.events)
	}
}

func TestAnExpiredWatchIsListedAgain(t *testing.T) {
	r := newRig(t)
	_, widgets := r.env.WidgetCRD(t) // The server's history of a new kind begins long after version 1.
	path := "/apis/" + widgets + "/widgets"
	var expired atomic.Bool
	r.wire.inject(func(req *http.Request) (*http.Response, error) {
		if isWatch(req) && req.URL.Path == path && !expired.Load() {
			query := req.URL.Query()
			query.Set("resourceVersion", "1")
			req.URL.RawQuery = query.Encode()
			resp, err := r.wire.next.RoundTrip(req)
			expired.Store(err == nil && resp.StatusCode == http.StatusOK)
			return resp, err
		}
		return nil, nil
	})
	r.watch(t)
	sandboxtest.Eventually(t, "a watch from too old a version", expired.Load)
	r.waitIndexed(t, r.env.Create(t, widgets, "Widget", r.env.Namespace(t), "after"))
	if lists := len(r.wire.take(func(req *http.Request) bool { return isList(req) && req.URL.Path == path })); lists < 2 {
		t.Errorf("listed %d times", lists)
	}
}

// lagging is the body of a watch that delivers nothing while held.
type lagging struct {
	io.ReadCloser
	hold *sync.RWMutex
}

func (l lagging) Read(p []byte) (int, error) {
	n, err := l.ReadCloser.Read(p)
	l.hold.RLock()
	defer l.hold.RUnlock()
	return n, err
}

func TestAPreviewIsNoOlderThanItsTargets(t *testing.T) {
	r := newRig(t)
	ns := r.env.Namespace(t)
	var hold sync.RWMutex
	r.wire.inject(func(req *http.Request) (*http.Response, error) {
		resp, err := r.wire.next.RoundTrip(req)
		if err == nil && isWatch(req) {
			resp.Body = lagging{resp.Body, &hold}
		}
		return resp, err
	})
	edited, newborn := r.env.ConfigMap(t, ns, "edited"), r.env.ConfigMap(t, ns, "newborn")
	r.watch(t)
	hold.Lock()
	defer hold.Unlock()
	r.env.Patch(t, edited, `{"data": {"a": "b"}}`)

	for _, raw := range []*unstructured.Unstructured{edited, newborn, r.env.ConfigMap(t, ns, "unseen")} {
		r.env.Create(t, "v1", "Secret", ns, raw.GetName(), sandboxtest.OwnedBy(raw, false))
		owner := aged(r.object(t, raw))
		if raw == newborn { // The index has it, and lacks only its dependent.
			owner.Created = r.api.ServerTime()
		}
		found, _ := r.dependents(t, deletion.Cached, owner)
		wantNames(t, "dependents", found, raw.GetName())
	}
}

func TestSecretValuesAreNeitherFetchedNorKept(t *testing.T) {
	r := newRig(t)
	const canary, fetched = "canary-in-an-annotation", "canary-in-the-data"
	var leaked atomic.Bool
	r.wire.inject(func(req *http.Request) (*http.Response, error) {
		resp, err := r.wire.next.RoundTrip(req)
		if err != nil || isWatch(req) {
			return resp, err
		}
		body, err := io.ReadAll(resp.Body)
		if bytes.Contains(body, []byte(fetched)) || bytes.Contains(body, []byte(base64.StdEncoding.EncodeToString([]byte(fetched)))) {
			leaked.Store(true)
		}
		err, resp.Body = errors.Join(err, resp.Body.Close()), io.NopCloser(bytes.NewReader(body))
		return resp, err
	})
	ns := r.env.Namespace(t)
	create := func(name string) []*unstructured.Unstructured {
		return r.env.Apply(t, ns, fmt.Sprintf(`
apiVersion: v1
kind: Secret
metadata: {name: %[1]s, finalizers: [example.com/hold], annotations: {kubectl.kubernetes.io/last-applied-configuration: %[2]s}}
stringData: {password: %[3]s}
---
apiVersion: v1
kind: Secret
type: kubernetes.io/service-account-token
metadata: {name: %[1]s-token, annotations: {kubernetes.io/service-account.name: default, note: %[2]s}}
stringData: {password: %[3]s}
---
apiVersion: v1
kind: Pod
metadata: {name: %[1]s}
spec: {containers: [{name: c, image: i, env: [{name: PASSWORD, value: %[2]s}]}]}
`, name, canary, fetched))
	}
	objects := create("listed")
	r.watch(t)
	objects = append(objects, create("watched")...)
	r.waitIndexed(t, objects...)

	for _, obj := range objects {
		for _, kept := range []*plan.Object{r.indexed(obj), r.object(t, obj)} {
			if dump := string(must(json.Marshal(kept))(t)); strings.Contains(dump, "canary") {
				t.Errorf("kept %s", dump)
			}
			if strings.HasSuffix(kept.Name, "-token") && len(kept.Uses) != 1 {
				t.Errorf("%s uses %v", kept, kept.Uses)
			}
		}
	}
	must(r.As(admin, "").Delete(t.Context(), r.object(t, objects[0]).Ref(), DeleteOptions{}))(t)
	if leaked.Load() {
		t.Error("a reply held a Secret's data")
	}
}

func TestTheIndexOutlivesTheAPIServer(t *testing.T) {
	t.Parallel()
	env := sandboxtest.New(t, sandbox.Options{NoPostgres: true})
	r, ns := rigOn(t, env), env.Namespace(t)
	_, widgets := env.WidgetCRD(t)
	raw := env.ConfigMap(t, ns, "owner")
	env.Create(t, widgets, "Widget", ns, "before", sandboxtest.OwnedBy(raw, false))
	r.watch(t)
	owner := aged(r.object(t, raw))
	read := func(ctx context.Context, consistency deletion.Consistency) (found []string, err error) {
		err = r.Read(ctx, consistency, []*plan.Object{owner}, func(v plan.View) error {
			if found = names(v.Dependents(owner)); len(v.Unread()) > 0 {
				return deletion.Errorf(deletion.CodeClusterUnavailable, "incomplete")
			}
			return nil
		})
		return found, err
	}

	env.StopAPIServer()
	sandboxtest.Eventually(t, "the outage to show", func() bool { return !r.Info().Reachable && !r.Info().Index.Healthy })
	for _, consistency := range []deletion.Consistency{deletion.Cached, deletion.Live} {
		_, err := read(t.Context(), consistency)
		wantCode(t, err, deletion.CodeClusterUnavailable, "cluster test is not available")
	}
	_, err := r.Observe(t.Context(), []deletion.ObjectRef{owner.Ref()})
	wantCode(t, err, deletion.CodeClusterUnavailable)

	// While it starts, a read may fail, but must not leave out the custom kinds that discovery does not show yet.
	started := make(chan error, 1)
	go func() { started <- env.StartAPIServer(t.Context()) }()
	sandboxtest.Eventually(t, "a live read to succeed", func() bool {
		found, err := read(t.Context(), deletion.Live)
		if err == nil {
			wantNames(t, "dependents", found, "before")
		}
		return err == nil
	})
	check(t, <-started)
	r.waitIndexed(t, env.Create(t, widgets, "Widget", ns, "after", sandboxtest.OwnedBy(raw, false)))
	sandboxtest.Eventually(t, "a healthy index", func() bool { return r.Info().Index.Healthy })
	wantNames(t, "dependents", must(read(t.Context(), deletion.Cached))(t), "after", "before")
	if info := r.Info(); !info.Reachable || !strings.HasPrefix(info.Version, "v1.") {
		t.Errorf("info = %+v", info)
	}
}
