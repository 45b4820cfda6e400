package store

import (
	"context"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
)

// changesChannel is the Postgres channel on which replicas tell each other the ids of changed records.
const changesChannel = "cascade_changes"

// signals are the subscriptions of one process, by record.
type signals struct {
	mu   sync.Mutex
	byID map[string]map[chan struct{}]bool
}

// Changed returns a channel that fires after any replica has committed a change to the record. Signals coalesce, and
// some are spurious. Subscribe first, then read.
func (s *Store) Changed(id string) (signal <-chan struct{}, cancel func()) {
	g, ch := &s.signals, make(chan struct{}, 1)
	g.mu.Lock()
	defer g.mu.Unlock()
	if g.byID == nil {
		g.byID = map[string]map[chan struct{}]bool{}
	}
	if g.byID[id] == nil {
		g.byID[id] = map[chan struct{}]bool{}
	}
	g.byID[id][ch] = true
	return ch, func() {
		g.mu.Lock()
		defer g.mu.Unlock()
		if delete(g.byID[id], ch); len(g.byID[id]) == 0 {
			delete(g.byID, id)
		}
	}
}

func (g *signals) fire(id string) {
	g.mu.Lock()
	defer g.mu.Unlock()
	for ch := range g.byID[id] {
		nudge(ch)
	}
}

func (g *signals) fireAll() {
	g.mu.Lock()
	defer g.mu.Unlock()
	for _, subscribers := range g.byID {
		for ch := range subscribers {
			nudge(ch)
		}
	}
}

func nudge(ch chan<- struct{}) {
	select {
	case ch <- struct{}{}:
	default:
	}
}

// announceChange tells the other replicas, once the transaction commits. SQLite has none.
func announceChange(tx session, id string) error {
	if !tx.onPostgres {
		return nil
	}
	return tx.Exec("SELECT pg_notify(?, ?)", changesChannel, id).Error
}

// listen passes other replicas' changes on until ctx ends.
func (s *Store) listen(ctx context.Context) {
	for {
		err := s.listenOnce(ctx)
		if !sleep(ctx, time.Second) {
			return
		}
		s.log.DebugContext(ctx, "listening for changes again", "error", err)
	}
}

func (s *Store) listenOnce(ctx context.Context) error {
	conn, err := pgx.ConnectConfig(ctx, s.postgres)
	if err != nil {
		return err
	}
	defer conn.Close(ctx)
	const quiet = 5 * time.Second
	within := func(fn func(context.Context) error) (timedOut bool, err error) {
		bounded, cancel := context.WithTimeout(ctx, quiet)
		defer cancel()
		err = fn(bounded)
		return bounded.Err() != nil && ctx.Err() == nil, err
	}
	_, err = within(func(ctx context.Context) error {
		_, err := conn.Exec(ctx, "LISTEN "+changesChannel)
		return err
	})
	if err != nil {
		return err
	}
	s.signals.fireAll() // For whatever was committed while nobody listened.
	for err == nil {
		var timedOut bool
		timedOut, err = within(func(ctx context.Context) error {
			notification, err := conn.WaitForNotification(ctx)
			if notification != nil {
				s.signals.fire(notification.Payload)
			}
			return err
		})
		if timedOut { // Silence may be a dead connection.
			_, err = within(conn.Ping)
		}
	}
	return err
}

// sleep reports whether it slept its time out.
func sleep(ctx context.Context, d time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(d):
		return true
	}
}
