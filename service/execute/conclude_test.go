package execute

import (
	"testing"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

const (
	early   = time.Second
	late    = time.Hour
	ancient = deletion.MaxWatch + time.Hour
)

// runAt is an attempt of a Running deletion of some age, with a timeout of five minutes.
func runAt(age time.Duration, cancelled bool, graph ...sketch) *run {
	record := &deletion.Deletion{State: deletion.StateRunning, StartedAt: new(time.Now().Add(-age))}
	record.Request.TimeoutSeconds = new(int64(300))
	if cancelled {
		record.Actions = []deletion.Action{{Type: deletion.ActionCancel}}
	}
	return &run{record: record, lease: &store.Lease{Begun: true}, tracker: *judged(cancelled, graph...)}
}

func goneLongAgo(n *node) {
	gone(n)
	n.recorded = new(deletion.NewResult(n.Item, deletion.OutcomeDeleted, "", time.Now().Add(-time.Minute)))
}

func TestTheStateFollowsFromWhatWasRead(t *testing.T) {
	held, stray := target("a", terminating), below("a", "b", "", terminating)
	for name, c := range map[string]struct {
		run  *run
		want deletion.State
		code deletion.Code
	}{
		"all gone":                        {runAt(early, false, target("a", gone)), deletion.StateSucceeded, ""},
		"nothing to do":                   {runAt(early, false), deletion.StateSucceeded, ""},
		"waiting":                         {runAt(early, false, held), deletion.StateRunning, ""},
		"overdue":                         {runAt(late, false, held), deletion.StateBlocked, ""},
		"unread is not done":              {runAt(late, false, target("a", unreadable)), deletion.StateBlocked, ""},
		"watched for too long":            {runAt(ancient, false, held), deletion.StateFailed, deletion.CodeTimedOut},
		"a survivor":                      {runAt(early, false, target("a", gone), dependent("a", "b", ownedBy("x"))), deletion.StateFailed, deletion.CodePlanNotMet},
		"cancelled, and still watching":   {runAt(early, true, held), deletion.StateRunning, ""},
		"cancelled, and overdue":          {runAt(late, true, held), deletion.StateCancelled, ""},
		"cancelled in time":               {runAt(early, true, target("a")), deletion.StateCancelled, ""},
		"a stray gets a moment to go":     {runAt(late, false, target("a", gone), stray), deletion.StateRunning, ""},
		"a stray blocks nothing for ever": {runAt(late, false, target("a", goneLongAgo), stray), deletion.StateSucceeded, ""},
	} {
		t.Run(name, func(t *testing.T) {
			state, failure := c.run.verdict()
			var code deletion.Code
			if failure != nil {
				code = failure.Code
			}
			equal(t, state, c.want)
			equal(t, code, c.code)
		})
	}
}

func TestACancelWaitsOutADELETEWhoseReplyWasLost(t *testing.T) {
	r := runAt(early, true, target("a"))
	r.unsure = true
	state, _ := r.verdict()
	equal(t, state, deletion.StateRunning)
}

func TestSleepGrowsWithAgeAndEndsAtTheDeadline(t *testing.T) {
	for age, want := range map[time.Duration]time.Duration{
		0: time.Second, 20 * time.Second: 10 * time.Second, 200 * time.Second: 10 * time.Second, 297 * time.Second: 3 * time.Second,
	} {
		equal(t, runAt(age, false, target("a", terminating)).patience().Round(time.Second), want)
	}
	blocked := runAt(late, false, target("a", terminating))
	blocked.record.State = deletion.StateBlocked
	equal(t, blocked.patience(), time.Minute)
}
