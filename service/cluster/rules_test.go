package cluster

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// One declaration must be enough for the index, for live lists and for the plan.
func TestAnAddedRuleIsReadFromBothSources(t *testing.T) {
	r := newRig(t)
	ns := r.env.Namespace(t)
	_, widgets := r.env.WidgetCRD(t)
	login := plan.Refer(schema.FromAPIVersionAndKind(widgets, "Widget").GroupKind(), plan.KindSecret, "its login",
		func(widget *unstructured.Unstructured, names plan.Names) {
			name, _, _ := unstructured.NestedString(widget.Object, "spec", "login")
			names(widget.GetNamespace(), name)
		})
	secret := aged(r.object(t, r.env.Create(t, "v1", "Secret", ns, "db")))
	widget := r.env.Apply(t, ns, "apiVersion: "+widgets+"\nkind: Widget\nmetadata: {name: w}\nspec: {login: db}")[0]
	warnings := func(consistency deletion.Consistency) string {
		made := r.plan(t, consistency, "", []*plan.Object{secret}).Plan
		return fmt.Sprint(slices.DeleteFunc(made.Warnings, func(w deletion.Warning) bool { return w.Code != deletion.WarnInUse }))
	}
	if got := warnings(deletion.Live); got != "[]" {
		t.Errorf("without the rule: %s", got)
	}

	r.Cluster = must(New("test", r.env.Config(), Options{Rules: plan.Kubernetes.With(plan.Rule{Reads: []*plan.Reference{login}})}))(t)
	r.watch(t)
	r.waitIndexed(t, widget)
	for _, consistency := range []deletion.Consistency{deletion.Live, deletion.Cached} {
		if got := warnings(consistency); !strings.Contains(got, `Widget "`+ns+`/w" stays and uses it as its login`) {
			t.Errorf("%s: %s", consistency, got)
		}
	}
}
