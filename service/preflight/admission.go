package preflight

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/parallel"
	"github.com/cascade/cascade/service/plan"
)

// probesPerKind is how many targets of one kind get a dry run whether or not any admission rule is seen to match them.
// Beyond that, probing every target would double the time that a large deletion takes.
const probesPerKind = 32

// probeDependents returns what admission says of each object for which it would refuse a write of the cluster's
// controllers: a dependent's deletion or release, or the removal of a finalizer.
func (p *planning) probeDependents(ctx context.Context) (map[types.UID]plan.Refusal, error) {
	writes := slices.DeleteFunc(plan.Writes(p.plan.Items, p.objects, p.request.PropagationPolicy), func(w plan.Write) bool {
		return w.Verb != plan.VerbFinalize && !p.suspects[w.Object.UID]
	})
	if len(writes) == 0 {
		return nil, nil
	}
	var examined []plan.Write
	err := p.cluster.Read(ctx, p.request.Consistency, nil, func(view plan.View) error {
		examined = plan.Examined(view, writes)
		return nil
	})
	if err != nil {
		return nil, err
	}
	refusals := make([]*plan.Refusal, len(examined))
	err = parallel.Each(examined, func(i int, w plan.Write) error {
		verb := "patch"
		if w.Verb == plan.VerbDelete {
			verb = "delete"
		}
		allowed, err := p.rights.allow(ctx, verb, w.Object.Ref())
		refusals[i] = p.actor.Probe(ctx, w, allowed).Refusal
		return err
	})
	denied := map[types.UID]plan.Refusal{}
	for i, refusal := range slices.Backward(refusals) { // An object's first refusal is the one that it meets.
		if refusal != nil {
			denied[examined[i].Object.UID] = *refusal
		}
	}
	return denied, err
}

// admitTargets makes sure that the cluster will accept every DELETE that Cascade itself has to send.
func (p *planning) admitTargets(ctx context.Context) error {
	if p.review != nil {
		return nil
	}
	var targets []deletion.Item
	probe, seen := map[types.UID]bool{}, map[string]int{}
	for _, item := range p.plan.Items {
		if item.Direct() {
			targets = append(targets, item)
			seen[item.Object.Resource]++
			// The API server itself guards some cluster-scoped objects, such as the system namespaces.
			probe[item.Object.UID] = seen[item.Object.Resource] <= probesPerKind || item.Object.Namespace == "" || p.suspects[item.Object.UID]
		}
	}
	redactor := p.visible.Redactor()
	return parallel.Each(targets, func(_ int, item deletion.Item) error {
		if err := p.mayTarget(ctx, item.Object); err != nil || p.plan.ReadOnly {
			return err
		}
		if p.begun() || !probe[item.Object.UID] || p.objects[item.Object.UID].Terminating || item.Object.UID == p.guess.uid {
			return nil
		}
		return verdictOnTarget(item.Object, p.dryRun(ctx, item.Object), redactor)
	})
}

func (p *planning) dryRunOptions() cluster.DeleteOptions {
	return cluster.DeleteOptions{Policy: p.request.PropagationPolicy, GracePeriodSeconds: p.request.GracePeriodSeconds}
}

// dryRun asks whether a target may be deleted. A refusal counts only if a server that is ready repeats it.
func (p *planning) dryRun(ctx context.Context, target deletion.ObjectRef) error {
	object, options := p.objects[target.UID], p.dryRunOptions()
	err := p.actor.DryRun(ctx, object, options)
	if errors.Is(err, cluster.ErrInUse) && !p.suspects[target.UID] {
		return nil // The label has outlived Crossplane's webhook.
	}
	if fault := cluster.Classify(err); fault == cluster.Forbidden || fault == cluster.Denied {
		if err = p.cluster.Ready(ctx); err == nil {
			err = p.actor.DryRun(ctx, object, options)
		}
	}
	return err
}

func verdictOnTarget(object deletion.ObjectRef, err error, redactor *deletion.Redactor) error {
	if err == nil {
		return nil
	}
	code := deletion.CodeAdmissionDenied
	switch cluster.Classify(err) {
	case cluster.NotFound, cluster.Conflict:
		// It has just gone. The executor will see that.
		return nil
	case cluster.Forbidden:
		code = deletion.CodeForbidden
	case cluster.Denied:
	default:
		return deletion.Errorf(deletion.CodeClusterUnavailable, "The cluster did not answer a dry run for %s.", object.Resource).Because(err)
	}
	if !redactor.Shows(object) {
		// The cluster's answer names the object in a form that redaction cannot find.
		return deletion.Errorf(code, "The cluster refuses to delete %s.", object).About(object).Because(err)
	}
	return deletion.Errorf(code, "The cluster refuses to delete %s: %s", object, err).About(object)
}

// admitReleases warns when Cascade may not orphan an object that the garbage collector would lose.
func (p *planning) admitReleases(ctx context.Context) {
	items := deletion.Select(p.plan.Items, func(item deletion.Item) bool { return item.ReleaseFirst && !p.plan.ReadOnly })
	_ = parallel.Each(items, func(i int, item deletion.Item) error {
		err := p.actor.Release(ctx, p.objects[item.Object.UID], item.Via, true)
		items[i].ReleaseFirst = err == nil || cluster.Classify(err) != cluster.Forbidden && cluster.Classify(err) != cluster.Denied
		return nil
	})
	if i := slices.IndexFunc(items, func(item deletion.Item) bool { return !item.ReleaseFirst }); i >= 0 {
		p.plan.Warnings = append(p.plan.Warnings, deletion.Warning{
			Code: deletion.WarnPolicyNotApplicable, Severity: deletion.SeverityWarning, Objects: []deletion.ObjectRef{items[i].Object},
			Message: fmt.Sprintf("The garbage collector would delete %s despite Orphan, and you may not patch it to release it first.", items[i].Object),
		})
	}
}
