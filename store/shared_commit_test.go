package store

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/cascade/cascade/deploy/sandbox/sandboxtest"
	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
	st "github.com/cascade/cascade/store/storetest"
)

func TestChangesThatArriveTogetherShareACommitAndFailAlone(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		before, taken := f.size(), f.running(1)
		perRecord := f.size() - before

		// With every commit under way held up, the others gather.
		var writers sync.WaitGroup
		proceed := make(chan struct{})
		queued := func(running, waiting int) func() bool {
			return func() bool {
				f.commits.mu.Lock()
				defer f.commits.mu.Unlock()
				return f.commits.running == running && len(f.commits.waiting) == waiting
			}
		}
		sandboxtest.Eventually(t, "an idle queue", queued(0, 0))
		for i := range sharedCommits {
			writers.Go(func() {
				_ = f.commitPart(f.ctx, "", 0, func(session) ([]draft, error) { <-proceed; return nil, nil })
			})
			sandboxtest.Eventually(t, "a commit to be under way", queued(i+1, 0))
		}

		records, errs := make([]*deletion.Deletion, 10), make([]error, 10)
		for i := range records {
			records[i] = st.Deletion(deletion.StateRunning, "alice", "shop", 1)
		}
		records[3].ID = taken.ID
		// This one fails only after it has written all its rows.
		keys := map[int]*Reservation{6: {id: "lapsed", holder: "nobody"}}
		for i, d := range records {
			writers.Go(func() { errs[i] = f.Create(f.ctx, d, nil, keys[i]) })
		}
		impatient, leave := context.WithCancel(f.ctx)
		left := make(chan error)
		go func() { left <- f.Create(impatient, st.Deletion(deletion.StateRunning, "alice", "shop", 1), nil, nil) }()
		sandboxtest.Eventually(t, "all to wait", queued(sharedCommits, len(records)+1))
		leave()
		wantCode(t, receive(t, left), deletion.CodeStoreUnavailable)
		close(proceed)
		writers.Wait()

		wantCode(t, errs[3], deletion.CodeInternal)
		wantCode(t, errs[6], deletion.CodeInFlight)
		errs[3], errs[6] = nil, nil
		st.Check(t, errors.Join(errs...))
		equal(t, "records", f.count("deletions"), 9)
		equal(t, "work", f.count("work"), 9)
		equal(t, "entries", f.size(), before+9*perRecord)
		st.Must(Verify(f.ctx, f.cfg.URL, f.cfg.DataDir, ledger.Trust{Key: st.Signer(1).Key()}, func(string, int64, int64) {}))
		if f.postgres != nil {
			var transactions int
			st.Check(t, f.reader.Raw("SELECT count(DISTINCT xmin::text) FROM entries WHERE idx >= ?", before+perRecord).Scan(&transactions).Error)
			equal(t, "transactions", transactions, 1)
		}
	})
}
