package service

import (
	"context"
	"errors"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/policy"
	"github.com/cascade/cascade/service/sight"
)

// planning is one request on its way to a guarded plan. After a refusal it holds as much as had been found out.
type planning struct {
	*Service
	cluster *cluster.Cluster
	actor   *cluster.Actor
	rights  *rights
	caller  deletion.Caller
	request deletion.Request
	// saved is the plan that a person saw, when it is being checked against the cluster.
	saved *deletion.Plan
	// owed are the objects that still need their DELETE, once the saved plan has begun. Only they are planned again.
	owed []deletion.Item
	// selection is what the saved plan's request means.
	selection deletion.Selection

	clusterUID types.UID
	targets    []target
	plan       deletion.Plan
	sight      deletion.Sight
	diff       []deletion.Difference
	// objects are the plan's items as they were read.
	objects map[types.UID]*plan.Object
	// namespaceLabels has the namespaces that the plan's view held.
	namespaceLabels map[string]map[string]string
	// suspects are the items that some webhook or admission policy could refuse.
	suspects map[types.UID]bool
	guess    guess
}

func (s *Service) newPlanning(id string, caller deletion.Caller, request deletion.Request) (*planning, error) {
	found, err := s.cluster(request.Cluster)
	if err != nil {
		return nil, err
	}
	request.Cluster = found.Name()
	actor := found.As(caller, id)
	return &planning{
		Service: s, cluster: found, actor: actor, rights: newRights(actor, request.Consistency), caller: caller, request: request,
	}, nil
}

// run plans the request and applies every guard that holds for previews too.
func (p *planning) run(ctx context.Context) error {
	began := time.Now()
	defer func() { p.metrics.Planned(p.cluster.Name(), p.request.Consistency, time.Since(began)) }()

	untried := *p
	p.guess.allowed = p.request.Consistency == deletion.Cached && len(p.request.Targets) == 1
	if err := p.planAndGuard(ctx); !p.guess.failed() {
		return err
	}
	*p = untried
	return p.planAndGuard(ctx)
}

func (p *planning) planAndGuard(ctx context.Context) error {
	input, err := p.resolve(ctx)
	if err != nil {
		return err
	}
	if p.saved == nil {
		if p.clusterUID, err = p.cluster.UID(ctx, p.request.Consistency); err != nil {
			return err
		}
	}
	if err := p.draw(ctx, input); err != nil {
		return err
	}
	// Once a deletion has begun, the cluster gives its own refusals, when a write is sent.
	if !p.begun() {
		if input.Denied, err = p.probeDependents(ctx); err != nil {
			return err
		}
	}
	if len(input.Denied) > 0 {
		if err := p.draw(ctx, input); err != nil {
			return err
		}
	}
	p.admitReleases(ctx)
	if err := p.foreseeRestore(ctx); err != nil {
		return err
	}
	if err := p.survey(ctx, sight.Material{Items: p.plan.Items, Warnings: p.plan.Warnings}); err != nil {
		return err
	}
	if len(p.diff) > 0 {
		return deletion.Stale(p.diff...)
	}
	if err := p.admitTargets(ctx); err != nil {
		return err
	}
	p.plan.ApprovalReasons, err = p.rules.Check(ctx, policy.Input{
		Caller: p.caller, Request: p.request, Plan: p.plan,
		Labels:          func(uid types.UID) map[string]string { return p.objects[uid].Labels },
		NamespaceLabels: func(namespace string) (map[string]string, error) { return p.labelsOf(ctx, namespace) },
	})
	p.plan.ApprovalRequired = len(p.plan.ApprovalReasons) > 0
	return err
}

func (p *planning) labelsOf(ctx context.Context, namespace string) (map[string]string, error) {
	if labels, known := p.namespaceLabels[namespace]; known {
		return labels, nil
	}
	// That the view lacks it proves nothing: Cascade may have been refused the list.
	found, err := p.cluster.Namespace(ctx, namespace)
	if found == nil {
		return nil, err
	}
	return found.Labels, nil
}

// draw makes the plan, and takes from the same view all that the guards will need.
func (p *planning) draw(ctx context.Context, input plan.Input) error {
	fresh := slices.Clone(input.Targets)
	for _, release := range input.Releases {
		fresh = append(fresh, slices.Concat(release.Members, release.Records, release.Hooks, release.CRDs)...)
	}
	var drawn deletion.Plan
	err := p.cluster.Read(ctx, p.request.Consistency, fresh, func(view plan.View) (err error) {
		if drawn, err = plan.Make(view, input); err != nil {
			return err
		}
		p.note(view, drawn, fresh)
		p.suspects = map[types.UID]bool{}
		for _, item := range plan.Probes(view, asDependents(drawn)) {
			p.suspects[item.Object.UID] = true
		}
		if p.saved != nil {
			p.diff, err = p.compare(&drawn, view)
		}
		return err
	})
	if err != nil {
		return err
	}
	p.plan = drawn
	for _, t := range p.targets {
		if t.missing {
			p.plan.Missing = append(p.plan.Missing, t.ref)
		}
	}
	return nil
}

func (p *planning) note(view plan.View, drawn deletion.Plan, fresh []*plan.Object) {
	p.objects = make(map[types.UID]*plan.Object, len(drawn.Items))
	p.namespaceLabels = map[string]map[string]string{}
	for _, object := range fresh {
		p.objects[object.UID] = object
	}
	for _, item := range drawn.Items {
		ref := item.Object
		if p.objects[ref.UID] == nil {
			p.objects[ref.UID] = view.Find(plan.KeyOf(ref))
		}
		if _, seen := p.namespaceLabels[ref.Namespace]; !seen && p.rules != nil && ref.Namespace != "" {
			key := plan.KeyOf(deletion.ObjectRef{APIVersion: "v1", Kind: "Namespace", Name: ref.Namespace})
			if namespace := view.Find(key); namespace != nil {
				p.namespaceLabels[ref.Namespace] = namespace.Labels
			}
		}
	}
}

// survey widens what the caller is known to see.
func (p *planning) survey(ctx context.Context, material sight.Material) (err error) {
	p.sight, err = sight.Survey{Cluster: p.cluster, Actor: p.actor, Consistency: p.request.Consistency}.Extend(ctx, p.sight, material)
	return err
}

// refusal returns err, with the sight widened to cover it, if it is one that a real deletion records.
func (p *planning) refusal(ctx context.Context, err error) (*deletion.Error, bool) {
	refusal, ok := errors.AsType[*deletion.Error](err)
	if !ok {
		return nil, false
	}
	switch refusal.Code {
	case deletion.CodeForbidden, deletion.CodeProtected, deletion.CodePolicyDenied, deletion.CodeAdmissionDenied,
		deletion.CodePlanTooLarge, deletion.CodePlanStale, deletion.CodeUIDMismatch, deletion.CodeDangerNotAcknowledged,
		deletion.CodePolicyNotApplicable:
	default:
		return nil, false
	}
	if p.survey(ctx, sight.Material{Error: refusal}) != nil {
		// Whatever could not be asked about stays hidden.
		p.sight.Hides = true
	}
	return refusal, true
}

// applicable refuses a plan that would lose a dependent which Orphan is meant to save.
func (p *planning) applicable() error {
	for _, warning := range p.plan.Warnings {
		if warning.Code == deletion.WarnPolicyNotApplicable {
			return deletion.Errorf(deletion.CodePolicyNotApplicable, "%s", warning.Message).About(warning.Objects...)
		}
	}
	return nil
}
