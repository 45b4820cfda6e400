package restore

import (
	"context"
	"errors"
	"testing"
	"testing/synctest"

	"github.com/cascade/cascade/store/storetest"
)

func TestAGateBoundsWorkAndQueueAndLeavesHalfToOthers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		gate := NewGate(2, 4)
		waits := func(ctx context.Context, name string) <-chan error {
			entered := make(chan error, 1)
			go func() {
				leave, err := gate.Enter(ctx, name, 1)
				if err == nil {
					leave()
				}
				entered <- err
			}()
			if synctest.Wait(); len(entered) > 0 {
				t.Fatalf("%s did not wait: %v", name, <-entered)
			}
			return entered
		}
		mustRefuse := func(name string) {
			if _, err := gate.Enter(t.Context(), name, 1); !errors.Is(err, ErrBusy) {
				t.Errorf("%s: got %v, want a refusal", name, err)
			}
		}
		leaveGreedy := storetest.Must(gate.Enter(t.Context(), "greedy", 1))
		second := waits(t.Context(), "greedy")
		mustRefuse("greedy")

		leaveModest := storetest.Must(gate.Enter(t.Context(), "modest", 1))
		impatient, giveUp := context.WithCancel(t.Context())
		third := waits(impatient, "third")
		mustRefuse("fourth")
		giveUp()
		if err := <-third; !errors.Is(err, context.Canceled) {
			t.Errorf("got %v after giving up", err)
		}

		leaveGreedy()
		storetest.Check(t, <-second)
		if leaveModest(); gate.present != 0 || len(gate.parties) != 0 {
			t.Errorf("%d are still present, of %d parties", gate.present, len(gate.parties))
		}
	})
}
