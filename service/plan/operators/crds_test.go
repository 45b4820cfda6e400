package operators_test

import (
	"slices"
	"strings"
	"testing"

	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/plan/operators"
	"github.com/cascade/cascade/store/storetest"
)

type definition struct {
	Spec struct {
		Group string `json:"group"`
		Names struct {
			Kind string `json:"kind"`
		} `json:"names"`
		Versions []struct {
			Schema struct {
				Root property `json:"openAPIV3Schema"`
			} `json:"schema"`
		} `json:"versions"`
	} `json:"spec"`
}

type property struct {
	Properties map[string]property `json:"properties"`
	Items      *property           `json:"items"`
	Values     *property           `json:"additionalProperties"`
}

// eachKeySelector visits the paths to the fields that name one key of a Secret or a ConfigMap.
func (p property) eachKeySelector(path []string, visit func([]string)) {
	_, named := p.Properties["name"]
	_, keyed := p.Properties["key"]
	switch {
	case named && keyed:
		visit(path)
	case p.Items != nil:
		p.Items.eachKeySelector(path, visit)
	case p.Values != nil:
		p.Values.eachKeySelector(append(slices.Clip(path), "any"), visit)
	}
	for key, below := range p.Properties {
		below.eachKeySelector(append(slices.Clip(path), key), visit)
	}
}

func TestEveryKeyThatPrometheusSelectsIsInUse(t *testing.T) {
	sandboxtest.SkipIfQuick(t)
	reducer, selectors := reduce.For(operators.BuiltIn()), 0
	for _, raw := range storetest.Must(sandbox.PrometheusCRDs.Read(t.Context())) {
		var crd definition
		storetest.Check(t, runtime.DefaultUnstructuredConverter.FromUnstructured(raw.Object, &crd))
		resource := &plan.Resource{GroupVersionResource: schema.GroupVersionResource{Group: crd.Spec.Group}, Kind: crd.Spec.Names.Kind, Namespaced: true}
		read := reducer.Readings(resource)[0].Reduce
		for _, version := range crd.Spec.Versions {
			version.Schema.Root.eachKeySelector(nil, func(path []string) {
				selectors++
				want := plan.Key{Kind: plan.KindSecret, Namespace: "shop", Name: "x"}
				if strings.HasPrefix(path[len(path)-1], "configMap") {
					want.Kind = plan.KindConfigMap
				}
				var user unstructured.Unstructured
				user.SetNamespace("shop")
				storetest.Check(t, unstructured.SetNestedStringMap(user.Object, map[string]string{"name": "x", "key": "y"}, path...))
				if uses := read(&user).Uses; !slices.ContainsFunc(uses, func(use plan.Use) bool { return use.Key == want }) {
					t.Errorf("%s of a %s is read as %v", strings.Join(path, "."), resource.Kind, uses)
				}
			})
		}
	}
	if selectors < 500 {
		t.Errorf("found only %d selectors in the definitions", selectors)
	}
}
