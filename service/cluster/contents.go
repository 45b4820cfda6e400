package cluster

import (
	"context"
	"net/http"

	corev1 "k8s.io/api/core/v1"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// configMap reads the data of one, live. It returns nil when there is none.
func (c *Cluster) configMap(ctx context.Context, namespace, name string) (map[string]string, error) {
	ref := deletion.ObjectRef{APIVersion: "v1", Kind: "ConfigMap", Resource: "configmaps", Namespace: namespace, Name: name}
	object, err := c.named(ctx, ref, reduce.Typed)
	if found, ok := object.(*corev1.ConfigMap); ok && err == nil {
		return found.Data, nil
	}
	return nil, err
}

// argoClusters reads an Argo CD's cluster Secrets. Their credentials are not kept.
func (c *Cluster) argoClusters(ctx context.Context, namespace, _ string) (clusters []plan.ArgoCluster, err error) {
	if !kube.FitsInPath(namespace) {
		return nil, nil
	}
	r := c.servedAs(deletion.ObjectRef{APIVersion: "v1", Kind: "Secret", Resource: "secrets", Namespace: namespace})
	reply, err := c.api.Send(ctx, kube.PlaceOf(r, namespace),
		c.api.Request(http.MethodGet, r, namespace, reduce.Typed, "").Param("labelSelector", "argocd.argoproj.io/secret-type=cluster"))
	if list, ok := reply.(*corev1.SecretList); ok {
		for _, secret := range list.Items {
			clusters = append(clusters, plan.ArgoCluster{Name: string(secret.Data["name"]), Server: string(secret.Data["server"]), Project: string(secret.Data["project"])})
		}
	}
	return clusters, c.api.Explain(ctx, r, err)
}
