package preflight

import (
	"cmp"
	"context"
	"slices"
	"time"

	"k8s.io/apimachinery/pkg/types"
	"k8s.io/apimachinery/pkg/util/sets"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/plan"
)

// Scheduled makes a check that of a schedule, which passes by what is kept or protected.
type Scheduled struct {
	// At is the time for which ages and keep-until are judged.
	At time.Time
	// Only, unless nil, has all that Cascade itself may delete, and Dangers then all that has been announced.
	Only    sets.Set[types.UID]
	Dangers deletion.Shown
}

// Announced is the Scheduled of a run that has had its notice.
func Announced(schedule *deletion.ScheduleRecord, at time.Time) Scheduled {
	notice := schedule.Upcoming
	return Scheduled{At: at, Only: uidsOf(notice.Targets), Dangers: deletion.Shown{Warnings: notice.Warnings, Keys: schedule.Dangers}}
}

// CheckScheduled is Check for a schedule's preview, notice or run.
func (c *Checker) CheckScheduled(ctx context.Context, id string, caller deletion.Caller, request deletion.Request, scheduled Scheduled) (Verdict, error) {
	found, err := c.Clusters.Find(request.Cluster)
	if err != nil {
		return Verdict{}, err
	}
	request.Consistency = deletion.Live
	p := c.newPlanning(found, id, caller, request)
	p.scheduled = &scheduled
	verdict, err := p.verdict(ctx, p.run(ctx))
	verdict.Pinned = deletion.Each(p.targets, func(t target) deletion.Target {
		t.UID = cmp.Or(t.UID, t.ref.UID)
		return t.Target
	})
	return verdict, err
}

// Targets returns what Cascade itself would delete.
func (v Verdict) Targets() []deletion.ObjectRef { return directOf(v.Plan.Items) }

func directOf(items []deletion.Item) []deletion.ObjectRef {
	return deletion.Each(deletion.Select(items, deletion.Item.Direct), deletion.Item.Ref)
}

func uidsOf(objects []deletion.ObjectRef) sets.Set[types.UID] {
	return sets.New(deletion.Each(objects, func(o deletion.ObjectRef) types.UID { return o.UID })...)
}

// exemption is why an object that a request means is not deleted.
type exemption struct {
	object *plan.Object
	// clause is about "it". Warning is a sentence, or empty if the plan's items say enough.
	clause, warning string
}

func (p *planning) spare(o *plan.Object, clause, warning string) {
	if p.spared == nil {
		p.spared = map[types.UID]exemption{}
	}
	if _, known := p.spared[o.UID]; !known {
		p.spared[o.UID] = exemption{o, clause, warning}
	}
}

// withoutSpared leaves out what is spared. Helm could make nothing of half a release, so that is spared whole.
func (p *planning) withoutSpared(input plan.Input) plan.Input {
	if p.scheduled == nil {
		return input
	}
	isSpared := func(o *plan.Object) bool { return p.spared[o.UID].warning != "" }
	input.Targets = slices.DeleteFunc(slices.Clone(input.Targets), isSpared)
	input.Releases = slices.DeleteFunc(slices.Clone(input.Releases), func(release *plan.Release) bool {
		parts := slices.Concat(release.Members, release.Records)
		spared := slices.ContainsFunc(parts, isSpared)
		for i := 0; i < len(parts) && spared; i++ {
			p.spare(parts[i], "its "+release.Title()+" is spared", "")
		}
		return spared
	})
	for _, e := range p.spared {
		if e.warning != "" {
			input.Spared = append(input.Spared, plan.Part{Object: e.object, Message: e.warning})
		}
	}
	return input
}

// drawSparing draws the plan again until it has nothing more to spare.
func (p *planning) drawSparing(ctx context.Context, input plan.Input) error {
	for {
		switch err := p.draw(ctx, input); {
		case err == nil && p.spareMore():
		case deletion.CodeOf(err) == deletion.CodePlanTooLarge && p.spareUnplanned(input):
		default:
			return err
		}
	}
}

// spareUnplanned is spareMore as far as it can tell without a plan, which may be too large only for what is spared.
func (p *planning) spareUnplanned(input plan.Input) bool {
	if p.scheduled == nil {
		return false
	}
	before := len(p.spared)
	for _, o := range p.settleApps(p.withoutSpared(input)).Ordered() {
		if why := cmp.Or(p.whyKept(o), p.whyUnannounced(o)); why != "" {
			p.spareTarget(o, why)
		}
	}
	return len(p.spared) > before
}

func (p *planning) whyKept(o *plan.Object) string {
	// A recorded plan cannot shrink, so there notKept refuses instead.
	if own := o.KeptAt(p.scheduled.At); own != "" && p.saved == nil {
		return o.String() + " " + own
	}
	return ""
}

func (p *planning) whyUnannounced(o *plan.Object) string {
	if only := p.scheduled.Only; only != nil && !only.Has(o.UID) {
		return "the notice did not name " + o.String()
	}
	return ""
}

func (p *planning) spareTarget(o *plan.Object, why string) {
	p.spare(o, why, o.String()+" is spared: "+why+".")
}

// spareMore spares each target that was not announced, or that would take along something that is kept. It reports
// whether the plan has to be made again.
func (p *planning) spareMore() bool {
	if p.scheduled == nil {
		return false
	}
	before := len(p.spared)
	// Effects come after their causes, so going backwards reaches every target above a kept object.
	keptBelow := map[types.UID]string{}
	for _, item := range slices.Backward(p.plan.Items) {
		o := p.objects[item.Object.UID]
		if item.Fate != deletion.FateDelete || o == nil {
			continue
		}
		why := cmp.Or(p.whyKept(o), keptBelow[o.UID])
		if why == "" && item.Direct() {
			why = p.whyUnannounced(o)
		}
		for i := 0; i < len(item.Via) && why != ""; i++ {
			keptBelow[item.Via[i]] = why
		}
		if why != "" && item.Direct() {
			p.spareTarget(o, why)
		}
	}
	return len(p.spared) > before
}

// notKept stops a recorded run if something in it has been given a keep-until since.
func (p *planning) notKept(context.Context) error {
	for i := 0; i < len(p.plan.Items) && p.scheduled != nil; i++ {
		item := p.plan.Items[i]
		if o := p.objects[item.Object.UID]; item.Fate == deletion.FateDelete && o != nil && !o.Terminating {
			if why := o.KeptAt(p.scheduled.At); why != "" {
				return deletion.Stale(deletion.Kept(item.Object, why))
			}
		}
	}
	return nil
}

// dangersAnnounced stops a run with a danger that its notice did not show, even one whose code is acknowledged.
func (p *planning) dangersAnnounced(context.Context) error {
	if p.scheduled == nil || p.scheduled.Only == nil || p.saved != nil {
		return nil
	}
	if diff := p.scheduled.Dangers.NewDangers(p.plan.Warnings); len(diff) > 0 {
		return deletion.Stale(diff...)
	}
	return nil
}
