package session

import (
	"context"
	"fmt"
	"strings"

	"github.com/cascade/cascade/cmd/cascade/internal/cli/view"
	"github.com/cascade/cascade/service/deletion"
)

// Export streams audit rows to standard output.
func (s *Session) Export(ctx context.Context, filter deletion.Filter, format string) error {
	rows, err := s.Client.AuditExport(ctx, filter, format)
	if err != nil {
		return err
	}
	defer func() { _ = rows.Close() }()
	if err := s.relay(rows); err != nil {
		return fmt.Errorf("the export is incomplete: %w", err)
	}
	s.Err.Say("Entry %d of the audit log records this export.", rows.Index)
	if rows.Gaps > 0 {
		s.Err.Say("Its period has %s in coverage, in which other tools' deletions could have gone unseen.", view.Count(rows.Gaps, "gap"))
		s.Err.Suggest("To list them", "audit", "coverage")
	}
	return nil
}

// Receipt writes a deletion's receipt to standard output, as JSON.
func (s *Session) Receipt(ctx context.Context, id string) error {
	receipt, err := s.Client.Receipt(ctx, id)
	if err != nil {
		return err
	}
	return write(s, receipt, JSON)
}

// Checkpoint writes the log's signed head to standard output.
func (s *Session) Checkpoint(ctx context.Context) error {
	signed, err := s.Client.AuditCheckpoint(ctx)
	if err != nil {
		return err
	}
	return s.relay(strings.NewReader(signed))
}
