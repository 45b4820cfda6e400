package store

import (
	"context"
	"time"

	"k8s.io/apimachinery/pkg/types"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/service/ledger"
)

// maxClaims is more than the records that can be at work on one object.
const maxClaims = 16

// Claim is a record that plans to delete an object, and was not refused.
type Claim struct {
	ID        string
	CreatedAt time.Time
	// External is set if another tool made it, and SameUser if its requester is the one asked about.
	External, SameUser bool
	// Active is set while it is Running or Blocked, and Begun once it is watched and its deletions may have begun.
	Active, Begun bool
	// Direct is set if the object is among its targets.
	Direct bool
	// Outcome is that of the object's latest result, or empty.
	Outcome deletion.Outcome
}

// Claims returns the newest records that plan to delete an object. It is asked about every DELETE in a cluster, so it
// reads no header: one can be megabytes.
func (s *Store) Claims(ctx context.Context, cluster string, uid types.UID, user string) (claims []Claim, err error) {
	const has = "EXISTS (SELECT 1 FROM terms u WHERE u.term = ? AND u.seq = t.seq)"
	terms := deletion.Each(ledger.FilterTerms(deletion.Filter{UID: string(uid), Cluster: cluster}), func(t ledger.Term) string { return string(t) })
	refused := ledger.FilterTerms(deletion.Filter{State: deletion.StateRefused})[0]
	err = s.read(ctx, func(q session) error {
		var found []struct {
			Seq, FinishedAt    int64
			ID                 string
			External, SameUser bool
			Watched, Begun     bool
		}
		err := q.Raw(`SELECT t.seq, d.id, d.finished_at, `+has+` AS external, `+has+` AS same_user,
			w.id IS NOT NULL AS watched, coalesce(w.begun, FALSE) AS begun
			FROM terms t JOIN deletions d ON d.seq = t.seq LEFT JOIN work w ON w.id = d.id
			WHERE t.term = ? AND `+has+` AND NOT `+has+` ORDER BY t.seq DESC LIMIT ?`,
			string(ledger.TermExternal), string(ledger.UserTerm(user)), terms[0], terms[1], string(refused), maxClaims).Scan(&found).Error
		for i := 0; i < len(found) && err == nil; i++ {
			row := found[i]
			var object struct{ Fate, Via, Outcome string }
			err = q.Raw(`SELECT fate, via, coalesce((SELECT outcome FROM results r WHERE r.seq = o.seq AND r.pos = o.pos AND r.replaced = 0), '')
				AS outcome FROM objects o WHERE handle = ?`,
				(&record{seq: row.Seq}).handlePrefix()+ledger.ObjectKey(deletion.ObjectRef{UID: uid})).Scan(&object).Error
			if object.Fate == string(deletion.FateDelete) {
				claims = append(claims, Claim{
					ID: row.ID, CreatedAt: time.Unix(0, row.Seq), External: row.External, SameUser: row.SameUser,
					Active: row.Watched && row.FinishedAt == 0, Begun: row.Begun, Direct: object.Via == "[]", Outcome: deletion.Outcome(object.Outcome),
				})
			}
		}
		return err
	})
	return claims, err
}
