package store

import (
	"context"
	"database/sql"
	"errors"
	"iter"
	"os"
	"path/filepath"
	"time"

	"gorm.io/gorm"
)

// Spool is a temporary file in which a verification keeps a value for each record, so that its memory need not hold them.
type Spool[T any] struct {
	dir string
	db  database
	tx  *gorm.DB
}

// NewSpool makes an empty spool, which lasts until ctx ends. Close removes it.
func NewSpool[T any](ctx context.Context) (_ *Spool[T], err error) {
	s := &Spool[T]{}
	if s.dir, err = os.MkdirTemp("", "cascade-verify-"); err != nil {
		return nil, err
	}
	file, err := s.db.openFile(filepath.Join(s.dir, "spool"), 1, "_pragma=journal_mode(MEMORY)&_pragma=synchronous(OFF)")
	if err == nil {
		s.tx = file.WithContext(ctx).Begin() // It is never committed, which saves most of the writing.
		err = s.tx.Exec("CREATE TABLE spool (id TEXT UNIQUE, at INTEGER, value TEXT); CREATE INDEX spool_by_age ON spool (at)").Error
	}
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close removes the file.
func (s *Spool[T]) Close() error {
	if s.tx != nil {
		s.tx.Rollback()
	}
	return errors.Join(s.db.close(), os.RemoveAll(s.dir))
}

// Put keeps a record's value, in place of any earlier one.
func (s *Spool[T]) Put(id string, createdAt time.Time, value T) error {
	var enc encoder
	text := enc.text(value)
	if enc.err != nil {
		return enc.err
	}
	return s.tx.Exec("INSERT OR REPLACE INTO spool (id, at, value) VALUES (?, ?, ?)", id, createdAt.UnixMicro(), text).Error
}

// Get returns a record's value, if it has one.
func (s *Spool[T]) Get(id string) (value T, found bool, err error) {
	var text string
	if err := s.tx.Raw("SELECT value FROM spool WHERE id = ?", id).Row().Scan(&text); errors.Is(err, sql.ErrNoRows) {
		return value, false, nil
	} else if err != nil {
		return value, false, err
	}
	value, err = decode[T](text)
	return value, err == nil, err
}

// NewestFirst yields the values in the order of every list. Those of one microsecond come together, since the log
// does not say in which order they are listed.
func (s *Spool[T]) NewestFirst() iter.Seq2[[]T, error] {
	return func(yield func([]T, error) bool) {
		found, err := s.tx.Raw("SELECT at, value FROM spool ORDER BY at DESC").Rows()
		if err != nil {
			yield(nil, err)
			return
		}
		defer found.Close()
		var together []T
		for moment := int64(0); found.Next(); {
			var at int64
			var text string
			var value T
			if err = found.Scan(&at, &text); err == nil {
				value, err = decode[T](text)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if at != moment && len(together) > 0 {
				if !yield(together, nil) {
					return
				}
				together = nil
			}
			moment, together = at, append(together, value)
		}
		if err := found.Err(); err != nil || len(together) > 0 {
			yield(together, err)
		}
	}
}
