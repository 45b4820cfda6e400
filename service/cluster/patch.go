package cluster

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster/kube"
	"github.com/cascade/cascade/service/cluster/reduce"
	"github.com/cascade/cascade/service/plan"
)

// operation is one step of a JSON Patch.
type operation struct {
	Op    string `json:"op"`
	Path  string `json:"path"`
	Value string `json:"value,omitempty"`
}

// RemoveFinalizer removes one finalizer, if obj has it. It is a Conflict if the entry has moved since obj was read.
func (a *Actor) RemoveFinalizer(ctx context.Context, obj *plan.Object, finalizer string) error {
	return a.patch(ctx, obj, removals(obj, finalizer), false)
}

func removals(obj *plan.Object, finalizers ...string) (ops []operation) {
	for i, name := range slices.Backward(obj.Finalizers) {
		if slices.Contains(finalizers, name) {
			path := fmt.Sprintf("/metadata/finalizers/%d", i)
			ops = append(ops, operation{"test", path, name}, operation{Op: "remove", Path: path})
		}
	}
	return ops
}

// Release removes obj's references to those owners. It is a Conflict if an entry has moved since obj was read.
// A dry run is not sent to an aggregated API.
func (a *Actor) Release(ctx context.Context, obj *plan.Object, owners []types.UID, dryRun bool) error {
	var ops []operation
	for i, owner := range slices.Backward(obj.Owners) {
		if slices.Contains(owners, owner.UID) {
			path := fmt.Sprintf("/metadata/ownerReferences/%d", i)
			ops = append(ops, operation{"test", path + "/uid", string(owner.UID)}, operation{Op: "remove", Path: path})
		}
	}
	return a.patch(ctx, obj, ops, dryRun)
}

func (a *Actor) patch(ctx context.Context, obj *plan.Object, ops []operation, dryRun bool) error {
	r, err := a.target(ctx, obj.Ref())
	// Admission is asked even about a patch that changes nothing.
	if err != nil || len(ops) == 0 && !dryRun || dryRun && r.Aggregated {
		return err
	}
	body, err := json.Marshal(append([]operation{{"test", "/metadata/uid", string(obj.UID)}}, ops...))
	if err != nil {
		return err
	}
	req := a.request(http.MethodPatch, r, obj.Namespace, reduce.Metadata, kube.AsMetadata).Name(obj.Name).
		SetHeader("Content-Type", string(types.JSONPatchType)).Body(body)
	if dryRun {
		req.Param("dryRun", metav1.DryRunAll)
	}
	ctx, cancel := context.WithTimeout(ctx, kube.RequestLimit)
	defer cancel()
	err = withoutReviewPath(req.Do(kube.Quiet(ctx)).Error())

	status, _ := kube.StatusOf(err)
	switch {
	// These words are all that the server says of a failed test.
	case status.Code == http.StatusUnprocessableEntity && strings.HasPrefix(status.Message, "the server rejected our request"):
		return apierrors.NewConflict(r.GroupResource(), obj.Name, errors.New("it has changed since it was read"))
	// What is not found is the namespace, whose removal was forced. The object is still there.
	case kube.MissingName(err) != "" && r.Namespaced && status.Details.Kind == kube.Namespaces.Resource:
		return apierrors.NewForbidden(r.GroupResource(), obj.Name, errors.New("its namespace no longer exists"))
	}
	return err
}
