package client

import (
	"context"
	"net/http"

	"github.com/cascade/cascade/service/deletion"
)

// Execute runs a saved plan, which accepts every danger that the plan showed. If the cluster has moved away from the
// plan, the error has the code PlanStale and the difference.
func (c *Client) Execute(ctx context.Context, id string, request deletion.ExecuteRequest, options ...Option) (*deletion.Deletion, error) {
	return post[deletion.Deletion](ctx, c, deletionPath(id, "/execute"), request, options)
}

// Approve gives the caller's approval of someone else's deletion, which runs once it has all that it needs.
func (c *Client) Approve(ctx context.Context, id string, request deletion.DecisionRequest, options ...Option) (*deletion.Deletion, error) {
	return post[deletion.Deletion](ctx, c, deletionPath(id, "/approve"), request, options)
}

// Reject ends someone else's deletion that awaits approval.
func (c *Client) Reject(ctx context.Context, id string, request deletion.DecisionRequest, options ...Option) (*deletion.Deletion, error) {
	return post[deletion.Deletion](ctx, c, deletionPath(id, "/reject"), request, options)
}

// Cancel stops a deletion's writes. What the cluster has already begun goes on.
func (c *Client) Cancel(ctx context.Context, id string, request deletion.DecisionRequest, options ...Option) (*deletion.Deletion, error) {
	return post[deletion.Deletion](ctx, c, deletionPath(id, "/cancel"), request, options)
}

// Unblock removes one finalizer from a blocker, or ends a pod that waits for its kubelet.
func (c *Client) Unblock(ctx context.Context, id string, request deletion.UnblockRequest, options ...Option) (*deletion.Deletion, error) {
	return post[deletion.Deletion](ctx, c, deletionPath(id, "/unblock"), request, options)
}

// Replay saves and returns a new plan for a deletion's request.
func (c *Client) Replay(ctx context.Context, id string, request deletion.ReplayRequest, options ...Option) (*deletion.Deletion, error) {
	return post[deletion.Deletion](ctx, c, deletionPath(id, "/replay"), request, options)
}

// EraseSnapshots erases for good what a restore of the deletion would need.
func (c *Client) EraseSnapshots(ctx context.Context, id string, options ...Option) (*deletion.Deletion, error) {
	erase := call{method: http.MethodDelete, path: deletionPath(id, "/snapshots"), header: http.Header{}}
	return fetch[deletion.Deletion](ctx, c, erase.with(options))
}

// ErasureReason has [Client.EraseSnapshots] keep a reason in the record.
func ErasureReason(reason string) Option {
	return func(c *call) { c.query = queryOf(map[string]string{"reason": reason}) }
}
