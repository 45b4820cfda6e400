package cluster

import (
	"cmp"
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/transport"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// Actor acts in a cluster as one caller, so that RBAC, admission and the cluster's audit log see that person.
type Actor struct {
	cluster *Cluster
	caller  deletion.Caller
	header  http.Header
	// refusal is the answer to every call when the caller cannot be impersonated.
	refusal error
	// reviewed is set for a user whom the API server has named to Cascade's webhook.
	reviewed bool
}

// As returns an Actor whose requests carry auditID, unless that is empty. It is cheap, and opens no connection.
// If the caller's name is unfit, every call on the Actor fails and nothing is sent.
func (c *Cluster) As(caller deletion.Caller, auditID string) *Actor {
	a := &Actor{cluster: c, caller: caller, header: http.Header{}}
	if unfit(caller.User) || slices.ContainsFunc(caller.Groups, unfit) {
		a.refusal = deletion.Errorf(deletion.CodeForbidden,
			"a user or group name is empty, has white space around it or holds a control character")
	}
	if !caller.Reaches(c.name) {
		a.refusal = deletion.Errorf(deletion.CodeForbidden, "This ServiceAccount belongs to the cluster %s, and has no rights in %s.", caller.Cluster, c.name)
	}
	if c.impersonate {
		for key, value := range caller.Extra {
			a.header.Set(transport.ImpersonateUserExtraHeaderPrefix+url.PathEscape(key), value)
		}
		a.header[transport.ImpersonateUserHeader] = []string{caller.User}
		a.header[transport.ImpersonateGroupHeader] = slices.Clone(caller.Groups)
	}
	if auditID != "" {
		a.header.Set("Audit-ID", auditID)
	}
	return a
}

// AsReviewed is As for a user whom the API server has named. Cascade asks about their rights in its own name, since it may
// not be allowed to impersonate them, or all that the cluster knows of them.
func (c *Cluster) AsReviewed(user deletion.Caller, auditID string) *Actor {
	a := c.As(deletion.Caller{User: user.User, Groups: user.Groups}, auditID)
	a.caller, a.reviewed = user, true
	return a
}

// Itself returns an Actor with Cascade's own rights.
func (c *Cluster) Itself() *Actor { return &Actor{cluster: c} }

// unfit reports whether a name would not arrive as it is. An empty user would mean Cascade's own account.
func unfit(name string) bool {
	return name == "" || name != strings.TrimSpace(name) || strings.ContainsFunc(name, unicode.IsControl)
}

// request is kube.Client.Request, as the caller.
func (a *Actor) request(verb string, r *plan.Resource, namespace string, form reduce.Form, trim string) *rest.Request {
	req := a.cluster.api.Request(verb, r, namespace, form, trim)
	for name, values := range a.header {
		req.SetHeader(name, values...)
	}
	return req
}

// DeleteOptions shape one DELETE.
type DeleteOptions struct {
	// Policy is always sent, because the default differs between kinds. Empty means Background.
	Policy metav1.DeletionPropagation
	// GracePeriodSeconds is nil for the object's own.
	GracePeriodSeconds *int64
	// ResourceVersion, unless empty, is a second precondition.
	ResourceVersion string
}

// Delete sends one DELETE for the object's UID, and never repeats it. It reports whether the reply shows that the
// object went at once. Classify sorts the error.
func (a *Actor) Delete(ctx context.Context, ref deletion.ObjectRef, opts DeleteOptions) (gone bool, err error) {
	r, err := a.target(ctx, ref)
	if err != nil {
		return false, err
	}
	gone, err = a.sendDelete(ctx, r, ref, opts, false)
	if projects := a.cluster.api.LastCatalog().ProjectFor(r.GroupResource()); projects != nil && Classify(err) == Forbidden {
		return a.sendDelete(ctx, projects, ref, opts, false)
	}
	return gone, err
}

func (a *Actor) sendDelete(ctx context.Context, r *plan.Resource, ref deletion.ObjectRef, opts DeleteOptions, dryRun bool) (gone bool, err error) {
	if dryRun && r.Aggregated {
		return false, nil
	}
	// With a body, the server ignores options in the query.
	options := metav1.DeleteOptions{
		TypeMeta:           metav1.TypeMeta{APIVersion: "v1", Kind: "DeleteOptions"},
		Preconditions:      &metav1.Preconditions{UID: &ref.UID},
		PropagationPolicy:  new(cmp.Or(opts.Policy, metav1.DeletePropagationBackground)),
		GracePeriodSeconds: opts.GracePeriodSeconds,
	}
	if opts.ResourceVersion != "" {
		options.Preconditions.ResourceVersion = &opts.ResourceVersion
	}
	if dryRun {
		options.DryRun = OwnDryRun
	}
	body, err := json.Marshal(options)
	if err != nil {
		return false, err
	}

	ctx, cancel := context.WithTimeout(ctx, kube.RequestLimit)
	defer cancel()
	result := a.request(http.MethodDelete, r, ref.Namespace, reduce.Metadata, kube.AsMetadata).Name(ref.Name).
		SetHeader("Content-Type", runtime.ContentTypeJSON).Body(body).Do(kube.Quiet(ctx))
	// An extension server's reply follows no rule that we know, so it proves nothing.
	if err := result.Error(); err != nil || dryRun || r.Aggregated {
		return false, withoutReviewPath(err)
	}
	switch reply, _ := result.Get(); reply := reply.(type) { // Nor does one that cannot be decoded.
	case *metav1.Status:
		return true, nil
	case *metav1.PartialObjectMetadata:
		return reply.UID == ref.UID && reply.DeletionTimestamp == nil && len(reply.Finalizers) == 0, nil
	}
	return false, nil
}

// target checks that a write may be sent for the object, and returns its kind as it is now served.
func (a *Actor) target(ctx context.Context, ref deletion.ObjectRef) (*plan.Resource, error) {
	if a.refusal != nil {
		return nil, a.refusal
	}
	// Without a name, a DELETE would take the whole collection.
	if ref.Name == "" || ref.UID == "" || !kube.FitsInPath(ref.Name) || !kube.FitsInPath(ref.Namespace) {
		return nil, deletion.Errorf(deletion.CodeInvalidRequest, "%s lacks a valid name or a UID", ref)
	}
	cat, err := a.cluster.api.CatalogWith(ctx, ref.GroupKind())
	if err != nil {
		return nil, err
	}
	switch r := cat.Resource(ref.GroupKind()); {
	case r == nil:
		return nil, kube.TryLater("%s is not served", ref.GroupKind())
	case r.Namespaced && ref.Namespace == "":
		return nil, deletion.Errorf(deletion.CodeInvalidRequest, "%s lacks a namespace", ref)
	default:
		return r, nil
	}
}
