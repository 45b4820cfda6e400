package plan_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"k8s.io/apimachinery/pkg/types"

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

// Each snapshot is checked against a plain list only after all the later writes.
func TestASnapshotAnswersAsTheGraphDidWhenItWasTaken(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	pick := func(prefix string, n int) string { return fmt.Sprint(prefix, random.IntN(n)) }
	draw := func() *plan.Object {
		o := &plan.Object{Resource: kinds[[]string{"cm", "secret"}[random.IntN(2)]], Namespace: pick("n", 12), Name: pick("o", 40)}
		o.UID = types.UID(o.Resource.Kind + o.Namespace + o.Name + pick("-", 2))
		for range random.IntN(3) {
			o.Owners = append(o.Owners, plan.Owner{UID: types.UID(pick("owner", 3))})
			o.Uses = append(o.Uses, plan.Use{Key: plan.Key{Kind: plan.KindNode, Name: pick("node", 3)}})
		}
		return o
	}
	graph, taken := plan.NewGraph(), map[*plan.Graph][]*plan.Object{}
	var now []*plan.Object
	for step := range 4000 {
		if o := draw(); random.IntN(3) == 0 {
			graph.Remove(o)
			now = slices.DeleteFunc(now, func(old *plan.Object) bool { return old.UID == o.UID })
		} else {
			graph.Put(o)
			now = append(slices.DeleteFunc(now, func(old *plan.Object) bool { return old.Key() == o.Key() }), o)
		}
		if step%200 == 0 {
			taken[graph.Snapshot()] = slices.Clone(now)
		}
	}
	for snapshot, objects := range taken {
		same := func(what string, got []*plan.Object, match func(*plan.Object) bool) int {
			want := slices.DeleteFunc(slices.Clone(objects), func(o *plan.Object) bool { return !match(o) })
			if len(got) != len(want) || slices.ContainsFunc(want, func(o *plan.Object) bool { return !slices.Contains(got, o) }) {
				t.Fatalf("%s: got %v, want %v", what, got, want)
			}
			return len(want)
		}
		same("dependents", snapshot.Dependents(&plan.Object{UID: "owner1"}), func(o *plan.Object) bool { return slices.Contains(o.Owners, plan.Owner{UID: "owner1"}) })
		node := plan.Key{Kind: plan.KindNode, Name: "node1"}
		same("users", snapshot.Users(node), func(o *plan.Object) bool { return slices.Contains(o.Uses, plan.Use{Key: node}) })
		same("content", snapshot.InNamespace("n1"), func(o *plan.Object) bool { return o.Namespace == "n1" })
		for _, namespace := range []string{"", "n1", "n9"} {
			want := same("Secrets", snapshot.OfKind(plan.KindSecret, namespace), func(o *plan.Object) bool {
				return o.Resource.Kind == "Secret" && (namespace == "" || o.Namespace == namespace)
			})
			if got := snapshot.Count(plan.KindSecret, namespace); got != want {
				t.Fatalf("counted %d Secrets in %q, want %d", got, namespace, want)
			}
		}
		if snapshot.Len() != len(objects) || slices.ContainsFunc(objects, func(o *plan.Object) bool { return snapshot.Get(o.UID) != o || snapshot.Find(o.Key()) != o }) {
			t.Fatalf("it has %d objects, and not these %d", snapshot.Len(), len(objects))
		}
	}
}
