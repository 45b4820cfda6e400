package cluster

import (
	"context"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// Probe asks admission, by a dry run, about the write that would give a dependent its fate.
func (a *Actor) Probe(ctx context.Context, item deletion.Item, object *plan.Object) error {
	if item.Fate == deletion.FateOrphan {
		return a.Release(ctx, object, item.Via, true)
	}
	_, err := a.Delete(ctx, item.Object, DeleteOptions{DryRun: true})
	return err
}
