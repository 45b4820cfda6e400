package restore

import (
	"context"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
)

const ownerDropped = "Its reference to an owner that does not come back is dropped."

// ownership is a step's owner references, sorted by what can be done with them.
type ownership struct {
	// present point at objects that exist, and late at those that are yet to be created.
	present, late []metav1.OwnerReference
	// failed is an owner that a repeat may bring back.
	failed *step
	// lost is one that it will not.
	lost    *step
	dropped bool
}

// sortOwners points references at the restored owners, as things stand before a stage. With its old UID, an owner would
// count as gone, and the garbage collector would delete the dependent again.
func (r *run) sortOwners(ctx context.Context, s *step, refs []metav1.OwnerReference, stage int) (sorted ownership, err error) {
	for _, ref := range refs {
		switch owner := r.byUID[ref.UID]; {
		case owner != nil && owner.stage >= stage:
			sorted.late = append(sorted.late, ref)
		case owner != nil && owner.uid != "":
			ref.UID = owner.uid
			sorted.present = append(sorted.present, ref)
		case owner != nil && owner.missing():
			sorted.failed = owner
		default:
			alive, err := r.alive(ctx, ref, s.ref.Namespace)
			if err != nil {
				return ownership{}, err
			}
			if alive {
				sorted.present = append(sorted.present, ref)
			}
			sorted.dropped = sorted.dropped || !alive
			if !alive && owner != nil && owner.verdict.outcome == deletion.RestoreFailed {
				sorted.lost = owner
			}
		}
	}
	return sorted, nil
}

// alive reports whether an owner that was not restored still exists.
func (r *run) alive(ctx context.Context, owner metav1.OwnerReference, namespace string) (bool, error) {
	kind, err := r.Cluster.Resolve(ctx, owner.APIVersion, owner.Kind)
	if deletion.CodeOf(err) == deletion.CodeClusterUnavailable {
		return false, err
	}
	if kind == nil || kind.Namespaced && namespace == "" {
		return false, nil
	}
	ref := deletion.ObjectRef{APIVersion: kind.GroupVersion().String(), Kind: kind.Kind, Resource: kind.Resource, Name: owner.Name}
	if kind.Namespaced {
		ref.Namespace = namespace
	}
	holder, err := r.bystander(ctx, ref)
	return holder != nil && holder.GetUID() == owner.UID && holder.GetDeletionTimestamp() == nil, err
}

// link adds the references to owners that came back after their dependent, and returns the step's verdict.
func (r *run) link(ctx context.Context, s *step) verdict {
	const clause = " But it cannot be joined to its owner"
	owners, err := r.sortOwners(ctx, s, s.lateOwners, math.MaxInt)
	if err == nil && r.DryRun && s.imagined && len(owners.present) > 0 {
		err = r.Actor.May(ctx, "patch", s.ref)
	} else if err == nil && !r.DryRun {
		err = r.addOwners(ctx, s, owners.present)
	}
	switch {
	case err != nil:
		return failure(s.verdict.message+clause, err)
	case owners.failed != nil:
		v := needs("its owner " + owners.failed.ref.String() + ", which failed")
		v.message = s.verdict.message + " " + v.message
		return v
	case owners.dropped:
		return s.verdict.and(ownerDropped)
	}
	return s.verdict
}

func (r *run) addOwners(ctx context.Context, s *step, owners []metav1.OwnerReference) error {
	holder, err := r.Cluster.Holder(ctx, s.ref)
	if holder == nil {
		return err
	}
	has := holder.GetOwnerReferences()
	uids := deletion.Each(has, func(ref metav1.OwnerReference) types.UID { return ref.UID })
	if owners = slices.DeleteFunc(owners, func(ref metav1.OwnerReference) bool { return slices.Contains(uids, ref.UID) }); len(owners) == 0 {
		return nil
	}
	return r.Actor.AddOwners(ctx, s.current(), has, owners)
}
