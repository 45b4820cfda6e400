package deletion_test

import (
	"os"
	"strings"
	"testing"

	"github.com/cascade/cascade/service/deletion"
)

func TestTheManualDrawsEveryTransitionAndNoOther(t *testing.T) {
	manual, err := os.ReadFile("../../docs/lifecycle.md")
	if err != nil {
		t.Fatal(err)
	}
	for _, from := range deletion.States {
		for _, to := range deletion.States {
			if drawn := strings.Contains(string(manual), " "+string(from)+" --> "+string(to)); drawn != from.CanBecome(to) {
				t.Errorf("%s to %s: drawn is %t", from, to, drawn)
			}
		}
	}
}
