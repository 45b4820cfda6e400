package kube

import "context"

// Ready returns an error unless the API server says that it is ready. One that has just started refuses everybody,
// with an ordinary 403, until it has loaded RBAC and its admission rules. So a refusal is sure only if it comes
// after this has succeeded.
func (c *Client) Ready(ctx context.Context) error {
	limited, cancel := context.WithTimeout(ctx, silenceLimit)
	defer cancel()
	if c.loose.Get().AbsPath("/readyz").MaxRetries(0).Do(Quiet(limited)).Error() != nil {
		// The answer is left out, since it may be a 403 too.
		return TryLater("cluster %s is not ready", c.name)
	}
	return nil
}
