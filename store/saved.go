package store

import (
	"bytes"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"hash/fnv"
	"slices"
	"strings"
	"sync"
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
	Signature                 string
	Bytes                     int64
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
	if row.Signature, err = s.signSaved(row, rest); err != nil {
		return err
	}
	save := func(q session) error {
		err := q.Exec(`INSERT INTO saved_plans (id, created_at, tie, expires_at, requester, size, header, terms, items, signature, bytes)
			VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)`,
			row.ID, row.CreatedAt, row.Tie, row.ExpiresAt, row.Requester, row.Size, row.Header, row.Terms, row.Items, row.Signature, row.Bytes).Error
		if err != nil {
			return err
		}
		for i, items := range rest {
			if err := q.Exec("INSERT INTO saved_chunks (id, chunk, items) VALUES (?, ?, ?)", d.ID, i+1, items).Error; err != nil {
				return err
			}
		}
		return key.bind(q, d.ID)
	}
	if len(rest) == 0 && key == nil {
		err = s.write(ctx, save)
	} else {
		err = s.transact(ctx, save)
	}
	if err == nil {
		s.keepToBudget(ctx, row)
	}
	return err
}

// signSaved signs all that executing a saved plan reads: its requester and cluster are in the header.
func (s *Store) signSaved(row savedRow, rest [][]byte) (string, error) {
	hash := sha256.New()
	for _, part := range slices.Concat([][]byte{fmt.Appendf(nil, "%s %d", row.ID, row.Size), []byte(row.Header), row.Items}, rest) {
		hash.Write(binary.BigEndian.AppendUint64(nil, uint64(len(part))))
		hash.Write(part)
	}
	signature, err := s.signer.SignSavedPlan(hash.Sum(nil))
	if err != nil {
		return "", internal(err)
	}
	return signature, nil
}

// verifySaved reads a whole saved plan, provided that this server's key signed it.
func (s *Store) verifySaved(q session, id string) (*Verified, error) {
	var row savedRow
	var rest [][]byte
	if err := q.Table("saved_plans").Select("id, size, header, items, signature").Where("id = ?", id).Take(&row).Error; err != nil {
		return nil, err
	}
	if err := q.Table("saved_chunks").Where("id = ?", id).Order("chunk").Pluck("items", &rest).Error; err != nil {
		return nil, err
	}
	if want, err := s.signSaved(row, rest); err != nil {
		return nil, err
	} else if subtle.ConstantTimeCompare([]byte(want), []byte(row.Signature)) != 1 {
		return nil, deletion.Errorf(deletion.CodePlanStale, "This saved plan is not signed by the server's key: it was edited in "+
			"the database, or saved before an upgrade or a key rotation. Preview it again.").Because(ErrUnverified)
	}
	r, err := row.record()
	if err != nil {
		return nil, err
	}
	if time.Now().After(savedUntil(&r.Deletion)) { // The column expires_at is not signed.
		return nil, notFound()
	}
	verified := &Verified{Header: &r.Deletion}
	if row.Size == 0 {
		return verified, nil
	}
	for _, chunk := range slices.Insert(rest, 0, row.Items) {
		items, err := decodeSavedChunk(chunk)
		if err != nil {
			return nil, err
		}
		verified.Items = append(verified.Items, items...)
	}
	return verified, nil
}

func savedUntil(d *deletion.Deletion) time.Time {
	if d.Plan.ExpiresAt != nil {
		return *d.Plan.ExpiresAt
	}
	return d.CreatedAt.Add(savedPlanLife)
}

func newSavedRow(d *deletion.Deletion) (row savedRow, rest [][]byte, err error) {
	var chunks [][]byte
	for items := range slices.Chunk(d.Plan.Items, chunkSize) {
		chunk, err := encodeSavedChunk(items)
		if err != nil {
			return row, nil, err
		}
		chunks = append(chunks, chunk)
	}
	tie := fnv.New64a()
	tie.Write([]byte(d.ID))
	var enc encoder
	row = savedRow{
		ID: d.ID, CreatedAt: nanos(d.CreatedAt), Tie: int64(tie.Sum64() >> 1), ExpiresAt: nanos(savedUntil(d)),
		Requester: string(ledger.UserTerm(d.Requester.User)), Size: int64(len(d.Plan.Items)),
		Header: enc.text(savedHeader{originOf(d), statusOf(d)}), Terms: savedTerms(d), Items: []byte{},
	}
	row.Bytes = int64(len(row.Header) + len(row.Terms))
	for _, chunk := range chunks {
		row.Bytes += int64(len(chunk))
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
	var last deletion.ObjectRef
	for i := range d.Plan.Items {
		object := d.Plan.Items[i].Object
		object.UID = "" // Lists of deletions have no such filter.
		if object.Kind == last.Kind && object.Home() == last.Home() {
			object = deletion.ObjectRef{Name: object.Name} // As with most, only its name is new.
		} else {
			last = object
		}
		add(ledger.FacetsOf(object).Terms())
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
	return decodeSavedChunk(found[0].Items)
}

// chunkBuffers spare each preview a fifth of what it would allocate.
var chunkBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

func encodeSavedChunk(items []deletion.Item) ([]byte, error) {
	buffer := chunkBuffers.Get().(*bytes.Buffer)
	defer chunkBuffers.Put(buffer)
	buffer.Reset()
	if err := json.NewEncoder(buffer).Encode(items); err != nil {
		return nil, internal(err)
	}
	buffer.Grow(s2.MaxEncodedLen(buffer.Len()))
	return bytes.Clone(s2.Encode(buffer.AvailableBuffer(), buffer.Bytes())), nil
}

func decodeSavedChunk(chunk []byte) ([]deletion.Item, error) {
	data, err := s2.Decode(nil, chunk)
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
