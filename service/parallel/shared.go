package parallel

import (
	"context"
	"sync"
	"time"
)

// Shared lets concurrent askers share one read per key, without ever giving one an answer older than its question.
// For each key at most one read runs; those who came too late for it gather for the next.
type Shared[K comparable, V any] struct {
	mu sync.Mutex
	// newest is the last flight of each key that has one under way.
	newest map[K]*flight[V]
}

type flight[V any] struct {
	began   time.Time // Zero until it is about to send.
	waiters int
	cancel  context.CancelFunc
	done    chan struct{}
	value   V
	err     error
}

// Do returns the result of a read that began after asked. The read calls begin just before it first sends, and is
// cancelled when nobody waits for it any more.
func (s *Shared[K, V]) Do(ctx context.Context, key K, asked time.Time, read func(ctx context.Context, begin func()) (V, error)) (V, error) {
	s.mu.Lock()
	f := s.newest[key]
	if f == nil || f.waiters == 0 || !f.began.IsZero() && !f.began.After(asked) {
		f = s.launch(context.WithoutCancel(ctx), key, read)
	}
	f.waiters++
	s.mu.Unlock()

	select {
	case <-f.done:
		return f.value, f.err
	case <-ctx.Done():
		s.mu.Lock()
		defer s.mu.Unlock()
		if f.waiters--; f.waiters == 0 {
			f.cancel()
		}
		var none V
		return none, ctx.Err()
	}
}

// launch queues a flight behind the key's present one. The lock is held.
func (s *Shared[K, V]) launch(ctx context.Context, key K, read func(context.Context, func()) (V, error)) *flight[V] {
	ctx, cancel := context.WithCancel(ctx)
	ahead, f := s.newest[key], &flight[V]{cancel: cancel, done: make(chan struct{})}
	if s.newest == nil {
		s.newest = map[K]*flight[V]{}
	}
	s.newest[key] = f
	go func() {
		defer cancel()
		if ahead != nil {
			<-ahead.done
		}
		f.value, f.err = read(ctx, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			f.began = time.Now()
		})
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.newest[key] == f {
			delete(s.newest, key)
		}
		close(f.done)
	}()
	return f
}
