package plan

import "github.com/cascade/cascade/service/deletion"

// noMatch warns of selectors that matched nothing, which is as often a typing mistake as a job already done.
func noMatch(c *cascade) (warnings []deletion.Warning) {
	for _, target := range c.in.Unmatched {
		message := "The selector " + target.LabelSelector + " matches no " + target.Kind
		if target.OlderThan != "" {
			message += " older than " + target.OlderThan
		}
		if target.Namespace != "" {
			message += " in namespace " + target.Namespace
		}
		warnings = append(warnings, warning(deletion.WarnNoMatch, message+"."))
	}
	return warnings
}
