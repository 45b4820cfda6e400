package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestResolveTakesKubectlsSpellings(t *testing.T) {
	r := newRig(t)
	r.watch(t)
	// These come after discovery was read.
	r.env.Apply(t, "", crdManifest("like.example.com", "Service", "")+"---"+crdManifest("like.example.com", "CronJob", ""))

	for _, c := range []struct{ apiVersion, kind, want string }{
		{"like.example.com/v1", "Service", "services.like.example.com"},
		{"", "services.like.example.com", "services.like.example.com"},
		{"", "Service", "services"},
		{"", "svc", "services"},
		{"", "events", "events"},
		{"events.k8s.io/v1", "Event", "events.events.k8s.io"},
		{"", "deploy", "deployments.apps"},
		{"", "DEPLOYMENT", "deployments.apps"},
		{"", "Deployment.apps", "deployments.apps"},
		{"", "deployments.v1.apps", "deployments.apps"},
		{"", "pods.v1", "pods"},
		{"batch/v1", "cronjobs", "cronjobs.batch"},
	} {
		if got, err := r.Resolve(t.Context(), c.apiVersion, c.kind); err != nil || got.GroupResource().String() != c.want {
			t.Errorf("Resolve(%q, %q) = %v, %v; want %s", c.apiVersion, c.kind, got, err, c.want)
		}
	}
	for _, c := range []struct {
		apiVersion, kind string
		code             deletion.Code
		words            string
	}{
		{"", "CronJob", deletion.CodeAmbiguousKind, "CronJob in batch/v1, CronJob in like.example.com/v1"},
		{"extensions/v1beta1", "Ingress", deletion.CodeUnknownKind, "Ingress in networking.k8s.io/v1"},
		{"apps/v1beta2", "Deployment", deletion.CodeUnknownKind, "Deployment in apps/v1"},
		{"v1", "Deployment", deletion.CodeUnknownKind, "Deployment in apps/v1"},
		{"", "Deploymnt", deletion.CodeUnknownKind, "Deployment in apps/v1"},
		{"", "", deletion.CodeUnknownKind, ""},
		{"a/b/c", "Pod", deletion.CodeInvalidRequest, "apiVersion"},
	} {
		_, err := r.Resolve(t.Context(), c.apiVersion, c.kind)
		wantCode(t, err, c.code, c.words)
	}

	older := must(r.Resolve(t.Context(), "autoscaling/v1", "HorizontalPodAutoscaler"))(t)
	if preferred := must(r.Resolve(t.Context(), "", "hpa"))(t); older != preferred || older.Version != "v2" {
		t.Errorf("an older version gave %v, and none %v", older, preferred)
	}
	if got := r.ResourcesOfKind("Service"); len(got) != 2 {
		t.Errorf("ResourcesOfKind(Service) = %v", got)
	}
}

func TestUnchangedDiscoveryIsNotFetchedAgain(t *testing.T) {
	r := newRig(t)
	sandboxtest.Eventually(t, "a refresh of two conditional requests", func() bool { // Other tests change discovery.
		must(r.Resolve(t.Context(), "", "pods"))(t)
		sent := r.wire.take(anyRequest)
		conditional := func(req *http.Request) bool { return req.Header.Get("If-None-Match") != "" }
		return len(sent) == 2 && conditional(sent[0]) && conditional(sent[1])
	})
}

// crdManifest defines a namespaced kind that is stored as v1 and also served as v2. More is added to its spec.
func crdManifest(group, kind, more string) string {
	return fmt.Sprintf(`
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: %[3]ss.%[1]s}
spec:
  group: %[1]s
  scope: Namespaced
  names: {kind: %[2]s, plural: %[3]ss}
  versions:
  - {name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}}
  - {name: v2, served: true, storage: false, schema: {openAPIV3Schema: {type: object}}}
  %[4]s
`, group, kind, strings.ToLower(kind), more)
}
