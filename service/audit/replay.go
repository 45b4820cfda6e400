package audit

import (
	"crypto/sha256"
	"fmt"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
	"github.com/cascade/cascade/store"
)

// expected is what the log says of one record.
type expected struct {
	Header deletion.Deletion
	// Rows holds the hash of each row that matches the filter, in order.
	Rows []byte
}

// replay works out from the log what a filter should give. It holds only the records that are unfinished at the entry
// that it has reached; the others wait on disk.
type replay struct {
	filter deletion.Filter
	// spell returns the bytes by which a row is compared.
	spell func(deletion.AuditRow) ([]byte, error)
	spool *store.Spool[expected]
	open  map[string]*openRecord
}

type openRecord struct {
	ledger.Record
	places  ledger.Places
	objects []object // By position.
}

type object struct {
	via []types.UID
	// result is the latest, if that matches the filter, and index is its entry's.
	result *deletion.Result
	index  int64
}

func (p *replay) apply(index int64, entry ledger.Entry) error {
	r := p.open[entry.DeletionID]
	switch {
	case entry.Step == 0:
		return nil
	case r == nil && entry.Step > 1:
		return p.amend(index, entry)
	case r == nil:
		r = &openRecord{places: ledger.Places{}}
		p.open[entry.DeletionID] = r
	}
	effects, err := r.Apply(entry.Change, r.places)
	if err != nil {
		return fmt.Errorf("entry %d: %w", index, err)
	}
	for _, added := range effects.Added {
		if r.objects = append(r.objects, object{}); added.Item != nil {
			r.objects[added.Position].via = added.Item.Via
		}
	}
	for _, settled := range effects.Settled {
		o := &r.objects[settled.Position]
		if o.result, o.index = nil, index; ledger.MatchResult(p.filter, settled.Result) {
			o.result = settled.Result
		}
	}
	if r.Deletion.Done {
		return p.put(r)
	}
	return nil
}

// amend applies a change to a finished record, such as the expiry of its snapshots. None of them alters a row.
func (p *replay) amend(index int64, entry ledger.Entry) error {
	if err := ledger.CheckAfterDone(entry.Change); err != nil {
		return fmt.Errorf("entry %d: %w", index, err)
	}
	e, found, err := p.spool.Get(entry.DeletionID)
	if !found {
		return err
	}
	e.Header.Apply(entry.Change)
	return p.spool.Put(e.Header.ID, e.Header.CreatedAt, e)
}

func (p *replay) put(r *openRecord) error {
	e := expected{Header: r.Deletion}
	delete(p.open, e.Header.ID)
	if !ledger.MatchHeader(p.filter, &e.Header) {
		return nil
	}
	for _, o := range r.objects {
		if o.result == nil {
			continue
		}
		text, err := p.spell(ledger.Row(&e.Header, *o.result, o.via, o.index))
		if err != nil {
			return err
		}
		hash := sha256.Sum256(text)
		e.Rows = append(e.Rows, hash[:]...)
	}
	return p.spool.Put(e.Header.ID, e.Header.CreatedAt, e)
}

// finish puts away the records that the log leaves unfinished.
func (p *replay) finish() error {
	for _, r := range p.open {
		if err := p.put(r); err != nil {
			return err
		}
	}
	return nil
}
