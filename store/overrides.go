package store

import (
	"context"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
)

// LogOverride appends an override to the log, unless it fails with ErrRepeated.
func (s *Store) LogOverride(ctx context.Context, override deletion.Override, once Once) error {
	d, err := newDraft(seqOverrides, ledger.Entry{Change: deletion.Change{Type: deletion.ChangeOverride, At: override.At, Override: &override}})
	if err != nil {
		return err
	}
	return s.commitAlone(ctx, func(tx session) ([]draft, error) { return []draft{d}, once.take(tx) })
}

// Overrides returns a page of the overrides that match, newest first. They are read from the log itself.
func (s *Store) Overrides(ctx context.Context, f deletion.Filter, page deletion.PageRequest) (deletion.Page[deletion.Override], error) {
	l, limit := filteredList("overrides", f), pageSize(page.Limit)
	from, err := l.parse(page.Token, newest)
	if err != nil {
		return deletion.Page[deletion.Override]{}, err
	}
	var found []placed[deletion.Override]
	err = s.read(ctx, func(q session) error {
		query := q.Table("entries").Where("seq = ? AND idx + 0 <= ?", seqOverrides, from.Major).Order("idx + 0 DESC")
		return eachEntry(query, func(row entryRow) error {
			if len(found) > limit {
				return nil
			}
			entry, err := row.decode()
			if entry.Override != nil && ledger.MatchOverride(f, *entry.Override) {
				found = append(found, placed[deletion.Override]{cursor{Major: row.Idx}, *entry.Override})
			}
			return err
		})
	})
	return pageOf(l, found, limit), err
}
