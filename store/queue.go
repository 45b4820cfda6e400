package store

import (
	"context"
	"database/sql"
	"errors"
	"time"

	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver"
	"github.com/riverqueue/river/riverdriver/riverdatabasesql"
	"github.com/riverqueue/river/riverdriver/riversqlite"

	"github.com/cascade/cascade/service/deletion"
)

// The table work is the truth about what is left to do. A River job only says "look at this deletion", so a job that is
// lost is made again by the sweep, and one too many does nothing.

// Each queue has its own workers, so that sleepers never delay a new deletion.
const (
	queueRun      = "run"
	queueWatch    = "watch"
	queueWebhooks = "webhooks"
)

// Within a queue, a deletion to which something has happened goes before those whose timers have merely run out.
const (
	prompted = iota + 1
	routine
)

// timing holds the intervals that tests shorten.
type timing struct {
	lease, lostJob      time.Duration
	sweep, housekeeping time.Duration
	// grace is how long attempts may go on after Work's context has ended.
	grace time.Duration
	// firstRetry is the pause before a webhook is sent for the second time.
	firstRetry time.Duration
}

// DefaultLease outlasts a pause of the process or a failover of the database, and keeps the wait after a crash short.
const DefaultLease = 15 * time.Second

func timingFor(lease time.Duration) timing {
	return timing{
		lease: lease, lostJob: lease * 4 / 3,
		sweep: time.Second, housekeeping: 5 * time.Second, grace: 5 * time.Second, firstRetry: 5 * time.Second,
	}
}

type jobClient = river.Client[*sql.Tx]

type attemptJob struct {
	ID string `json:"id"`
}

// Kind implements river.JobArgs.
func (attemptJob) Kind() string { return "attempt" }

func (db *database) jobDriver(pool *sql.DB) riverdriver.Driver[*sql.Tx] {
	if db.postgres == nil {
		return riversqlite.New(pool)
	}
	return riverdatabasesql.New(pool)
}

func (s *Store) newInserter() (*jobClient, error) {
	return river.NewClient(s.jobDriver(s.pools[0]), &river.Config{Logger: s.riverLog(), FetchCooldown: river.FetchCooldownMin})
}

func (s *Store) insertJobs(tx session, queue string, jobs []river.InsertManyParams) error {
	if len(jobs) == 0 {
		return nil
	}
	sqlTx, ok := tx.Statement.ConnPool.(*sql.Tx)
	if !ok {
		return internal(errors.New("jobs are inserted in a transaction"))
	}
	if _, err := s.jobs.InsertManyFastTx(tx.Statement.Context, sqlTx, jobs); err != nil || !tx.onPostgres {
		return err
	}
	// River skips its own notification when another transaction has just sent one. If that one commits first, this job
	// would wait for the next poll.
	return tx.Exec("SELECT pg_notify(current_schema() || '.river_insert', ?)", `{"queue": "`+queue+`"}`).Error
}

func (s *Store) enqueue(tx session, queue string, priority int, ids ...string) error {
	return s.insertJobs(tx, queue, deletion.Each(ids, func(id string) river.InsertManyParams {
		return river.InsertManyParams{Args: attemptJob{id}, InsertOpts: &river.InsertOpts{Queue: queue, Priority: priority, MaxAttempts: 1}}
	}))
}

// schedule gives a record a work row for as long as it is watched.
func (s *Store) schedule(tx session, id string, wasWatched, watched, hasAction bool) error {
	switch {
	case watched && !wasWatched:
		err := tx.Exec("INSERT INTO work (id, phase, due_at) VALUES (?, 'queued', ?)", id, tx.after(s.timing.lostJob)).Error
		if err != nil {
			return err
		}
		return s.enqueue(tx, queueRun, prompted, id)
	case wasWatched && !watched:
		return tx.Exec("DELETE FROM work WHERE id = ?", id).Error
	case watched && hasAction:
		_, err := s.wake(tx, id, queueRun)
		return err
	}
	return nil
}

// Wake asks for another attempt soon, and reports whether the deletion is still watched.
func (s *Store) Wake(ctx context.Context, id string) (active bool, err error) {
	if !wellFormed(id) {
		return false, nil
	}
	err = s.transact(ctx, func(tx session) error {
		active, err = s.wake(tx, id, queueWatch)
		return err
	})
	return active, err
}

func (s *Store) wake(tx session, id, queue string) (active bool, err error) {
	var found []struct{ Phase, Woken string }
	if err := tx.locking().Table("work").Select("phase, woken").Where("id = ?", id).Find(&found).Error; err != nil || len(found) == 0 {
		return false, err
	}
	switch row := found[0]; {
	case row.Phase == "leased" && (row.Woken == queue || row.Woken == queueRun), row.Phase == "queued" && queue == queueWatch:
		return true, nil
	case row.Phase == "leased":
		return true, tx.Exec("UPDATE work SET woken = ? WHERE id = ?", queue, id).Error
	}
	return true, s.requeue(tx, id, queue)
}

func (s *Store) requeue(tx session, id, queue string) error {
	if err := tx.Exec("UPDATE work SET phase = 'queued', due_at = ? WHERE id = ?", tx.after(s.timing.lostJob), id).Error; err != nil {
		return err
	}
	return s.enqueue(tx, queue, prompted, id)
}

// sweep queues the deletions whose sleep is over, whose job was lost or whose lease ran out.
func (s *Store) sweep(ctx context.Context) error {
	const batch = 500
	for {
		var ids []string
		err := s.transact(ctx, func(tx session) error {
			due := "SELECT id FROM work WHERE due_at <= ? ORDER BY due_at LIMIT ?"
			if tx.onPostgres {
				due += " FOR UPDATE SKIP LOCKED"
			}
			if err := tx.Raw(due, tx.after(0), batch).Scan(&ids).Error; err != nil || len(ids) == 0 {
				return err
			}
			err := tx.Exec("UPDATE work SET phase = 'queued', due_at = ? WHERE ?", tx.after(s.timing.lostJob), among(tx, "id", ids)).Error
			if err != nil {
				return err
			}
			return s.enqueue(tx, queueWatch, routine, ids...)
		})
		if err != nil || len(ids) < batch {
			return err
		}
	}
}
