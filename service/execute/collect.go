package execute

import (
	"context"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// collect does the garbage collector's work sooner: it deletes the planned dependents that the collector is entitled
// to delete, as the collector would. Whatever it passes over, the collector still gets to.
func (r *run) collect(ctx context.Context) (progress, error) {
	allowed := map[deletion.Scope]bool{}
	did := didNothing
	for level := r.nodes; len(level) > 0 && !r.stopping(); {
		var writes []write
		queued := map[*node]bool{}
		for _, n := range level {
			if policy, ok := r.collectorPolicy(n); ok && !queued[n] && r.mayDelete(ctx, n, allowed) {
				options := cluster.DeleteOptions{Policy: policy, ResourceVersion: n.object.ResourceVersion}
				writes, queued[n] = append(writes, r.deleting(n, options, false)), true
			}
		}
		sent, err := r.send(ctx, writes)
		if did = max(did, sent); err != nil {
			return did, err
		}
		level = nil
		for _, w := range writes {
			if w.node.vanished {
				level = append(level, w.node.dependents...)
			}
		}
	}
	return did, nil
}

// collectorPolicy returns the policy that the collector would delete the object with, if Cascade may do so instead.
func (t *tracker) collectorPolicy(n *node) (metav1.DeletionPropagation, bool) {
	if n.Reason != deletion.ReasonOwnerDeleted || n.Fate != deletion.FateDelete || n.Uncertain || n.failure != nil {
		return "", false
	}
	entitled, awaited := t.entitled(n)
	switch {
	case !entitled:
		return "", false
	case awaited && slices.ContainsFunc(n.dependents, (*node).waiting):
		// This may be a cycle, which the collector breaks by editing references.
		return "", false
	case awaited && slices.ContainsFunc(n.dependents, func(d *node) bool { return !d.gone && !d.vanished }):
		return metav1.DeletePropagationForeground, true
	}
	return PolicyOf(n.object), true
}

// PolicyOf is the policy that an object's own finalizers ask for.
func PolicyOf(object *plan.Object) metav1.DeletionPropagation {
	switch {
	case object.HasFinalizer(metav1.FinalizerOrphanDependents):
		return metav1.DeletePropagationOrphan
	case object.HasFinalizer(metav1.FinalizerDeleteDependents):
		return metav1.DeletePropagationForeground
	}
	return metav1.DeletePropagationBackground
}

// mayDelete asks once for each scope, so that the cluster's audit log does not fill with refusals.
func (r *run) mayDelete(ctx context.Context, n *node, allowed map[deletion.Scope]bool) bool {
	scope := n.Object.Scope()
	if _, asked := allowed[scope]; !asked {
		can, err := r.actor.Can(ctx, "delete", scope.Group, n.Object.Resource, scope.Namespace, "", deletion.Cached)
		allowed[scope] = can && err == nil
	}
	return allowed[scope]
}
