package execute

import (
	"context"
	"slices"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// seeOut follows a deletion that has ended while the cluster was still at work, as after a cancel. It sends nothing and
// leaves the state alone, but records what becomes of each object that was on its way.
func (r *run) seeOut(ctx context.Context) (again time.Duration, err error) {
	if err := r.connect(ctx); err != nil {
		r.Log.DebugContext(ctx, "cannot follow a deletion that has ended", "deletion", r.record.ID, "error", err)
		return r.patience(), ctx.Err()
	}
	if r.observe(ctx); ctx.Err() != nil {
		return 0, ctx.Err()
	}
	var change deletion.Change
	var settled []*node
	nodes, results := r.news(true, true)
	for i, n := range nodes {
		if n.recorded != nil && !n.recorded.Outcome.Unsettled() {
			continue
		}
		if n.gone && !r.lease.Begun {
			results[i] = alreadyGone(n, results[i].At)
		}
		settled, change.Results = append(settled, n), append(change.Results, results[i])
	}
	allSettled := !slices.ContainsFunc(r.nodes, r.unsettled)
	change.Blockers = slices.DeleteFunc(slices.Clone(r.record.Blockers), func(blocker deletion.Blocker) bool {
		n := r.byUID[blocker.Object.UID]
		return allSettled || n != nil && !r.unsettled(n)
	})
	if err := r.commitNews(ctx, change, settled); err != nil {
		return 0, err
	}
	return r.rest(), nil
}
