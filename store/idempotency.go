package store

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"fmt"
	"time"

	"github.com/cascade/cascade/service/deletion"
)

// keyLife is how long an idempotency key outlasts its deletion's end.
const keyLife = 24 * time.Hour

// Reservation is the sole right to bind one Idempotency-Key. Nil stands for a request without a key.
type Reservation struct {
	id, holder string
}

func digest(parts ...string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q", parts)))
}

// Reserve takes a caller's key for a request with this fingerprint, or returns the deletion that the same request has
// already bound it to. A reservation that is neither bound nor given up lapses soon after ctx, or its process, ends.
func (s *Store) Reserve(ctx context.Context, user, key, fingerprint string) (r *Reservation, boundTo string, err error) {
	r, fingerprint = &Reservation{id: digest(user, key), holder: rand.Text()}, digest(fingerprint)
	var held struct{ Fingerprint, Holder, DeletionID string }
	err = s.write(ctx, func(q session) error {
		taken := q.Exec(`INSERT INTO idempotency_keys (id, fingerprint, holder, deletion_id, expires_at)
			VALUES (?, ?, ?, '', ?) ON CONFLICT (id) DO UPDATE
			SET fingerprint = excluded.fingerprint, holder = excluded.holder, expires_at = excluded.expires_at
			WHERE idempotency_keys.deletion_id = '' AND idempotency_keys.expires_at <= ?`,
			r.id, fingerprint, r.holder, q.after(s.timing.lease), q.after(0))
		if taken.Error != nil || taken.RowsAffected == 1 {
			held.Holder = r.holder
			return taken.Error
		}
		return q.Raw("SELECT fingerprint, holder, deletion_id FROM idempotency_keys WHERE id = ?", r.id).Scan(&held).Error
	})
	switch {
	case err != nil:
		return nil, "", err
	case held.Holder == r.holder:
		go s.keepReserved(ctx, r)
		return r, "", nil
	case held.DeletionID == "": // Only a bound key can mismatch: the request that holds this one may yet fail.
		return nil, "", inFlight()
	case held.Fingerprint != fingerprint:
		return nil, "", deletion.Errorf(deletion.CodeIdempotencyMismatch, "This Idempotency-Key was used for a different request")
	}
	return nil, held.DeletionID, nil
}

// keepReserved lets a reservation be short, so that a retry after a crash is not held up, and still outlast a long plan.
func (s *Store) keepReserved(ctx context.Context, r *Reservation) {
	for held := true; held && sleep(ctx, s.timing.lease/5); {
		// After a failure the next renewal may yet come in time.
		_ = s.write(ctx, func(q session) error {
			renewed := q.Exec("UPDATE idempotency_keys SET expires_at = ? WHERE id = ? AND holder = ? AND deletion_id = ''",
				q.after(s.timing.lease), r.id, r.holder)
			held = renewed.Error != nil || renewed.RowsAffected == 1
			return renewed.Error
		})
	}
}

func inFlight() error {
	return &deletion.Error{
		Code: deletion.CodeInFlight, Message: "Another request with this Idempotency-Key is still being accepted", RetryAfter: time.Second,
	}
}

// Unreserve gives up a reservation, unless it was bound. It works after ctx has ended, and if it fails the reservation
// lapses by itself.
func (s *Store) Unreserve(ctx context.Context, r *Reservation) {
	if r == nil {
		return
	}
	err := s.write(context.WithoutCancel(ctx), func(q session) error {
		return q.Exec("DELETE FROM idempotency_keys WHERE id = ? AND holder = ? AND deletion_id = ''", r.id, r.holder).Error
	})
	if err != nil {
		s.log.WarnContext(ctx, "an idempotency key stays reserved until it lapses", "error", err)
	}
}

func (r *Reservation) bind(tx session, id string) error {
	if r == nil {
		return nil
	}
	bound := tx.Exec("UPDATE idempotency_keys SET deletion_id = ?, expires_at = ? WHERE id = ? AND holder = ?",
		id, tx.after(keyLife), r.id, r.holder)
	if bound.Error == nil && bound.RowsAffected == 0 {
		return inFlight()
	}
	return bound.Error
}

// Draw takes up to want requests from the budget that a caller has, over all replicas, for one second of Unix time.
func (s *Store) Draw(ctx context.Context, caller string, second int64, want, limit int) (granted int, err error) {
	var drawn int
	err = s.write(ctx, func(q session) error {
		return q.Raw(`INSERT INTO rate_windows (second, caller, drawn) VALUES (?, ?, ?) ON CONFLICT (second, caller) DO UPDATE
			SET drawn = rate_windows.drawn + excluded.drawn RETURNING drawn`, second, digest(caller), want).Scan(&drawn).Error
	})
	if err != nil {
		return 0, err
	}
	return max(0, min(want, limit-(drawn-want))), nil
}
