package store

import (
	"context"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/google/uuid"
	"golang.org/x/sync/errgroup"

	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

func BenchmarkSavePlanOf100(b *testing.B) {
	f, d := open(b, postgresConfig(b)), st.Deletion(deletion.StatePlanned, "alice", "shop", 100)
	for b.Loop() {
		d.ID = uuid.NewString()
		f.create(d)
	}
}

func BenchmarkGetWith5000Targets(b *testing.B) {
	f, d := open(b, postgresConfig(b)), st.Deletion(deletion.StateRunning, "alice", "shop", 1)
	d.Request.Targets = slices.Repeat(d.Request.Targets, 5000)
	f.create(d)
	for b.Loop() {
		f.get(d.ID)
	}
}

func BenchmarkOneLargeDeletion(b *testing.B) {
	for _, size := range []int{5000, 50_000} {
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			f := open(b, postgresConfig(b))
			var planning, settling time.Duration
			for b.Loop() {
				d := st.Deletion(deletion.StateRunning, "alice", "shop", size)
				results := st.Results(d.Plan.Items, deletion.OutcomeDeleted)
				began := time.Now()
				f.create(d)
				planned := time.Now()
				for batch := range slices.Chunk(results, chunkSize) {
					f.change(d.ID, deletion.Change{Type: deletion.ChangeProgress, Results: batch})
				}
				planning, settling = planning+planned.Sub(began), settling+time.Since(planned)
			}
			b.ReportMetric(float64(b.N*size)/planning.Seconds(), "items/s")
			b.ReportMetric(float64(b.N*size)/settling.Seconds(), "results/s")
		})
	}
}

// BenchmarkSingleDeletions times Create, the hand-over to a worker, and the worker's last Update.
func BenchmarkSingleDeletions(b *testing.B) {
	for _, atOnce := range []int{1, 200} {
		b.Run(fmt.Sprint(atOnce), func(b *testing.B) {
			f := open(b, postgresConfig(b))
			f.timing = timingFor(DefaultLease)
			f.work(Workers{Attempt: func(ctx context.Context, l *Lease) (time.Duration, error) {
				items, err := f.Items(ctx, l.ID)
				if err == nil {
					_, err = l.Update(ctx, st.Make(st.Enter(deletion.StateSucceeded, st.Results(items, deletion.OutcomeDeleted)...)))
				}
				return 0, err
			}})
			f.awaitDone(f.running(1).ID)
			var group errgroup.Group
			group.SetLimit(atOnce)
			b.ResetTimer()
			for range b.N {
				group.Go(func() error {
					f.awaitDone(f.running(1).ID)
					return nil
				})
			}
			st.Check(b, group.Wait())
		})
	}
}
