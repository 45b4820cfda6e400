package cluster

import (
	"context"
	"net/http"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// crossplaneInUse marks what a Crossplane Usage protects. Its webhook ignores dryRun: it notes each DELETE that it
// refuses on the object, and with replayDeletion Crossplane carries that out once the Usage has gone.
const crossplaneInUse = "crossplane.io/in-use"

// ErrInUse is the answer that Crossplane's webhook would give, had it been safe to ask. It is Denied.
var ErrInUse error = &apierrors.StatusError{ErrStatus: metav1.Status{
	Status: metav1.StatusFailure, Code: http.StatusForbidden, Reason: metav1.StatusReasonForbidden,
	Message: "a Crossplane Usage protects it, as its label " + crossplaneInUse + " shows; delete that Usage first",
}}

// OwnDryRun says "All" twice, which the API server takes as once. Cascade's webhook knows its previews' dry runs by that,
// and lets them by. Anyone else who copies it gains nothing but a dry run.
var OwnDryRun = []string{metav1.DryRunAll, metav1.DryRunAll}

// dryRunTries bounds how often a dry run follows an object that keeps changing.
const dryRunTries = 3

// DryRunnable reports whether a dry-run DELETE of the object is sure to have no effect. An aggregated API may really delete.
func DryRunnable(object *plan.Object) bool {
	return !object.Resource.Aggregated && object.Labels[crossplaneInUse] != "true"
}

// DryRunVersion sends a dry-run DELETE, if that is safe, for this very version of the object. The server checks the
// version before it calls validating webhooks, so one that has become unsafe since it was read reaches none.
func (a *Actor) DryRunVersion(ctx context.Context, object *plan.Object, opts DeleteOptions) error {
	r, err := a.target(ctx, object.Ref())
	switch {
	case err != nil:
		return err
	case object.Labels[crossplaneInUse] == "true":
		return ErrInUse
	}
	opts.ResourceVersion = object.ResourceVersion
	_, err = a.sendDelete(ctx, r, object.Ref(), opts, true)
	return err
}

// DryRun asks admission about an object's DELETE, where asking has no effect. It follows the object if that has changed.
func (a *Actor) DryRun(ctx context.Context, object *plan.Object, opts DeleteOptions) error {
	err := a.DryRunVersion(ctx, object, opts)
	for try := 1; try < dryRunTries && Classify(err) == Conflict; try++ {
		now, readErr := a.cluster.Get(ctx, object.Resource, object.Namespace, object.Name)
		if readErr != nil {
			return readErr
		}
		if now == nil || now.UID != object.UID {
			return err
		}
		// The server fails even the present version when the policy would strip the object's last finalizer.
		if now.ResourceVersion == object.ResourceVersion {
			now = new(*now)
			now.ResourceVersion = ""
		}
		object, err = now, a.DryRunVersion(ctx, now, opts)
	}
	if Classify(err) == Forbidden && a.cluster.api.LastCatalog().ProjectFor(object.Resource.GroupResource()) != nil {
		// The real DELETE goes to the Project, which gets no dry run.
		if allowed, reviewErr := a.Can(ctx, "delete", "", kube.Namespaces.Resource, "", object.Name, deletion.Live); allowed || reviewErr != nil {
			return reviewErr
		}
	}
	return err
}
