package store

import (
	"context"

	"github.com/cascade/cascade/service/ledger"
)

// Head is the log's latest checkpoint.
type Head struct {
	ledger.Checkpoint
	// Signed is the checkpoint as a signed note.
	Signed string
}

// Head returns the log's latest checkpoint.
func (s *Store) Head(ctx context.Context) (head Head, err error) {
	err = s.read(ctx, func(q session) error {
		head, err = s.head(q)
		return err
	})
	return head, err
}

func (s *Store) head(q session) (Head, error) {
	var row headRow
	if err := q.Table("head").Take(&row).Error; err != nil {
		return Head{}, err
	}
	tree, err := s.ownTree(row)
	if err != nil {
		return Head{}, err
	}
	return Head{ledger.Checkpoint{Origin: s.origin, Size: row.Size, Root: tree.Root()}, row.Checkpoint}, nil
}
