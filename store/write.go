package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
)

// chunkSize is the most items or results in one entry of the log, and in one chunk of a saved plan.
const chunkSize = 1000

// Create makes a new record in state Running, AwaitingApproval or Refused, from a header and its whole plan. It brings
// *d up to date, and leaves d.Plan.Items as they are.
func (s *Store) Create(ctx context.Context, d *deletion.Deletion, results []deletion.Result, key *Reservation) error {
	return s.create(ctx, d, len(d.Plan.Items)+len(results), func(tx session, r *record) ([]draft, error) {
		return s.writeChanges(tx, r, creation(d, results), key)
	})
}

// creation returns the changes that make a record as it stands.
func creation(d *deletion.Deletion, results []deletion.Result) []deletion.Change {
	at := deletion.Now()
	if given := cmp.Or(d.FinishedAt, d.StartedAt); given != nil {
		at = *given
	}
	return append(opening(d, d.Plan.Items),
		deletion.Change{Type: deletion.ChangeState, At: at, State: d.State, Error: d.Error, Results: results})
}

func (s *Store) create(ctx context.Context, d *deletion.Deletion, objects int, write func(session, *record) ([]draft, error)) error {
	if !wellFormed(d.ID) || d.State == "" || d.State == deletion.StatePlanned {
		return internal(errors.New("a new record needs an id, and a state other than Planned"))
	}
	r := &record{Record: ledger.Record{Deletion: deletion.Deletion{ID: d.ID, Origin: d.Origin}}}
	if err := s.commitPart(ctx, d.ID, int64(objects), func(tx session) ([]draft, error) { return write(tx, r) }); err != nil {
		return err
	}
	s.signals.fire(d.ID)
	items := orEmpty(d.Plan.Items)
	*d = r.Deletion
	d.Plan.Items = items
	return nil
}

// opening returns the changes by which a record enters the log.
func opening(d *deletion.Deletion, items []deletion.Item) []deletion.Change {
	snapshots := d.Snapshots
	snapshots.State = cmp.Or(snapshots.State, deletion.SnapshotsNone)
	changes := []deletion.Change{{
		Type: deletion.ChangeRequested, At: d.CreatedAt, State: deletion.StatePlanned,
		Origin: new(d.Origin), Plan: new(d.Plan), Visibility: new(d.Visibility), Snapshots: &snapshots,
	}}
	for chunk := range slices.Chunk(items, chunkSize) {
		changes = append(changes, deletion.Change{Type: deletion.ChangePlanned, At: d.CreatedAt, Items: chunk})
	}
	for _, action := range d.Actions {
		changes = append(changes, deletion.Change{Type: deletion.ChangeAction, At: action.At, Action: &action})
	}
	return changes
}

// Decide is given a record's header while the record is locked, and returns the changes to make. It must be quick,
// and must not call the store. Its error comes back unchanged.
type Decide = func(*deletion.Deletion) ([]deletion.Change, error)

// Update applies and logs the changes that fn decides on, binds the key, and returns the new header.
//
// A saved plan enters the log when a change moves it out of Planned, with the Origin, Plan and Visibility of the first change
// in place of the saved ones. Changes that do not are logged as part of no record, and the plan stays as it was saved.
func (s *Store) Update(ctx context.Context, id string, key *Reservation, fn Decide) (*deletion.Deletion, error) {
	// How large the record is shows only once it is locked.
	return s.update(ctx, id, math.MaxInt64, key, func(_ session, r *record) ([]deletion.Change, error) { return decide(r, fn) })
}

func decide(r *record, fn Decide) ([]deletion.Change, error) {
	changes, err := fn(new(r.Deletion))
	if err != nil {
		return nil, passed{err}
	}
	return changes, nil
}

func (s *Store) update(
	ctx context.Context, id string, objects int64, key *Reservation, fn func(session, *record) ([]deletion.Change, error),
) (*deletion.Deletion, error) {
	var r *record
	var changed bool
	err := s.commitPart(ctx, id, objects, func(tx session) (_ []draft, err error) {
		if r, err = s.find(tx, id, true); err != nil {
			return nil, err
		}
		before := ledger.Terms(&r.Deletion) // Now, since fn may edit the labels in place.
		changes, err := fn(tx, r)
		if err != nil {
			return nil, err
		}
		changed = len(changes) > 0
		switch {
		case !changed:
			return nil, key.bind(tx, id)
		case r.saved():
			return s.writeSaved(tx, r, changes, key)
		}
		return s.writeChanges(tx, r, changes, key, before...)
	})
	if err != nil {
		return nil, err
	}
	if changed {
		s.signals.fire(id)
	}
	return &r.Deletion, nil
}

func (s *Store) writeSaved(tx session, r *record, changes []deletion.Change, key *Reservation) ([]draft, error) {
	if !slices.ContainsFunc(changes, func(c deletion.Change) bool { return c.State != "" && c.State != deletion.StatePlanned }) {
		return writeLoose(tx, r.Deletion.ID, changes, key)
	}
	// Whatever enters the log is vouched for from then on.
	saved, err := s.verifySaved(tx, r.Deletion.ID)
	if err != nil {
		return nil, err
	}
	d, items := *saved.Header, saved.Items
	if err := tx.Exec("DELETE FROM saved_plans WHERE id = ?", d.ID).Error; err != nil {
		return nil, err
	}
	changes = slices.Clone(changes)
	first := &changes[0]
	d.Apply(deletion.Change{DeletionID: d.ID, Origin: first.Origin, Plan: first.Plan, Visibility: first.Visibility})
	first.Origin, first.Plan, first.Visibility = nil, nil, nil
	*r = record{Record: ledger.Record{Deletion: deletion.Deletion{ID: d.ID, Origin: d.Origin}}}
	return s.writeChanges(tx, r, append(opening(&d, items), changes...), key)
}

func writeLoose(tx session, id string, changes []deletion.Change, key *Reservation) (_ []draft, err error) {
	drafts := make([]draft, len(changes))
	for i, c := range changes {
		c.DeletionID = id
		if drafts[i], err = newDraft(seqNone, ledger.Entry{Change: c}); err != nil {
			return nil, err
		}
	}
	return drafts, key.bind(tx, id)
}

// writer makes one transaction's changes to one record.
type writer struct {
	tx     session
	record *record
	isNew  bool
	places ledger.Places
	terms  map[ledger.Term]bool // Yet to be written.
	drafts []draft
	// notices are for the changes of state.
	notices                             []Notice
	newOrigin, hasAction, dropSnapshots bool
}

// writeChanges writes changes to a locked or new record, and returns their entries. Before are the terms that its header had.
func (s *Store) writeChanges(tx session, r *record, changes []deletion.Change, key *Reservation, before ...ledger.Term) ([]draft, error) {
	w := writer{tx: tx, record: r, isNew: r.Steps == 0, places: ledger.Places{}, terms: map[ledger.Term]bool{}}
	id, wasWatched := r.Deletion.ID, r.Deletion.Watched()
	if w.isNew {
		if err := w.takeSeq(); err != nil {
			return nil, err
		}
	}
	for _, change := range changes {
		if err := w.abandonSnapshots(change); err != nil {
			return nil, err
		}
		for _, part := range split(change) {
			if err := w.apply(part); err != nil {
				return nil, err
			}
		}
	}
	if err := w.saveHeader(before); err != nil {
		return nil, err
	}
	if err := s.schedule(tx, id, wasWatched, r.Deletion.Watched(), w.hasAction); err != nil {
		return nil, err
	}
	if err := s.enqueueNotices(tx, w.notices); err != nil {
		return nil, err
	}
	if err := key.bind(tx, id); err != nil {
		return nil, err
	}
	return w.drafts, announceChange(tx, id)
}

// split moves what does not fit in one entry into changes that come before it, so that a new state is always last.
func split(c deletion.Change) []deletion.Change {
	var parts []deletion.Change
	if c.At.IsZero() {
		c.At = deletion.Now()
	}
	for ; len(c.Items) > chunkSize; c.Items = c.Items[chunkSize:] {
		parts = append(parts, deletion.Change{Type: deletion.ChangePlanned, At: c.At, Items: c.Items[:chunkSize]})
	}
	for ; len(c.Results) > chunkSize; c.Results = c.Results[chunkSize:] {
		parts = append(parts, deletion.Change{Type: deletion.ChangeProgress, At: c.At, Items: c.Items, Results: c.Results[:chunkSize]})
		c.Items = nil
	}
	return append(parts, c)
}

// takeSeq inserts the record's row under the first free number of its microsecond.
func (w *writer) takeSeq() error {
	r := w.record
	first := nanos(r.Deletion.CreatedAt.Truncate(time.Microsecond))
	for r.seq = max(first, 1); r.seq < first+seqsPerMicrosecond; r.seq++ {
		taken := w.tx.Exec(`INSERT INTO deletions (seq, id, steps, objects, late, early, lapses_at, finished_at, status, origin)
			VALUES (?, ?, 0, 0, 0, 0, 0, 0, '', '') ON CONFLICT (seq) DO NOTHING`, r.seq, r.Deletion.ID)
		if taken.Error != nil || taken.RowsAffected == 1 {
			return taken.Error
		}
	}
	return internal(errors.New("too many records were made in one microsecond"))
}

func (w *writer) apply(c deletion.Change) error {
	r := w.record
	c.DeletionID, c.Summary = r.Deletion.ID, nil
	if c.Plan != nil {
		c.Plan = new(withoutItems(*c.Plan))
	}
	if c.Origin != nil && !c.Origin.CreatedAt.Equal(r.Deletion.CreatedAt) {
		return internal(errors.New("a change may not alter when a record was created"))
	}
	if err := w.findPlaces(c); err != nil {
		return err
	}
	was := r.Deletion.State
	if c.State != "" && r.Steps > 0 && !was.CanBecome(c.State) {
		return internal(fmt.Errorf("a deletion that is %s cannot become %s", was, c.State))
	}
	added, err := r.apply(c, w.places)
	if err != nil {
		return err
	}
	c.Summary = &r.Deletion.Results.Summary
	d, err := newDraft(r.seq, ledger.Entry{Step: r.Steps, Change: c})
	if err != nil {
		return err
	}
	w.drafts = append(w.drafts, d)
	w.newOrigin = w.newOrigin || c.Origin != nil || c.Plan != nil || c.Visibility != nil
	w.hasAction = w.hasAction || c.Action != nil
	w.dropSnapshots = w.dropSnapshots || dropsSnapshots(c)
	if now := r.Deletion.State; now != was && now != deletion.StatePlanned {
		w.notices = append(w.notices, stateNotice(r, c.At))
	}
	return w.saveRows(added)
}

func dropsSnapshots(c deletion.Change) bool {
	return c.Snapshots != nil && (c.Snapshots.State == deletion.SnapshotsErased || c.Snapshots.State == deletion.SnapshotsExpired)
}

// findPlaces reads where the objects of a change stand, unless this transaction knows already.
func (w *writer) findPlaces(c deletion.Change) error {
	if w.isNew {
		return nil
	}
	prefix := w.record.handlePrefix()
	var handles []string
	want := func(object deletion.ObjectRef) {
		key := ledger.ObjectKey(object)
		if _, known := w.places[key]; !known {
			handles = append(handles, prefix+key)
		}
	}
	for i := range c.Items {
		want(c.Items[i].Object)
	}
	for i := range c.Results {
		want(c.Results[i].Object)
	}
	if len(handles) == 0 {
		return nil
	}
	found, err := w.tx.Raw(`SELECT handle, pos, coalesce(
		(SELECT outcome FROM results r WHERE r.seq = o.seq AND r.pos = o.pos AND r.replaced = 0), '')
		FROM objects o WHERE ?`, among(w.tx, "handle", handles)).Rows()
	if err != nil {
		return err
	}
	defer found.Close()
	for found.Next() {
		var handle string
		var place ledger.Place
		if err := found.Scan(&handle, &place.Position, &place.Outcome); err != nil {
			return err
		}
		w.places[strings.TrimPrefix(handle, prefix)] = place
	}
	return found.Err()
}

func (w *writer) saveRows(added rows) error {
	r := w.record
	if len(added.replaced) > 0 {
		err := w.tx.Exec("UPDATE results SET replaced = ? WHERE seq = ? AND ? AND replaced = 0",
			r.Steps, r.seq, among(w.tx, "pos", added.replaced)).Error
		if err != nil {
			return err
		}
	}
	if err := insert(w.tx, added.objects); err != nil {
		return err
	}
	if err := insert(w.tx, added.results); err != nil {
		return err
	}
	for term := range added.terms {
		w.terms[term] = true
	}
	if len(w.terms) < chunkSize {
		return nil
	}
	defer clear(w.terms)
	return insert(w.tx, r.termRows(w.terms))
}

func (w *writer) saveHeader(before []ledger.Term) error {
	r := w.record
	after := ledger.Terms(&r.Deletion)
	for _, term := range after {
		if !slices.Contains(before, term) {
			w.terms[term] = true
		}
	}
	if err := insert(w.tx, r.termRows(w.terms)); err != nil {
		return err
	}
	for _, term := range before {
		if !slices.Contains(after, term) {
			if err := w.tx.Exec("DELETE FROM terms WHERE term = ? AND seq = ?", string(term), r.seq).Error; err != nil {
				return err
			}
		}
	}
	if w.dropSnapshots {
		if err := w.tx.Exec("DELETE FROM snapshots WHERE seq = ?", r.seq).Error; err != nil {
			return err
		}
	}
	row, err := r.row(w.newOrigin)
	if err != nil {
		return err
	}
	origin := cmp.Or(row.Origin, r.stored.Origin)
	r.stored = row
	r.stored.Origin = origin
	return w.tx.Exec(`UPDATE deletions SET steps = ?, objects = ?, late = ?, early = ?, lapses_at = ?, finished_at = ?, status = ?,
		origin = coalesce(nullif(?, ''), origin) WHERE seq = ?`,
		row.Steps, row.Objects, row.Late, row.Early, row.LapsesAt, row.FinishedAt, row.Status, row.Origin, row.Seq).Error
}
