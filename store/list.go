package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"gorm.io/gorm"
	"k8s.io/apimachinery/pkg/runtime/schema"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
)

type listed = placed[deletion.Deletion]

// List returns a page of the headers that a reader may see, newest first.
//
// An object that the record hides from its requester is not found by its name. Saved plans are listed only under the state Planned.
func (s *Store) List(
	ctx context.Context, f deletion.Filter, reader deletion.Readable, page deletion.PageRequest,
) (deletion.Page[deletion.Deletion], error) {
	f.UID, f.Outcome = "", ""
	l, limit := filteredList("deletions", f), pageSize(page.Limit)
	from, err := l.parse(page.Token, newest)
	if err != nil {
		return deletion.Page[deletion.Deletion]{}, err
	}
	var found []listed
	err = s.read(ctx, func(q session) error {
		switch {
		case f.State == deletion.StatePlanned:
			found, err = listSaved(q, f, reader, from, limit+1)
			return err
		case reader.All:
			found, err = s.listLogged(q, f, reader, "", from.Major, limit+1)
			return err
		}
		if found, err = s.listLogged(q, f, reader, ledger.UserTerm(reader.User), from.Major, limit+1); err != nil || !reader.Approvals {
			return err
		}
		approvals, err := s.listLogged(q, f, reader, ledger.TermNeedsApproval, from.Major, limit+1)
		found = append(found, approvals...)
		slices.SortFunc(found, func(a, b listed) int { return b.at.compare(a.at) })
		found = slices.CompactFunc(found, func(a, b listed) bool { return a.at == b.at })
		return err
	})
	return pageOf(l, found, limit), err
}

// search selects the numbers of the records that have every term, newest first. It walks the first term's part of the
// index, so a page costs the same however many other records there are.
func search(q session, terms []ledger.Term) *gorm.DB {
	if len(terms) == 0 {
		return q.Table("deletions t").Order("t.seq DESC")
	}
	query := q.Table("terms t").Where("t.term = ?", string(terms[0])).Order("t.seq DESC")
	for _, term := range terms[1:] {
		query = query.Where("EXISTS (SELECT 1 FROM terms u WHERE u.term = ? AND u.seq = t.seq)", string(term))
	}
	return query
}

// fromSource narrows a search to the source API, for which no term stands.
func fromSource(query *gorm.DB, f deletion.Filter) *gorm.DB {
	if f.Source != deletion.SourceAPI {
		return query
	}
	return query.Where("NOT EXISTS (SELECT 1 FROM terms u WHERE u.term = ? AND u.seq = t.seq)", string(ledger.TermExternal))
}

// withFacets narrows a query on objects or results.
func withFacets(query *gorm.DB, f ledger.Facets) *gorm.DB {
	for _, facet := range [][2]string{{"namespace", f.Namespace}, {"kind", f.Kind}, {"name", f.Name}, {"uid", f.UID}} {
		if facet[1] != "" {
			query = query.Where(facet[0]+" = ?", facet[1])
		}
	}
	return query
}

func matchingObjects(q session, f deletion.Filter) *gorm.DB {
	query := withFacets(q.Table("objects o"), ledger.FilterFacets(f))
	if f.Group != "" {
		query = query.Where("group_kind = ?", schema.GroupKind{Group: f.Group, Kind: f.Kind}.String())
	}
	return query
}

// records loads the records that a search finds.
func (s *Store) records(q session, found *gorm.DB) ([]*record, error) {
	var seqs []int64
	if err := found.Pluck("t.seq", &seqs).Error; err != nil || len(seqs) == 0 {
		return nil, err
	}
	var rows []deletionRow
	err := q.Table("deletions").Where(among(q, "seq", seqs)).Order("seq DESC").Find(&rows).Error
	records := make([]*record, len(rows))
	for i := 0; i < len(rows) && err == nil; i++ {
		records[i], err = s.record(rows[i])
	}
	return records, err
}

// listLogged lists the records that match, and that have the reader's term if there is one.
func (s *Store) listLogged(q session, f deletion.Filter, reader deletion.Readable, readers ledger.Term, from int64, limit int) ([]listed, error) {
	terms, facets := ledger.FilterTerms(f), ledger.FilterFacets(f)
	own := readers != "" && readers != ledger.TermNeedsApproval
	switch {
	case own && f.Name == "" && len(f.Labels) == 0:
		terms = slices.Insert(terms, 0, readers)
	case readers != "":
		terms = append(terms, readers)
	}
	if !f.Until.IsZero() {
		from = min(from, firstSeq(f.Until)-1)
	}
	var page []listed
	for len(page) < limit {
		query := fromSource(search(q, terms), f).Where("t.seq BETWEEN ? AND ?", firstSeq(f.Since), from).Limit(limit)
		if len(facets.Terms()) > 1 || f.Group != "" { // Terms alone could come from different objects.
			query = query.Where("(?) IS NOT NULL", matchingObjects(q, f).Select("1").Where("o.seq = t.seq").Limit(1))
		}
		records, err := s.records(q, query)
		if err != nil {
			return nil, err
		}
		for _, r := range records {
			isOwn := reader.Owns(&r.Deletion)
			if own && !isOwn {
				continue
			}
			// An approver sees all of what others put before them, but no more than anyone of their own.
			if isOwn {
				if visible, err := matchesVisibly(q, r, f); err != nil {
					return nil, err
				} else if !visible {
					continue
				}
			}
			page = append(page, listed{cursor{Major: r.seq}, r.Deletion})
		}
		if len(records) < limit {
			break
		}
		from = records[limit-1].seq - 1
	}
	return page, nil
}

// firstSeq is the lowest number of a record that was created at or after t.
func firstSeq(t time.Time) int64 {
	return (nanos(t) + seqsPerMicrosecond - 1) / seqsPerMicrosecond * seqsPerMicrosecond
}

// matchesVisibly reports whether a record that matches still does without the names that it hides from its requester.
func matchesVisibly(q session, r *record, f deletion.Filter) (bool, error) {
	if r.Deletion.Visibility.All || f.Name == "" && f.Namespace == "" {
		return true, nil
	}
	var scopes []objectRow
	if err := matchingObjects(q, f).Distinct("group_kind", "namespace").Where("seq = ?", r.seq).Find(&scopes).Error; err != nil {
		return false, err
	}
	redactor := r.Deletion.Visibility.Redactor()
	return slices.ContainsFunc(scopes, func(scope objectRow) bool {
		kind := schema.ParseGroupKind(scope.GroupKind)
		object := deletion.ObjectRef{APIVersion: kind.Group + "/", Kind: kind.Kind, Namespace: scope.Namespace, Name: f.Name}
		if object.Is("", "Namespace") {
			object.Namespace, object.Name = "", scope.Namespace
		}
		return givesNothingAway(redactor, f, object)
	}), nil
}

// givesNothingAway reports whether the requester may learn that an object matched a filter.
func givesNothingAway(redactor *deletion.Redactor, f deletion.Filter, object deletion.ObjectRef) bool {
	byName := f.Name != "" || f.Namespace != "" && object.Is("", "Namespace")
	return !byName || redactor.Shows(object)
}

func listSaved(q session, f deletion.Filter, reader deletion.Readable, from cursor, limit int) ([]listed, error) {
	contains := "instr(terms, ?) > 0"
	if q.onPostgres {
		contains = "strpos(terms, ?) > 0"
	}
	var page []listed
	for len(page) < limit {
		query := q.Table("saved_plans").Select("id, created_at, tie, size, header").Order("created_at DESC, tie DESC").Limit(limit).
			Where("(created_at, tie) <= (?, ?) AND created_at >= ?", from.Major, from.Minor, nanos(f.Since)).
			Where("expires_at + 0 > ?", nanos(time.Now()))
		if !f.Until.IsZero() {
			query = query.Where("created_at < ?", nanos(f.Until))
		}
		if !reader.All {
			query = query.Where("requester = ?", string(ledger.UserTerm(reader.User)))
		}
		for _, term := range ledger.FilterTerms(f) {
			query = query.Where(contains, "\n"+string(term)+"\n")
		}
		var rows []savedRow
		if err := query.Find(&rows).Error; err != nil {
			return nil, err
		}
		for _, row := range rows {
			r, err := row.record()
			if err != nil {
				return nil, err
			}
			if match, err := savedObjectMatches(q, r, f, reader); err != nil {
				return nil, err
			} else if match {
				page = append(page, listed{cursor{row.CreatedAt, row.Tie}, r.Deletion})
			}
		}
		if len(rows) < limit {
			break
		}
		from = cursor{rows[limit-1].CreatedAt, rows[limit-1].Tie - 1}
	}
	return page, nil
}

func savedObjectMatches(q session, r *record, f deletion.Filter, reader deletion.Readable) (bool, error) {
	if !reader.All && !reader.Owns(&r.Deletion) {
		return false, nil
	}
	facets, visible := ledger.FilterFacets(f), r.Deletion.Visibility
	visible.All = visible.All || reader.All
	if n := len(facets.Terms()); n == 0 || n == 1 && visible.All && f.Group == "" {
		return true, nil
	}
	items, err := savedItems(q, r.Deletion.ID, r.Objects)
	if own, ok := errors.AsType[passed](err); ok && errors.Is(own.error, errMoved) {
		return false, nil
	}
	redactor := visible.Redactor()
	return slices.ContainsFunc(items, func(item deletion.Item) bool {
		return ledger.MatchObject(f, item.Object) && givesNothingAway(redactor, f, item.Object)
	}), err
}
