package external

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

var epoch = time.Date(2026, 1, 31, 12, 0, 0, 0, time.UTC)

func at(second int) time.Time { return epoch.Add(time.Duration(second) * time.Second) }

// passes is the beat of a replica whose probe got through at a second.
func passes(replica string, second int, changes ...func(*beat)) beat {
	b := beat{Replica: store.Replica{Name: replica, Run: "1", Beat: at(second), Through: at(second)}, began: at(second), webhooks: "first"}
	for _, change := range changes {
		change(&b)
	}
	return b
}

// gapsAfter returns the gaps that have closed, and last any that is open.
func gapsAfter(beats []beat) (gaps []deletion.Gap) {
	var c store.Coverage
	for _, b := range beats {
		gaps = append(gaps, slices.DeleteFunc(b.apply(&c, "c", epoch), func(gap deletion.Gap) bool { return gap.Until == nil })...)
	}
	if c.Open != nil {
		gaps = append(gaps, *c.Open)
	}
	return gaps
}

func TestWhatOpensAndClosesAGap(t *testing.T) {
	restarted := func(b *beat) { b.Run = "2" }
	leaves := func(b *beat) { b.leaving, b.began = true, time.Time{} }
	unreachable := func(b *beat) { b.fault = deletion.GapWebhookUnreachable }
	edited := func(b *beat) { b.webhooks = "second" }
	steady := func(from, until int) (beats []beat) {
		for second := from; second <= until; second += 2 {
			beats = append(beats, passes("a", second))
		}
		return beats
	}
	for name, c := range map[string]struct {
		beats []beat
		want  []string
	}{
		"nothing":                  {steady(4, 20), nil},
		"a probe that fails":       {[]beat{passes("a", 4, unreachable), passes("a", 6)}, []string{"WebhookUnreachable 2-6"}},
		"an edit between two":      {[]beat{passes("a", 4, edited), passes("a", 5, edited)}, []string{"WebhookChanged 2-5"}},
		"a quick restart":          {[]beat{passes("a", 3, restarted), passes("a", 4, restarted)}, []string{"CascadeDown 2-4"}},
		"a pause":                  {steady(12, 14), []string{"CascadeDown 2-14"}},
		"the last replica stops":   {[]beat{passes("a", 3, leaves)}, []string{"CascadeDown 3-"}},
		"one of two stops":         {append([]beat{passes("b", 3), passes("b", 4, leaves)}, steady(6, 20)...), nil},
		"one of two is lost":       {append([]beat{passes("b", 3)}, steady(4, 70)...), []string{"CascadeDown 3-66"}},
		"a review that was missed": {[]beat{passes("a", 4, func(b *beat) { b.missed = miss{at(3), deletion.GapReviewFailed} }), passes("a", 6)}, []string{"ReviewFailed 3-6"}},
		"a crash during a review": {
			[]beat{passes("a", 6, func(b *beat) { b.Through = at(3) }), passes("a", 7, restarted), passes("a", 8, restarted)}, []string{"CascadeDown 3-8"},
		},
	} {
		var got []string
		for _, gap := range gapsAfter(append([]beat{passes("a", 1), passes("a", 2)}, c.beats...)) {
			text := fmt.Sprintf("%s %.0f-", gap.Reason, gap.From.Sub(epoch).Seconds())
			if gap.Until != nil {
				text += fmt.Sprint(gap.Until.Sub(epoch).Seconds())
			}
			got = append(got, text)
		}
		if diff := cmp.Diff(append([]string{"WebhookMissing 0-2"}, c.want...), got); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestEverySecondThatAReplicaIsDeadLiesInAGap(t *testing.T) {
	for seed := range uint64(200) {
		random := rand.New(rand.NewPCG(seed, 0))
		var beats []beat
		var dead []int
		runs, backAt := map[string]int{}, map[string]int{}
		for second := 1; second < 400; second++ {
			for _, name := range []string{"a", "b"} {
				if second > 2 && second < 300 && second > backAt[name] && random.IntN(100) == 0 {
					runs[name], backAt[name] = runs[name]+1, second+1+random.IntN(50)
				}
				if second < backAt[name] {
					dead = append(dead, second)
				} else if second%2 == 0 || second == backAt[name] {
					beats = append(beats, passes(name, second, func(b *beat) { b.Run = fmt.Sprint(runs[name]) }))
				}
			}
		}
		gaps := gapsAfter(beats)
		for _, second := range dead {
			if !slices.ContainsFunc(gaps, func(gap deletion.Gap) bool { return gap.Within(deletion.Filter{Since: at(second), Until: at(second)}) }) {
				t.Fatalf("seed %d: second %d is in none of %+v", seed, second, gaps)
			}
		}
		if gaps[len(gaps)-1].Until == nil {
			t.Fatalf("seed %d: the last gap never closes", seed)
		}
	}
}
