package plans

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestExtensionsThatMisbehave(t *testing.T) {
	r := serve(t)
	r.step("an aggregated API that ignores dryRun gets no DELETE", carelessExtension)
	r.step("a dead API group is named, and keeps every namespace", deadGroup)
	r.step("a kind whose conversion webhook is dead is named", deadConversion)
}

// register hands a group to the Service "api", until the test ends.
func (r rig) register(group string, port int) object {
	api := r.apply("apiregistration.k8s.io/v1", "APIService", "name: v1."+group, fmt.Sprintf(`spec: {group: %s, version: v1,
		groupPriorityMinimum: 1, versionPriority: 1, insecureSkipTLSVerify: true, service: {namespace: $NS, name: api, port: %d}}`, group, port))
	r.Cleanup(func() {
		r.env.Delete(r, api, "")
		sandboxtest.Eventually(r, "the group to leave discovery", func() bool {
			groups, err := r.env.Client.Discovery().ServerGroups()
			return err == nil && !slices.ContainsFunc(groups.Groups, func(g metav1.APIGroup) bool { return g.Name == group })
		})
	})
	return api
}

func carelessExtension(r rig) {
	var deletes atomic.Int32
	version := r.ns + ".example.com/v1"
	gizmo := fmt.Sprintf(`{"apiVersion":%q,"kind":"Gizmo","metadata":{"namespace":%q,"name":"g","uid":"gizmo"}}`, version, r.ns)
	answers := map[string]string{
		"v1":     `{"kind":"APIResourceList","groupVersion":"` + version + `","resources":[{"name":"gizmos","kind":"Gizmo","namespaced":true,"verbs":["get","list","delete"]}]}`,
		"gizmos": `{"apiVersion":"` + version + `","kind":"GizmoList","items":[` + gizmo + `]}`,
		"g":      gizmo,
	}
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		// The namespace controller deletes what is listed for any namespace that is ending.
		if request.Method == http.MethodDelete && strings.Contains(request.URL.Path, "/namespaces/"+r.ns+"/") {
			deletes.Add(1)
		}
		w.Header().Set("Content-Type", "application/json")
		if answer, known := answers[path.Base(request.URL.Path)]; known {
			_, _ = fmt.Fprint(w, answer)
		} else {
			http.NotFound(w, request)
		}
	}))
	r.Cleanup(server.Close)
	r.apply("v1", "Service", "name: api", "spec: {type: ExternalName, externalName: localhost}")
	r.register(r.ns+".example.com", server.Listener.Addr().(*net.TCPAddr).Port)

	var answer cascadetest.Response
	sandboxtest.Eventually(r, "the extension to be served", func() bool {
		answer = r.admin.Submit(r, deletion.Request{DryRun: true, Targets: []deletion.Target{{APIVersion: version, Kind: "Gizmo", Namespace: r.ns, Name: "g"}}})
		return answer.Status == http.StatusOK
	})
	if d := answer.Deletion(r, http.StatusOK); d.Plan.Summary.Delete != 1 || deletes.Load() != 0 {
		r.Errorf("the preview has %d items, and sent %d DELETEs", d.Plan.Summary.Delete, deletes.Load())
	}
}

// incomplete previews from both sources until each names what it cannot read, and returns the live plan.
func (r rig) incomplete(target object, unread string, severity deletion.Severity) (d deletion.Deletion) {
	r.Helper()
	for _, consistency := range []deletion.Consistency{deletion.Cached, deletion.Live} {
		request := cascadetest.Targets(target)
		request.DryRun, request.Consistency = true, consistency
		sandboxtest.Eventually(r, unread+" to be unread", func() bool {
			d = r.admin.Submit(r, request).Deletion(r, http.StatusOK)
			return slices.Equal(d.Plan.Unread, []string{unread})
		})
		if w := r.warned(d, deletion.WarnIncomplete); d.Plan.Complete || w.Severity != severity {
			r.Errorf("%s: complete is %t, with %+v", consistency, d.Plan.Complete, w)
		}
	}
	return d
}

func deadGroup(r rig) {
	api := r.register(r.ns+".example.com", 443)
	r.ns = r.env.Namespace(r)
	content, namespace := r.env.ConfigMap(r, r.ns, "content"), r.namespace()
	sandboxtest.Eventually(r, "the APIService to be found unavailable", func() bool {
		conditions, _, _ := unstructured.NestedSlice(r.env.Get(r, api).Object, "status", "conditions")
		return len(conditions) > 0
	})

	d := r.incomplete(namespace, strings.TrimPrefix(api.GetName(), "v1.")+"/v1", deletion.SeverityWarning)
	r.planned(d.Plan.Items, "Delete/Target APIService("+api.GetName()+")", namespace)
	r.planned(d.Plan.Items, "Delete/InNamespace", content)
	r.start(d)
	r.env.WaitGone(r, content)
	r.awaitTerminating(namespace)
}

func deadConversion(r rig) {
	const schema = "served: true, schema: {openAPIV3Schema: {type: object}}"
	crd := r.apply("apiextensions.k8s.io/v1", "CustomResourceDefinition", "name: relics.$NS.example.com",
		`spec: {group: $NS.example.com, scope: Namespaced, names: {kind: Relic, plural: relics},
		versions: [{name: v1, storage: true, `+schema+`}, {name: v2, storage: false, `+schema+`}],
		conversion: {strategy: Webhook, webhook: {conversionReviewVersions: [v1], clientConfig: {service: {namespace: $NS, name: absent}}}}}`)
	r.Cleanup(func() { r.env.Patch(r, crd, `{"spec":{"conversion":{"strategy":"None","webhook":null}}}`) })
	owner := r.env.ConfigMap(r, r.ns, "owner")
	r.env.Create(r, r.ns+".example.com/v1", "Relic", r.ns, "r", sandboxtest.OwnedBy(owner, false))

	r.incomplete(owner, crd.GetName(), deletion.SeverityDanger)
	r.admin.Submit(r, cascadetest.Targets(owner)).Problem(r, http.StatusConflict, deletion.CodeDangerNotAcknowledged)
	r.untouched(owner)
}
