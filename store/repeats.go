package store

import (
	"context"
	"errors"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// ErrRepeated says that the same thing was logged lately. Nothing was written.
var ErrRepeated = errors.New("it was logged lately")

// Once keeps a retry out of the log.
type Once struct {
	// Of are the facts that make two events the same.
	Of  []string
	For time.Duration
}

func (o Once) take(tx session) error {
	taken := tx.Exec(`INSERT INTO repeats (id, expires_at) VALUES (?, ?)
		ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at WHERE repeats.expires_at <= ?`, hashOf(o.Of...), tx.after(o.For), tx.after(0))
	if taken.Error == nil && taken.RowsAffected == 0 {
		return passed{ErrRepeated}
	}
	return taken.Error
}

// CreateOnce is Create, unless it fails with ErrRepeated.
func (s *Store) CreateOnce(ctx context.Context, d *deletion.Deletion, results []deletion.Result, once Once) error {
	return s.create(ctx, d, len(d.Plan.Items)+len(results), func(tx session, r *record) ([]draft, error) {
		if err := once.take(tx); err != nil {
			return nil, err
		}
		return s.writeChanges(tx, r, creation(d, results), nil)
	})
}
