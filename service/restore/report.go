package restore

import (
	"fmt"

	"github.com/cascade/cascade/service/deletion"
)

// maxNamed bounds the objects of one warning. The results name them all.
const maxNamed = 100

// report says what became of every step, and what no restore brings back.
func (all *steps) report(results []deletion.Result) deletion.Restoration {
	report := deletion.Restoration{Warnings: []deletion.Warning{}, Items: make([]deletion.RestoreResult, len(all.all))}
	var emptied, lacking, orphaned []deletion.ObjectRef
	for i, s := range all.all {
		v := s.verdict
		report.Summary.Add(v.outcome)
		report.Items[i] = deletion.RestoreResult{
			Object: s.item.Object, Outcome: v.outcome, Status: deletion.NewStatus(s.item.Object, v.code, v.reason, v.message),
		}
		if s.restored() && !s.imagined {
			report.Items[i].NewUID = s.uid
		}
		if s.emptied || s.omitted == diskGone {
			emptied = append(emptied, s.item.Object)
		}
		if s.omitted.lacking() {
			lacking = append(lacking, s.item.Object)
		}
	}
	for _, result := range results {
		if result.Outcome == deletion.OutcomeOrphaned {
			orphaned = append(orphaned, result.Object)
		}
	}
	warn := func(code deletion.WarningCode, objects []deletion.ObjectRef, message string) {
		if len(objects) == 0 {
			return
		}
		named := objects[0].String()
		if len(objects) > 1 {
			named += fmt.Sprintf(" and %d more", len(objects)-1)
		}
		report.Warnings = append(report.Warnings, deletion.Warning{
			Code: code, Severity: deletion.SeverityWarning, Message: fmt.Sprintf(message, named), Objects: objects[:min(len(objects), maxNamed)],
		})
	}
	warn(deletion.WarnDataLoss, emptied, "The data of %s does not come back: a snapshot holds API objects, never a disk's content.")
	warn(deletion.WarnIncomplete, lacking, "There is no snapshot of %s.")
	warn(deletion.WarnStaysOrphaned, orphaned, "The deletion orphaned %s. A restore does not undo that, though a controller may adopt what matches it.")
	return report
}
