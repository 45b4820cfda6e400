package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"

	authenticationv1 "k8s.io/api/authentication/v1"

	"github.com/cascade/cascade/service/deletion"
)

// Identities returns whom the cluster sees write and, under impersonation, Cascade's own account. What the cluster does
// not tell is left empty. It sends nothing.
func (a *Actor) Identities() (caller, self deletion.Caller) {
	if cat := a.cluster.discovery.latest.Load(); cat != nil {
		self = cat.self
	}
	if !a.cluster.impersonate {
		return self, deletion.Caller{}
	}
	// These are the groups that the API server adds to an impersonated user's.
	caller = deletion.Caller{User: a.caller.User, Groups: append(slices.Clone(a.caller.Groups), "system:authenticated")}
	if account, ok := strings.CutPrefix(caller.User, "system:serviceaccount:"); ok && len(a.caller.Groups) == 0 {
		namespace, _, _ := strings.Cut(account, ":")
		caller.Groups = append(caller.Groups, "system:serviceaccounts", "system:serviceaccounts:"+namespace)
	}
	return caller, self
}

// readSelf asks whom the cluster takes Cascade for, as kubectl auth whoami does.
func (d *discovery) readSelf(ctx context.Context, cat *catalog) (deletion.Caller, error) {
	reviews := cat.resource(authenticationv1.SchemeGroupVersion.WithKind("SelfSubjectReview").GroupKind())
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
