package cluster

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"time"

	authorizationv1 "k8s.io/api/authorization/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
)

const (
	answerLife = 5 * time.Second
	// authorizerLag is how much later than the index the server's authorizer may learn of a change to RBAC.
	authorizerLag = time.Second
	maxAnswers    = 20_000
)

// Can asks the cluster whether the caller has a right. An empty namespace or name means all of them.
// Cached may reuse an answer for a few seconds, unless the index has seen RBAC change since.
func (a *Actor) Can(ctx context.Context, verb, group, resource, namespace, name string, consistency deletion.Consistency) (bool, error) {
	if a.refusal != nil {
		return false, a.refusal
	}
	c, asked := a.cluster, time.Now()
	q := question{a.caller.User, strings.Join(a.caller.Groups, "\n") + "\n" + fmt.Sprint(a.caller.Extra), verb, group, resource, namespace, name, a.reviewed}
	changed, watched := c.index.RightsChanged()
	if consistency == deletion.Cached && watched {
		if known, found := c.answers.Get(q); found && known.(answer).at.Sub(changed) > authorizerLag {
			return known.(answer).allowed, nil
		}
	}
	allowed, err := c.reviews.Do(ctx, q, asked, func(ctx context.Context, begin func()) (bool, error) {
		begin()
		return a.review(ctx, q)
	})
	// A wrong "no" to a write would refuse a deletion for good. To a list, it only hides a name.
	if err == nil && !allowed && consistency == deletion.Live && verb != "list" {
		if err = c.Ready(ctx); err == nil {
			allowed, err = a.review(ctx, q)
		}
	}
	if err == nil && watched {
		c.answers.Add(q, answer{allowed, asked}, answerLife-time.Since(asked))
	}
	return allowed, err
}

func (a *Actor) review(ctx context.Context, q question) (bool, error) {
	resource := schema.GroupResource{Group: q.group, Resource: q.resource}
	// The server judges a request for a Namespace, or its Project, as one inside it.
	if resource == kube.Namespaces.GroupResource() && q.name != "" {
		q.namespace = q.name
	}
	status, err := a.sendReview(ctx, q)
	if projects := a.cluster.api.LastCatalog().ProjectFor(resource); projects != nil && q.verb == "delete" && !status.Allowed && err == nil {
		q.group, q.resource = projects.Group, projects.Resource
		status, err = a.sendReview(ctx, q)
	}
	return status.Allowed, err
}

// WhyNot returns the authorizer's reason for a refusal as a further sentence, or nothing. It asks about the object's
// whole scope, so that the reason cannot name an object that is hidden from the caller.
func (a *Actor) WhyNot(ctx context.Context, verb string, object deletion.ObjectRef) string {
	status, _ := a.sendReview(ctx, question{verb: verb, group: object.Group(), resource: object.Resource, namespace: object.Namespace})
	if status.Allowed || status.Reason == "" {
		return ""
	}
	return fmt.Sprintf(" Its authorizer says: %.500s", status.Reason)
}

func (a *Actor) sendReview(ctx context.Context, q question) (status authorizationv1.SubjectAccessReviewStatus, err error) {
	right := &authorizationv1.ResourceAttributes{Verb: q.verb, Group: q.group, Resource: q.resource, Namespace: q.namespace, Name: q.name}
	if a.reviewed {
		return a.cluster.askAbout(ctx, a.caller, right)
	}
	review, err := kube.Post(ctx, a.request(http.MethodPost, kube.AccessReviews, "", reduce.Typed, ""),
		&authorizationv1.SelfSubjectAccessReview{Spec: authorizationv1.SelfSubjectAccessReviewSpec{ResourceAttributes: right}})
	if apierrors.IsForbidden(err) {
		return status, deletion.Errorf(deletion.CodeForbidden, "cluster %s does not let Cascade act as this caller: %s", a.cluster.name, err)
	}
	if err != nil {
		return status, a.cluster.api.Unavailable(ctx, err)
	}
	return review.Status, nil
}

type question struct {
	user, groups, verb, group, resource, namespace, name string
	reviewed                                             bool
}

type answer struct {
	allowed bool
	at      time.Time
}
