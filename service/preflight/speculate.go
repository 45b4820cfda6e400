package preflight

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/plan"
)

// guessPatience is short, because it is the ordinary path that can tell a slow webhook from a cluster that hangs.
const guessPatience = time.Second

// guess lets a preview of one object cost the cluster one request, during which the plan is made. The target comes from
// the index, and its dry run carries that copy's UID and version, so that a success is also a live reading.
type guess struct {
	allowed bool
	// uid is empty unless a guess was made.
	uid    types.UID
	answer chan error
}

// failed waits for the dry run. After a failure, nothing that followed from the guess may be used, not even an error.
func (g guess) failed() bool { return g.uid != "" && <-g.answer != nil }

func (p *planning) guessOrGet(ctx context.Context, t *target) (*plan.Object, error) {
	if p.guess.allowed {
		if known := p.cluster.Guess(t.ref); known != nil && !known.Terminating && cluster.DryRunnable(known) {
			actor, options, answer := p.actor, p.dryRunOptions(), make(chan error, 1)
			p.guess.uid, p.guess.answer = known.UID, answer
			go func() {
				ctx, cancel := context.WithTimeout(ctx, guessPatience)
				defer cancel()
				answer <- actor.DryRunVersion(ctx, known, options)
			}()
			return known, nil
		}
	}
	return p.cluster.Get(ctx, t.resource, t.Namespace, t.Name)
}
