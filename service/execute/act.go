package execute

import (
	"context"
	"maps"
	"slices"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// act sends whatever is due, and reports whether that has outdated the last reading.
func (r *run) act(ctx context.Context) (acted bool, err error) {
	if r.halted() || !r.lease.Begun || r.record.External() {
		return false, nil
	}
	r.acted = false
	// A Blocked deletion still owes its targets' DELETEs, but leaves the rest to the cluster.
	if err = r.deleteTargets(ctx); err == nil && r.Accelerate && r.record.State == deletion.StateRunning {
		err = r.collect(ctx)
	}
	return r.acted, err
}

// deleteTargets sends the DELETEs that were asked for, in the plan's order.
func (r *run) deleteTargets(ctx context.Context) error {
	waves := r.owedWaves()
	if len(waves) == 0 || r.refusesAsRead() || !r.cleared(ctx, waves[0]) {
		return nil
	}
	if ready, err := r.releaseFirst(ctx); !ready {
		return err
	}
	for _, wave := range waves {
		err := r.deleteWave(ctx, wave)
		if err != nil || slices.ContainsFunc(wave, func(n *node) bool { return !n.sent && !n.gone && n.verdict == nil }) {
			return err
		}
	}
	return nil
}

// owedWaves returns the objects that still need a DELETE from Cascade and whose turn it is, lowest wave first.
func (t *tracker) owedWaves() [][]*node {
	holdBack := t.othersUnsettled()
	byWave := map[int][]*node{}
	for _, n := range t.nodes {
		if n.Direct() && n.verdict == nil && (n.untouched() || n.unread != nil) && (!n.GoesLast || !holdBack) {
			byWave[n.Wave] = append(byWave[n.Wave], n)
		}
	}
	return deletion.Each(slices.Sorted(maps.Keys(byWave)), func(wave int) []*node { return byWave[wave] })
}

// othersUnsettled reports whether the items that go last must wait.
func (t *tracker) othersUnsettled() bool {
	// What holds a GoesLast item, such as its namespace, cannot be waited for.
	holders := map[string]bool{}
	for _, n := range t.where(func(n *node) bool { return n.GoesLast }) {
		holders[n.Object.Namespace] = true
	}
	return slices.ContainsFunc(t.nodes, func(n *node) bool {
		holder := t.namespaces[n.Object.Name] == n && holders[n.Object.Name]
		return n.Fate == deletion.FateDelete && !n.GoesLast && !holder && t.unsettled(n) &&
			!t.anyCause(n, func(cause *node) bool { return cause.GoesLast })
	})
}

// releaseFirst orphans what the collector would lose. No owner may be deleted until it is ready.
func (r *run) releaseFirst(ctx context.Context) (ready bool, err error) {
	due := r.where(func(n *node) bool { return n.ReleaseFirst && !r.final(n) && !n.released() })
	var writes []write
	for _, n := range due {
		if object := n.object; object != nil && n.failure == nil {
			writes = append(writes, write{node: n, owed: true, send: func(ctx context.Context) (bool, error) {
				return false, r.actor.Release(ctx, object, n.Via, false)
			}})
		}
	}
	err = r.send(ctx, writes)
	return err == nil && !slices.ContainsFunc(due, func(n *node) bool { return !n.sent }), err
}

func (r *run) deleteWave(ctx context.Context, wave []*node) error {
	wave = slices.DeleteFunc(slices.Clone(wave), func(n *node) bool { return !n.untouched() || n.failure != nil })
	if r.judgeSweep(ctx, wave); !r.cleared(ctx, wave) {
		return nil
	}
	var writes []write
	for _, n := range wave {
		if n.verdict != nil || n.failure != nil {
			continue
		}
		options := cluster.DeleteOptions{Policy: r.record.Request.PropagationPolicy}
		if n.Reason != deletion.ReasonSwept {
			options.GracePeriodSeconds = r.record.Request.GracePeriodSeconds
		}
		writes = append(writes, r.deleting(n, options, true))
	}
	return r.send(ctx, writes)
}

// deleting is the DELETE of an object as it was last read. The version makes sure that it is what was judged, and
// that it is not yet terminating: a second DELETE would change its policy.
func (r *run) deleting(n *node, options cluster.DeleteOptions, owed bool) write {
	// The API server fails any version, even the present one, when the policy strips an object's last finalizer. So
	// after a conflict on an object that has not changed, the UID has to do.
	if n.conflictedAt != n.object.ResourceVersion {
		options.ResourceVersion = n.object.ResourceVersion
	}
	return write{node: n, owed: owed, send: func(ctx context.Context) (bool, error) {
		return r.actor.Delete(ctx, n.Object, options)
	}}
}

// judgeSweep spares the swept objects that have found an owner or a user since they were planned.
func (r *run) judgeSweep(ctx context.Context, wave []*node) {
	swept := slices.DeleteFunc(slices.Clone(wave), func(n *node) bool { return n.Reason != deletion.ReasonSwept })
	if len(swept) == 0 {
		return
	}
	var objections map[*node]string
	err := r.cluster.Read(ctx, deletion.Live, nil, func(view plan.View) error {
		objections = map[*node]string{}
		for _, n := range swept {
			if ok, why := plan.StillLeftover(view, n.Item, n.object, r.going); !ok {
				objections[n] = why
			}
		}
		return nil
	})
	for _, n := range swept {
		if err != nil {
			n.failure, r.unsure = err, true
		} else if why, spared := objections[n]; spared {
			n.verdict = new(deletion.NewResult(n.Item, deletion.OutcomeSkipped, "It was not swept. "+why, deletion.Now()))
			r.acted = true
		}
	}
}
