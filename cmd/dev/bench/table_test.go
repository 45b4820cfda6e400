package main

import (
	"testing"
	"time"
)

func TestVerdictsFollowTheFigures(t *testing.T) {
	const ms = time.Millisecond
	times := []time.Duration{9 * ms, ms, 2 * ms, 4 * ms}
	middle, _ := median(len(times), func() (next time.Duration, _ error) {
		next, times = times[0], times[1:]
		return next, nil
	})
	for _, c := range []struct{ got, want string }{
		{faster(5*ms, 100*ms, "them", 20), "20x as fast as them (goal 20x: met)"},
		{faster(6*ms, 100*ms, "them", 20), "16.7x as fast as them (goal 20x: **missed**)"},
		{faster(ms, 3200*ms, "them", 200), "3,200x as fast as them (goal 200x: met)"},
		{faster(ms, 0, "a peer that is not installed", 20), ""},
		{within(120*ms, 100*ms, "them", 1.25), "1.2x the time of them (goal at most 1.25x: met)"},
		{within(130*ms, 100*ms, "them", 1.25), "1.3x the time of them (goal at most 1.25x: **missed**)"},
		{line{work: "w", cascade: took(middle), floor: took(1500*ms, "n"), verdicts: []string{"", "v"}}.String(), "| w | 3 ms |  |  | 1.5 s (n) | v |"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
