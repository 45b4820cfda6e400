package kube

import (
	"errors"
	"fmt"
	"slices"

	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
)

// NamedConfig says how to reach one cluster.
type NamedConfig struct {
	Name   string
	Config *rest.Config
}

// LoadConfigs returns one config for each context, under the context's name. With no contexts it returns the current
// one, or else the pod's own credentials, under the name "default". An empty kubeconfig means kubectl's search path.
func LoadConfigs(kubeconfig string, contexts []string) ([]NamedConfig, error) {
	rules := clientcmd.NewDefaultClientConfigLoadingRules()
	rules.ExplicitPath = kubeconfig
	rules.MigrationRules = nil // Reading a kubeconfig must not write one.
	if len(contexts) == 0 {
		cfg, err := clientcmd.NewNonInteractiveDeferredLoadingClientConfig(rules, &clientcmd.ConfigOverrides{}).ClientConfig()
		if clientcmd.IsEmptyConfig(err) {
			return nil, errors.New("no cluster is configured: pass --kubeconfig with a current context, set KUBECONFIG, or run in a pod")
		}
		if err != nil {
			return nil, fmt.Errorf("read the kubeconfig: %w", err)
		}
		return []NamedConfig{{Name: "default", Config: cfg}}, nil
	}

	file, err := rules.Load()
	if err != nil {
		return nil, fmt.Errorf("read the kubeconfig: %w", err)
	}
	configs := make([]NamedConfig, len(contexts))
	for i, name := range contexts {
		if file.Contexts[name] == nil {
			return nil, fmt.Errorf("the kubeconfig has no context %q", name)
		}
		if slices.Contains(contexts[:i], name) {
			return nil, fmt.Errorf("context %q is named twice", name)
		}
		cfg, err := clientcmd.NewNonInteractiveClientConfig(*file, name, &clientcmd.ConfigOverrides{}, rules).ClientConfig()
		if err != nil {
			return nil, fmt.Errorf("read context %q: %w", name, err)
		}
		configs[i] = NamedConfig{Name: name, Config: cfg}
	}
	return configs, nil
}
