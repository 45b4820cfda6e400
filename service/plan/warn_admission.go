package plan

import (
	"strings"

	"github.com/cascade/cascade/service/deletion"
)

// admissionDenied warns of dependents that admission protects, from the garbage collector as from anyone.
func admissionDenied(c *cascade) (warnings []deletion.Warning) {
	for _, n := range c.listed {
		if !n.denied || n.order != nil {
			continue
		}
		verb := "delete "
		if !n.goes() {
			verb = "release "
		}
		message := "Admission refuses to " + verb + n.String() + ": " + strings.TrimSuffix(c.in.Denied[n.UID], ".") + "."
		warnings = append(warnings, warning(deletion.WarnAdmissionDenied, message, n.Object))
	}
	return warnings
}
