package audit_test

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"runtime"
	"runtime/metrics"
	"testing"
	"time"

	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

// peakHeap returns the most memory that was in use while fn ran, in MiB.
func peakHeap(fn func()) float64 {
	runtime.GC()
	done := make(chan struct{})
	peak := make(chan uint64)
	go func() {
		sample, most := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}, uint64(0)
		for {
			metrics.Read(sample)
			most = max(most, sample[0].Value.Uint64())
			select {
			case <-done:
				peak <- most
				return
			case <-time.After(10 * time.Millisecond):
			}
		}
	}()
	fn()
	close(done)
	return float64(<-peak) / (1 << 20)
}

// BenchmarkGrowth shows how time and memory follow the size of the log. The memory includes the server's.
func BenchmarkGrowth(b *testing.B) {
	const perRecord = 50
	w, path, filled := onPostgres(b), filepath.Join(b.TempDir(), "export"), 0
	for _, results := range []int{20_000, 100_000} {
		for ; filled < results; filled += perRecord {
			d := st.Deletion(deletion.StateSucceeded, "alice", "shop", perRecord)
			st.Check(b, w.store.Create(b.Context(), d, st.Results(d.Plan.Items, deletion.OutcomeDeleted), nil))
		}
		for _, step := range []struct {
			name string
			run  func() error
		}{
			{"export", func() error {
				file, rows := st.Must(os.Create(path)), st.Must(w.client.AuditExport(b.Context(), deletion.Filter{}, "csv"))
				defer rows.Close()
				st.Must(io.Copy(file, rows))
				return file.Close()
			}},
			{"verify-export", func() error {
				file := st.Must(os.Open(path))
				defer file.Close()
				_, _, err := w.verifier().Export(b.Context(), file, 0)
				return err
			}},
			{"verify-server", w.verifyServer},
			{"verify-database", w.verifyDatabase},
		} {
			b.Run(fmt.Sprint(step.name, "/", results), func(b *testing.B) {
				var peak float64
				for b.Loop() {
					peak = max(peak, peakHeap(func() { st.Check(b, step.run()) }))
				}
				b.ReportMetric(peak, "peak-MiB")
				b.ReportMetric(float64(results*b.N)/b.Elapsed().Seconds(), "results/s")
			})
		}
	}
}
