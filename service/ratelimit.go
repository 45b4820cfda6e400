package service

import (
	"context"
	"sync"
	"time"

	"github.com/cascade/cascade/service/deletion"
	"github.com/cascade/cascade/store"
)

// drawsPerSecond is the most times a second that one caller's budget is drawn on, over all replicas.
const drawsPerSecond = 20

// limiter holds each caller to a number of requests a second. Replicas draw on one budget in the database, a share at
// a time, so that most requests never touch it.
type limiter struct {
	store     *store.Store
	perSecond int

	mu     sync.Mutex
	second int64
	shares map[string]*share
}

// share is what this replica has drawn of one caller's budget for the present second.
type share struct {
	mu    sync.Mutex
	left  int
	spent bool
}

// Admit counts a request against its caller's rate limit.
func (s *Service) Admit(ctx context.Context, caller deletion.Caller) error {
	l := s.limiter
	if l.perSecond == 0 {
		return nil
	}
	second, share := l.shareOf(caller.User)
	share.mu.Lock()
	defer share.mu.Unlock()
	if share.left == 0 && !share.spent {
		want := max(1, l.perSecond/drawsPerSecond)
		granted, err := l.store.Draw(ctx, caller.User, second, want, l.perSecond)
		if err != nil {
			// Without the database nothing can be deleted anyway, and the request will say so itself.
			granted = want
		}
		share.left, share.spent = granted, granted < want
	}
	if share.left == 0 {
		refusal := deletion.Errorf(deletion.CodeRateLimited, "You are past the limit of %d requests a second.", l.perSecond)
		refusal.RetryAfter = time.Second
		return refusal
	}
	share.left--
	return nil
}

func (l *limiter) shareOf(user string) (int64, *share) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if now := time.Now().Unix(); now != l.second {
		l.second, l.shares = now, map[string]*share{}
	}
	if l.shares[user] == nil {
		l.shares[user] = &share{}
	}
	return l.second, l.shares[user]
}
