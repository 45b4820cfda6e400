package service

import (
	"context"
	"runtime"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
)

func TestACallersLargePreviewsWaitOnlyForTheirOwn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		all := &turns{byCaller: map[string]*callerTurns{}}
		var running atomic.Int64
		var previews sync.WaitGroup
		finish := make(chan struct{})
		share := int64(max(1, runtime.GOMAXPROCS(0)/2))
		preview := func(ctx context.Context, caller string) {
			own := all.of(caller)
			defer own.end()
			if err := own.take(ctx); err == nil && own.take(ctx) == nil { // A plan is made several times.
				running.Add(1)
				<-finish
			}
		}
		for range share + 5 {
			previews.Go(func() { preview(t.Context(), "greedy") })
		}
		synctest.Wait()
		impatient, leave := context.WithCancel(t.Context())
		previews.Go(func() { preview(impatient, "greedy") })
		previews.Go(func() { preview(t.Context(), "modest") })
		synctest.Wait()
		if got := running.Load(); got != share+1 {
			t.Errorf("%d previews run, want %d of one caller and the other's", got, share)
		}
		leave()
		synctest.Wait()
		close(finish)
		previews.Wait()
		if running.Load() != share+6 || len(all.byCaller) != 0 {
			t.Errorf("%d previews ran, and %d callers are remembered", running.Load(), len(all.byCaller))
		}
	})
}
