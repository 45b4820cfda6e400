package cluster

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"slices"
	"strings"
	"testing"

	admissionv1 "k8s.io/api/admissionregistration/v1"
	rbacv1 "k8s.io/api/rbac/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

func rule(resource string, verbs ...string) rbacv1.PolicyRule {
	return rbacv1.PolicyRule{APIGroups: []string{""}, Resources: []string{resource}, Verbs: verbs}
}

func wantFault(t *testing.T, what string, err error, want Fault) {
	t.Helper()
	if got := Classify(err); got != want {
		t.Errorf("%s: got %q (%v), want %q", what, got, err, want)
	}
}

func TestDeleteSaysWhetherTheObjectWentAtOnce(t *testing.T) {
	r := newRig(t)
	ns, actor := r.env.Namespace(t), r.As(admin, "")
	_, widgets := r.env.WidgetCRD(t)
	for _, c := range []struct {
		apiVersion, kind, name string
		finalizers             []string
		gone                   bool
	}{
		{apiVersion: "v1", kind: "ConfigMap", name: "status-reply", gone: true},
		{apiVersion: "v1", kind: "ServiceAccount", name: "object-reply", gone: true},
		{apiVersion: widgets, kind: "Widget", name: "custom", gone: true},
		{apiVersion: "v1", kind: "Secret", name: "held", finalizers: []string{"example.com/hold"}},
	} {
		obj := r.env.Create(t, c.apiVersion, c.kind, ns, c.name, sandboxtest.Finalizers(c.finalizers...))
		gone := must(actor.Delete(t.Context(), r.object(t, obj).Ref(), DeleteOptions{}))(t)
		if now := r.env.Get(t, obj); gone != c.gone || (now == nil) != c.gone {
			t.Errorf("%s: gone = %t, want %t; now %v", c.name, gone, c.gone, now)
		}
	}
}

func TestDeleteTouchesOnlyItsUID(t *testing.T) {
	r := newRig(t)
	obj := r.env.ConfigMap(t, r.env.Namespace(t), "x")
	ref := r.object(t, obj).Ref()
	for name, c := range map[string]struct {
		edit    func(*deletion.ObjectRef)
		version string
		want    Fault
	}{
		"another UID":     {edit: func(o *deletion.ObjectRef) { o.UID = "other" }, want: Conflict},
		"another version": {edit: func(*deletion.ObjectRef) {}, version: "1", want: Conflict},
		"another name":    {edit: func(o *deletion.ObjectRef) { o.Name = "y" }, want: NotFound},
		"no UID":          {edit: func(o *deletion.ObjectRef) { o.UID = "" }, want: Denied},
		"no name":         {edit: func(o *deletion.ObjectRef) { o.Name = "" }, want: Denied},
		"a dot for name":  {edit: func(o *deletion.ObjectRef) { o.Name = "." }, want: Denied},
		"no namespace":    {edit: func(o *deletion.ObjectRef) { o.Namespace = "" }, want: Denied},
		"unserved kind":   {edit: func(o *deletion.ObjectRef) { o.APIVersion = "none.example.com/v1" }, want: Unavailable},
	} {
		edited := ref
		c.edit(&edited)
		_, err := r.As(admin, "").Delete(t.Context(), edited, DeleteOptions{ResourceVersion: c.version})
		wantFault(t, name, err, c.want)
	}
	if r.env.Get(t, obj) == nil {
		t.Error("the object was deleted")
	}
}

func TestDeleteIsNeverRepeated(t *testing.T) {
	r := newRig(t)
	ref := r.object(t, r.env.ConfigMap(t, r.env.Namespace(t), "x")).Ref()
	isDelete := func(req *http.Request) bool { return req.Method == http.MethodDelete }
	for name, f := range map[string]fault{
		"lost reply": func(*http.Request) (*http.Response, error) { return nil, io.ErrUnexpectedEOF },
		"timeout with Retry-After": func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusGatewayTimeout, Header: http.Header{"Retry-After": {"0"}}, Body: http.NoBody}, nil
		},
		"bare 404": func(*http.Request) (*http.Response, error) {
			return &http.Response{StatusCode: http.StatusNotFound, Body: http.NoBody}, nil
		},
	} {
		r.wire.inject(f)
		_, err := r.As(admin, "").Delete(t.Context(), ref, DeleteOptions{})
		wantFault(t, name, err, Unavailable)
		if sent := len(r.wire.take(isDelete)); sent != 1 {
			t.Errorf("%s: %d DELETEs were sent", name, sent)
		}
	}
}

func TestTheClusterSeesTheCaller(t *testing.T) {
	r := newRig(t)
	ns := r.env.Namespace(t)
	alice, auditID := deletion.Caller{User: "alice-" + ns, Groups: []string{"shop", "ops"}}, "deletion-"+ns
	actor, obj := r.As(alice, auditID), r.object(t, r.env.ConfigMap(t, ns, "x"))

	_, err := actor.Delete(t.Context(), obj.Ref(), DeleteOptions{})
	wantFault(t, "without rights", err, Forbidden)
	r.env.Grant(t, alice.User, ns, rule("configmaps", "delete"))
	must(actor.Delete(t.Context(), obj.Ref(), DeleteOptions{}))(t)

	sandboxtest.Eventually(t, "the audit log to show the caller", func() bool {
		for line := range bytes.Lines(must(os.ReadFile(r.env.AuditLogPath()))(t)) {
			var event struct {
				AuditID, Verb    string
				ResponseStatus   struct{ Code int }
				ImpersonatedUser struct {
					Username string
					Groups   []string
				}
			}
			if json.Unmarshal(line, &event) == nil && event.AuditID == auditID && event.Verb == "delete" && event.ResponseStatus.Code == http.StatusOK {
				return event.ImpersonatedUser.Username == alice.User && slices.Equal(event.ImpersonatedUser.Groups, []string{"shop", "ops", "system:authenticated"})
			}
		}
		return false
	})
}

func TestAnUnfitCallerSendsNothing(t *testing.T) {
	r := newRig(t)
	obj := r.object(t, r.env.ConfigMap(t, r.env.Namespace(t), "x", sandboxtest.Finalizers("example.com/hold")))
	r.wire.take(anyRequest)
	for _, caller := range []deletion.Caller{{}, {User: " bo"}, {User: "b\no"}, {User: "bo", Groups: []string{" shop"}}, {User: "bo", Groups: []string{""}}} {
		actor := r.As(caller, "")
		_, deleteErr := actor.Delete(t.Context(), obj.Ref(), DeleteOptions{})
		_, canErr := actor.Can(t.Context(), "delete", "", "configmaps", obj.Namespace, "", deletion.Live)
		_, helmErr := actor.HelmRelease(t.Context(), obj.Namespace, "web")
		for _, err := range []error{deleteErr, canErr, helmErr, actor.RemoveFinalizer(t.Context(), obj, "example.com/hold")} {
			wantCode(t, err, deletion.CodeForbidden)
		}
	}
	if sent := r.wire.take(anyRequest); len(sent) > 0 {
		t.Errorf("sent %s", sent[0].URL)
	}
}

func TestCachedRightsFollowRBAC(t *testing.T) {
	r := newRig(t)
	r.watch(t)
	ns := r.env.Namespace(t)
	actor := r.As(deletion.Caller{User: "bo-" + ns}, "")
	can := func(consistency deletion.Consistency) bool {
		return must(actor.Can(t.Context(), "delete", "", "pods", ns, "", consistency))(t)
	}
	isReview := func(req *http.Request) bool { return req.Method == http.MethodPost }
	sandboxtest.Eventually(t, "an answer to be reused", func() bool { return !can(deletion.Cached) && len(r.wire.take(isReview)) == 0 })
	if can(deletion.Live) || len(r.wire.take(isReview)) == 0 {
		t.Error("a live question was not refused by the cluster")
	}
	r.env.Grant(t, "bo-"+ns, ns, rule("pods", "delete"))
	binding := r.env.List(t, "rbac.authorization.k8s.io/v1", "RoleBinding", ns)[0]
	sandboxtest.Eventually(t, "the index to see the binding", func() bool { return r.indexed(binding) != nil })
	if !can(deletion.Cached) {
		t.Error("an answer outlived a change to RBAC")
	}
}

func TestPatchesTestWhatTheyRemove(t *testing.T) {
	r := newRig(t)
	ns, actor := r.env.Namespace(t), r.As(admin, "")
	a, b, c := r.env.ConfigMap(t, ns, "a"), r.env.ConfigMap(t, ns, "b"), r.env.ConfigMap(t, ns, "c")
	options := []sandboxtest.Option{
		sandboxtest.Finalizers("example.com/one", "example.com/two"),
		sandboxtest.OwnedBy(a, false), sandboxtest.OwnedBy(b, false), sandboxtest.OwnedBy(c, false),
	}
	raw := r.env.ConfigMap(t, ns, "x", options...)
	first, owners := r.object(t, raw), []types.UID{a.GetUID(), c.GetUID()}

	impostor := *first
	impostor.UID = "other"
	wantFault(t, "another UID", actor.Release(t.Context(), &impostor, owners, false), Conflict)
	check(t, actor.Release(t.Context(), first, owners, true))
	if now := r.object(t, raw); now.ResourceVersion != first.ResourceVersion {
		t.Fatal("a dry run, or a patch for another UID, changed the object")
	}

	check(t, actor.Release(t.Context(), first, owners, false))
	check(t, actor.RemoveFinalizer(t.Context(), first, "example.com/one"))
	wantFault(t, "a moved finalizer", actor.RemoveFinalizer(t.Context(), first, "example.com/one"), Conflict)
	wantFault(t, "a moved owner", actor.Release(t.Context(), first, owners[:1], false), Conflict)
	if now := r.object(t, raw); len(now.Owners) != 1 || now.Owners[0].Name != "b" || !slices.Equal(now.Finalizers, []string{"example.com/two"}) {
		t.Errorf("left owners %v and finalizers %v", now.Owners, now.Finalizers)
	}
}

func TestAdmissionIsToldFromRBAC(t *testing.T) {
	r := newRig(t)
	ns, actor := r.env.Namespace(t), r.As(admin, "")
	r.env.Apply(t, "", fmt.Sprintf(`
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata: {name: %[1]s}
spec:
  matchConstraints:
    namespaceSelector: {matchLabels: {kubernetes.io/metadata.name: %[1]s}}
    resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [DELETE], resources: [configmaps]}]
  validations: [{expression: "false", reason: Forbidden, message: 'User "x" cannot'}]
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata: {name: %[1]s}
spec: {policyName: %[1]s, validationActions: [Deny]}
`, ns))
	r.env.DeadWebhook(t, ns, admissionv1.Delete, "secrets")
	system := must(r.Get(t.Context(), must(r.Resolve(t.Context(), "", "ns"))(t), "", "kube-system"))(t)
	for words, obj := range map[string]*plan.Object{
		"ValidatingAdmissionPolicy": r.object(t, r.env.ConfigMap(t, ns, "x")),
		"failed calling webhook":    r.object(t, r.env.Create(t, "v1", "Secret", ns, "x")),
		"may not be deleted":        system,
	} {
		var err error
		sandboxtest.Eventually(t, words, func() bool {
			err = actor.DryRun(t.Context(), obj, DeleteOptions{})
			return err != nil && strings.Contains(err.Error(), words)
		})
		wantFault(t, words, err, Denied)
	}
}

// Crossplane's webhook acts on a dry run, so none may reach it, even for an object that was read before it got its label.
func TestNoDryRunReachesAWebhookForWhatAUsageProtects(t *testing.T) {
	r := newRig(t)
	ns, actor := r.env.Namespace(t), r.As(admin, "")
	raw := r.env.ConfigMap(t, ns, "x")
	unlabelled := r.object(t, raw)
	check(t, actor.DryRun(t.Context(), unlabelled, DeleteOptions{}))
	r.env.Deny(t, admissionv1.Delete, raw)
	r.env.Patch(t, raw, `{"metadata": {"labels": {"crossplane.io/in-use": "true"}}}`)

	wantFault(t, "the outdated version", actor.DryRunVersion(t.Context(), unlabelled, DeleteOptions{}), Conflict)
	for _, obj := range []*plan.Object{unlabelled, r.object(t, raw)} {
		if err := actor.DryRun(t.Context(), obj, DeleteOptions{}); !errors.Is(err, ErrInUse) {
			t.Errorf("version %s: got %v", obj.ResourceVersion, err)
		}
	}
	r.env.MustBeUntouched(t, raw)
}
