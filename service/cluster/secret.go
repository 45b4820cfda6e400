package cluster

import (
	"context"
	"net/http"

	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

var secrets = &plan.Resource{GroupVersionResource: corev1.SchemeGroupVersion.WithResource("secrets"), Namespaced: true}

// EnsureSecret creates a Secret unless one has its name, and returns the data of whichever is there. It never changes one.
func (c *Cluster) EnsureSecret(ctx context.Context, secret *corev1.Secret) (map[string][]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, kube.RequestLimit)
	defer cancel()
	_, err := kube.Post(ctx, c.api.Request(http.MethodPost, secrets, secret.Namespace, reduce.Typed, ""), secret)
	if err != nil && !apierrors.IsAlreadyExists(err) {
		return nil, err
	}
	var found corev1.Secret
	err = c.api.Request(http.MethodGet, secrets, secret.Namespace, reduce.Typed, "").Name(secret.Name).Do(kube.Quiet(ctx)).Into(&found)
	return found.Data, err
}
