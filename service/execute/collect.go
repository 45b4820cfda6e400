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
func (r *run) collect(ctx context.Context) error {
	for level := r.nodes; len(level) > 0 && !r.halted(); {
		var writes []write
		queued := map[*node]bool{}
		for _, n := range level {
			if policy, ok := r.collectorPolicy(n); ok && !queued[n] && r.mayDelete(ctx, n.Object) {
				writes, queued[n] = append(writes, r.deleting(n, cluster.DeleteOptions{Policy: policy}, false)), true
			}
		}
		if err := r.send(ctx, writes); err != nil {
			return err
		}
		level = nil
		for _, w := range writes {
			if w.node.vanished {
				level = append(level, w.node.dependents...)
			}
		}
	}
	return nil
}

// collectorPolicy returns the policy that the collector would delete the object with, if Cascade may do so instead.
func (t *tracker) collectorPolicy(n *node) (metav1.DeletionPropagation, bool) {
	if n.Reason != deletion.ReasonOwnerDeleted || n.Fate != deletion.FateDelete || n.Uncertain || n.failure != nil || n.protected() {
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
func (r *run) mayDelete(ctx context.Context, object deletion.ObjectRef) bool {
	can := func(scope deletion.Scope) bool {
		if _, asked := r.allowed[scope]; !asked {
			can, err := r.actor.Can(ctx, "delete", scope.Group, object.Resource, scope.Namespace, "", deletion.Cached)
			r.allowed[scope] = can && err == nil
		}
		return r.allowed[scope]
	}
	everywhere := object.Scope()
	everywhere.Namespace = ""
	return can(everywhere) || can(object.Scope())
}
