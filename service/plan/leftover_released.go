package plan

import (
	"k8s.io/apimachinery/pkg/labels"

	"github.com/cascade/cascade/service/deletion"
)

// released finds the ReplicaSets and pods that a controller made and then let go of, as it does when their labels stop
// matching its selector. The former owner's UID is nowhere on them, so the evidence is the maker's marks (see AsMaker).
var released = leftoverRule{
	reason: deletion.ReasonReleased,
	of: func(s *scene, going *Object) (left []leftover) {
		if _, isWorkload := going.Spec.(*WorkloadSpec); !isWorkload {
			return nil
		}
		for _, o := range s.usersAs(going.Key(), AsMaker) {
			if len(o.Owners) == 0 {
				left = append(left, leftover{o, "It has no owner, yet " + going.String() + " made it: " + makersMarks(o) + "."})
			}
		}
		return left
	},
	found: func(s *scene, o *Object) string {
		for _, maker := range o.usesAs(AsMaker) {
			if len(o.Owners) == 0 && aboutToBeAdopted(s, o) == "" {
				return "It has no owner, yet " + maker.String() + " made it: " + makersMarks(o) + "."
			}
		}
		return ""
	},
	wanted:    aboutToBeAdopted,
	inherited: true,
}

func makersMarks(o *Object) string {
	if o.is(KindReplicaSet) {
		return "its name is exactly that one's plus its own pod-template-hash, and it carries a Deployment's revision annotation"
	}
	return "its generateName is exactly that one's name, and it carries the label that such a controller sets"
}

func aboutToBeAdopted(s *scene, o *Object) string {
	for _, key := range o.usesAs(AsMaker) {
		if maker := s.Find(key); s.stays(maker) && maker.selects(o) {
			return maker.String() + " selects it and will adopt it"
		}
	}
	return ""
}

// selects reports whether a workload's selector matches the other object.
func (o *Object) selects(other *Object) bool {
	selector := SpecOf[WorkloadSpec](o).Selector
	return selector != nil && selector.Matches(labels.Set(other.Labels))
}
