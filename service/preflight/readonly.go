package preflight

import (
	"context"
	"fmt"
	"slices"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/parallel"
)

// admitsReaders reports whether it is enough to read the targets: in a preview, where there are teams.
func (p *planning) admitsReaders() bool {
	return p.request.DryRun && p.saved == nil && p.scheduled == nil && p.checker.Rules.Teams().Exist()
}

// mayTarget returns a refusal unless the caller may delete the object or, where that is enough, read it.
func (p *planning) mayTarget(ctx context.Context, object deletion.ObjectRef) error {
	if p.admitsReaders() {
		for _, verb := range []string{"delete", "get", "list"} {
			if allowed, err := p.rights.allow(ctx, verb, object); allowed || err != nil {
				return err
			}
		}
	}
	return p.rights.toDelete(ctx, object)
}

// noteReadOnly marks the plan of someone who may not delete all of its targets.
func (p *planning) noteReadOnly(ctx context.Context) error {
	if !p.admitsReaders() {
		return nil
	}
	targets := deletion.Select(p.plan.Items, deletion.Item.Direct)
	allowed := make([]bool, len(targets))
	err := parallel.Each(targets, func(i int, item deletion.Item) (err error) {
		allowed[i], err = p.rights.allow(ctx, "delete", item.Object)
		return err
	})
	if first := slices.Index(allowed, false); err == nil && first >= 0 {
		p.plan.ReadOnly = true
		p.plan.Warnings = append(p.plan.Warnings, deletion.Warning{
			Code: deletion.WarnNotChecked, Severity: deletion.SeverityWarning, Objects: []deletion.ObjectRef{targets[first].Object},
			Message: fmt.Sprintf("You may not delete %s, so this plan cannot be executed. It was not checked whether admission webhooks and "+
				"policies would accept its deletions, and rules were applied to you and not to whoever would delete.", targets[first].Object),
		})
	}
	return err
}
