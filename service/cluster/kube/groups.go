package kube

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net/http"
	"slices"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	"k8s.io/apimachinery/pkg/util/cache"
	"k8s.io/client-go/transport"

	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

const (
	groupAnswerLife = time.Minute
	maxGroupAnswers = 10_000
)

// groupFilter is a transport that leaves out the caller's groups that Cascade may not impersonate, since one of them
// would fail the whole request. It costs nothing until the cluster has refused one.
type groupFilter struct {
	api  *Client
	next http.RoundTripper
	// allowed remembers, by group, whether Cascade may impersonate it.
	allowed *cache.LRUExpireCache
}

func newGroupFilter(api *Client) groupFilter {
	return groupFilter{api, cmp.Or(api.http.Transport, http.DefaultTransport), cache.NewLRUExpireCache(maxGroupAnswers)}
}

func (f groupFilter) RoundTrip(req *http.Request) (*http.Response, error) {
	if len(req.Header[transport.ImpersonateGroupHeader]) == 0 {
		return f.next.RoundTrip(req)
	}
	first := f.narrowed(req)
	response, err := f.next.RoundTrip(first)
	if err != nil || response.StatusCode != http.StatusForbidden {
		return response, err
	}
	body, err := io.ReadAll(response.Body)
	_ = response.Body.Close()
	if err != nil {
		return nil, err
	}
	response.Body = io.NopCloser(bytes.NewReader(body))
	if !bytes.Contains(body, []byte("cannot impersonate resource")) {
		return response, nil
	}
	// The server refused before it looked at the request, so even a DELETE may be sent again.
	sent := first.Header[transport.ImpersonateGroupHeader]
	if err := f.learn(req.Context(), sent); err != nil {
		return nil, err
	}
	second := f.narrowed(first)
	if len(second.Header[transport.ImpersonateGroupHeader]) == len(sent) {
		return response, nil
	}
	if req.GetBody != nil {
		if second.Body, err = req.GetBody(); err != nil {
			return nil, err
		}
	}
	return f.next.RoundTrip(second)
}

func (f groupFilter) narrowed(req *http.Request) *http.Request {
	req = req.Clone(req.Context())
	req.Header[transport.ImpersonateGroupHeader] = slices.DeleteFunc(req.Header[transport.ImpersonateGroupHeader], func(group string) bool {
		allowed, known := f.allowed.Get(group)
		return known && !allowed.(bool)
	})
	return req
}

func (f groupFilter) learn(ctx context.Context, groups []string) error {
	for _, group := range groups {
		review := &authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{
			ResourceAttributes: &authorizationv1.ResourceAttributes{Verb: "impersonate", Resource: "groups", Name: group},
		}}
		review, err := Post(ctx, f.api.Request(http.MethodPost, AccessReviews, "", reduce.Typed, ""), review)
		if err != nil {
			return err
		}
		f.allowed.Add(group, review.Status.Allowed, groupAnswerLife)
	}
	return nil
}

// AccessReviews is the resource that says whether its sender has a right.
var AccessReviews = &plan.Resource{GroupVersionResource: authorizationv1.SchemeGroupVersion.WithResource("selfsubjectaccessreviews")}
