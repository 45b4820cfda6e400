package view

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"k8s.io/apimachinery/pkg/util/duration"

	"github.com/cascade/cascade/cmd/cascade/internal/cli/terminal"
	"github.com/cascade/cascade/service/deletion"
)

// table writes the first columns, or all of them in a wide view.
func table[T any](v View, header string, narrow int, items []T, row func(T) []string) {
	columns := strings.Split(header, ",")
	if !v.Wide {
		columns = columns[:narrow]
	}
	v.Table(columns, deletion.Each(items, func(item T) []string { return row(item)[:len(columns)] }))
}

// Deletions writes a table of deletions.
func (v View) Deletions(all []deletion.Deletion) {
	table(v, "ID,STATE,USER,AGE,OBJECTS,TARGET,CLUSTER,REASON,SOURCE", 6, all, func(d deletion.Deletion) []string {
		return []string{
			d.ID, string(d.State), d.Requester.User, duration.HumanDuration(max(time.Since(d.CreatedAt), 0)),
			strconv.Itoa(d.Plan.Summary.Delete), v.brief(Subject(d.Request)), d.Cluster, v.brief(d.Request.Reason), string(d.Source),
		}
	})
}

// Subject names a request by its first target, and counts the others.
func Subject(request deletion.Request) string {
	switch n := len(request.Targets); n {
	case 0:
		return ""
	case 1:
		return targetName(request.Targets[0])
	default:
		return fmt.Sprintf("%s +%d", targetName(request.Targets[0]), n-1)
	}
}

// AuditRows writes a table of the audit trail.
func (v View) AuditRows(rows []deletion.AuditRow) {
	table(v, "TIME,OUTCOME,KIND,OBJECT,USER,REASON,APPROVER,CLUSTER,DELETION,UID,SOURCE", 6, rows, func(r deletion.AuditRow) []string {
		return []string{
			instant(r.At), string(r.Outcome) + byWhom(r.DeletedBy), r.Object.Kind, nameIn("", r.Object), r.Requester.User, v.brief(r.Reason),
			r.ApprovedBy, r.Cluster, r.DeletionID, string(r.Object.UID), string(r.Source),
		}
	})
}

// Gaps writes a table of gaps in coverage.
func (v View) Gaps(gaps []deletion.Gap) {
	table(v, "CLUSTER,FROM,UNTIL,REASON", 4, gaps, func(gap deletion.Gap) []string {
		until := "still open"
		if gap.Until != nil {
			until = instant(*gap.Until)
		}
		return []string{gap.Cluster, instant(gap.From), until, string(gap.Reason)}
	})
}

// Overrides writes a table of overrides.
func (v View) Overrides(overrides []deletion.Override) {
	table(v, "TIME,OVERRIDE,KIND,OBJECT,USER,CLUSTER,UID", 5, overrides, func(o deletion.Override) []string {
		return []string{
			instant(o.At), strings.TrimSpace(string(o.Type) + " " + o.Finalizer), o.Object.Kind, nameIn("", o.Object), o.Actor.User,
			o.Cluster, string(o.Object.UID),
		}
	})
}

// Leftovers writes what was left behind, each with its evidence.
func (v View) Leftovers(items []deletion.Item) { v.tree(items) }

// Clusters writes a table of clusters.
func (v View) Clusters(clusters []deletion.ClusterInfo) {
	table(v, "NAME,DEFAULT,VERSION,STATUS,OBJECTS,UNWATCHED", 5, clusters, func(c deletion.ClusterInfo) []string {
		status := "Ready"
		switch {
		case !c.Reachable:
			status = "Unreachable"
		case !c.Index.Synced:
			status = "Syncing"
		case !c.Index.Healthy:
			status = "Degraded"
		}
		return []string{c.Name, strconv.FormatBool(c.Default), c.Version, status, strconv.Itoa(c.Index.Objects), strings.Join(c.Index.Unhealthy, ",")}
	})
}

// Keys writes a table of the log's public keys.
func (v View) Keys(keys []deletion.Key) {
	table(v, "KEY,CREATED,RETIRED", 3, keys, func(k deletion.Key) []string {
		var retired string
		if k.RetiredAt != nil {
			retired = instant(*k.RetiredAt)
		}
		return []string{k.Key, instant(k.CreatedAt), retired}
	})
}

// Caller writes an identity.
func (v View) Caller(caller *deletion.Caller) {
	v.field("User", through(caller.User, caller.Client))
	v.field("Groups", strings.Join(caller.Groups, "\n"))
}

// Restoration writes what a restore did or would do. Every result is shown, since each that was skipped is a loss.
func (v View) Restoration(r *deletion.Restoration) {
	v.warnings(r.Warnings)
	if len(r.Warnings) > 0 {
		v.Line()
	}
	table(v, "OUTCOME,KIND,OBJECT,MESSAGE,NEW UID", 4, r.Items, func(item deletion.RestoreResult) []string {
		return []string{string(item.Outcome), item.Object.Kind, nameIn("", item.Object), item.Status.Message, string(item.NewUID)}
	})
	v.Line()
	lead, s := "Restore: ", r.Summary
	if r.DryRun {
		lead = "Dry run, nothing was changed: "
	}
	v.Line(terminal.Bold.Text(lead + cmp.Or(tallies(
		tally{s.Restored, "restored"}, tally{s.AlreadyRestored, "already restored"}, tally{s.Skipped, "skipped"}, tally{s.Failed, "failed"},
	), "no objects") + "."))
	if r.Message != "" {
		v.Say("%s", r.Message)
	}
}
