package ledger

import (
	"crypto/sha256"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/cascade/cascade/service/deletion"
)

// This file alone says what a filter matches. The store indexes these terms and columns, and verification compares them.

// A Term is one fact by which a record can be found, such as user=alice.
type Term string

// TermNeedsApproval marks the records that approvers may read.
const TermNeedsApproval Term = "approval=required"

// TermExternal marks the records of other tools' deletions. The source API is its absence.
const TermExternal = Term("source=" + deletion.SourceCluster)

// maxSearchable keeps a value well inside what a database can index.
const maxSearchable = 400

// searchable returns text as every database can store and index it, and as it reads after a trip through JSON.
func searchable(text string) string {
	if !utf8.ValidString(text) {
		text = string([]rune(text))
	}
	if len(text) > maxSearchable || strings.ContainsAny(text, "\x00\n") {
		return fmt.Sprintf("\tsha256:%x", sha256.Sum256([]byte(text)))
	}
	return text
}

type terms []Term

func (t *terms) add(field, value string) {
	if value != "" {
		*t = append(*t, Term(field+"="+searchable(value)))
	}
}

func (t *terms) addLabels(labels map[string]string) {
	for _, key := range slices.Sorted(maps.Keys(labels)) {
		t.add("label", key+"="+labels[key])
	}
}

// UserTerm finds the records that a user requested.
func UserTerm(user string) Term { return Term("user=" + searchable(user)) }

// Terms returns the terms of a record's header.
func Terms(d *deletion.Deletion) []Term {
	t := terms{UserTerm(d.Requester.User)}
	t.add("state", string(d.State))
	t.add("cluster", d.Cluster)
	t.add("approver", approvedBy(d))
	t.add("source", string(d.Source))
	t.add("batch", d.Batch)
	t.addLabels(d.Request.Labels)
	if d.Plan.ApprovalRequired && d.State != deletion.StatePlanned {
		t = append(t, TermNeedsApproval)
	}
	s := d.Results.Summary
	counts := [...]int{s.Deleted, s.AlreadyGone, s.Orphaned, s.Kept, s.LeftBehind, s.Terminating, s.Remaining, s.Failed, s.Skipped}
	for i, n := range counts { // In the order of deletion.Outcomes.
		if n > 0 {
			t.add("outcome", string(deletion.Outcomes[i]))
		}
	}
	return t
}

// FilterTerms returns the terms that a record must have to match, with the one that is likely to be rarest first.
// No term stands for the source API: see TermExternal.
func FilterTerms(f deletion.Filter) []Term {
	var t, common terms
	facets := FilterFacets(f)
	t.add("uid", facets.UID)
	t.add("name", facets.Name)
	t.add("batch", f.Batch)
	t.addLabels(f.Labels)
	t.add("approver", f.Approver)
	if f.State == deletion.StateSucceeded {
		common.add("state", string(f.State))
	} else {
		t.add("state", string(f.State))
	}
	t.add("user", f.User)
	t.add("namespace", facets.Namespace)
	t.add("outcome", string(f.Outcome))
	t.add("kind", facets.Kind)
	if f.Source == deletion.SourceCluster {
		t = append(t, TermExternal)
	}
	t.add("cluster", f.Cluster)
	return append(t, common...)
}

// Facets are the values by which one object can be found.
type Facets struct {
	Namespace, Kind, Name, UID string
}

// FacetsOf returns an object's facets. A Namespace counts as being in itself.
func FacetsOf(o deletion.ObjectRef) Facets {
	if o.Is("", "Namespace") {
		o.Namespace = o.Name
	}
	return Facets{searchable(o.Namespace), searchable(strings.ToLower(o.Kind)), searchable(o.Name), searchable(string(o.UID))}
}

// FilterFacets returns the facets that one object must have to match. Empty ones match anything.
func FilterFacets(f deletion.Filter) Facets {
	return Facets{searchable(f.Namespace), searchable(strings.ToLower(f.Kind)), searchable(f.Name), searchable(f.UID)}
}

// Terms returns the terms that an object with these facets gives its record.
func (f Facets) Terms() []Term {
	t := make(terms, 0, 4)
	t.add("namespace", f.Namespace)
	t.add("kind", f.Kind)
	t.add("name", f.Name)
	t.add("uid", f.UID)
	return t
}

// Match reports whether an object has the wanted facets.
func (f Facets) Match(object deletion.ObjectRef) bool {
	has := FacetsOf(object)
	return (f.Namespace == "" || f.Namespace == has.Namespace) && (f.Kind == "" || f.Kind == has.Kind) &&
		(f.Name == "" || f.Name == has.Name) && (f.UID == "" || f.UID == has.UID)
}

// MatchHeader reports whether a record meets those parts of a filter that concern neither objects nor time.
func MatchHeader(f deletion.Filter, d *deletion.Deletion) bool {
	has := Terms(d)
	wanted := FilterTerms(deletion.Filter{State: f.State, User: f.User, Approver: f.Approver, Cluster: f.Cluster, Batch: f.Batch, Labels: f.Labels})
	return (f.Source == "" || f.Source == d.Stated().Source) &&
		!slices.ContainsFunc(wanted, func(term Term) bool { return !slices.Contains(has, term) })
}

// MatchObject reports whether an object meets the parts of a filter that concern one.
func MatchObject(f deletion.Filter, object deletion.ObjectRef) bool {
	return FilterFacets(f).Match(object) && (f.Group == "" || f.Group == object.Group())
}

// MatchResult reports whether a result meets the parts of a filter that MatchHeader leaves. Caused says that an object
// in the filter's namespace is among its causes, which puts a cluster-scoped object in that namespace too.
func MatchResult(f deletion.Filter, r *deletion.Result, caused bool) bool {
	if caused && FacetsOf(r.Object).Namespace == "" {
		f.Namespace = ""
	}
	return MatchObject(f, r.Object) && (f.Outcome == "" || f.Outcome == r.Outcome) && inPeriod(f, r.At)
}

// MatchOverride reports whether an override meets a filter's cluster, user, object and period.
func MatchOverride(f deletion.Filter, o deletion.Override) bool {
	return (f.Cluster == "" || f.Cluster == o.Cluster) && (f.User == "" || f.User == o.Actor.User) && MatchObject(f, o.Object) && inPeriod(f, o.At)
}

func inPeriod(f deletion.Filter, at time.Time) bool {
	return (f.Since.IsZero() || !at.Before(f.Since)) && (f.Until.IsZero() || at.Before(f.Until))
}

func approvedBy(d *deletion.Deletion) string {
	if approval := d.LastAction(deletion.ActionApprove); approval != nil {
		return approval.Actor
	}
	return ""
}
