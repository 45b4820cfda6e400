package plan

import (
	"slices"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime/schema"
	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
)

// Verb is what a controller does to an object. It completes the phrase "refuses to".
type Verb string

// The verbs. All but VerbDelete are updates.
const (
	VerbDelete   Verb = "delete"
	VerbRelease  Verb = "release"
	VerbFinalize Verb = "finalize"
)

// Write is a request that a controller has to get past admission for an object to meet its fate.
type Write struct {
	Object *Object
	Verb   Verb
	// Owners are those from which VerbRelease frees it.
	Owners []types.UID
	// Foreign is set when only operators finalize it. A rule may exempt them, so only a webhook that is down counts.
	Foreign bool
	// Gates are set by Examined.
	Gates []Gate
}

// finalSubresources are those to which the control plane writes before an object of the kind can go.
var finalSubresources = map[schema.GroupKind][]string{
	KindNamespace: {"status", "finalize"},
	KindCRD:       {"status"},
}

// ItemWrite is the write that gives a dependent its fate.
func ItemWrite(item deletion.Item, o *Object) Write {
	if item.Fate == deletion.FateOrphan {
		return Write{Object: o, Verb: VerbRelease, Owners: item.Via}
	}
	return Write{Object: o, Verb: VerbDelete}
}

// FinalWrite is the removal of an object's finalizers, if it has any. Collected says that its deletion will add the
// garbage collector's.
func FinalWrite(o *Object, collected bool) (Write, bool) {
	builtIn := collected || len(o.BuiltInFinalizers()) > 0 || finalSubresources[o.Resource.GroupKind()] != nil
	return Write{Object: o, Verb: VerbFinalize, Foreign: !builtIn}, builtIn || len(o.Finalizers) > 0
}

// BuiltInFinalizers are those of its finalizers that the control plane removes by itself.
func (o *Object) BuiltInFinalizers() []string {
	return slices.DeleteFunc(slices.Clone(o.Finalizers), func(name string) bool { return !o.clearsItself(name) })
}

func (o *Object) clearsItself(finalizer string) bool {
	kind, builtIn := selfClearing[finalizer]
	return builtIn && o.is(kind) || finalizer == metav1.FinalizerOrphanDependents || finalizer == metav1.FinalizerDeleteDependents
}

// Writes returns what controllers will write for a plan to come true, each object's in the order in which they come.
func Writes(items []deletion.Item, objects map[types.UID]*Object, policy metav1.DeletionPropagation) []Write {
	writes, owners := make([]Write, 0, len(items)), map[types.UID]bool{}
	for _, item := range items {
		if policy == metav1.DeletePropagationForeground && item.Reason == deletion.ReasonOwnerDeleted {
			for _, uid := range item.Via {
				owners[uid] = true
			}
		}
	}
	waits := policy == metav1.DeletePropagationForeground || policy == metav1.DeletePropagationOrphan
	for _, item := range items {
		o := objects[item.Object.UID]
		if o == nil || item.Fate != deletion.FateDelete && item.Fate != deletion.FateOrphan {
			continue
		}
		if !item.Direct() && !o.Terminating {
			writes = append(writes, ItemWrite(item, o))
		}
		collected := !o.Terminating && (item.Direct() && waits || item.Reason == deletion.ReasonOwnerDeleted && owners[o.UID])
		if final, needed := FinalWrite(o, collected); needed && item.Fate == deletion.FateDelete {
			writes = append(writes, final)
		}
	}
	return writes
}
