package store

import (
	"context"
	"sync"
	"time"
)

// revocationLag is how long a replica may go on accepting a token that has been revoked.
const revocationLag = time.Second

// revocations is a replica's copy of the table, so that a request does not wait for the database.
type revocations struct {
	mu          sync.Mutex
	readAt      time.Time
	issuedUntil map[string]int64
}

// RevokeTokens refuses, for good, the user's local tokens that were issued up to the second of until.
func (s *Store) RevokeTokens(ctx context.Context, user string, until time.Time) error {
	return s.write(ctx, func(q session) error {
		return q.Exec(`INSERT INTO revoked_tokens (subject, issued_until) VALUES (?, ?) ON CONFLICT (subject) DO UPDATE
			SET issued_until = excluded.issued_until WHERE revoked_tokens.issued_until < excluded.issued_until`, user, until.Unix()).Error
	})
}

// TokenRevoked reports whether a local token has been revoked. While the database is down it goes by the last copy, as
// nothing can be deleted or read then anyway.
func (s *Store) TokenRevoked(ctx context.Context, user string, issued time.Time) bool {
	r := &s.revoked
	r.mu.Lock()
	defer r.mu.Unlock()
	if time.Since(r.readAt) > revocationLag {
		// A caller that hangs up must not leave an old copy in force.
		limited, cancel := context.WithTimeout(context.WithoutCancel(ctx), revocationLag)
		_ = s.readRevocations(limited)
		cancel()
		r.readAt = time.Now()
	}
	until, found := r.issuedUntil[user]
	return found && issued.Unix() <= until
}

func (s *Store) readRevocations(ctx context.Context) error {
	var rows []struct {
		Subject     string
		IssuedUntil int64
	}
	if err := s.read(ctx, func(q session) error { return q.Table("revoked_tokens").Find(&rows).Error }); err != nil {
		return err
	}
	s.revoked.issuedUntil = make(map[string]int64, len(rows))
	for _, row := range rows {
		s.revoked.issuedUntil[row.Subject] = row.IssuedUntil
	}
	return nil
}
