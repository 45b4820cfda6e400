package audit

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"iter"
	"slices"
)

// claim is a row that someone says the log gives.
type claim struct {
	deletionID string
	text       []byte
}

// comparison walks claims and the log's own rows side by side.
type comparison struct {
	// what names the claims in a message.
	what string
	// hashes returns those of the rows that a record should have.
	hashes func(expected) ([]byte, error)
	// excuse is asked about each difference, and returns nil if the record has changed since the log was read.
	excuse func(deletionID string, difference error) error

	next    func() ([]expected, error, bool)
	waiting []due // Those of one microsecond, which may come in any order.
	current due
	// Rows and records count the claims.
	rows, records int64
}

// due is the rows of one record that are yet to be claimed.
type due struct {
	id     string
	hashes []byte
}

func (c *comparison) run(records iter.Seq2[[]expected, error], claims iter.Seq2[claim, error], progress func(rows int64)) error {
	var stop func()
	c.next, stop = iter.Pull2(records)
	defer stop()
	for row, err := range claims {
		if err != nil {
			return err
		}
		c.rows++
		progress(c.rows)
		if err := c.check(row); err != nil {
			return err
		}
	}
	if err := c.leave(c.rows + 1); err != nil {
		return err
	}
	for {
		if err := c.fill(); err != nil || len(c.waiting) == 0 {
			return err
		}
		c.current, c.waiting = c.waiting[0], c.waiting[1:]
		if err := c.leave(c.rows + 1); err != nil {
			return err
		}
	}
}

func (c *comparison) check(row claim) error {
	if row.deletionID != c.current.id {
		if err := c.leave(c.rows); err != nil {
			return err
		}
		if err := c.enter(row.deletionID); err != nil {
			return err
		}
		c.records++
	}
	hash := sha256.Sum256(row.text)
	var found bool
	if c.current.hashes, found = bytes.CutPrefix(c.current.hashes, hash[:]); found {
		return nil
	}
	return c.excuse(row.deletionID, c.fault(c.rows, "is not what the log gives there (deletion %.64q)", row.deletionID))
}

// leave checks that no row of the current record is still due.
func (c *comparison) leave(row int64) error {
	if len(c.current.hashes) == 0 {
		return nil
	}
	return c.excuse(c.current.id, c.fault(row, "should be of deletion %q: a row that the log gives is missing", c.current.id))
}

// enter makes a record the current one, provided that its turn has come.
func (c *comparison) enter(id string) error {
	for {
		if err := c.fill(); err != nil {
			return err
		}
		if i := slices.IndexFunc(c.waiting, func(d due) bool { return d.id == id }); i >= 0 {
			c.current = c.waiting[i]
			c.waiting = slices.Delete(c.waiting, i, i+1)
			return nil
		}
		unexpected := c.fault(c.rows, "is of deletion %.64q, of which the log gives no row there", id)
		if err := c.excuse(id, unexpected); !errors.Is(err, unexpected) || len(c.waiting) == 0 {
			c.current = due{id: id}
			return err
		}
		skipped := c.waiting[0].id
		if err := c.excuse(skipped, c.fault(c.rows, "is of deletion %.64q, where the log gives a row of deletion %q", id, skipped)); err != nil {
			return err
		}
		c.waiting = c.waiting[1:]
	}
}

// fill reads on until a record is waiting, or none is left.
func (c *comparison) fill() error {
	for len(c.waiting) == 0 {
		records, err, more := c.next()
		if err != nil || !more {
			return err
		}
		for _, record := range records {
			hashes, err := c.hashes(record)
			if err != nil {
				return err
			}
			if len(hashes) > 0 {
				c.waiting = append(c.waiting, due{record.Deletion.ID, hashes})
			}
		}
	}
	return nil
}

func (c *comparison) fault(row int64, format string, args ...any) error {
	return fmt.Errorf("row %d of %s %s", row, c.what, fmt.Sprintf(format, args...))
}
