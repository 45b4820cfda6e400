package restore

import (
	"context"

	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

const bindCompleted = "pv.kubernetes.io/bind-completed"

// standing is how the volume that a claim had now stands toward the restored claim.
type standing int

const (
	// open needs nothing of a restore: the volume is the claim's, or is free to be.
	open standing = iota
	// released still names the deleted claim.
	released
	// lost is gone, about to be wiped, or another claim's.
	lost
)

// standingOf judges a volume, which may be nil. Restored is the new claim's UID, if it has one yet.
func standingOf(volume *corev1.PersistentVolume, claim deletion.ObjectRef, restored types.UID) standing {
	if volume == nil {
		return lost
	}
	switch holder := volume.Spec.ClaimRef; {
	case holder != nil && restored != "" && holder.UID == restored:
		return open
	case volume.DeletionTimestamp != nil, holder != nil && (holder.Namespace != claim.Namespace || holder.Name != claim.Name):
		return lost
	case holder == nil, holder.UID == "":
		return open
	case volume.Spec.PersistentVolumeReclaimPolicy == corev1.PersistentVolumeReclaimRetain:
		return released
	}
	return lost
}

// formerVolume names the volume that an object was bound to, if it is a claim and was bound.
func formerVolume(object *unstructured.Unstructured) (volume deletion.ObjectRef, bound bool) {
	volume = deletion.ObjectRef{APIVersion: "v1", Kind: plan.KindVolume.Kind, Resource: "persistentvolumes", Name: text(object, "spec", "volumeName")}
	return volume, object.GroupVersionKind().GroupKind() == plan.KindClaim && object.GetAnnotations()[bindCompleted] != ""
}

// imagineVolume keeps what standingOf will ask of a volume that a dry run would create.
func (s *step) imagineVolume() error {
	var whole corev1.PersistentVolume
	err := json.Unmarshal(s.content, &whole)
	s.volume = &corev1.PersistentVolume{Spec: corev1.PersistentVolumeSpec{
		ClaimRef: whole.Spec.ClaimRef, PersistentVolumeReclaimPolicy: whole.Spec.PersistentVolumeReclaimPolicy,
	}}
	return err
}

// volume reads a claim's former volume, or in a dry run takes the one that would have come back.
func (r *run) volume(ctx context.Context, claim *step, ref deletion.ObjectRef) (*corev1.PersistentVolume, error) {
	if earlier := r.before(claim, plan.KeyOf(ref)); earlier != nil && earlier.imagined {
		return earlier.volume, nil
	}
	return r.Cluster.Volume(ctx, ref)
}

// rebind hands a released volume to its restored claim. Doing so only once the claim exists, and by its UID, never
// leaves the volume open to another.
func (r *run) rebind(ctx context.Context, claim *step, ref deletion.ObjectRef, done verdict) verdict {
	volume, err := r.volume(ctx, claim, ref)
	if err == nil {
		var restored types.UID
		if !claim.imagined {
			restored = claim.uid
		}
		switch standingOf(volume, claim.ref, restored) {
		case open:
			return done
		case lost:
			claim.emptied = true
			return gone(done.message).and("But the volume that it had is gone or taken, so it starts empty. Bring its data back from a backup.")
		}
		if ref.UID = volume.UID; r.DryRun {
			err = r.Actor.May(ctx, "patch", ref)
		} else {
			err = r.Actor.Rebind(ctx, ref, volume.Spec.ClaimRef.UID, claim.uid)
		}
	}
	if err != nil {
		return failure(done.message+" But "+ref.String()+" cannot be handed back to it", err)
	}
	return done.and("It gets back " + ref.String() + ".")
}
