package policy

import (
	"fmt"
	"slices"
	"strings"

	"github.com/cascade/cascade/service/deletion"
)

func protected(in Input) error {
	var objects []deletion.ObjectRef
	for _, item := range in.Plan.Items {
		if item.Fate == deletion.FateDelete && deletion.Protected(in.Labels(item.Object.UID)) {
			objects = append(objects, item.Object)
		}
	}
	if objects == nil {
		return nil
	}
	subject := objects[0].String() + " would be deleted, and is"
	if len(objects) > 1 {
		subject = fmt.Sprintf("%s and %d more would be deleted, and are", objects[0], len(objects)-1)
	}
	return deletion.Errorf(deletion.CodeProtected, "%s labelled %s=true", subject, deletion.ProtectLabel).
		About(objects[:min(len(objects), maxEvidence)]...)
}

// Unacknowledged returns a DangerNotAcknowledged error, with the warnings behind it, if a danger's code is not among
// those acknowledged.
func Unacknowledged(warnings []deletion.Warning, acknowledged []deletion.WarningCode) error {
	var (
		dangers []deletion.Warning
		codes   []string
	)
	for _, warning := range warnings {
		if warning.Severity == deletion.SeverityDanger && !slices.Contains(acknowledged, warning.Code) {
			dangers = append(dangers, warning)
			if !slices.Contains(codes, string(warning.Code)) {
				codes = append(codes, string(warning.Code))
			}
		}
	}
	if dangers == nil {
		return nil
	}
	err := deletion.Errorf(deletion.CodeDangerNotAcknowledged,
		"the plan has dangers that the request does not acknowledge: %s", strings.Join(codes, ", "))
	err.Warnings = dangers
	return err
}
