package view

import (
	"errors"
	"strings"

	"github.com/cascade/cascade/cmd/cascade/internal/cli/terminal"
	"github.com/cascade/cascade/service/deletion"
)

// Error writes an error with the evidence behind it. Its later lines are indented, so that none passes for other output.
func (v View) Error(err error) {
	known, ok := errors.AsType[*deletion.Error](err)
	lead := terminal.Alarm.Text("error: ")
	if ok && known.Code != "" {
		lead = terminal.Alarm.Textf("error (%s): ", known.Code)
	}
	for line := range strings.FieldsFuncSeq(err.Error(), func(r rune) bool { return r == '\n' }) {
		v.Line(lead, terminal.Plain.Text(strings.TrimSpace(line)))
		lead = margin[0]
	}
	if !ok {
		return
	}
	v.warnings(known.Warnings)
	evidence := deletion.Each(known.Objects, title)
	if len(known.Diff) > 0 {
		evidence = deletion.Each(known.Diff, func(d deletion.Difference) string { return d.Message })
	}
	// The message itself gives the first.
	if len(evidence) > 1 {
		for _, line := range evidence {
			v.Paragraph(margin, margin, terminal.Plain.Text(line))
		}
	}
	if known.Code == deletion.CodeUnauthenticated {
		v.Say("Set CASCADE_TOKEN to a valid token for this server.")
	}
	if known.DeletionID != "" {
		v.Suggest("The refusal is recorded", "get", known.DeletionID)
	}
}
