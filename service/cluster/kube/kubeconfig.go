package kube

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/client-go/tools/clientcmd"
)

// Kubeconfig is what a person's kubeconfig says of where they work.
type Kubeconfig struct {
	Contexts []string
	// Context is the chosen one, and empty if there is none.
	Context string
	// Namespace is that context's, or else "default".
	Namespace string
	// Absent means that there is none, as in CI. One that was named and is missing is a mistake, and not absent.
	Absent bool
}

// ReadKubeconfig reads a kubeconfig for a context, or its current one for "". An empty path means kubectl's search
// path, where there need not be any file.
func ReadKubeconfig(path, contextName string) (Kubeconfig, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath, rules.MigrationRules = path, nil
	var missing bool
	rules.Warner = func(error) { missing = true }
	file, err := rules.Load()
	if err != nil {
		return Kubeconfig{}, fmt.Errorf("read the kubeconfig: %w", err)
	}
	k := Kubeconfig{
		Contexts: slices.Sorted(maps.Keys(file.Contexts)), Context: cmp.Or(contextName, file.CurrentContext), Namespace: metav1.NamespaceDefault,
	}
	k.Absent = len(k.Contexts) == 0 && file.CurrentContext == "" && !missing
	if chosen := file.Contexts[k.Context]; chosen != nil {
		k.Namespace = cmp.Or(chosen.Namespace, k.Namespace)
	}
	return k, nil
}
