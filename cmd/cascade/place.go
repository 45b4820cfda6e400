package main

import (
	"cmp"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"
	"k8s.io/klog/v2"

	"github.com/cascade/cascade/service/cluster"
)

// place holds the flags that say in which cluster and namespace a command works.
type place struct {
	namespace           string
	allNamespaces       bool
	cluster             string
	kubeconfig, context string
}

func (p *place) bind(cmd *cobra.Command, c *connection) {
	flags := cmd.Flags()
	flags.StringVarP(&p.namespace, "namespace", "n", "", "namespace (default: that of your kubeconfig's context)")
	flags.BoolVarP(&p.allNamespaces, "all-namespaces", "A", false, "look in every namespace")
	flags.StringVar(&p.cluster, "cluster", "", "one of the server's clusters (default: its default one)")
	flags.StringVar(&p.context, "context", "", "kubeconfig context; with a server, also the name of its cluster")
	flags.StringVar(&p.kubeconfig, "kubeconfig", "", "kubeconfig file, for a plan with no server")
	completeFlag(cmd, "namespace", p.completeNamespaces)
	completeFlag(cmd, "context", p.completeContexts)
	completeFlag(cmd, "cluster", c.completeClusters)
}

// resolve returns the server's name for the cluster, and the namespace for whatever names none. Nobody must think
// that they have chosen a cluster when they have not.
func (p *place) resolve(cmd *cobra.Command, served bool) (clusterName, namespace string, err error) {
	switch {
	case served && cmd.Flags().Changed("kubeconfig"):
		return "", "", errors.New(`--kubeconfig does not choose the server's cluster: give --cluster, or --server "" to plan without the server`)
	case !served && p.cluster != "":
		return "", "", errors.New("--cluster names one of a server's clusters; with no server, give --context")
	case served:
		clusterName = cmp.Or(p.cluster, p.context)
	}
	if p.namespace != "" {
		return clusterName, p.namespace, nil
	}
	kubeconfig, err := cluster.ReadKubeconfig(p.kubeconfig, p.context)
	return clusterName, kubeconfig.Namespace, err
}

// connect reaches the kubeconfig's cluster with the person's own credentials.
func (p *place) connect() (*cluster.Cluster, error) {
	klog.SetSlogLogger(slog.New(slog.DiscardHandler))
	kubeconfig, err := cluster.ReadKubeconfig(p.kubeconfig, p.context)
	if err != nil {
		return nil, err
	}
	var contexts []string
	if kubeconfig.Context != "" {
		contexts = []string{kubeconfig.Context}
	}
	configs, err := cluster.LoadConfigs(p.kubeconfig, contexts)
	if err != nil {
		return nil, err
	}
	return cluster.New(configs[0].Name, configs[0].Config, cluster.Options{})
}
