package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/bits"

	"gorm.io/gorm"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
)

// inspect runs fn on one snapshot of an existing database, which it cannot change. It needs no key, and may take as long
// as it likes.
func inspect(ctx context.Context, url, dataDir string, fn func(session) error) (err error) {
	db, err := connect(ctx, url, dataDir, readOnly)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, db.close()) }()
	return db.reader.WithContext(ctx).Transaction(func(tx *gorm.DB) error {
		if err := tx.Exec("SELECT 1 FROM head").Error; err != nil {
			return fmt.Errorf("cannot read an audit log in this database: %w", err)
		}
		return fn(session{tx, db.postgres != nil})
	}, db.oneSnapshot())
}

// ReadKeys is Keys for a database that has not been opened, and that must already hold a log.
func ReadKeys(ctx context.Context, url, dataDir string) (keys []deletion.Key, err error) {
	err = inspect(ctx, url, dataDir, func(q session) error {
		if keys, err = readKeys(q); err == nil && len(keys) == 0 {
			return errors.New("the audit log in this database has no key")
		}
		return err
	})
	return keys, err
}

// Verify checks a database's log against its signed head, and then every column of the tables that answer queries
// against the log. Servers may go on writing meanwhile. Its memory grows with the largest record, not with the log.
func Verify(ctx context.Context, url, dataDir string, trust ledger.Trust, progress ledger.Progress) (summary ledger.Summary, err error) {
	err = inspect(ctx, url, dataDir, func(q session) error {
		head, inRecords, err := verifyLog(q, trust, progress)
		if err != nil {
			return err
		}
		summary, err = verifyTables(q, func(done int64) { progress("tables", done, inRecords) })
		summary.Head = head
		return err
	})
	return summary, err
}

// verifyLog returns the head, and how many of its entries are part of a record.
func verifyLog(q session, trust ledger.Trust, progress ledger.Progress) (_ ledger.Checkpoint, inRecords int64, err error) {
	var head headRow
	if err := q.Table("head").Take(&head).Error; err != nil {
		return ledger.Checkpoint{}, 0, fmt.Errorf("read the head of the log: %w", err)
	}
	keys, err := readKeys(q)
	if err != nil {
		return ledger.Checkpoint{}, 0, err
	}
	checker, err := ledger.NewChecker(trust, keys, head.Checkpoint)
	if err != nil {
		return ledger.Checkpoint{}, 0, err
	}
	err = eachEntry(q.Table("entries").Order("idx"), func(row entryRow) error {
		if row.Seq > 0 {
			inRecords++
		}
		progress("log", row.Idx+1, checker.Head.Size)
		return verifyEntry(checker, row)
	})
	if err == nil {
		err = checker.Finish()
	}
	if err == nil && (head.Size != checker.Head.Size || !bytes.Equal(head.Edge, checker.Tree().Edge())) {
		err = errors.New("the row in the table head does not agree with its checkpoint")
	}
	return checker.Head, inRecords, err
}

func verifyEntry(checker *ledger.Checker, row entryRow) error {
	leaf := ledger.Leaf(row.Data)
	if row.Idx == checker.Tree().Size() && !bytes.HasPrefix(row.Nodes, leaf[:]) {
		return fmt.Errorf("entry %d does not match the hash that is stored with it", row.Idx)
	}
	entry, nodes, err := checker.Add(row.Idx, row.Data)
	if err != nil {
		return err
	}
	if !bytes.Equal(row.Nodes, nodes) {
		covered := int64(1) << bits.TrailingZeros64(uint64(row.Idx+1))
		return fmt.Errorf("entries %d to %d do not match the hashes that are stored with entry %[2]d", row.Idx+1-covered, row.Idx)
	}
	filed := row.Seq == seqNone
	switch {
	case entry.Key != nil:
		filed = row.Seq == seqKeys
	case entry.Gap != nil:
		filed = row.Seq == seqGaps
	case entry.Override != nil:
		filed = row.Seq == seqOverrides
	case entry.Step > 0:
		filed = row.Seq > 0 // Which record's it is, verifyTables checks.
	}
	if !filed || row.Step != entry.Step {
		return misfiled(row)
	}
	return nil
}

func misfiled(row entryRow) error {
	return fmt.Errorf("entry %d is filed under seq %d and step %d, where it does not belong", row.Idx, row.Seq, row.Step)
}
