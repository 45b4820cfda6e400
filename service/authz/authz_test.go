package authz_test

import (
	"fmt"
	"testing"

	"github.com/cascade/cascade/service/authz"
	"github.com/cascade/cascade/service/deletion"
)

func TestWhoMayDoWhat(t *testing.T) {
	var (
		alice     = deletion.Caller{User: "alice", Groups: []string{deletion.GroupApprovers}}
		namesake  = deletion.Caller{User: "alice", Cluster: "other"}
		approver  = deletion.Caller{User: "bo", Groups: []string{deletion.GroupApprovers}}
		auditor   = deletion.Caller{User: "cy", Groups: []string{deletion.GroupAuditors}}
		finalizer = []deletion.Blocker{{Type: deletion.WaitFinalizer}}
	)
	for _, c := range []struct {
		caller     deletion.Caller
		state      deletion.State
		reads, all bool
		allowed    string
	}{
		{alice, deletion.StatePlanned, true, false, "[execute replay]"},
		{alice, deletion.StateAwaitingApproval, true, false, "[cancel replay receipt]"},
		{alice, deletion.StateBlocked, true, false, "[cancel unblock replay receipt]"},
		{alice, deletion.StateSucceeded, true, false, "[replay restore receipt]"},
		{namesake, deletion.StateSucceeded, false, false, "[]"},
		{approver, deletion.StatePlanned, false, false, "[]"},
		{approver, deletion.StateAwaitingApproval, true, true, "[approve reject]"},
		{approver, deletion.StateSucceeded, true, true, "[]"},
		{auditor, deletion.StatePlanned, true, true, "[replay]"},
		{auditor, deletion.StateSucceeded, true, true, "[replay restore eraseSnapshots receipt]"},
	} {
		record := &deletion.Deletion{State: c.state, Done: c.state.Done(), Snapshots: deletion.Snapshots{State: deletion.SnapshotsKept}}
		record.Cluster, record.Requester, record.Plan.ApprovalRequired = "home", alice, true
		if c.state == deletion.StateBlocked {
			record.Blockers = finalizer
		}
		allowed := authz.Allowed(c.caller, record)
		if got, want := fmt.Sprint(authz.MayRead(c.caller, record), authz.SeesAll(c.caller, record), allowed), fmt.Sprint(c.reads, c.all, " ", c.allowed); got != want {
			t.Errorf("%+v on a deletion that is %s: got %s, want %s", c.caller, c.state, got, want)
		}
		for _, action := range allowed {
			if err := authz.Check(c.caller, action, record); err != nil {
				t.Errorf("%s is offered to %s, and refused: %v", action, c.caller.User, err)
			}
		}
	}
}
