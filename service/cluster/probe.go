package cluster

import (
	"context"
	"slices"

	"github.com/cascade/cascade/service/plan"
)

// Verdict is what is known of admission's answer to a controller's write. With neither field set, nothing is.
type Verdict struct {
	Refusal *plan.Refusal
	// Passed is set when every gate let a dry run through.
	Passed bool
}

// Probe finds out whether admission refuses a write: by a dry run if the caller is allowed one and it is safe, and
// otherwise by the state of the webhooks' backends.
func (a *Actor) Probe(ctx context.Context, w plan.Write, allowed bool) Verdict {
	unseen := func(gate plan.Gate) bool { return gate.Subresource }
	seen := func(gate plan.Gate) bool { return !gate.Subresource }
	if !allowed || w.Object.Resource.Aggregated || !slices.ContainsFunc(w.Gates, seen) {
		return Verdict{Refusal: w.Foreseen(false)}
	}
	var err error
	switch w.Verb {
	case plan.VerbDelete:
		err = a.DryRun(ctx, w.Object, DeleteOptions{})
	case plan.VerbRelease:
		err = a.Release(ctx, w.Object, w.Owners, true)
	case plan.VerbFinalize:
		err = a.patch(ctx, w.Object, removals(w.Object, w.Object.BuiltInFinalizers()...), true)
	}
	switch fault := Classify(err); {
	case fault == Denied && (!w.Foreign || webhookDown.MatchString(err.Error())):
		return Verdict{Refusal: w.Refused(err.Error())}
	case fault == NotFound:
		return Verdict{Passed: true}
	}
	return Verdict{Refusal: w.Foreseen(err == nil), Passed: err == nil && !slices.ContainsFunc(w.Gates, unseen)}
}
