package plan_test

import (
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/plan"
)

func TestAMirrorNeverEvictsItsOriginal(t *testing.T) {
	projects := &plan.Resource{GroupVersionResource: schema.GroupVersionResource{Group: "project.openshift.io"}, Kind: "Project", Aggregated: true}
	namespace, project := &plan.Object{Resource: kinds["ns"], Name: "shop", UID: "u"}, &plan.Object{Resource: projects, Name: "shop", UID: "u"}
	for _, order := range [][]*plan.Object{{namespace, project}, {project, namespace}, {project, namespace, project, namespace, project}} {
		graph := plan.NewGraph()
		for _, o := range order {
			graph.Put(o)
		}
		if graph.Get("u") != namespace || graph.Find(namespace.Key()) != namespace || graph.Find(project.Key()) != project ||
			!slices.Equal(graph.InNamespace(""), []*plan.Object{namespace}) {
			t.Errorf("after %v: the UID is %v's, among %v", order, graph.Get("u"), graph.InNamespace(""))
		}
		if graph.Remove(project); graph.Get("u") != namespace || graph.Find(project.Key()) != nil {
			t.Errorf("after %v and the Project's removal: the UID is %v's", order, graph.Get("u"))
		}
		graph.Put(project)
		if graph.Remove(namespace); graph.Get("u") != project || graph.Find(namespace.Key()) != nil {
			t.Errorf("after %v and the Namespace's removal: the UID is %v's", order, graph.Get("u"))
		}
	}
}
