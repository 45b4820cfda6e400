package preflight

import (
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/cluster"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
	"github.com/cascade/cascade/service/restore"
	"github.com/cascade/cascade/service/visibility"
)

// planning is one request on its way to a guarded plan. After a refusal it holds as much as had been found out.
type planning struct {
	checker *Checker
	cluster *cluster.Cluster
	actor   *cluster.Actor
	rights  *rights
	caller  deletion.Caller
	request deletion.Request
	turn    Turn
	// saved is the plan that a person saw, when it is being checked against the cluster.
	saved        *deletion.Plan
	savedDangers []deletion.DangerKey
	// owed are the objects that still need their DELETE, once the saved plan has begun. Only they are planned again.
	owed []deletion.Item
	// selection is what the saved plan's request means.
	selection deletion.Selection
	// approvalsClosed is set for a saved plan that has been executed.
	approvalsClosed bool
	// review is set when another tool sends the DELETE.
	review *Review
	// scheduled is set for a schedule's preview, notice or run.
	scheduled *Scheduled
	// spared are the objects that the request means, and that stay all the same.
	spared map[types.UID]exemption

	clusterUID types.UID
	targets    []target
	plan       deletion.Plan
	visible    deletion.Visibility
	diff       []deletion.Difference
	// objects are the plan's items as they were read.
	objects map[types.UID]*plan.Object
	// viewed has the namespaces that the plan's view held, and namespaces all that the record is to have.
	viewed     map[string]*plan.Object
	namespaces deletion.Namespaces
	// teamsUnknown is set if there are teams, and Cascade may not read whose some namespace is.
	teamsUnknown bool
	// suspects are the items that some webhook or admission policy could refuse.
	suspects map[types.UID]bool
	guess    guess
}

func (c *Checker) newPlanning(in *cluster.Cluster, id string, caller deletion.Caller, request deletion.Request) *planning {
	request.Cluster = in.Name()
	actor := in.As(caller, id)
	return &planning{checker: c, cluster: in, actor: actor, rights: newRights(actor, request.Consistency), caller: caller, request: request}
}

// run plans the request and asks the guards.
func (p *planning) run(ctx context.Context) error {
	if timed, began := p.checker.Timed, time.Now(); timed != nil {
		defer func() { timed(p.cluster.Name(), p.request.Consistency, time.Since(began)) }()
	}
	untried := *p
	p.guess.allowed = p.request.Consistency == deletion.Cached && len(p.request.Targets) == 1
	if err := p.planAndGuard(ctx); !p.guess.failed() {
		return err
	}
	*p = untried
	return p.planAndGuard(ctx)
}

func (p *planning) planAndGuard(ctx context.Context) error {
	if err := p.makePlan(ctx); err != nil {
		return err
	}
	for _, guard := range guards {
		if err := guard(p, ctx); err != nil {
			return err
		}
	}
	return nil
}

func (p *planning) makePlan(ctx context.Context) error {
	input, err := p.resolve(ctx)
	if err != nil {
		return err
	}
	if p.saved == nil {
		if p.clusterUID, err = p.cluster.UID(ctx, p.request.Consistency); err != nil {
			return err
		}
	}
	if err := p.drawSparing(ctx, input); err != nil {
		return err
	}
	if err := p.readNamespaces(ctx); err != nil {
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
	if err := p.noteReadOnly(ctx); err != nil {
		return err
	}
	p.admitReleases(ctx)
	if !p.checker.Local && p.request.WantsSnapshot() {
		warnings, err := restore.Foresee(ctx, p.actor, p.plan.Items, p.objects)
		if err != nil {
			return err
		}
		p.plan.Warnings = append(p.plan.Warnings, warnings...)
	}
	if err := p.survey(ctx, visibility.Material{Items: p.plan.Items, Warnings: p.plan.Warnings}); err != nil {
		return err
	}
	p.stripUnlisted()
	return nil
}

// stripUnlisted keeps out of the record the labels of what the requester named and may not list.
func (p *planning) stripUnlisted() {
	if p.visible.All {
		return
	}
	redactor := p.visible.Redactor()
	for i, item := range p.plan.Items {
		if redactor.Shows(item.Object) && !redactor.Lists(item.Object) {
			p.plan.Items[i].Labels, p.plan.Items[i].CreatedAt = nil, time.Time{}
		}
	}
}

// draw makes the plan, and takes from the same view all that the guards will need.
func (p *planning) draw(ctx context.Context, input plan.Input) error {
	input = p.settleApps(p.withoutSpared(input))
	fresh := slices.Clone(input.Targets)
	for _, app := range input.Apps {
		fresh = append(fresh, deletion.Each(app.Goes, func(part plan.Part) *plan.Object { return part.Object })...)
	}
	for _, release := range input.Releases {
		fresh = append(fresh, slices.Concat(release.Members, release.Records, release.Hooks, release.CRDs)...)
	}
	awaited := fresh
	if p.review != nil && p.review.Routine { // An operator's short-lived objects must not each cost a list of every kind.
		awaited = nil
	}
	var drawn deletion.Plan
	err := p.cluster.Read(ctx, p.request.Consistency, awaited, func(view plan.View) (err error) {
		if drawn, err = p.makeInTurn(ctx, view, input); err != nil {
			return err
		}
		p.note(view, drawn, fresh)
		p.suspects = map[types.UID]bool{}
		for _, item := range plan.Probes(view, drawn) {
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

// largePlan is the size past which a preview keeps a processor for longer than a small one takes in all.
const largePlan = 500

// makeInTurn finds out that a plan is large by trying it small, which the planner gives up early.
func (p *planning) makeInTurn(ctx context.Context, view plan.View, input plan.Input) (deletion.Plan, error) {
	if p.turn != nil && p.request.DryRun && input.MaxItems > largePlan {
		small := input
		small.MaxItems = largePlan
		if made, err := plan.Make(view, small); deletion.CodeOf(err) != deletion.CodePlanTooLarge {
			return made, err
		}
		if err := p.turn(ctx); err != nil {
			return deletion.Plan{}, err
		}
	}
	return plan.Make(view, input)
}

func (p *planning) note(view plan.View, drawn deletion.Plan, fresh []*plan.Object) {
	p.objects = make(map[types.UID]*plan.Object, len(drawn.Items))
	p.viewed = map[string]*plan.Object{}
	// Where nothing else needs them, reading a few by name costs less than a live list of all.
	worthViewing := p.checker.Rules != nil || p.review != nil || p.request.Consistency == deletion.Cached
	for _, object := range fresh {
		p.objects[object.UID] = object
	}
	for _, item := range drawn.Items {
		ref := item.Object
		if p.objects[ref.UID] == nil {
			p.objects[ref.UID] = view.Find(plan.KeyOf(ref))
		}
		if ref.GroupKind() == plan.KindNamespace {
			p.viewed[ref.Name] = p.objects[ref.UID]
		} else if _, seen := p.viewed[ref.Namespace]; !seen && worthViewing && ref.Namespace != "" {
			p.viewed[ref.Namespace] = view.Find(plan.KeyOf(namespaceRef(ref.Namespace)))
		}
	}
}

// survey widens what the caller is known to see.
func (p *planning) survey(ctx context.Context, material visibility.Material) (err error) {
	p.visible, err = visibility.Survey{Cluster: p.cluster, Actor: p.actor, Consistency: p.request.Consistency}.Extend(ctx, p.visible, material)
	return err
}
