package store

import (
	"context"
	"fmt"
	"io/fs"
	"log/slog"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river/rivermigrate"

	"github.com/cascade/cascade/migrations"
)

// migrationLock is the Postgres advisory lock under which replicas take turns to migrate: "cascade" in ASCII.
const migrationLock = 0x63617363616465

// migrate applies Cascade's migrations and River's.
func (db *database) migrate(ctx context.Context) error {
	pool, dialect, folder := db.pools[0], goose.DialectSQLite3, "sqlite"
	if db.postgres != nil {
		lock, err := pgx.ConnectConfig(ctx, db.postgres)
		if err != nil {
			return err
		}
		defer lock.Close(context.WithoutCancel(ctx))
		if _, err := lock.Exec(ctx, "SELECT pg_advisory_lock($1)", int64(migrationLock)); err != nil {
			return err
		}
		// A pool of its own, free of the service's timeouts.
		pool, dialect, folder = stdlib.OpenDB(*db.postgres), goose.DialectPostgres, "postgres"
		defer pool.Close()
	}

	files, err := fs.Sub(migrations.Files, folder)
	if err != nil {
		return err
	}
	provider, err := goose.NewProvider(dialect, pool, files, goose.WithDisableGlobalRegistry(true))
	if err != nil {
		return err
	}
	if _, err := provider.Up(ctx); err != nil {
		return err
	}
	current, known, err := provider.GetVersions(ctx)
	if err != nil {
		return err
	}
	if current > known {
		return fmt.Errorf("its tables are at version %d and this release knows only %d: run a newer Cascade", current, known)
	}

	migrator, err := rivermigrate.New(db.jobDriver(pool), &rivermigrate.Config{Logger: slog.New(slog.DiscardHandler)})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}
