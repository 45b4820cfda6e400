package execute

import (
	"context"
	"slices"
	"strings"
	"sync"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// maxProbes bounds the dry runs of one diagnosis.
const maxProbes = 16

// findings are what admission was found to do to the writes that controllers still owe.
type findings struct {
	refused map[types.UID]*plan.Refusal
	// unasked are the gates of the writes that could not be tried.
	unasked map[types.UID][]plan.Gate
}

// probe learns whether admission is what stops the cluster's controllers.
func (r *run) probe(ctx context.Context, suspects []plan.Write) findings {
	verdicts := make([]cluster.Verdict, len(suspects))
	var probes sync.WaitGroup
	// Each kind gets a dry run before any gets a second, since a rule usually holds all objects of one.
	turns, seen := make([]int, len(suspects)), map[*plan.Resource]int{}
	order := make([]int, len(suspects))
	for i, w := range suspects {
		order[i], turns[i] = i, seen[w.Object.Resource]
		seen[w.Object.Resource]++
	}
	slices.SortStableFunc(order, func(a, b int) int { return turns[a] - turns[b] })
	for place, i := range order {
		if place < maxProbes {
			probes.Go(func() { verdicts[i] = r.actor.Probe(ctx, suspects[i], true) })
		} else {
			verdicts[i].Refusal = suspects[i].Foreseen(false)
		}
	}
	probes.Wait()

	found := findings{refused: map[types.UID]*plan.Refusal{}, unasked: map[types.UID][]plan.Gate{}}
	for i, w := range suspects {
		if verdicts[i].Refusal != nil {
			found.refused[w.Object.UID] = verdicts[i].Refusal
		} else if !verdicts[i].Passed {
			found.unasked[w.Object.UID] = w.Gates
		}
	}
	return found
}

// explain reports whether admission accounts for an object's wait, though it was not refused itself: it refuses a
// dependent, or it refuses others and could not be asked about this one.
func (f findings) explain(n *node) bool {
	return len(f.refused) > 0 && f.unasked[n.Object.UID] != nil ||
		slices.ContainsFunc(n.dependents, func(d *node) bool { return f.refused[d.Object.UID] != nil })
}

// qualify keeps a blocker from blaming the controllers outright while a gate could not be asked.
func (f findings) qualify(blocker deletion.Blocker) deletion.Blocker {
	if gates := f.unasked[blocker.Object.UID]; blocker.Type == deletion.WaitGarbageCollector && len(gates) > 0 {
		configs := slices.Compact(deletion.Each(gates, func(gate plan.Gate) string { return gate.Config.String() }))
		blocker.Message = "A controller's write to it has not gone through, and no dry run could show whether admission refuses it; check " +
			strings.Join(configs, ", ") + ", and that kube-controller-manager is running."
	}
	return blocker
}

func admissionBlocker(n *node, refusal plan.Refusal) deletion.Blocker {
	wait, message := refusal.Wait(), "Admission refuses to let it go: "
	if refusal.Verb == plan.VerbFinalize {
		message = "Admission refuses to remove its finalizers: "
	}
	return deletion.Blocker{Object: n.Object, Type: wait.Type, Name: wait.Name, Cause: wait.Object, Message: message + refusal.Answer}
}
