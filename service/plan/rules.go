package plan

import (
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
)

// effectRules say, by kind, what else goes with an object though no owner reference shows it.
var effectRules = map[schema.GroupKind]func(s *scene, going *Object) []effect{
	KindNamespace:      namespaceContent,
	KindCRD:            definitionContent,
	KindService:        serviceEndpoints,
	KindServiceAccount: accountTokens,
	KindNode:           nodePods,
	KindClaim:          reclaimedVolume,
}

// leftoverRules are tried in order, and the first to claim an object names its reason.
var leftoverRules = []leftoverRule{
	helmTakenOver, helmKept, helmNotOwned, helmCRDs, helmHooks,
	released, statefulSetClaims, retainedVolumes, staleBindings, lostBackends, unresolvableOwners,
}

// warningRules are shown in order, dangers first.
var warningRules = []func(*cascade) []deletion.Warning{
	dataLoss, breaksCluster, locksOut, incomplete, damagedRevisions, hooksNotRun,
	policyNotApplicable, alreadyTerminating, admissionDenied, protectionRemoved,
	inUse, willBeRecreated, managedElsewhere, crdsMayRemain, noMatch,
}

// effect is a deletion that some controller makes because another object goes.
type effect struct {
	object  *Object
	reason  deletion.Reason
	message string
	timing  timing
	// alongWith are other objects that must be gone as well.
	alongWith []*Object
	// background is set when the controller sends that policy, which overrides the object's own finalizers.
	background bool
	// stalled is what keeps the controller from getting to it while holds last.
	stalled *deletion.Wait
}

// timing says when an effect sets in.
type timing uint8

const (
	// afterwards is once its cause is gone.
	afterwards timing = iota
	// firstContent is once its cause is terminating, which then waits for it.
	firstContent
	// laterContent is like firstContent, but only once all of that is gone.
	laterContent
)

// leftoverRule recognises one kind of object that nothing will collect. Any of its functions may be nil.
type leftoverRule struct {
	reason deletion.Reason
	// of returns what an object that goes will leave behind.
	of func(s *scene, going *Object) []leftover
	// found returns the evidence that an earlier deletion left this object behind, or "".
	found func(s *scene, o *Object) string
	// wanted returns why the object must not be swept after all, or "". Owners and users are checked for every rule.
	wanted func(s *scene, o *Object) string
	// inherited is set when the object's own dependents are left over for the same reason.
	inherited bool
	// kept is set when the object turns out to be someone else's, so that its fate is Keep.
	kept bool
}

// leftover is an object and the evidence against it.
type leftover struct {
	object  *Object
	message string
}
