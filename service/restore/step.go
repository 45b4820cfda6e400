package restore

import (
	"strings"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/json"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// step is one deleted object on its way back.
type step struct {
	item deletion.Item
	// ref is the item's object, in the version of its snapshot.
	ref     deletion.ObjectRef
	omitted omission
	// content is nil for an object that is not to be created, whose verdict is known from the start.
	content []byte
	created time.Time
	owners  []metav1.OwnerReference
	// stage orders the steps that have content, from 1. A step looks only at those of earlier stages.
	stage int

	verdict verdict
	// made is the verdict on the object alone, before it is joined to its volume or owners.
	made verdict
	// uid is that of the object which now stands for it. In a dry run, one that would be created has its old UID.
	uid types.UID
	// imagined is set in a dry run for an object that would be created.
	imagined bool
	// lateOwners are those of its owners that come back after it.
	lateOwners []metav1.OwnerReference
	// emptied is set for a claim that comes back without its volume.
	emptied bool
}

// object returns a new copy of the snapshot.
func (s *step) object() (*unstructured.Unstructured, error) {
	object := &unstructured.Unstructured{}
	if err := json.Unmarshal(s.content, &object.Object); err != nil {
		return nil, err
	}
	object.SetAPIVersion(s.ref.APIVersion)
	object.SetKind(s.ref.Kind)
	return object, nil
}

// current refers to the object that now stands for it.
func (s *step) current() deletion.ObjectRef {
	ref := s.ref
	ref.UID = s.uid
	return ref
}

// restored reports whether the object that stands for it is this deletion's restored copy, or would be.
func (s *step) restored() bool { return s.imagined || s.uid != "" && s.uid != s.ref.UID }

// missing reports whether it failed to come back at all.
func (s *step) missing() bool { return s.verdict.outcome == deletion.RestoreFailed && s.uid == "" }

// steps are all that a deletion removed or set out to remove, in the order of its plan.
type steps struct {
	all   []*step
	byUID map[types.UID]*step
	byKey map[plan.Key]*step
	// claimsOf has the claims under the key that StatefulSets' claims share: their name without the ordinal.
	claimsOf map[plan.Key][]*step
}

func emptySteps() *steps {
	return &steps{byUID: map[types.UID]*step{}, byKey: map[plan.Key]*step{}, claimsOf: map[plan.Key][]*step{}}
}

func newSteps(archive *Archive, items []deletion.Item, results []deletion.Result) (*steps, error) {
	outcomes := make(map[types.UID]deletion.Outcome, len(results))
	for _, result := range results {
		outcomes[result.Object.UID] = result.Outcome
	}
	all := emptySteps()
	omitted := omittedByPlan(items)
	for _, item := range items {
		s, outcome := &step{item: item, ref: item.Object, omitted: omitted[item.Object.UID]}, outcomes[item.Object.UID]
		// What a deletion that stopped early left unfinished, the cluster may have finished since.
		unfinished := item.Fate == deletion.FateDelete && (outcome == deletion.OutcomeTerminating || outcome == deletion.OutcomeRemaining)
		switch {
		case outcome == deletion.OutcomeDeleted || unfinished:
			if err := s.load(archive.snapshots[s.ref.UID]); err != nil {
				return nil, err
			}
		case item.Fate == deletion.FateDelete:
			s.omitted, s.verdict = "", notOurs
		default:
			continue
		}
		all.add(s)
	}
	for _, result := range results {
		if result.Planned == "" && result.Outcome == deletion.OutcomeDeleted {
			all.add(&step{item: deletion.Item{Object: result.Object}, ref: result.Object, omitted: unplanned, verdict: omissions[unplanned]})
		}
	}
	return all, nil
}

func (s *step) load(kept snapshot) error {
	switch {
	case s.omitted != "":
	case kept.Omitted != "":
		s.omitted = kept.Omitted
	case kept.Object == nil && s.item.Fate != deletion.FateDelete:
		s.omitted = unplanned
	case kept.Object == nil:
		s.omitted = notFound
	}
	if s.omitted != "" {
		s.verdict = omissions[s.omitted]
		return nil
	}
	var header metav1.PartialObjectMetadata
	err := json.Unmarshal(kept.Object, &header)
	s.content, s.ref.APIVersion, s.created, s.owners = kept.Object, kept.APIVersion, header.CreationTimestamp.Time, header.OwnerReferences
	return err
}

func (all *steps) add(s *step) {
	key := plan.KeyOf(s.ref)
	all.all, all.byUID[s.ref.UID] = append(all.all, s), s
	if all.byKey[key] == nil { // An unplanned object may have taken the name of a planned one.
		all.byKey[key] = s
	}
	if key.Kind == plan.KindClaim {
		key.Name = strings.TrimRight(key.Name, "0123456789")
		all.claimsOf[key] = append(all.claimsOf[key], s)
	}
}

// before returns the step of that name, if it was to be created in an earlier stage than s.
func (all *steps) before(s *step, key plan.Key) *step {
	if found := all.byKey[key]; found != nil && found.content != nil && found.stage < s.stage {
		return found
	}
	return nil
}
