package store

import (
	"testing"
	"time"

	"github.com/cascade/cascade/service/deletion"
	st "github.com/cascade/cascade/store/storetest"
)

func TestACallersOldestSavedPlansMakeRoom(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		start := deletion.Now().Add(-time.Hour)
		save := func(user string, n, size int) string {
			d := st.Deletion(deletion.StatePlanned, user, "shop", size)
			d.CreatedAt = start.Add(time.Duration(n) * time.Second)
			return f.create(d).ID
		}
		kept := func(id string) bool {
			_, err := f.Get(f.ctx, id)
			return err == nil
		}
		other := save("bo", 0, 100)
		var one int64
		st.Check(t, f.read(f.ctx, func(q session) error { return q.Raw("SELECT bytes FROM saved_plans").Row().Scan(&one) }))
		f.budget.limit = 3*one + one/2

		var ids []string
		for n := range 6 {
			ids = append(ids, save("alice", n+1, 100))
		}
		equal(t, "which are kept", deletion.Each(ids, kept), []bool{false, false, false, true, true, true})
		equal(t, "one that is larger than the budget", kept(save("alice", 7, 2500)), true)
		equal(t, "another caller's", kept(other), true)
		equal(t, "plans", f.count("saved_plans"), 2)
	})
}
