package plan

import (
	"strings"

	"github.com/cascade/cascade/service/deletion"
)

// admissionDenied warns of the writes that admission refuses, to the cluster's controllers as to anyone.
func admissionDenied(c *cascade) (warnings []deletion.Warning) {
	for _, n := range c.listed {
		refusal, refused := c.in.Denied[n.UID]
		if !refused || n.denied && n.order != nil {
			continue
		}
		verb := string(refusal.Verb)
		if refusal.Verb == VerbFinalize {
			verb = "remove the finalizers of"
		}
		message := "Admission refuses to " + verb + " " + n.String() + ": " + strings.TrimSuffix(refusal.Answer, ".") + "."
		warnings = append(warnings, warning(deletion.WarnAdmissionDenied, message, n.Object))
	}
	return warnings
}
