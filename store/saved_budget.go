package store

import (
	"context"
	"sync"

	"k8s.io/utils/lru"
)

// DefaultSavedPlanBytes is how much of the database one caller's saved plans may take: about 3,000 plans of 100 objects.
const DefaultSavedPlanBytes = 64 << 20

const (
	// trimsPerBudget is how often a caller's plans are added up while they save a whole budget's worth. In between, a
	// caller can be over by that share for each replica.
	trimsPerBudget = 16
	trackedCallers = 10_000
)

// savedBudget counts what each caller has saved through this replica since their plans were last trimmed.
type savedBudget struct {
	limit int64
	mu    sync.Mutex
	saved *lru.Cache
}

// spend reports whether it is time to trim the caller's plans.
func (b *savedBudget) spend(caller string, bytes int64) bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	if before, found := b.saved.Get(caller); found {
		bytes += before.(int64)
	}
	if bytes < b.limit/trimsPerBudget {
		b.saved.Add(caller, bytes)
		return false
	}
	b.saved.Remove(caller)
	return true
}

// keepToBudget drops a caller's oldest plans once they take more than the budget, but never the one just saved.
// Refusing the new plan instead would keep its caller from deleting anything for a day.
func (s *Store) keepToBudget(ctx context.Context, saved savedRow) {
	if !s.budget.spend(saved.Requester, saved.Bytes) {
		return
	}
	// A caller that hangs up must not escape the budget.
	err := s.drain(context.WithoutCancel(ctx), `DELETE FROM saved_plans WHERE id IN (SELECT id FROM (
		SELECT id, sum(bytes) OVER (ORDER BY created_at DESC, tie DESC) AS with_newer FROM saved_plans WHERE requester = ?
		) p WHERE with_newer > ? AND id <> ? LIMIT ?)`, saved.Requester, s.budget.limit, saved.ID)
	if err != nil {
		s.log.WarnContext(ctx, "a caller's oldest saved plans could not be dropped", "error", err)
	}
}
