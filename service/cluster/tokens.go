package cluster

import (
	"context"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

var tokenReviews = &plan.Resource{GroupVersionResource: authenticationv1.SchemeGroupVersion.WithResource("tokenreviews")}

// ReviewToken returns the user whom the cluster takes a token for, or "" if it does not accept the token. It alone knows
// whether a ServiceAccount, or the pod that a token is bound to, still exists.
func (c *Cluster) ReviewToken(ctx context.Context, token string, audiences []string) (string, error) {
	review := &authenticationv1.TokenReview{Spec: authenticationv1.TokenReviewSpec{Token: token, Audiences: audiences}}
	review, err := kube.Post(ctx, c.api.Request(http.MethodPost, tokenReviews, "", reduce.Typed, ""), review)
	switch {
	case apierrors.IsForbidden(err):
		return "", kube.TryLater("cluster %s does not let Cascade create tokenreviews, which it needs to check a ServiceAccount's token", c.name)
	case err != nil:
		return "", c.api.Unavailable(ctx, err)
	case !review.Status.Authenticated:
		return "", nil
	}
	return review.Status.User.Username, nil
}
