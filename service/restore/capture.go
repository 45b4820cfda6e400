package restore

import (
	"context"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
)

// maxKept bounds the JSON of one deletion's objects, all of which a restore holds at once.
const maxKept = 256 << 20

const chunkSize = 1 << 20

// Capture reads what a plan may delete and a restore could create, as far as the actor may get it. It returns the sealed
// chunks, and the number of objects in them.
func Capture(ctx context.Context, actor *cluster.Actor, vault *Vault, items []deletion.Item) (chunks [][]byte, objects int, err error) {
	omitted := omittedByPlan(items)
	var refs []deletion.ObjectRef
	for _, item := range items {
		if (item.Fate == deletion.FateDelete || item.Uncertain) && omitted[item.Object.UID] == "" {
			refs = append(refs, item.Object)
		}
	}
	p := &packer{room: maxKept, cutAt: chunkSize}
	err = actor.ReadWhole(ctx, refs, func(whole cluster.Whole) error {
		if whole.JSON == nil {
			return p.add(snapshot{UID: whole.Ref.UID, Omitted: unreadable})
		}
		switch why, err := omittedByContent(whole.Ref, whole.JSON); {
		case err != nil:
			return err
		case why != "":
			return p.add(snapshot{UID: whole.Ref.UID, Omitted: why})
		}
		return p.add(snapshot{UID: whole.Ref.UID, APIVersion: whole.Ref.APIVersion, Object: whole.JSON})
	})
	if err != nil {
		return nil, 0, err
	}
	chunks, err = p.seal(vault)
	return chunks, p.objects, err
}
