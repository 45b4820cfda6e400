package reduce

import (
	"maps"
	"strconv"
	"testing"
)

func TestLabelsThatFallOnOneSlotStayApart(t *testing.T) {
	for i := range 4 * len(recentLabels) {
		given := map[string]string{"app": "web", "n": strconv.Itoa(i)}
		want, got := maps.Clone(given), internLabels(given)
		if clear(given); !maps.Equal(got, want) {
			t.Fatalf("got %v, want %v", got, want)
		}
	}
}
