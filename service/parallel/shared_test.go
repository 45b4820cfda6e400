package parallel

import (
	"context"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

func TestLatecomersShareTheOneReadThatBeginsAfterThem(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reads Shared[string, int]
		var askers sync.WaitGroup
		sent, deliver := 0, make(chan struct{})
		ask := func(want int) {
			got, err := reads.Do(t.Context(), "key", time.Now(), func(_ context.Context, begin func()) (int, error) {
				begin()
				sent++
				<-deliver
				return sent, nil
			})
			if got != want || err != nil {
				t.Errorf("got the answer of read %d (%v), want that of read %d", got, err, want)
			}
		}
		askers.Go(func() { ask(1) })
		synctest.Wait()
		for range 200 {
			askers.Go(func() { ask(2) })
		}
		synctest.Wait()
		close(deliver)
		askers.Wait()
	})
}
