package store

import (
	"context"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
)

// Coverage is what the replicas know of how well one cluster's deletions are seen. Its gaps are in the log.
type Coverage struct {
	// Seen is when the latest probe began that reached the webhook. Webhooks identifies the configuration of that time.
	Seen     time.Time `json:"seen"`
	Webhooks string    `json:"webhooks"`
	// Open is the gap that lasts, and Troubled when a cause for it was last found.
	Open     *deletion.Gap `json:"open"`
	Troubled time.Time     `json:"troubled"`
	// Replicas are those that serve reviews, or did so until they fell silent.
	Replicas []Replica `json:"replicas"`
}

// Replica is one process that serves reviews.
type Replica struct {
	// Name is the same after a restart, and Run is not.
	Name string `json:"name"`
	Run  string `json:"run"`
	// Beat is when it last reported. Every review that reached it before Through has been dealt with.
	Beat    time.Time `json:"beat"`
	Through time.Time `json:"through"`
}

// Coverage returns a cluster's coverage, which is zero if no replica has ever served its reviews.
func (s *Store) Coverage(ctx context.Context, cluster string) (coverage Coverage, err error) {
	err = s.read(ctx, func(q session) error {
		var states []string
		if err = q.Table("coverage").Where("cluster = ?", cluster).Pluck("state", &states).Error; len(states) > 0 {
			coverage, err = decode[Coverage](states[0])
		}
		return err
	})
	return coverage, err
}

// UpdateCoverage lets fn change a cluster's coverage while it is locked, and logs the gaps that fn returns.
func (s *Store) UpdateCoverage(ctx context.Context, cluster string, fn func(*Coverage) []deletion.Gap) error {
	return s.commitAlone(ctx, func(tx session) ([]draft, error) {
		var state string
		err := tx.Raw(`INSERT INTO coverage (cluster, state) VALUES (?, '{}')
			ON CONFLICT (cluster) DO UPDATE SET cluster = excluded.cluster RETURNING state`, cluster).Scan(&state).Error
		if err != nil {
			return nil, err
		}
		coverage, err := decode[Coverage](state)
		if err != nil {
			return nil, err
		}
		gaps := fn(&coverage)
		drafts := make([]draft, len(gaps))
		for i := range gaps {
			change := deletion.Change{Type: deletion.ChangeGap, At: deletion.Now(), Gap: &gaps[i]}
			if drafts[i], err = newDraft(seqGaps, ledger.Entry{Change: change}); err != nil {
				return nil, err
			}
		}
		var enc encoder
		if state = enc.text(coverage); enc.err != nil {
			return nil, enc.err
		}
		return drafts, tx.Exec("UPDATE coverage SET state = ? WHERE cluster = ?", state, cluster).Error
	})
}

// LoggedGaps returns each statement of a gap in the log's order: one as it opens, and one as it ends.
func (s *Store) LoggedGaps(ctx context.Context) (gaps []deletion.Gap, err error) {
	err = s.read(ctx, func(q session) error {
		return eachEntry(q.Table("entries").Where("seq = ?", seqGaps).Order("step, idx"), func(row entryRow) error {
			entry, err := row.decode()
			if entry.Gap != nil {
				gaps = append(gaps, *entry.Gap)
			}
			return err
		})
	})
	return gaps, err
}

// GapPage cuts a page from all the gaps that match a filter.
func GapPage(gaps []deletion.Gap, f deletion.Filter, page deletion.PageRequest) (deletion.Page[deletion.Gap], error) {
	l := filteredList("gaps", f)
	from, err := l.parse(page.Token, cursor{})
	var rows []placed[deletion.Gap]
	for _, gap := range gaps {
		if at := (cursor{nanos(gap.From), 0}); at.Major >= from.Major {
			if n := len(rows); n > 0 && rows[n-1].at.Major == at.Major {
				at.Minor = rows[n-1].at.Minor + 1
			}
			rows = append(rows, placed[deletion.Gap]{at, gap})
		}
	}
	return pageOf(l, rows[min(from.Minor, int64(len(rows))):], pageSize(page.Limit)), err
}
