package deletion

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/labels"
	"k8s.io/apimachinery/pkg/util/validation"
)

const (
	defaultTimeout = 300 * time.Second
	// MaxWatch is how long Cascade watches a deletion before it gives up.
	MaxWatch = 30 * 24 * time.Hour

	// MaxNameBytes bounds a name, a kind or a UID, in a target and in a filter.
	MaxNameBytes = 1024

	// A selector goes to the API server in a URL, which proxies commonly limit to 8 KiB.
	maxSelectorBytes   = 8 << 10
	maxLabelValueChars = 256
)

// Limits bound what one request may ask for.
type Limits struct {
	Targets     int
	PlanItems   int
	Labels      int
	ReasonChars int
}

// DefaultLimits are the limits of a server that sets none.
var DefaultLimits = Limits{Targets: 5000, PlanItems: 250_000, Labels: 32, ReasonChars: 4000}

// Invalid builds the error for a bad field.
func Invalid(field, format string, args ...any) *Error {
	return Errorf(CodeInvalidRequest, "%s: %s", field, fmt.Sprintf(format, args...))
}

// Normalize checks all that can be checked without a cluster, and fills in the defaults.
func (r Request) Normalize(limits Limits) (Request, error) {
	switch {
	case len(r.Targets) == 0:
		return r, Invalid("targets", "at least one is required")
	case len(r.Targets) > limits.Targets:
		return r, Errorf(CodeTooLarge, "targets: %d are more than the limit of %d", len(r.Targets), limits.Targets)
	case r.GracePeriodSeconds != nil && (*r.GracePeriodSeconds < 0 || *r.GracePeriodSeconds > int64(MaxWatch.Seconds())):
		return r, Invalid("gracePeriodSeconds", "must be from 0 to %.0f", MaxWatch.Seconds())
	case r.TimeoutSeconds != nil && (*r.TimeoutSeconds < 1 || *r.TimeoutSeconds > int64(MaxWatch.Seconds())):
		return r, Invalid("timeoutSeconds", "must be from 1 to %.0f", MaxWatch.Seconds())
	case len(r.Sweep) > 0 && !r.DryRun:
		return r, Invalid("sweep", "needs dryRun: preview the sweep, then execute that plan")
	case r.DefaultNamespace != "" && len(validation.IsDNS1123Label(r.DefaultNamespace)) > 0:
		return r, Invalid("defaultNamespace", "%.64q is not a namespace's name", r.DefaultNamespace)
	}
	r.Targets = slices.Clone(r.Targets)
	for i := range r.Targets {
		target := &r.Targets[i]
		if target.HelmRelease != "" && target.Namespace == "" {
			target.Namespace = r.DefaultNamespace
		}
		if err := target.check(fmt.Sprintf("targets[%d]", i)); err != nil {
			return r, err
		}
	}
	if err := limits.CheckNote(r.Reason, r.Labels); err != nil {
		return r, err
	}
	if err := r.spellTerms(); err != nil {
		return r, err
	}
	r.TimeoutSeconds, r.Snapshot = new(int64(r.Timeout().Seconds())), new(r.WantsSnapshot())
	return r, nil
}

func (r *Request) spellTerms() (err error) {
	if r.PropagationPolicy == "" {
		r.PropagationPolicy = metav1.DeletePropagationBackground
	}
	if r.Consistency == "" {
		r.Consistency = Cached
	}
	policies := []metav1.DeletionPropagation{
		metav1.DeletePropagationBackground, metav1.DeletePropagationForeground, metav1.DeletePropagationOrphan,
	}
	if r.PropagationPolicy, err = OneOf("propagationPolicy", r.PropagationPolicy, policies); err != nil {
		return err
	}
	if r.Consistency, err = OneOf("consistency", r.Consistency, []Consistency{Cached, Live}); err != nil {
		return err
	}
	if !r.DryRun {
		r.Consistency = Live
	}
	if r.Sweep, err = allOf("sweep", r.Sweep, Sweepable); err != nil {
		return err
	}
	r.Acknowledge, err = allOf("acknowledge", r.Acknowledge, Dangers)
	return err
}

// OneOf returns the term that value spells in any letter case, or an error that lists the terms.
func OneOf[T ~string](field string, value T, terms []T) (T, error) {
	for _, term := range terms {
		if strings.EqualFold(string(term), string(value)) {
			return term, nil
		}
	}
	names := Each(terms, func(term T) string { return string(term) })
	return "", Invalid(field, "%.64q is not one of %s", value, strings.Join(names, ", "))
}

func allOf[T ~string](field string, values, terms []T) ([]T, error) {
	spelt := []T{}
	for i, value := range values {
		term, err := OneOf(fmt.Sprintf("%s[%d]", field, i), value, terms)
		if err != nil {
			return nil, err
		}
		if !slices.Contains(spelt, term) {
			spelt = append(spelt, term)
		}
	}
	return spelt, nil
}

// CheckNote checks a reason and labels, which the record keeps for good.
func (l Limits) CheckNote(reason string, labels map[string]string) error {
	if n := utf8.RuneCountInString(reason); n > l.ReasonChars {
		return Invalid("reason", "%d characters are more than the limit of %d", n, l.ReasonChars)
	}
	if strings.ContainsRune(reason, 0) {
		return Invalid("reason", "must not contain a NUL character")
	}
	if len(labels) > l.Labels {
		return Invalid("labels", "%d are more than the limit of %d", len(labels), l.Labels)
	}
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		if faults := validation.IsQualifiedName(key); len(faults) > 0 {
			return Invalid("labels", "the key %.64q is invalid: %s", key, faults[0])
		}
		if value := labels[key]; utf8.RuneCountInString(value) > maxLabelValueChars || hasControl(value) {
			return Invalid("labels."+key, "must be one line of at most %d characters", maxLabelValueChars)
		}
	}
	return nil
}

func (t Target) check(field string) error {
	for _, part := range []struct{ name, value string }{
		{"apiVersion", t.APIVersion}, {"kind", t.Kind}, {"name", t.Name}, {"uid", string(t.UID)}, {"olderThan", t.OlderThan},
	} {
		if len(part.value) > MaxNameBytes || hasControl(part.value) || part.value != strings.TrimSpace(part.value) {
			return Invalid(field+"."+part.name, "%.64q is too long, or has control characters or white space around it", part.value)
		}
	}
	if t.Namespace != "" && len(validation.IsDNS1123Label(t.Namespace)) > 0 {
		return Invalid(field+".namespace", "%.64q is not a namespace's name", t.Namespace)
	}
	switch {
	case t.HelmRelease != "":
		return t.checkRelease(field)
	case t.Kind == "":
		return Invalid(field+".kind", "is required, unless helmRelease is given")
	case t.Name != "" && t.LabelSelector != "":
		return Invalid(field, "give name or labelSelector, not both")
	case t.Name != "":
		return t.checkName(field)
	case t.LabelSelector != "":
		return t.checkSelector(field)
	}
	return Invalid(field, "name or labelSelector is required and must not be empty")
}

func (t Target) checkRelease(field string) error {
	switch {
	case t != Target{HelmRelease: t.HelmRelease, Namespace: t.Namespace}:
		return Invalid(field, "helmRelease goes with namespace alone")
	case t.Namespace == "":
		return Invalid(field+".namespace", "is required with helmRelease")
	case len(validation.IsValidLabelValue(t.HelmRelease)) > 0:
		return Invalid(field+".helmRelease", "%.64q is not a release's name", t.HelmRelease)
	}
	return nil
}

func (t Target) checkName(field string) error {
	switch {
	// These would reach another path of the API server; an empty last segment deletes a whole collection.
	case t.Name == "." || t.Name == ".." || strings.ContainsAny(t.Name, "/%"):
		return Invalid(field+".name", "%.64q is not an object's name", t.Name)
	case t.OlderThan != "":
		return Invalid(field+".olderThan", "goes with labelSelector, not name")
	case t.AllNamespaces:
		return Invalid(field+".allNamespaces", "goes with labelSelector, not name")
	}
	return nil
}

func (t Target) checkSelector(field string) error {
	if len(t.LabelSelector) > maxSelectorBytes {
		return Invalid(field+".labelSelector", "%d bytes are more than the limit of %d", len(t.LabelSelector), maxSelectorBytes)
	}
	selector, err := labels.Parse(t.LabelSelector)
	switch {
	case err != nil:
		return Invalid(field+".labelSelector", "%.300s", err)
	case selector.Empty():
		return Invalid(field+".labelSelector", "must not be empty")
	case t.UID != "":
		return Invalid(field+".uid", "goes with name, not labelSelector")
	case t.AllNamespaces && t.Namespace != "":
		return Invalid(field, "give namespace or allNamespaces, not both")
	}
	if _, err := t.MinAge(); err != nil {
		return Invalid(field+".olderThan", "%.64q is not an age such as 90m, 36h or 7d", t.OlderThan)
	}
	return nil
}

// MinAge is OlderThan as a duration; zero when it is absent.
func (t Target) MinAge() (time.Duration, error) {
	if t.OlderThan == "" {
		return 0, nil
	}
	text := t.OlderThan
	if days, err := strconv.ParseUint(strings.TrimSuffix(text, "d"), 10, 32); err == nil && strings.HasSuffix(text, "d") {
		text = fmt.Sprintf("%dh", days*24)
	}
	age, err := time.ParseDuration(text)
	if err == nil && age <= 0 {
		return 0, errors.New("the age is not positive")
	}
	return age, err
}

func hasControl(s string) bool { return strings.ContainsFunc(s, unicode.IsControl) }
