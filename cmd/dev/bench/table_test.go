package main

import (
	"testing"
	"time"
)

func TestRatiosFollowTheFigures(t *testing.T) {
	const ms = time.Millisecond
	times := []time.Duration{9 * ms, ms, 2 * ms, 4 * ms}
	middle, _ := median(len(times), func() (next time.Duration, _ error) {
		next, times = times[0], times[1:]
		return next, nil
	})
	for _, c := range []struct{ got, want string }{
		{faster(6*ms, 100*ms, "them"), "16.7x as fast as them"},
		{faster(ms, 3200*ms, "them"), "3,200x as fast as them"},
		{faster(ms, 0, "a peer that is not installed"), ""},
		{within(120*ms, 100*ms, "them"), "1.2x the time of them"},
		{line{work: "w", cascade: took(middle), floor: took(1500*ms, "n"), ratios: []string{"", "v"}}.String(), "| w | 3 ms |  |  | 1.5 s (n) | v |"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
