package kube

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/cascade/cascade/service/deletion"
)

// readSelf asks whom the cluster takes Cascade for, as kubectl auth whoami does.
func (d *discovery) readSelf(ctx context.Context, cat *Catalog) (deletion.Caller, error) {
	reviews := cat.Resource(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview").GroupKind())
	if reviews == nil {
		return deletion.Caller{}, nil
	}
	path := "/apis/" + reviews.GroupVersion().String() + "/" + reviews.Resource
	got, err := d.send(ctx, http.MethodPost, path, http.Header{"Content-Type": {"application/json"}}, "{}")
	switch {
	case err != nil:
		return deletion.Caller{}, err
	case got.code == http.StatusTooManyRequests, got.code == http.StatusServiceUnavailable:
		return deletion.Caller{}, fmt.Errorf("POST %s: %d %s", path, got.code, http.StatusText(got.code))
	case got.code != http.StatusCreated:
		// RBAC or a broken webhook can refuse this alone, which is no reason to give up the cluster.
		return deletion.Caller{}, nil
	}
	var review authenticationv1.SelfSubjectReview
	err = json.Unmarshal(got.body, &review)
	return deletion.Caller{User: review.Status.UserInfo.Username, Groups: review.Status.UserInfo.Groups}, err
}
