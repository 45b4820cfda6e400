package store

import (
	"context"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/cascade/cascade/deploy/sandbox"
	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

func TestMain(m *testing.M) {
	sandboxtest.Main(m, sandbox.Options{NoCluster: true, SharePostgres: true})
}

// fixture is a store on a database of its own.
type fixture struct {
	*Store
	t   testing.TB
	ctx context.Context
	cfg Config
}

func postgresConfig(t testing.TB) Config { return Config{URL: sandboxtest.Shared(t).Database(t)} }

func open(t testing.TB, cfg Config) *fixture {
	t.Helper()
	if cfg.Signer == nil {
		cfg.Signer, cfg.Log = st.Signer(1), st.Quiet
	}
	s, err := Open(t.Context(), cfg)
	st.Check(t, err)
	t.Cleanup(func() { st.Check(t, s.Close()) })
	s.timing.sweep, s.timing.housekeeping = 50*time.Millisecond, 50*time.Millisecond
	return &fixture{s, t, t.Context(), cfg}
}

// onBoth runs a test on Postgres and on SQLite.
func onBoth(t *testing.T, test func(*testing.T, *fixture)) {
	t.Parallel()
	t.Run("postgres", func(t *testing.T) {
		t.Parallel()
		test(t, open(t, postgresConfig(t)))
	})
	t.Run("sqlite", func(t *testing.T) {
		t.Parallel()
		test(t, open(t, Config{DataDir: t.TempDir() + "/a b?c#d%"}))
	})
}

func (f *fixture) create(d *deletion.Deletion, results ...deletion.Result) *deletion.Deletion {
	f.t.Helper()
	if d.State == deletion.StatePlanned {
		st.Check(f.t, f.SavePlan(f.ctx, d, nil))
	} else {
		st.Check(f.t, f.Create(f.ctx, d, results, nil))
	}
	return d
}

func (f *fixture) running(size int) *deletion.Deletion {
	f.t.Helper()
	return f.create(st.Deletion(deletion.StateRunning, "alice", "shop", size))
}

func (f *fixture) change(id string, changes ...deletion.Change) *deletion.Deletion {
	f.t.Helper()
	d, err := f.Update(f.ctx, id, nil, st.Make(changes...))
	st.Check(f.t, err)
	return d
}

func (f *fixture) get(id string) *deletion.Deletion { return st.Must(f.Get(f.ctx, id)) }

func (f *fixture) size() int64 { return st.Must(f.Head(f.ctx)).Size }

func (f *fixture) exec(statement string, args ...any) {
	f.t.Helper()
	st.Check(f.t, f.writer.Exec(statement, args...).Error)
}

func (f *fixture) count(table string) (n int64) {
	f.t.Helper()
	st.Check(f.t, f.reader.Table(table).Count(&n).Error)
	return n
}

// work runs workers until the test ends or stop is called.
func (f *fixture) work(workers Workers) (stop func()) {
	ctx, cancel := context.WithCancel(f.ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		if err := f.Work(ctx, workers); err != nil {
			f.t.Error(err)
		}
	}()
	stop = func() { cancel(); <-stopped }
	f.t.Cleanup(stop)
	return stop
}

func equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Fatalf("%s (-want +got):\n%.3000s", what, diff)
	}
}

func wantCode(t testing.TB, err error, code deletion.Code) {
	t.Helper()
	if deletion.CodeOf(err) != code {
		t.Fatalf("got the error %v (%s), want %s", err, deletion.CodeOf(err), code)
	}
}

func receive[T any](t testing.TB, ch <-chan T) (value T) {
	t.Helper()
	select {
	case value = <-ch:
	case <-time.After(2 * time.Minute):
		t.Fatal("nothing came")
	}
	return value
}

// walk reads every page of a list.
func walk[T any](t testing.TB, limit int, read func(deletion.PageRequest) (deletion.Page[T], error)) []T {
	t.Helper()
	all := []T{}
	for request := (deletion.PageRequest{Limit: limit}); ; {
		page, err := read(request)
		st.Check(t, err)
		if page.Items == nil || len(page.Items) > limit || page.NextPageToken != "" && len(page.Items) < limit {
			t.Fatalf("a page of %d items under a limit of %d", len(page.Items), limit)
		}
		if all = append(all, page.Items...); page.NextPageToken == "" {
			return all
		}
		request.Token = page.NextPageToken
	}
}
