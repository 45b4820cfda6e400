package external

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/preflight"
)

func TestThePolicyIsTheAPIServers(t *testing.T) {
	for _, c := range []struct {
		kind               schema.GroupKind
		finalizer, options string
		want               metav1.DeletionPropagation
	}{
		{plan.KindDeployment, "", `{}`, "Background"},
		{plan.KindJob, "", `{}`, "Orphan"},
		{plan.KindReplicationController, "", `{}`, "Orphan"},
		{plan.KindJob, "", `{"propagationPolicy": "Background"}`, "Background"},
		{plan.KindJob, "", `{"orphanDependents": false}`, "Background"},
		{plan.KindJob, "foregroundDeletion", `{}`, "Foreground"},
		{plan.KindDeployment, "", `{"orphanDependents": true}`, "Orphan"},
		{plan.KindDeployment, "orphan", `{}`, "Orphan"},
		{plan.KindDeployment, "orphan", `{"propagationPolicy": "Foreground"}`, "Foreground"},
	} {
		var options metav1.DeleteOptions
		if err := json.Unmarshal([]byte(c.options), &options); err != nil {
			t.Fatal(err)
		}
		resource := &plan.Resource{GroupVersionResource: schema.GroupVersionResource{Group: c.kind.Group}, Kind: c.kind.Kind}
		if got := policyFor(options, &plan.Object{Resource: resource, Finalizers: []string{c.finalizer}}); got != c.want {
			t.Errorf("%+v gives %s", c, got)
		}
	}
}

func TestAPreviewFitsAndStaysText(t *testing.T) {
	var verdict preflight.Reviewed
	verdict.Request, verdict.Visibility.All = deletion.Request{Cluster: "default", PropagationPolicy: "Background"}, true
	for i := range 1000 {
		verdict.Plan.Items = append(verdict.Plan.Items, deletion.Item{
			Object: deletion.ObjectRef{APIVersion: "rbac.authorization.k8s.io/v1", Kind: "ClusterRole", Resource: "clusterroles", Name: fmt.Sprint("it's $(", i, ")%d")},
			Fate:   deletion.FateDelete, Reason: deletion.ReasonTarget, Uncertain: true, Message: "\x1b[2J\u202e\n",
		})
	}
	verdict.Plan.Seal()
	lines := preview(verdict)
	if all := strings.Join(lines, ""); len(all) > maxWarningBytes+10 || strings.ContainsFunc(all, func(r rune) bool { return !unicode.IsGraphic(r) }) {
		t.Errorf("%d bytes: %q", len(all), all)
	}
	want := fmt.Sprintf("Cascade: and %d more, shown by %s", 1002-len(lines), `cascade plan 'clusterroles.rbac.authorization.k8s.io/it'\''s $(0)%d'`)
	if last := lines[len(lines)-1]; last != want {
		t.Errorf("it ends with %s, want %s", last, want)
	}
}

func FuzzReview(f *testing.F) {
	const head = `{"uid": "1", "userInfo": {"username": "alice"}, "kind": {"version": "v1", "kind": "Namespace"}, "resource": {"resource": "namespaces"}, `
	const old = `"oldObject": {"metadata": {"name": "a", "uid": "b", "labels": {"cascade/enforce": "true"}}, "spec": {"finalizers": ["kubernetes"]}}`
	f.Add(head + `"operation": "DELETE", "options": {"gracePeriodSeconds": 0}, ` + old + `}`)
	f.Add(head + `"operation": "UPDATE", "object": {}, ` + old + `}`)
	f.Add(head + `"operation": "CREATE", "subResource": "eviction", "namespace": "a", "name": "b", "object": {"deleteOptions": {"dryRun": ["All"]}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		var review Review
		if json.Unmarshal([]byte(text), &review.Request) != nil {
			return
		}
		switch q, err := parse(review, "default"); {
		case err != nil && !strings.HasSuffix(err.Error(), ": is missing or malformed"):
			t.Errorf("the error may quote the review: %v", err)
		case err == nil && (q.object.Name == "" || q.user.User == ""):
			t.Errorf("it was taken for %+v by %+v", q.object, q.user)
		}
	})
}
