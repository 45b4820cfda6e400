package client

import (
	"context"
	"net/http"
	"net/url"

	"github.com/cascade/cascade/service/deletion"
)

// Execute runs a saved plan, which accepts every danger that the plan showed. If the cluster has moved away from the
// plan, the error has the code PlanStale and the difference.
func (c *Client) Execute(ctx context.Context, id string, request deletion.ExecuteRequest, options ...Option) (*deletion.Deletion, error) {
	return post[deletion.Deletion](ctx, c, deletionPath(id, "/execute"), request, options)
}

// Approve lets someone else's deletion run.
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

// Restore re-creates what a deletion removed, and follows that to its end. The restore goes on if ctx ends first.
// One that failed or was interrupted is no error here, so check the State: only Succeeded means that nothing is missing.
func (c *Client) Restore(ctx context.Context, id string, request deletion.RestoreRequest, options ...Option) (*deletion.Restoration, error) {
	wait := hold
	if c.http.Timeout > 0 {
		wait = min(wait, c.http.Timeout/2)
	}
	path := deletionPath(id, "/restore")
	held := func(call *call) { call.query = url.Values{"wait": {wait.String()}} }
	r, err := post[deletion.Restoration](ctx, c, path, request, append([]Option{held}, options...))
	for err == nil && r.State == deletion.RestorationRunning {
		r, err = fetch[deletion.Restoration](ctx, c, get(path, url.Values{"restoreId": {r.ID}, "wait": {wait.String()}}))
	}
	return r, err
}

// EraseSnapshots erases for good what a restore of the deletion would need.
func (c *Client) EraseSnapshots(ctx context.Context, id string) (*deletion.Deletion, error) {
	return fetch[deletion.Deletion](ctx, c, call{method: http.MethodDelete, path: deletionPath(id, "/snapshots")})
}
