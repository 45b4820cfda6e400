package store

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
	st "github.com/cascade/cascade/store/storetest"
)

func brief(rows []deletion.AuditRow) string {
	return strings.Join(deletion.Each(rows, func(r deletion.AuditRow) string {
		return fmt.Sprintf("%s/%s:%s", r.Object.Namespace, r.Object.Name, r.Outcome)
	}), " ")
}

func (f *fixture) auditRows(filter deletion.Filter, limit int) []deletion.AuditRow {
	return walk(f.t, limit, func(page deletion.PageRequest) (deletion.Page[deletion.AuditRow], error) {
		return f.AuditRows(f.ctx, filter, page)
	})
}

func resultAt(item deletion.Item, outcome deletion.Outcome, at time.Time) deletion.Result {
	return deletion.NewResult(item, outcome, "It settled.", at)
}

func TestAuditRowsMatchEachFilter(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		day := func(n int) time.Time { return time.Date(2026, 1, n, 0, 0, 0, 0, time.UTC) }
		begin := func(state deletion.State, user, namespace string, size, on int) *deletion.Deletion {
			d := st.Deletion(state, user, namespace, size)
			d.CreatedAt, d.Cluster, d.Request.Labels = day(on), "c-"+namespace, map[string]string{"team": user}
			return f.create(d)
		}
		// Slow ends weeks after the others began, and skew was finished by a replica whose clock was behind.
		slow, quick := begin(deletion.StateAwaitingApproval, "alice", "slow", 2, 1), begin(deletion.StateRunning, "bo", "quick", 3, 10)
		skew := begin(deletion.StateRunning, "alice", "skew", 1, 20)
		f.change(slow.ID, st.Approve("carol"), st.Enter(deletion.StateBlocked,
			resultAt(slow.Plan.Items[0], deletion.OutcomeDeleted, day(1)), resultAt(slow.Plan.Items[1], deletion.OutcomeTerminating, day(1))))
		f.change(slow.ID, st.Enter(deletion.StateSucceeded, resultAt(slow.Plan.Items[1], deletion.OutcomeDeleted, day(25))))
		f.change(quick.ID, st.Enter(deletion.StateFailed,
			resultAt(quick.Plan.Items[2], deletion.OutcomeFailed, day(10)), resultAt(quick.Plan.Items[0], deletion.OutcomeDeleted, day(10))))
		f.change(skew.ID, st.Enter(deletion.StateSucceeded, resultAt(skew.Plan.Items[0], deletion.OutcomeDeleted, day(20).Add(-time.Minute))))

		const a, b, c, d, e = "skew/web:Deleted", "quick/web:Deleted", "quick/web-2:Failed", "slow/web:Deleted", "slow/web-1:Deleted"
		for _, test := range []struct {
			filter deletion.Filter
			want   []string
		}{
			{deletion.Filter{}, []string{a, b, c, d, e}},
			{deletion.Filter{State: deletion.StateFailed}, []string{b, c}},
			{deletion.Filter{State: deletion.StateBlocked}, nil},
			{deletion.Filter{User: "alice"}, []string{a, d, e}},
			{deletion.Filter{Approver: "carol"}, []string{d, e}},
			{deletion.Filter{Cluster: "c-skew"}, []string{a}},
			{deletion.Filter{Labels: map[string]string{"team": "bo"}}, []string{b, c}},
			{deletion.Filter{Namespace: "quick"}, []string{b, c}},
			{deletion.Filter{Kind: "POD"}, []string{c, e}},
			{deletion.Filter{Name: "web-1"}, []string{e}},
			{deletion.Filter{Kind: "Pod", Name: "web"}, nil},
			{deletion.Filter{UID: string(quick.Plan.Items[2].Object.UID)}, []string{c}},
			{deletion.Filter{Outcome: deletion.OutcomeFailed}, []string{c}},
			{deletion.Filter{Outcome: deletion.OutcomeTerminating}, nil},
			{deletion.Filter{Since: day(10)}, []string{a, b, c, e}},
			{deletion.Filter{Since: day(21)}, []string{e}},
			{deletion.Filter{Until: day(10)}, []string{d}},
			{deletion.Filter{Until: day(20).Add(-time.Second)}, []string{a, b, c, d}},
			{deletion.Filter{Since: day(2), Until: day(26), User: "alice"}, []string{a, e}},
			{deletion.Filter{Since: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}, nil},
			{deletion.Filter{Until: time.Date(9999, 1, 1, 0, 0, 0, 0, time.UTC)}, []string{a, b, c, d, e}},
		} {
			for _, limit := range []int{1, 2, 100} {
				equal(t, fmt.Sprintf("%+v in pages of %d", test.filter, limit), brief(f.auditRows(test.filter, limit)), strings.Join(test.want, " "))
			}
		}

		row := f.auditRows(deletion.Filter{Name: "web-1"}, 1)[0]
		equal(t, "who and why", []string{row.DeletionID, row.Requester.User, row.ApprovedBy, row.Reason}, []string{slow.ID, "alice", "carol", slow.Request.Reason})
		equal(t, "via", row.Via, slow.Plan.Items[1].Via)
		entry := st.Must(f.Entries(f.ctx, row.EntryIndex, deletion.PageRequest{Limit: 1})).Items[0]
		equal(t, "the result in its entry", st.Must(ledger.Decode(entry.Data)).Results[0], row.Result)
	})
}

func TestPinnedRowsIgnoreLaterChanges(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		old, large := f.running(2), f.running(2500)
		f.change(old.ID, st.Enter(deletion.StateBlocked, st.Results(old.Plan.Items[:1], deletion.OutcomeTerminating)...))
		f.change(large.ID, st.Enter(deletion.StateBlocked, st.Results(large.Plan.Items, deletion.OutcomeTerminating)...))
		filters := []deletion.Filter{{}, {State: deletion.StateBlocked}, {Outcome: deletion.OutcomeTerminating}}
		size, before := f.size(), f.auditRows(deletion.Filter{}, 1000)
		equal(t, "rows", len(before), 2501)

		changed := false
		for _, filter := range filters {
			var got []deletion.AuditRow
			for row, err := range f.AuditRowsAt(f.ctx, filter, size) {
				st.Check(t, err)
				if got = append(got, row); !changed { // The first export sees it happen half-way.
					changed = true
					for _, d := range []*deletion.Deletion{old, large, f.running(1)} {
						f.change(d.ID, st.Enter(deletion.StateSucceeded, st.Results(d.Plan.Items, deletion.OutcomeDeleted)...))
					}
				}
			}
			equal(t, fmt.Sprintf("%+v", filter), brief(got), brief(before))
		}
		for row := range f.AuditRowsAt(f.ctx, deletion.Filter{State: deletion.StateSucceeded}, size) {
			t.Fatalf("%s had not succeeded at that size", row.DeletionID)
		}
	})
}

func TestEntriesComeInPagesOfBoundedSize(t *testing.T) {
	onBoth(t, func(t *testing.T, f *fixture) {
		for range 3 {
			denial := &deletion.Denial{Error: deletion.Failure{Message: strings.Repeat("x", pageBytes/2)}}
			st.Check(t, f.Log(f.ctx, deletion.Change{Type: deletion.ChangeDenied, Denial: denial}))
		}
		indexes := func(page deletion.Page[deletion.Entry]) []int64 {
			return deletion.Each(page.Items, func(e deletion.Entry) int64 { return e.Index })
		}
		first := st.Must(f.Entries(f.ctx, 0, deletion.PageRequest{}))
		equal(t, "the first page", indexes(first), []int64{0, 1, 2})
		last := st.Must(f.Entries(f.ctx, 0, deletion.PageRequest{Token: first.NextPageToken}))
		equal(t, "the last page", indexes(last), []int64{3})
		equal(t, "its token", last.NextPageToken, "")
		equal(t, "beyond the end", indexes(st.Must(f.Entries(f.ctx, 4, deletion.PageRequest{}))), []int64{})
	})
}
