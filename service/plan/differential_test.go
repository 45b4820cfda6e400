package plan_test

import (
	"testing"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/plan/plantest"
)

func TestPlansMatchTheRealCollector(t *testing.T) {
	env := sandboxtest.New(t, sandbox.Options{NoPostgres: true})
	wantFewUncertain(t, plantest.Compare(t, env, 300, plantest.Bare(t, env)))
}

// The real collector takes one order of many, and nearly always the same one.
func TestPlansHoldInEveryOrderOfTheModel(t *testing.T) {
	tally := plantest.Explore(t, 10000)
	wantFewUncertain(t, tally)
	if t.Log(tally.Needless, "of the uncertain fates come out the same in every order"); tally.Needless > tally.Fates/200 {
		t.Error("more than 0.5% of the fates are called uncertain without cause")
	}
}

func wantFewUncertain(t *testing.T, tally plantest.Tally) {
	t.Helper()
	t.Log(tally)
	// One graph, run again by its seed, may well be uncertain.
	if tally.Graphs >= 100 && tally.UncertainPercent() >= 5 {
		t.Error("5% or more of the fates are uncertain")
	}
}
