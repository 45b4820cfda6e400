package external

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/preflight"
)

// Past 4,096 characters of warnings in all, the API server cuts each one short. Other webhooks share that room.
const maxWarningBytes, maxLineChars = 3500, 700

var errLate = errors.New("it took too long")

// Answer is Cascade's word on a review. It names nothing that the user may not list.
type Answer struct {
	// Refusal is nil if the request may go on.
	Refusal  *deletion.Error
	Warnings []string
	// DeletionID is the record that it made or joined, if any.
	DeletionID string
	// missed is set if it goes on without the record that it should have had.
	missed bool
}

func (a Answer) result() string {
	switch {
	case a.Refusal != nil:
		return "refused"
	case a.missed:
		return "unrecorded"
	case a.DeletionID != "":
		return "recorded"
	}
	return "passed"
}

// unrecorded is the answer when Cascade cannot do its part. The root's own protect label needs nothing but the review.
func (q *request) unrecorded(cause error) Answer {
	why := "its log says why"
	switch {
	case errors.Is(cause, errLate):
		why = errLate.Error()
	case deletion.CodeOf(cause) == deletion.CodeStoreUnavailable:
		why = "its database is unavailable"
	}
	switch {
	case !q.updates && deletion.Protected(q.old.Labels) && q.old.DeletionTimestamp == nil:
		return Answer{Refusal: deletion.Errorf(deletion.CodeProtected, "%s is labelled %s=true. %s", q.object, deletion.ProtectLabel, unprotect)}
	case q.FailsClosed:
		return Answer{Refusal: deletion.Errorf(deletion.CodeStoreUnavailable,
			"Cascade cannot record this (%s), and the namespace is labelled %s=true. Try again.", why, deletion.EnforceLabel)}
	case q.dryRun:
		return Answer{Warnings: []string{"Cascade could not preview this: " + why + "."}}
	}
	return Answer{Warnings: []string{"Cascade may not have recorded this: " + why + "."}, missed: true}
}

const unprotect = "To go on, take that label off."

// explain words a refusal for someone at kubectl, with the way on.
func explain(verdict preflight.Reviewed) *deletion.Error {
	refusal := verdict.Visibility.Redactor().Error(*verdict.Refusal)
	sentences := []string{refusal.Message}
	for _, danger := range refusal.Warnings {
		sentences = append(sentences, danger.Message)
	}
	text := strings.Join(deletion.Each(fit(sentences, "And %d more dangers"), func(s string) string { return strings.TrimSuffix(s, ".") }), ". ")
	if refusal.Code == deletion.CodeProtected {
		return deletion.Errorf(refusal.Code, "%s. %s", text, unprotect)
	}
	return deletion.Errorf(refusal.Code, "%s. This is enforced by the namespace label %s=true. To go on, run: %s", text, deletion.EnforceLabel, command("delete", verdict))
}

var shellWord = regexp.MustCompile(`^[\w./:@-]+$`)

// command is the same request on Cascade's command line, safe to paste.
func command(verb string, verdict preflight.Reviewed) string {
	request, root := verdict.Request, rootOf(verdict.Plan)
	words := []string{"cascade", verb, strings.TrimSuffix(root.Resource+"."+root.Group(), ".") + "/" + root.Name}
	if root.Namespace != "" {
		words = append(words, "-n", root.Namespace)
	}
	if request.Cluster != "default" {
		words = append(words, "--cluster", request.Cluster)
	}
	if request.PropagationPolicy != metav1.DeletePropagationBackground {
		words = append(words, "--cascade", strings.ToLower(string(request.PropagationPolicy)))
	}
	var dangers []string
	for _, warning := range verdict.Plan.Warnings {
		if warning.Severity == deletion.SeverityDanger && !slices.Contains(dangers, string(warning.Code)) && verb == "delete" {
			dangers, words = append(dangers, string(warning.Code)), append(words, "--acknowledge", string(warning.Code))
		}
	}
	return printable(strings.Join(deletion.Each(words, func(word string) string {
		if shellWord.MatchString(word) {
			return word
		}
		return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}), " "))
}

func rootOf(p deletion.Plan) deletion.ObjectRef {
	return p.Items[slices.IndexFunc(p.Items, deletion.Item.Direct)].Object
}

// cautions are what a real deletion is told: dangers, rules and leftovers. Most are told nothing.
func cautions(verdict preflight.Reviewed) []string {
	redactor := verdict.Visibility.Redactor()
	var lines []string
	for _, warning := range verdict.Plan.Warnings {
		if warning.Severity == deletion.SeverityDanger || warning.Code == deletion.WarnNotEnforced {
			lines = append(lines, warningLine(redactor.Warning(warning)))
		}
	}
	for _, item := range verdict.Plan.Items {
		if item.Fate == deletion.FateLeftover {
			lines = append(lines, itemLine(redactor.Item(item)))
		}
	}
	return fit(lines, "Cascade: and %d more, which the deletion's record has")
}

// preview is what a dry run is told: the whole plan, as far as it fits.
func preview(verdict preflight.Reviewed) []string {
	redactor, counts := verdict.Visibility.Redactor(), verdict.Plan.Summary
	var kinds []string
	for _, kind := range counts.ByKind {
		if kind.Delete > 0 {
			kinds = append(kinds, fmt.Sprint(kind.Delete, " ", kind.Kind))
		}
	}
	summary := fmt.Sprintf("Cascade plan: %d to delete (%s)", counts.Delete, strings.Join(kinds, ", "))
	for _, other := range []struct {
		count int
		fate  string
	}{{counts.Orphan, "orphaned"}, {counts.Keep, "kept"}, {counts.Leftover, "left over"}} {
		if other.count > 0 {
			summary += fmt.Sprintf(", %d %s", other.count, other.fate)
		}
	}
	lines := []string{summary}
	for _, warning := range verdict.Plan.Warnings {
		lines = append(lines, warningLine(redactor.Warning(warning)))
	}
	for _, item := range verdict.Plan.Items {
		lines = append(lines, itemLine(redactor.Item(item)))
	}
	return fit(lines, "Cascade: and %d more, shown by "+strings.ReplaceAll(command("plan", verdict), "%", "%%"))
}

func warningLine(warning deletion.Warning) string {
	return fmt.Sprintf("Cascade %s %s: %s", warning.Severity, warning.Code, warning.Message)
}

func itemLine(item deletion.Item) string {
	line := fmt.Sprintf("Cascade: %s %s", strings.ToLower(string(item.Fate)), item.Object)
	if item.Fate != deletion.FateDelete || item.Uncertain {
		line += ". " + item.Message
	}
	for _, wait := range item.WaitsOn {
		line += strings.TrimSuffix(fmt.Sprintf(" (waits on %s %s", wait.Type, wait.Name), " ") + ")"
	}
	return line
}

// fit returns the first lines that the API server passes on whole, and one more that counts the rest.
func fit(lines []string, rest string) []string {
	var fitting []string
	room := maxWarningBytes - len(rest)
	for i, line := range lines {
		line = printable(fmt.Sprintf("%.*s", maxLineChars, line))
		if room -= len(line); room < 0 {
			return append(fitting, fmt.Sprintf(rest, len(lines)-i))
		}
		fitting = append(fitting, line)
	}
	return fitting
}

// printable keeps a cluster's text from acting in a terminal. The API server would drop a warning with a control character.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case unicode.IsSpace(r):
			return ' '
		case !unicode.IsGraphic(r):
			return unicode.ReplacementChar
		}
		return r
	}, text)
}
