package restore

import (
	"context"
	"errors"
	"math"
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
)

const (
	chunkSize = 256 << 10
	// More than fewOfAKind objects of one kind are a bulk read. Others are read batchSize at a time.
	fewOfAKind, batchSize = 16, 8
)

// Capturer takes a server's snapshots. Bulk reads queue apart from the rest, so they never hold up a small deletion.
type Capturer struct{ objects, bulk *Gate }

// NewCapturer makes one.
func NewCapturer() *Capturer {
	// Each that waits holds a worker, so the queue for bulk reads leaves most workers to others.
	return &Capturer{objects: NewGate(4*batchSize, math.MaxInt64), bulk: NewGate(4, 64)}
}

// Source is a cluster as a deletion's requester reads it.
type Source struct {
	Cluster *cluster.Cluster
	Actor   *cluster.Actor
}

// Capture reads what a plan may delete and a restore could create, as far as the actor may get it. It hands put each
// sealed chunk but the last, which it returns with the number of objects kept.
func (c *Capturer) Capture(
	ctx context.Context, from Source, vault *Vault, items []deletion.Item, put func([]byte) error,
) (last []byte, objects int, err error) {
	p := &packer{vault: vault, cutAt: chunkSize, put: put}
	read := func(gate *Gate, weight int, refs []deletion.ObjectRef) error {
		leave, err := gate.Enter(ctx, from.Cluster.Name(), int64(weight))
		if errors.Is(err, ErrBusy) {
			return deletion.Errorf(deletion.CodeClusterUnavailable, "other large deletions are ahead of it")
		}
		if err != nil {
			return err
		}
		defer leave()
		return from.Actor.ReadWhole(ctx, refs, func(whole cluster.Whole) error {
			s, err := from.snapshotOf(ctx, whole)
			if err != nil {
				return err
			}
			return p.add(s)
		})
	}
	var few []deletion.ObjectRef
	for _, refs := range toRead(items) {
		if len(refs) <= fewOfAKind {
			few = append(few, refs...)
		} else if err := read(c.bulk, 1, refs); err != nil {
			return nil, 0, err
		}
	}
	for batch := range slices.Chunk(few, batchSize) {
		if err := read(c.objects, len(batch), batch); err != nil {
			return nil, 0, err
		}
	}
	last, err = p.finish()
	return last, p.objects, err
}

func toRead(items []deletion.Item) map[schema.GroupKind][]deletion.ObjectRef {
	omitted, byKind := omittedByPlan(items), map[schema.GroupKind][]deletion.ObjectRef{}
	for _, item := range items {
		if ref := item.Object; (item.Fate == deletion.FateDelete || item.Uncertain) && omitted[ref.UID] == "" {
			byKind[ref.GroupKind()] = append(byKind[ref.GroupKind()], ref)
		}
	}
	return byKind
}

func (from Source) snapshotOf(ctx context.Context, whole cluster.Whole) (snapshot, error) {
	ref := whole.Ref
	if whole.JSON == nil {
		// That the requester may not get a Deployment's pods costs a restore nothing.
		if sometimesRemade(ref.GroupKind()) {
			holder, err := from.Cluster.Holder(ctx, ref)
			if err == nil && holder != nil && holder.GetUID() == ref.UID && isRemade(ref.GroupKind(), metav1.GetControllerOf(holder), holder.GetLabels()) {
				return snapshot{UID: ref.UID, Omitted: remade}, nil
			}
		}
		return snapshot{UID: ref.UID, Omitted: unreadable}, nil
	}
	if why, err := omittedByContent(ref, whole.JSON); why != "" || err != nil {
		return snapshot{UID: ref.UID, Omitted: why}, err
	}
	return snapshot{UID: ref.UID, APIVersion: ref.APIVersion, Object: whole.JSON}, nil
}
