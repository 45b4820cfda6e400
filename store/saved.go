package store

import (
	"context"
	"encoding/json"
	"errors"
	"hash/fnv"
	"slices"
	"strings"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
)

// savedPlanLife applies to a plan that names no expiry of its own.
const savedPlanLife = 24 * time.Hour

type savedRow struct {
	ID                        string
	CreatedAt, Tie, ExpiresAt int64
	Requester                 string
	Size                      int64
	Header, Terms             string
	Items                     []byte
}

type savedHeader struct {
	Origin origin `json:"origin"`
	Status status `json:"status"`
}

// errMoved says that a saved plan was executed or dropped between two reads.
var errMoved = errors.New("the saved plan has moved")

// saved reports whether the record is a saved plan, which is in neither the log nor the tables that follow from it.
func (r *record) saved() bool { return r.Steps == 0 }

// SavePlan keeps a dry run, with its whole plan, until it expires. It sets d's summary, with every item pending.
func (s *Store) SavePlan(ctx context.Context, d *deletion.Deletion, key *Reservation) error {
	if !wellFormed(d.ID) || d.State != deletion.StatePlanned {
		return internal(errors.New("a saved plan needs an id, and the state Planned"))
	}
	d.Results.Summary = deletion.ResultSummary{Total: len(d.Plan.Items), Pending: len(d.Plan.Items)}
	if d.Snapshots.State == "" {
		d.Snapshots.State = deletion.SnapshotsNone
	}
	d.Apply(deletion.Change{DeletionID: d.ID})
	row, rest, err := newSavedRow(d)
	if err != nil {
		return err
	}
	save := func(q session) error {
		err := q.Exec("INSERT INTO saved_plans VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
			row.ID, row.CreatedAt, row.Tie, row.ExpiresAt, row.Requester, row.Size, row.Header, row.Terms, row.Items).Error
		if err != nil {
			return err
		}
		for i, items := range rest {
			if err := q.Exec("INSERT INTO saved_chunks VALUES (?, ?, ?)", d.ID, i+1, items).Error; err != nil {
				return err
			}
		}
		return key.bind(q, d.ID)
	}
	if len(rest) == 0 && key == nil {
		return s.write(ctx, save)
	}
	return s.transact(ctx, save)
}

func newSavedRow(d *deletion.Deletion) (row savedRow, rest [][]byte, err error) {
	var chunks [][]byte
	for items := range slices.Chunk(d.Plan.Items, chunkSize) {
		data, err := json.Marshal(items)
		if err != nil {
			return row, nil, internal(err)
		}
		chunks = append(chunks, s2.Encode(nil, data))
	}
	expires := d.CreatedAt.Add(savedPlanLife)
	if d.Plan.ExpiresAt != nil {
		expires = *d.Plan.ExpiresAt
	}
	tie := fnv.New64a()
	tie.Write([]byte(d.ID))
	var enc encoder
	row = savedRow{
		ID: d.ID, CreatedAt: nanos(d.CreatedAt), Tie: int64(tie.Sum64() >> 1), ExpiresAt: nanos(expires),
		Requester: string(ledger.UserTerm(d.Requester.User)), Size: int64(len(d.Plan.Items)),
		Header: enc.text(savedHeader{originOf(d), statusOf(d)}), Terms: savedTerms(d), Items: []byte{},
	}
	if len(chunks) > 0 {
		row.Items, rest = chunks[0], chunks[1:]
	}
	return row, rest, enc.err
}

// savedTerms lists a plan's terms, each between two line ends. Previews are many and seldom searched, so their terms
// are scanned rather than indexed.
func savedTerms(d *deletion.Deletion) string {
	var lines strings.Builder
	lines.WriteByte('\n')
	seen := make(map[ledger.Term]bool, len(d.Plan.Items))
	add := func(terms []ledger.Term) {
		for _, term := range terms {
			if !seen[term] {
				seen[term] = true
				lines.WriteString(string(term))
				lines.WriteByte('\n')
			}
		}
	}
	add(ledger.Terms(d))
	for i := range d.Plan.Items {
		facets := ledger.FacetsOf(d.Plan.Items[i].Object)
		facets.UID = "" // Lists of deletions have no such filter.
		add(facets.Terms())
	}
	return lines.String()
}

func (row savedRow) record() (*record, error) {
	saved, err := decode[savedHeader](row.Header)
	if err != nil {
		return nil, err
	}
	return &record{Record: ledger.Record{Deletion: header(row.ID, saved.Origin, saved.Status), Objects: row.Size}}, nil
}

func savedChunk(q session, id string, n int64) ([]deletion.Item, error) {
	query := q.Raw("SELECT items FROM saved_plans WHERE id = ?", id)
	if n > 0 {
		query = q.Raw("SELECT items FROM saved_chunks WHERE id = ? AND chunk = ?", id, n)
	}
	var found []savedRow
	if err := query.Scan(&found).Error; err != nil {
		return nil, err
	}
	if len(found) == 0 {
		return nil, passed{errMoved}
	}
	data, err := s2.Decode(nil, found[0].Items)
	if err != nil {
		return nil, internal(err)
	}
	return decode[[]deletion.Item](data)
}

func savedItems(q session, id string, size int64) ([]deletion.Item, error) {
	items := make([]deletion.Item, 0, size)
	for n := int64(0); n*chunkSize < size; n++ {
		chunk, err := savedChunk(q, id, n)
		if err != nil {
			return nil, err
		}
		items = append(items, chunk...)
	}
	return items, nil
}

// savedPage returns up to limit items of one fate, or of any, from a position on.
func savedPage(q session, r *record, fate deletion.Fate, from int64, limit int) ([]placed[deletion.Item], error) {
	var page []placed[deletion.Item]
	for n := from / chunkSize; n*chunkSize < r.Objects && len(page) < limit; n++ {
		chunk, err := savedChunk(q, r.Deletion.ID, n)
		if err != nil {
			return nil, err
		}
		for i, item := range chunk {
			if pos := n*chunkSize + int64(i); pos >= from && (fate == "" || item.Fate == fate) && len(page) < limit {
				page = append(page, placed[deletion.Item]{cursor{Minor: pos}, item})
			}
		}
	}
	return page, nil
}
