package cluster

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// apiServiceManifest hands a group named after the namespace to its Service "backend".
func apiServiceManifest(namespace string, port int) string {
	return fmt.Sprintf(`
apiVersion: apiregistration.k8s.io/v1
kind: APIService
metadata: {name: v1.%[1]s.example.com}
spec:
  group: %[1]s.example.com
  version: v1
  groupPriorityMinimum: 100
  versionPriority: 100
  insecureSkipTLSVerify: true
  service: {namespace: %[1]s, name: backend, port: %[2]d}
`, namespace, port)
}

func TestADeadAPIServiceIsUnreadAsAGroup(t *testing.T) {
	r := newRig(t)
	r.watch(t)
	ns := r.env.Namespace(t)
	owner, apiVersion := aged(r.object(t, r.env.ConfigMap(t, ns, "owner"))), ns+".example.com/v1"
	r.env.Apply(t, "", apiServiceManifest(ns, 443))

	for _, consistency := range []deletion.Consistency{deletion.Cached, deletion.Live} {
		sandboxtest.Eventually(t, "the group to be unread", func() bool {
			_, unread := r.dependents(t, consistency, owner)
			down := unreadIn(unread, apiVersion)
			return len(down) == 1 && down[0].Resource == nil
		})
	}
	_, err := r.Resolve(t.Context(), apiVersion, "Thing")
	wantCode(t, err, deletion.CodeClusterUnavailable, apiVersion)
	thing := deletion.ObjectRef{APIVersion: apiVersion, Kind: "Thing", Resource: "things", Namespace: ns, Name: "t", UID: "u"}
	if seen := must(r.Observe(t.Context(), []deletion.ObjectRef{thing}))(t)[0]; seen.Err == nil {
		t.Errorf("an object of that group was seen as %+v", seen)
	}
}

func TestADeadConversionWebhookLeavesItsKindUnread(t *testing.T) {
	r := newRig(t)
	ns := r.env.Namespace(t)
	group, raw := ns+".example.com", r.env.ConfigMap(t, ns, "owner")
	r.env.Apply(t, "", crdManifest(group, "Gadget", fmt.Sprintf(
		`conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: %s, name: absent}}}}`, ns)))
	r.env.Create(t, group+"/v1", "Gadget", ns, "hidden-name", sandboxtest.OwnedBy(raw, false))
	r.env.ConfigMap(t, ns, "child", sandboxtest.OwnedBy(raw, false))
	r.watch(t)

	for _, consistency := range []deletion.Consistency{deletion.Cached, deletion.Live} {
		found, unread := r.dependents(t, consistency, aged(r.object(t, raw)))
		wantNames(t, "dependents", found, "child")
		if got := unreadIn(unread, group+"/v2"); len(got) != 1 || got[0].Resource == nil || got[0].Cause != "its conversion webhook fails" {
			t.Errorf("%s: unread = %v", consistency, unread)
		}
	}
	if health := r.Info().Index; health.Healthy || !slices.Contains(health.Unhealthy, "gadgets."+group) {
		t.Errorf("health = %+v", health)
	}
}

// The extension server here is as crude as some real ones: it cannot watch or trim to metadata, and ignores dryRun.
func TestAnAggregatedAPIIsReadButGetsNoDryRun(t *testing.T) {
	r := newRig(t)
	ns := r.env.Namespace(t)
	apiVersion := ns + ".example.com/v1"
	thing := fmt.Sprintf(`{"apiVersion": %q, "kind": "Thing", "metadata": {"namespace": %q, "name": "t", "uid": "thing-uid",
		"ownerReferences": [{"apiVersion": "v1", "kind": "ConfigMap", "name": "o", "uid": "owner-uid"}]}}`, apiVersion, ns)
	var writes atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		switch path := req.URL.Path; {
		case req.Method != http.MethodGet:
			writes.Add(1)
			fmt.Fprint(w, thing)
		case strings.HasSuffix(path, "/things/t"):
			fmt.Fprint(w, thing)
		case strings.HasSuffix(path, "/things"):
			fmt.Fprintf(w, `{"apiVersion": %q, "kind": "ThingList", "items": [%s]}`, apiVersion, thing)
		case path == "/apis/"+apiVersion:
			fmt.Fprintf(w, `{"apiVersion": "v1", "kind": "APIResourceList", "groupVersion": %q,
				"resources": [{"name": "things", "kind": "Thing", "namespaced": true, "verbs": ["get", "list", "patch", "delete"]}]}`, apiVersion)
		default:
			http.NotFound(w, req)
		}
	}))
	defer server.Close()
	r.env.Apply(t, ns, `{apiVersion: v1, kind: Service, metadata: {name: backend}, spec: {type: ExternalName, externalName: localhost}}`)
	r.env.Apply(t, "", apiServiceManifest(ns, server.Listener.Addr().(*net.TCPAddr).Port))
	r.watch(t)

	var obj *plan.Object
	sandboxtest.Eventually(t, "the extension server to be reached", func() bool {
		if things, err := r.Resolve(t.Context(), apiVersion, "Thing"); err == nil {
			obj, _ = r.Get(t.Context(), things, ns, "t")
		}
		return obj != nil
	})
	var content []string
	check(t, r.Read(t.Context(), deletion.Cached, nil, func(v plan.View) error {
		content = names(v.InNamespace(ns))
		return nil
	}))
	if !obj.Resource.Aggregated || obj.Resource.Collectable || !slices.Contains(content, "t") {
		t.Errorf("got %+v, in a namespace of %v", obj.Resource, content)
	}

	actor := r.As(admin, "")
	check(t, actor.DryRun(t.Context(), obj, DeleteOptions{}))
	check(t, actor.Release(t.Context(), obj, []types.UID{"owner-uid"}, true))
	if writes.Load() != 0 {
		t.Fatal("a dry run reached the extension server")
	}
	if gone := must(actor.Delete(t.Context(), obj.Ref(), DeleteOptions{}))(t); gone || writes.Load() != 1 {
		t.Errorf("a real DELETE was sent %d times, and taken as proof: %t", writes.Load(), gone)
	}
	if seen := must(r.Observe(t.Context(), []deletion.ObjectRef{{APIVersion: apiVersion, Kind: "Thing", Namespace: ns, Name: "other", UID: "u"}}))(t); seen[0].Err == nil {
		t.Errorf("a bare 404 was seen as %+v", seen[0])
	}
}
