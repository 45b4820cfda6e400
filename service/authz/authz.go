// Package authz says who may do what to a deletion. It is pure. What a caller may do in a cluster is the cluster's to say.
package authz

import (
	"slices"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// role is how a caller stands to one record.
type role func(deletion.Caller, *deletion.Deletion) bool

func requester(caller deletion.Caller, record *deletion.Deletion) bool {
	return caller.User == record.Requester.User && caller.Reaches(record.Cluster)
}

func auditor(caller deletion.Caller, _ *deletion.Deletion) bool { return IsAuditor(caller) }

// standIn is an auditor of another tool's deletion, whose requester may be a program. A cancel only ends the wait there,
// so that a restore can begin.
func standIn(caller deletion.Caller, record *deletion.Deletion) bool {
	return IsAuditor(caller) && record.External()
}

// secondPerson is an approver other than the requester.
func secondPerson(caller deletion.Caller, record *deletion.Deletion) bool {
	return isApprover(caller) && !requester(caller, record)
}

// reviewer is a second person before whom the deletion was put.
func reviewer(caller deletion.Caller, record *deletion.Deletion) bool {
	return secondPerson(caller, record) && record.Plan.ApprovalRequired && record.State != deletion.StatePlanned
}

// IsAuditor reports whether the caller may read the audit trail, and every record.
func IsAuditor(caller deletion.Caller) bool {
	return slices.Contains(caller.Groups, deletion.GroupAuditors)
}

func isApprover(caller deletion.Caller) bool {
	return slices.Contains(caller.Groups, deletion.GroupApprovers)
}

// rule lets some roles take an action.
type rule struct {
	action deletion.Permission
	roles  []role
	// refusal is what everyone else is told.
	refusal string
	// timely says when the action could achieve anything.
	timely func(*deletion.Deletion) bool
}

const (
	requesterOnly = "Only the requester may do this."
	approversOnly = "Only members of " + deletion.GroupApprovers + " may decide on a deletion, and nobody on their own."
)

var rules = []rule{
	{deletion.MayExecute, []role{requester}, requesterOnly, in(deletion.StatePlanned)},
	{deletion.MayApprove, []role{secondPerson}, approversOnly, in(deletion.StateAwaitingApproval)},
	{deletion.MayReject, []role{secondPerson}, approversOnly, in(deletion.StateAwaitingApproval)},
	{deletion.MayCancel, []role{requester, standIn}, requesterOnly, cancellable},
	{deletion.MayUnblock, []role{requester}, requesterOnly, unblockable},
	{deletion.MayReplay, []role{requester, auditor}, "Only the requester or an auditor may replay a deletion.", in(deletion.States...)},
	{deletion.MayRestore, []role{requester, auditor}, "Only the requester or an auditor may restore a deletion, or read a restore.", restorable},
	{deletion.MayEraseSnapshots, []role{auditor}, "Only an auditor may erase snapshots.", erasable},
	{deletion.MayGetReceipt, []role{requester, auditor}, "A receipt is for the requester and for auditors.", logged},
}

func in(states ...deletion.State) func(*deletion.Deletion) bool {
	return func(record *deletion.Deletion) bool { return slices.Contains(states, record.State) }
}

func logged(record *deletion.Deletion) bool { return record.State != deletion.StatePlanned }

func cancellable(record *deletion.Deletion) bool {
	return logged(record) && !record.Done && record.LastAction(deletion.ActionCancel) == nil
}

func unblockable(record *deletion.Deletion) bool {
	return cancellable(record) && slices.ContainsFunc(record.Blockers, func(blocker deletion.Blocker) bool {
		return blocker.Type == deletion.WaitFinalizer || blocker.Type == deletion.WaitKubelet
	})
}

func restorable(record *deletion.Deletion) bool {
	return record.Done && record.Snapshots.Usable(time.Now())
}

func erasable(record *deletion.Deletion) bool { return logged(record) && record.Snapshots.Held() }

func has(caller deletion.Caller, record *deletion.Deletion, roles ...role) bool {
	return slices.ContainsFunc(roles, func(is role) bool { return is(caller, record) })
}

// Check returns a Forbidden error unless the caller's role allows the action. The record's state is for the action to judge.
func Check(caller deletion.Caller, action deletion.Permission, record *deletion.Deletion) *deletion.Error {
	r := rules[slices.IndexFunc(rules, func(r rule) bool { return r.action == action })]
	if has(caller, record, r.roles...) {
		return nil
	}
	return deletion.Errorf(deletion.CodeForbidden, "%s", r.refusal)
}

// Allowed lists what the caller may do to the record now.
func Allowed(caller deletion.Caller, record *deletion.Deletion) []deletion.Permission {
	allowed := []deletion.Permission{}
	for _, r := range rules {
		if has(caller, record, r.roles...) && r.timely(record) {
			allowed = append(allowed, r.action)
		}
	}
	return allowed
}

// MayRead reports whether the record exists for the caller.
func MayRead(caller deletion.Caller, record *deletion.Deletion) bool {
	return has(caller, record, requester, auditor, reviewer)
}

// SeesAll reports whether nothing in the record is redacted for the caller: an approver must see all that they approve.
func SeesAll(caller deletion.Caller, record *deletion.Deletion) bool {
	return has(caller, record, auditor, reviewer)
}

// Readable is MayRead as a filter for lists.
func Readable(caller deletion.Caller) deletion.Readable {
	if IsAuditor(caller) {
		return deletion.Readable{All: true}
	}
	return deletion.Readable{User: caller.User, Cluster: caller.Cluster, Approvals: isApprover(caller)}
}
