package deletion_test

import (
	"slices"
	"testing"

	"github.com/cascade/cascade/service/deletion"
)

func TestTheDigestCoversFatesAndDangersAndNothingElse(t *testing.T) {
	digest := func(change func(*deletion.Plan)) string {
		plan := deletion.Plan{Items: []deletion.Item{
			{Object: deletion.ObjectRef{UID: "a"}, Fate: deletion.FateDelete, Reason: deletion.ReasonTarget},
			{Object: deletion.ObjectRef{UID: "b"}, Fate: deletion.FateKeep, Reason: deletion.ReasonOtherOwner},
		}}
		change(&plan)
		plan.Seal()
		return plan.Digest
	}
	warn := func(severity deletion.Severity) func(*deletion.Plan) {
		return func(p *deletion.Plan) {
			p.Warnings = []deletion.Warning{{Code: deletion.WarnIncomplete, Severity: severity}}
		}
	}
	for name, c := range map[string]struct {
		change  func(*deletion.Plan)
		differs bool
	}{
		"order":     {func(p *deletion.Plan) { slices.Reverse(p.Items) }, false},
		"wording":   {func(p *deletion.Plan) { p.Items[0].Message = "Other words." }, false},
		"a warning": {warn(deletion.SeverityWarning), false},
		"a danger":  {warn(deletion.SeverityDanger), true},
		"a fate":    {func(p *deletion.Plan) { p.Items[1].Fate = deletion.FateDelete }, true},
		"a UID":     {func(p *deletion.Plan) { p.Items[0].Object.UID = "c" }, true},
	} {
		if differs := digest(c.change) != digest(func(*deletion.Plan) {}); differs != c.differs {
			t.Errorf("%s changes the digest: %t", name, differs)
		}
	}
}
