package plans

import (
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"path"
	"strings"
	"sync/atomic"
	"testing"

	admissionv1 "k8s.io/api/admission/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/deploy/sandbox/cascadetest"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestStandInsForPlatforms(t *testing.T) {
	r := serve(t)
	r.step("an OpenShift Project is its Namespace", openShiftProject)
	r.step("no dry run reaches what a Crossplane Usage protects", crossplaneUsage)
}

// projects plays OpenShift's API, which shows a Namespace as a Project of the same UID and deletes it for its callers.
func (r rig) projects(name string) http.HandlerFunc {
	const version = "project.openshift.io/v1"
	namespaces := r.env.Client.CoreV1().Namespaces()
	return func(w http.ResponseWriter, request *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		var project string
		if namespace, err := namespaces.Get(request.Context(), name, metav1.GetOptions{}); err == nil {
			project = fmt.Sprintf(`{"apiVersion":%q,"kind":"Project","metadata":{"name":%q,"uid":%q}}`, version, name, namespace.UID)
		}
		switch last := path.Base(request.URL.Path); {
		case last == "v1":
			_, _ = fmt.Fprintf(w, `{"kind":"APIResourceList","groupVersion":%q,"resources":[{"name":"projects","kind":"Project","verbs":["get","list","delete"]}]}`, version)
		case last == "projects":
			_, _ = fmt.Fprintf(w, `{"apiVersion":%q,"kind":"ProjectList","items":[%s]}`, version, project)
		case last == name && project != "":
			if request.Method == http.MethodDelete {
				_ = namespaces.Delete(request.Context(), name, metav1.DeleteOptions{})
			}
			_, _ = fmt.Fprint(w, project)
		default:
			http.NotFound(w, request)
		}
	}
}

func openShiftProject(r rig) {
	team := r
	team.ns = r.env.Namespace(r)
	content, namespace := r.env.ConfigMap(r, team.ns, "content"), team.namespace()
	server := httptest.NewTLSServer(r.projects(team.ns))
	r.Cleanup(server.Close)
	r.apply("v1", "Service", "name: api", "spec: {type: ExternalName, externalName: localhost}")
	r.register("project.openshift.io", server.Listener.Addr().(*net.TCPAddr).Port)

	// A project's administrator may delete the Project, but not the Namespace.
	owner, all := r.server.User(r), []string{"*"}
	r.env.Grant(r, owner.User, team.ns, rbacv1.PolicyRule{APIGroups: all, Resources: all, Verbs: []string{"get", "list"}})
	// OpenShift takes this right from a RoleBinding in the project, which a plain API server does not.
	r.env.Grant(r, owner.User, "", rbacv1.PolicyRule{
		APIGroups: []string{"project.openshift.io"}, Resources: []string{"projects"}, ResourceNames: []string{team.ns}, Verbs: []string{"delete"},
	})
	request := deletion.Request{Targets: []deletion.Target{{Kind: "project", Name: team.ns}}}
	var d deletion.Deletion
	for _, caller := range []cascadetest.Caller{r.admin, owner} {
		d = r.previewOnceAllowed(caller, request)
		r.planned(d.Plan.Items, "Delete/InNamespace", content)
		if item := cascadetest.ItemOf(r, d, namespace); item.Object.Kind != "Namespace" || item.Reason != deletion.ReasonTarget {
			r.Errorf("the project is planned as %+v", item)
		}
	}
	r.untouched(namespace)
	owner.Execute(r, d.ID)
	r.env.MustBeGone(r, namespace, content)
}

// Crossplane's webhook declares no side effects, yet notes each DELETE that it refuses, to replay it later.
func crossplaneUsage(r rig) {
	var noted atomic.Int32
	server := httptest.NewTLSServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		noted.Add(1)
		var review admissionv1.AdmissionReview
		if json.NewDecoder(request.Body).Decode(&review) == nil {
			review.Response = &admissionv1.AdmissionResponse{UID: review.Request.UID, Result: &metav1.Status{Message: "in use"}}
		}
		_ = json.NewEncoder(w).Encode(review)
	}))
	r.Cleanup(server.Close)
	authority := pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: server.Certificate().Raw})
	webhook := r.apply(admission, "ValidatingWebhookConfiguration", "name: $NS", fmt.Sprintf(`webhooks: [{name: nousages.example.com,
		admissionReviewVersions: [v1], sideEffects: None, clientConfig: {url: %q, caBundle: %q},
		objectSelector: {matchLabels: {crossplane.io/in-use: "true"}},
		rules: [{operations: [DELETE], apiGroups: ["*"], apiVersions: ["*"], resources: ["*"]}]}]`, server.URL, base64.StdEncoding.EncodeToString(authority)))
	r.Cleanup(func() { r.env.Delete(r, webhook, "") })
	owner := r.env.ConfigMap(r, r.ns, "owner")
	used := r.env.ConfigMap(r, r.ns, "used", sandboxtest.OwnedBy(owner, false), sandboxtest.Labels("crossplane.io/in-use", "true"))
	sandboxtest.Eventually(r, "the webhook to be in force", func() bool {
		err := r.env.Client.CoreV1().ConfigMaps(r.ns).Delete(r.Context(), "used", metav1.DeleteOptions{DryRun: []string{metav1.DryRunAll}})
		return err != nil && strings.Contains(err.Error(), "in use")
	})
	before := noted.Load()

	for _, consistency := range []deletion.Consistency{deletion.Live, deletion.Cached} {
		request := cascadetest.Targets(used)
		request.DryRun, request.Consistency = true, consistency
		if refusal := r.admin.Submit(r, request).Problem(r, http.StatusForbidden, deletion.CodeAdmissionDenied); !strings.Contains(refusal.Detail, "Usage") {
			r.Error(refusal.Detail)
		}
	}
	r.says(r.warned(r.preview("", owner), deletion.WarnAdmissionDenied, used), "Usage")
	if sent := noted.Load() - before; sent != 0 {
		r.Errorf("the previews sent %d DELETEs to the webhook", sent)
	}
}
