package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/libtnb/sqlite"
	"golang.org/x/sync/singleflight"
	"gorm.io/driver/postgres"
	"gorm.io/gorm"
	"gorm.io/gorm/logger"
)

// SQLiteFile is the name of the embedded database in the data folder.
const SQLiteFile = "cascade.db"

const (
	poolSize       = 16
	connectTimeout = 10 * time.Second
)

// sessionSettings apply to every Postgres connection of a running service.
//
// The timeouts free the log's head from a process that was paused while holding it. Every query here is written for
// one index; without the last three settings, a plan that was cached while a table was small goes on scanning it.
const sessionSettings = `SET idle_in_transaction_session_timeout = '10s'; SET lock_timeout = '20s';
	SET enable_seqscan = off; SET enable_bitmapscan = off; SET jit = off`

// database is the connections to one database, and the few things in which the two kinds differ.
type database struct {
	// SQLite has one connection that writes and several that read. On Postgres these are one pool.
	writer, reader *gorm.DB
	pools          []*sql.DB       // The writer's comes first.
	postgres       *pgx.ConnConfig // Nil for SQLite.
	probes         singleflight.Group
}

type access int

const (
	readWrite access = iota
	readOnly
)

func connect(ctx context.Context, address, dataDir string, mode access) (*database, error) {
	db := &database{}
	var err error
	if address == "" {
		err = db.openSQLite(dataDir, mode)
	} else {
		err = db.openPostgres(ctx, address, mode)
	}
	if err != nil {
		return nil, errors.Join(err, db.close())
	}
	return db, nil
}

func (db *database) openPostgres(ctx context.Context, address string, mode access) (err error) {
	if !strings.HasPrefix(address, "postgres://") && !strings.HasPrefix(address, "postgresql://") {
		return errors.New("the database URL must begin with postgres://")
	}
	if db.postgres, err = pgx.ParseConfig(address); err != nil {
		return fmt.Errorf("read the database URL: %w", err) // pgx leaves the password out.
	}
	db.postgres.ConnectTimeout = cmp.Or(db.postgres.ConnectTimeout, connectTimeout)
	db.postgres.RuntimeParams["application_name"] = cmp.Or(db.postgres.RuntimeParams["application_name"], "cascade")
	settings := sessionSettings
	if mode == readOnly {
		settings = "SET default_transaction_read_only = on; SET jit = off"
	}
	pool := db.keep(stdlib.OpenDB(*db.postgres, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, settings)
		return err
	})), poolSize)
	if err := pool.PingContext(ctx); err != nil {
		return unavailable(err)
	}
	db.writer, err = openGorm(postgres.New(postgres.Config{Conn: pool}))
	db.reader = db.writer
	return err
}

func (db *database) openSQLite(dataDir string, mode access) (err error) {
	if dataDir == "" {
		return errors.New("the store needs a database URL or a data folder")
	}
	path, err := filepath.Abs(filepath.Join(dataDir, SQLiteFile))
	if err != nil {
		return err
	}
	if mode == readOnly {
		if _, err := os.Stat(path); err != nil {
			return fmt.Errorf("there is no database in the data folder: %w", err)
		}
	} else {
		if err := createPrivately(path); err != nil {
			return err
		}
		// secure_delete makes erased snapshots leave the file.
		db.writer, err = db.openFile(path, 1, "_txlock=immediate&_pragma=journal_mode(WAL)&_pragma=synchronous(FULL)"+
			"&_pragma=foreign_keys(1)&_pragma=secure_delete(1)&_pragma=cache_size(-16000)")
		if err != nil {
			return err
		}
	}
	db.reader, err = db.openFile(path, 4, "_pragma=query_only(1)")
	return err
}

// createPrivately makes the file, which SQLite would let everyone read.
func createPrivately(path string) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_CREATE|os.O_EXCL, 0o600)
	if errors.Is(err, os.ErrExist) {
		return nil
	}
	if err != nil {
		return err
	}
	return file.Close()
}

func (db *database) openFile(path string, connections int, options string) (*gorm.DB, error) {
	address := url.URL{
		Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"),
		RawQuery: "_pragma=busy_timeout(10000)&" + options,
	}
	pool, err := sql.Open(sqlite.DriverName, address.String())
	if err != nil {
		return nil, err
	}
	opened, err := openGorm(sqlite.New(sqlite.Config{Conn: db.keep(pool, connections)}))
	if err != nil {
		return nil, fmt.Errorf("open %s: %w", path, err)
	}
	return opened, nil
}

func (db *database) keep(pool *sql.DB, connections int) *sql.DB {
	pool.SetMaxOpenConns(connections)
	pool.SetMaxIdleConns(connections)
	db.pools = append(db.pools, pool)
	return pool
}

func openGorm(dialector gorm.Dialector) (*gorm.DB, error) {
	// gorm's own logger would print the values of slow and failed queries.
	return gorm.Open(dialector, &gorm.Config{Logger: logger.Discard, SkipDefaultTransaction: true, DisableAutomaticPing: true})
}

func (db *database) close() error {
	var errs []error
	for _, pool := range db.pools {
		errs = append(errs, pool.Close())
	}
	return errors.Join(errs...)
}
