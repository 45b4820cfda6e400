package execute

import (
	"strings"
	"testing"
	"time"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/cascade/cascade/service/deletion"
)

func TestWhatIsWaitedForAndWhatIsSaid(t *testing.T) {
	const keep, orphan, leftover = deletion.FateKeep, deletion.FateOrphan, deletion.FateLeftover
	for _, c := range []struct {
		name     string
		stopping bool
		graph    []sketch
		// outcomes has one word for each sketch that gets a result.
		unsettled, outcomes, unmet string
	}{
		{
			name:      "a target dooms all below it",
			graph:     []sketch{target("a", terminating), dependent("a", "b"), dependent("b", "c")},
			unsettled: "a b c", outcomes: "Terminating Remaining Remaining", unmet: "a b c",
		},
		{
			name: "stopped writes spare an untouched target and its dependents", stopping: true,
			graph:    []sketch{target("a"), dependent("a", "b")},
			outcomes: "Skipped Skipped", unmet: "a b",
		},
		{
			name: "stopped writes do not stop what has begun", stopping: true,
			graph:     []sketch{target("a", gone), dependent("a", "b"), target("c"), dependent("a c", "d")},
			unsettled: "b", outcomes: "Deleted Remaining Skipped Skipped", unmet: "b c d",
		},
		{
			name:      "a new owner saves nothing until the collector has dropped the old one",
			graph:     []sketch{target("a", gone), dependent("a", "b", ownedBy("a other"))},
			unsettled: "b", outcomes: "Deleted Remaining", unmet: "b",
		},
		{
			name:     "a survivor saves what is below it",
			graph:    []sketch{target("a", gone), dependent("a", "b", ownedBy("other")), dependent("b", "c")},
			outcomes: "Deleted Kept Kept", unmet: "b c",
		},
		{
			name:     "an uncertain fate may settle either way",
			graph:    []sketch{target("a", gone), dependent("a", "b", ownedBy(""), uncertain), below("a", "c", orphan, gone, uncertain)},
			outcomes: "Deleted Orphaned Deleted",
		},
		{
			name:      "an orphan is waited for until it is released",
			graph:     []sketch{target("a", gone), below("a", "b", orphan), below("a", "c", orphan, ownedBy(""))},
			unsettled: "b", outcomes: "Deleted Remaining Orphaned", unmet: "b",
		},
		{
			name:     "a lost orphan fails the plan",
			graph:    []sketch{target("a", gone), below("a", "b", orphan, gone)},
			outcomes: "Deleted Deleted", unmet: "b",
		},
		{
			name: "what stays is not waited for",
			graph: []sketch{
				target("a", gone), below("a", "b", keep, ownedBy("a other")), below("a", "c", leftover),
				below("a e", "d", keep), below("d", "e", keep),
			},
			outcomes: "Deleted Kept LeftBehind Kept Kept",
		},
		{
			name:     "what somebody else is deleting is not called kept",
			graph:    []sketch{target("a", gone), below("a", "b", keep, ownedBy("other"), terminating)},
			outcomes: "Deleted Terminating",
		},
		{
			name:      "what cannot be read is not gone",
			graph:     []sketch{target("a", gone), dependent("a", "b", unreadable), dependent("b", "c")},
			unsettled: "b c", outcomes: "Deleted Remaining Remaining", unmet: "b c",
		},
		{
			name:      "a Node's pods follow it",
			graph:     []sketch{target("node", gone), effect("node", "pod", deletion.ReasonOnNode)},
			unsettled: "pod", outcomes: "Deleted Remaining", unmet: "pod",
		},
		{
			name:     "a Node that registers again keeps its pods",
			graph:    []sketch{target("node", replaced), effect("node", "pod", deletion.ReasonOnNode)},
			outcomes: "Deleted Kept", unmet: "pod",
		},
		{
			name:      "an unplanned dependent is waited for, and one that stays is not mentioned",
			graph:     []sketch{target("a", gone), below("a", "b", ""), below("a", "c", "", ownedBy(""))},
			unsettled: "b", outcomes: "Deleted Remaining",
		},
	} {
		t.Run(c.name, func(t *testing.T) {
			tr := judged(c.stopping, c.graph...)
			equal(t, names(tr.where(tr.unsettled)), c.unsettled)
			equal(t, names(tr.unmet()), c.unmet)
			nodes, results := tr.news(true, c.stopping)
			equal(t, deletion.Each(results, func(r deletion.Result) string { return string(r.Outcome) }), strings.Fields(c.outcomes))

			for i, n := range nodes {
				n.recorded = &results[i]
			}
			again, _ := tr.news(true, c.stopping)
			equal(t, names(again), "")
		})
	}
}

func TestOnlyWhatTheCollectorWouldDeleteIsCollected(t *testing.T) {
	orphaning := finalizer(metav1.FinalizerOrphanDependents)
	for name, c := range map[string]struct {
		graph []sketch
		want  metav1.DeletionPropagation
	}{
		"its owner is gone":                {[]sketch{target("a", gone), dependent("a", "b")}, "Background"},
		"its owner went at once":           {[]sketch{target("a", vanished), dependent("a", "b")}, "Background"},
		"its own finalizer decides":        {[]sketch{target("a", gone), dependent("a", "b", orphaning), dependent("b", "c")}, "Orphan"},
		"a leaf under a waiting owner":     {[]sketch{target("a", inForeground), dependent("a", "b")}, "Background"},
		"a waiting owner overrides orphan": {[]sketch{target("a", inForeground), dependent("a", "b", orphaning), dependent("b", "c")}, "Foreground"},
		"its owner is held":                {graph: []sketch{target("a", terminating), dependent("a", "b")}},
		"its owner cannot be read":         {graph: []sketch{target("a", unreadable), dependent("a", "b")}},
		"one of two owners is left":        {graph: []sketch{target("a", gone), target("c"), dependent("a c", "b")}},
		"it has an owner outside the plan": {graph: []sketch{target("a", gone), dependent("a", "b", ownedBy("a other"))}},
		"it was released":                  {graph: []sketch{target("a", gone), dependent("a", "b", ownedBy(""))}},
		"it is terminating":                {graph: []sketch{target("a", gone), dependent("a", "b", terminating)}},
		"its fate is uncertain":            {graph: []sketch{target("a", gone), dependent("a", "b", uncertain)}},
		"it is protected":                  {graph: []sketch{target("a", gone), dependent("a", "b", protected)}},
		"it is not planned":                {graph: []sketch{target("a", gone), below("a", "b", "")}},
		"it is to be orphaned":             {graph: []sketch{target("a", gone), below("a", "b", deletion.FateOrphan)}},
		"it may be on a cycle that waits":  {graph: []sketch{target("a", ownedBy("b"), inForeground), dependent("a", "b")}},
	} {
		t.Run(name, func(t *testing.T) {
			tr := judged(false, c.graph...)
			policy, ok := tr.collectorPolicy(tr.byUID["b"])
			equal(t, policy, c.want)
			equal(t, ok, c.want != "")
		})
	}
}

func TestTheOrderOfOwedDELETEs(t *testing.T) {
	for name, c := range map[string]struct {
		graph []sketch
		want  []string
	}{
		"lowest wave first":                {[]sketch{target("a", wave(2)), target("b"), target("c", wave(2)), dependent("a", "d")}, []string{"b", "a c"}},
		"none for what has begun":          {[]sketch{target("a", terminating), target("b", gone)}, []string{}},
		"an unread target holds its place": {[]sketch{target("a", wave(1)), target("b", unreadable)}, []string{"b", "a"}},
		"the last waits for dependents":    {[]sketch{target("a", gone), dependent("a", "b"), target("z", goesLast)}, []string{}},
		"but not for its own":              {[]sketch{target("a", gone), target("z", goesLast), dependent("z", "b")}, []string{"z"}},
	} {
		t.Run(name, func(t *testing.T) { equal(t, deletion.Each(judged(false, c.graph...).owedWaves(), names), c.want) })
	}
}

func TestUnplannedObjectsAreTrackedOnlyIfTheyGo(t *testing.T) {
	started := time.Now()
	for name, c := range map[string]struct {
		owners string
		age    time.Duration
		want   deletion.Reason
	}{
		"below what is gone":                 {"gone", 0, deletion.ReasonOwnerDeleted},
		"made while its owner waits":         {"waiting", 0, reasonRecreated},
		"made before its owner was deleted":  {"waiting", time.Hour, deletion.ReasonOwnerDeleted},
		"with a second owner that is not in": {"gone other", 0, ""},
		"below what stays":                   {"kept", 0, ""},
		"with no owner":                      {"", 0, ""},
	} {
		t.Run(name, func(t *testing.T) {
			tr := judged(false, target("gone", gone), target("waiting", inForeground), below("other", "kept", deletion.FateKeep))
			newcomer := &node{object: objectNamed("newcomer")}
			ownedBy(c.owners)(newcomer)
			newcomer.object.Created = started.Add(-c.age)
			var got deletion.Reason
			if n := tr.adopt(newcomer.object, started); n != nil {
				got = n.Reason
			}
			equal(t, got, c.want)
		})
	}
}

func TestTheNextAttemptStillWaitsForAStrayBelowOneThatWent(t *testing.T) {
	first := judged(false, target("a", gone), below("a", "b", "", gone), below("b", "c", ""), below("a", "d", "", gone))
	nodes, results := first.news(false, false)
	for i, n := range nodes {
		n.recorded = &results[i]
	}
	next := newTracker([]deletion.Item{first.nodes[0].Item}, first.strays(), results)
	equal(t, names(next.nodes), "a b c")
	next.byUID["c"].object = first.byUID["c"].object
	next.judge(false)
	equal(t, names(next.where(next.unsettled)), "c")
}
