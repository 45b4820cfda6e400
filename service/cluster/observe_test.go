package cluster

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
)

func TestObserveTellsGoneFromReplacedAndPresent(t *testing.T) {
	r := newRig(t)
	ns := r.env.Namespace(t)
	for _, c := range []struct {
		kind, resource string
		count, lists   int
	}{{"ConfigMap", "configmaps", 3, 0}, {"ServiceAccount", "serviceaccounts", fewGets + 1, 1}, {"Secret", "", 3, 0}} {
		var objects []*unstructured.Unstructured
		var refs []deletion.ObjectRef
		for i := range c.count {
			objects = append(objects, r.env.Create(t, "v1", c.kind, ns, fmt.Sprint("o", i)))
			refs = append(refs, r.object(t, objects[i]).Ref())
		}
		r.env.Delete(t, objects[0], "")
		r.env.Delete(t, objects[1], "")
		successor := r.env.Create(t, "v1", c.kind, ns, "o1")

		r.wire.take(anyRequest)
		seen := must(r.Observe(t.Context(), refs))(t)
		if seen[0] != (Sighting{Gone: true}) || seen[1] != (Sighting{Gone: true, ReplacedBy: successor.GetUID()}) {
			t.Errorf("%s: deleted %+v, replaced %+v", c.kind, seen[0], seen[1])
		}
		for i := 2; i < c.count; i++ {
			if seen[i].Gone || seen[i].Object == nil || seen[i].Object.UID != refs[i].UID {
				t.Errorf("%s is there, but was seen as %+v", refs[i], seen[i])
			}
		}
		if lists := len(r.wire.take(listOf(c.resource))); lists != c.lists {
			t.Errorf("%s: %d lists, want %d", c.kind, lists, c.lists)
		}
	}
}

func TestAnUnservedVersionIsNotGone(t *testing.T) {
	r := newRig(t)
	ns := r.env.Namespace(t)
	group := ns + ".example.com"
	crd := r.env.Apply(t, "", crdManifest(group, "Gadget", ""))[0]
	ref := r.object(t, r.env.Create(t, group+"/v1", "Gadget", ns, "g")).Ref()
	serve := func(v1, v2 bool) {
		const schema = `"schema": {"openAPIV3Schema": {"type": "object"}}`
		r.env.Patch(t, crd, fmt.Sprintf(`{"spec": {"versions": [
			{"name": "v1", "served": %t, "storage": true, %s}, {"name": "v2", "served": %t, "storage": false, %[2]s}]}}`, v1, schema, v2))
	}
	present := func() Sighting {
		seen := must(r.Observe(t.Context(), []deletion.ObjectRef{ref}))(t)[0]
		if seen.Gone {
			t.Fatal("an object that is still stored was seen as gone")
		}
		return seen
	}

	serve(true, false)
	sandboxtest.Eventually(t, "it to be found under the other version", func() bool {
		seen := present()
		return seen.Object != nil && seen.Object.Resource.Version == "v1"
	})
	serve(false, false)
	sandboxtest.Eventually(t, "it to be out of sight", func() bool { return present().Err != nil })

	serve(true, true)
	r.env.Delete(t, crd, "")
	r.env.WaitGone(t, crd)
	for _, observer := range []rig{r, rigOn(t, r.env)} { // The second never knew the kind, as after a restart.
		if seen := must(observer.Observe(t.Context(), []deletion.ObjectRef{ref}))(t)[0]; !seen.Gone {
			t.Errorf("with its CRD gone it was seen as %+v", seen)
		}
	}

	retired := deletion.ObjectRef{APIVersion: "policy/v1beta1", Kind: "PodSecurityPolicy", Resource: "podsecuritypolicies", Name: "p", UID: "u"}
	if seen := must(r.Observe(t.Context(), []deletion.ObjectRef{retired}))(t)[0]; seen.Gone || seen.Err == nil {
		t.Errorf("a built-in kind that is not served was seen as %+v", seen)
	}
}

func TestObserveSendsAsFewRequestsAsPay(t *testing.T) {
	r := newRig(t)
	_, apiVersion := r.env.WidgetCRD(t)
	crowded := r.env.Namespace(t)
	var scattered, few []deletion.ObjectRef
	var last *unstructured.Unstructured
	for i := range fewGets + 1 {
		namespace := r.env.Create(t, "v1", "Namespace", "", fmt.Sprint(crowded, "-", i)).GetName()
		scattered = append(scattered, r.object(t, r.env.Create(t, apiVersion, "Widget", namespace, "same-name")).Ref())
	}
	r.watch(t)
	lists := func(refs []deletion.ObjectRef) int {
		r.wire.take(anyRequest)
		for i, seen := range must(r.Observe(t.Context(), refs))(t) {
			if seen.Object == nil || seen.Object.UID != refs[i].UID {
				t.Errorf("%s is there, but was seen as %+v", refs[i], seen)
			}
		}
		return len(r.wire.take(func(req *http.Request) bool { return isList(req) && strings.Contains(req.URL.Path, apiVersion) }))
	}
	sandboxtest.Eventually(t, "one list to serve objects in many namespaces", func() bool { return lists(scattered) == 1 })

	for i := range getCost * (fewGets + 1) {
		if last = r.env.Create(t, apiVersion, "Widget", crowded, fmt.Sprint("w", i)); i <= fewGets {
			few = append(few, r.object(t, last).Ref())
		}
	}
	sandboxtest.Eventually(t, "the index to have the crowd", func() bool { return r.indexed(last) != nil })
	if got := lists(few); got != 0 {
		t.Errorf("a few objects among many took %d lists", got)
	}
}
