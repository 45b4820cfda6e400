package sandbox

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/util/sets"
	"k8s.io/apimachinery/pkg/util/wait"
	"k8s.io/apimachinery/pkg/util/yaml"
	"k8s.io/client-go/discovery"
	"k8s.io/client-go/dynamic"
)

// CRDs are a project's custom resource definitions, by the files in its makers' Go module.
type CRDs struct{ requirer, module, pattern string }

// The CRDs that can be installed with no controller. Those of an Operator come with it.
var (
	ArgoCDCRDs      = CRDs{"applications", "github.com/argoproj/argo-cd/v3", "manifests/crds/*-crd.yaml"}
	CertManagerCRDs = CRDs{"controllers", "github.com/cert-manager/cert-manager", "deploy/crds/*.yaml"}
	CrossplaneCRDs  = CRDs{"applications", "github.com/crossplane/crossplane/v2", "cluster/crds/*.yaml"}
	GatewayCRDs     = CRDs{"applications", "sigs.k8s.io/gateway-api", "config/crd/standard/*.yaml"}
	PrometheusCRDs  = CRDs{"applications", "github.com/prometheus-operator/prometheus-operator", "example/prometheus-operator-crd/*.yaml"}
)

// Read returns the objects in the files, which may hold more than definitions.
func (c CRDs) Read(ctx context.Context) ([]*unstructured.Unstructured, error) {
	return readManifests(ctx, c.requirer, c.module, c.pattern)
}

var crdResource = schema.GroupVersionResource{Group: "apiextensions.k8s.io", Version: "v1", Resource: "customresourcedefinitions"}

// InstallCRDs returns once the kinds are served. The collector may take 30 seconds more to find them, which it does
// not with Options.CRDs.
func (s *Sandbox) InstallCRDs(ctx context.Context, all ...CRDs) error {
	client, err := dynamic.NewForConfig(s.config)
	if err != nil {
		return err
	}
	names := sets.New[string]()
	for _, crds := range all {
		objs, err := crds.Read(ctx)
		if err != nil {
			return err
		}
		for _, obj := range objs {
			if obj.GetKind() != "CustomResourceDefinition" {
				continue
			}
			if _, err := client.Resource(crdResource).Apply(ctx, obj.GetName(), obj, metav1.ApplyOptions{FieldManager: "sandbox", Force: true}); err != nil {
				return fmt.Errorf("install %s: %w", obj.GetName(), err)
			}
			names.Insert(obj.GetName())
		}
	}
	return s.awaitServed(ctx, names)
}

// awaitServed waits until discovery lists each resource.group, and empties the set as it does.
func (s *Sandbox) awaitServed(ctx context.Context, missing sets.Set[string]) error {
	client, err := discovery.NewDiscoveryClientForConfig(s.config)
	if err != nil {
		return err
	}
	err = wait.PollUntilContextTimeout(ctx, pollInterval, startTimeout, true, func(context.Context) (bool, error) {
		_, lists, _ := client.ServerGroupsAndResources() // A group that fails stays missing.
		for _, list := range lists {
			for _, resource := range list.APIResources {
				missing.Delete(resource.Name + "." + schema.FromAPIVersionAndKind(list.GroupVersion, "").Group)
			}
		}
		return missing.Len() == 0, nil
	})
	if err != nil {
		return fmt.Errorf("%v are not served: %w", sets.List(missing), err)
	}
	return nil
}

// readManifests returns the objects in those files of a Go module that match the pattern.
func readManifests(ctx context.Context, requirer, module, pattern string) ([]*unstructured.Unstructured, error) {
	dir, err := Download(ctx, requirer, module)
	if err != nil {
		return nil, err
	}
	names, err := fs.Glob(os.DirFS(dir), pattern)
	if len(names) == 0 {
		return nil, errors.Join(fmt.Errorf("%s has no %s", module, pattern), err)
	}
	var objs []*unstructured.Unstructured
	for _, name := range names {
		text, err := os.ReadFile(filepath.Join(dir, name))
		if err != nil {
			return nil, err
		}
		for decoder := yaml.NewYAMLToJSONDecoder(bytes.NewReader(text)); ; {
			var obj *unstructured.Unstructured
			if err := decoder.Decode(&obj); errors.Is(err, io.EOF) {
				break
			} else if err != nil {
				return nil, fmt.Errorf("%s/%s: %w", module, name, err)
			}
			if obj != nil {
				objs = append(objs, obj)
			}
		}
	}
	return objs, nil
}
