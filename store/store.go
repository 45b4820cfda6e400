// Package store keeps Cascade's records, its audit log and its queue of work, in Postgres or in embedded SQLite.
//
// Every transaction begins and ends here. A change to a record is written to the tables that answer queries and
// appended to the log in the same transaction. Locks are always taken in one order: by id each record, its work row and
// its idempotency key, and last the head of the log.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"time"

	"k8s.io/utils/lru"

	"github.com/cascade/cascade/service/ledger"
)

// Config says where a store lives.
type Config struct {
	// URL is a postgres:// URL. When it is empty, the store is a SQLite file in DataDir.
	URL     string
	DataDir string
	// Signer signs the log. It must hold the log's present key.
	Signer *ledger.Signer
	// Log defaults to slog.Default. No value of a query is ever written to it.
	Log *slog.Logger
	// Subscribers are the webhook endpoints to queue notices for.
	Subscribers []Subscriber
	// SavedPlanBytes is each caller's budget of saved plans. It defaults to DefaultSavedPlanBytes.
	SavedPlanBytes int64
	// Lease is how long a deletion stays with a process that has gone silent. It defaults to DefaultLease.
	Lease time.Duration
}

// Store is safe for concurrent use, and any number of them may share one Postgres database.
type Store struct {
	*database
	signer      *ledger.Signer
	origin      string // The log's name.
	log         *slog.Logger
	subscribers []Subscriber
	jobs        *jobClient // Only inserts; Work makes the one that runs jobs.
	origins     *lru.Cache
	budget      savedBudget
	revoked     revocations
	signals     signals
	commits     commitQueue
	timing      timing

	stop       context.CancelFunc
	background sync.WaitGroup
}

// Open connects, brings the tables up to date and checks the signing key. Replicas may open one database at once.
func Open(ctx context.Context, cfg Config) (*Store, error) {
	if cfg.Signer == nil {
		return nil, errors.New("the store needs a key to sign its log with")
	}
	db, err := connect(ctx, cfg.URL, cfg.DataDir, readWrite)
	if err != nil {
		return nil, err
	}
	s := &Store{
		database: db, signer: cfg.Signer, log: cmp.Or(cfg.Log, slog.Default()), subscribers: cfg.Subscribers,
		origins: lru.New(cachedOrigins), timing: timingFor(cmp.Or(cfg.Lease, DefaultLease)),
		budget: savedBudget{limit: cmp.Or(cfg.SavedPlanBytes, DefaultSavedPlanBytes), saved: lru.New(trackedCallers)},
	}
	if err = s.prepare(ctx); err == nil {
		err = s.readRevocations(ctx)
	}
	if err != nil {
		return nil, errors.Join(err, db.close())
	}
	listening, stop := context.WithCancel(context.WithoutCancel(ctx))
	s.stop = stop
	if s.postgres != nil {
		s.background.Go(func() { s.listen(listening) })
	}
	return s, nil
}

func (s *Store) prepare(ctx context.Context) (err error) {
	if err := s.migrate(ctx); err != nil {
		return fmt.Errorf("migrate the database: %w", err)
	}
	if s.jobs, err = s.newInserter(); err != nil {
		return err
	}
	return s.openLog(ctx)
}

// Close ends every connection. Work must have returned.
func (s *Store) Close() error {
	s.stop()
	s.background.Wait()
	return s.close()
}

// Ping reports whether the database answers, and this store's key can still write to its log.
func (s *Store) Ping(ctx context.Context) error {
	_, err := s.Head(ctx)
	return err
}

// CheckKey remembers a key's fingerprint on first use, and from then on refuses any other key of that name.
func (s *Store) CheckKey(ctx context.Context, name, fingerprint string) error {
	var known string
	err := s.write(ctx, func(q session) error {
		return q.Raw(`INSERT INTO key_fingerprints (name, fingerprint) VALUES (?, ?)
			ON CONFLICT (name) DO UPDATE SET name = excluded.name RETURNING fingerprint`, name, fingerprint).Scan(&known).Error
	})
	if err != nil || known == fingerprint {
		return err
	}
	return fmt.Errorf("this database was set up with another %[1]s key (fingerprint %[2]s, not %[3]s): give every replica "+
		"the same key folder, or restore it from a backup; to give up the old key and all that depends on it, run "+
		"DELETE FROM key_fingerprints WHERE name = '%[1]s'", name, known, fingerprint)
}
