package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"gorm.io/gorm"
	"gorm.io/gorm/clause"

	"github.com/cascade/cascade/service/deletion"
)

// A call may be slow because it is large, so no short timeout bounds it. Instead a slow call has the server probed,
// and ends when the server does not answer.
const (
	probeAfter   = time.Second
	probeTimeout = 4 * time.Second
	longestCall  = 3 * time.Minute
)

// session is a pool or a transaction, bound to the context of one call.
type session struct {
	*gorm.DB
	onPostgres bool
}

func (db *database) read(ctx context.Context, fn func(session) error) error {
	return db.call(ctx, db.reader, fn)
}

// write runs statements that need no transaction around them.
func (db *database) write(ctx context.Context, fn func(session) error) error {
	return db.call(ctx, db.writer, fn)
}

func (db *database) transact(ctx context.Context, fn func(session) error) error {
	return db.write(ctx, func(q session) error {
		return q.Transaction(func(tx *gorm.DB) error { return fn(session{tx, q.onPostgres}) })
	})
}

// snapshot runs reads that all see the database at one moment.
func (db *database) snapshot(ctx context.Context, fn func(session) error) error {
	return db.read(ctx, func(q session) error {
		return q.Transaction(func(tx *gorm.DB) error { return fn(session{tx, q.onPostgres}) }, db.oneSnapshot())
	})
}

func (db *database) oneSnapshot() *sql.TxOptions {
	if db.postgres == nil {
		return &sql.TxOptions{} // Every transaction on SQLite is one.
	}
	return &sql.TxOptions{Isolation: sql.LevelRepeatableRead}
}

func (db *database) call(ctx context.Context, pool *gorm.DB, fn func(session) error) error {
	ctx, cancel := context.WithTimeout(ctx, longestCall)
	defer cancel()
	ctx, abandon := context.WithCancelCause(ctx)
	defer abandon(nil)
	if db.postgres != nil {
		defer time.AfterFunc(probeAfter, func() { abandon(db.watch(ctx)) }).Stop()
	}
	return answer(ctx, fn(session{pool.WithContext(ctx), db.postgres != nil}))
}

// answer turns what went wrong in a call into what its caller is told.
func answer(ctx context.Context, err error) error {
	if own, ok := errors.AsType[passed](err); ok {
		return own.error
	}
	if err == nil || deletion.CodeOf(err) != "" {
		return err
	}
	if ctx.Err() != nil {
		return unavailable(context.Cause(ctx))
	}
	return classify(err)
}

// watch returns when ctx ends or the server stops answering. Calls that are slow at the same time share each probe.
func (db *database) watch(ctx context.Context) error {
	for ctx.Err() == nil {
		if _, err, _ := db.probes.Do("", func() (any, error) { return nil, db.probe() }); err != nil {
			return fmt.Errorf("the database does not answer: %w", err)
		}
	}
	return ctx.Err()
}

// probe makes a connection of its own, since a full pool says nothing about the server.
func (db *database) probe() error {
	ctx, cancel := context.WithTimeout(context.Background(), probeTimeout)
	defer cancel()
	conn, err := pgconn.ConnectConfig(ctx, &db.postgres.Config)
	if err == nil {
		_ = conn.Close(ctx) // It has answered.
	} else if _, answered := errors.AsType[*pgconn.PgError](err); !answered {
		return err
	}
	time.Sleep(probeAfter)
	return nil
}

// passed carries an error that is not the database's out of a call, unchanged.
type passed struct{ error }

func classify(err error) error {
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok {
		// Bad data, a broken constraint, bad SQL, a limit, a trigger: trying again would not help.
		if slices.Contains([]string{"22", "23", "42", "54", "P0"}, refusal.Code[:2]) {
			return internal(err)
		}
	}
	var refusal interface{ Code() int }
	const sqliteError, sqliteConstraint = 1, 19
	if errors.As(err, &refusal) && (refusal.Code()&0xff == sqliteError || refusal.Code()&0xff == sqliteConstraint) {
		return internal(err)
	}
	return unavailable(err)
}

func unavailable(cause error) error {
	return &deletion.Error{
		Code: deletion.CodeStoreUnavailable, Message: "The database is unavailable", RetryAfter: 2 * time.Second, Cause: cause,
	}
}

func internal(cause error) error {
	return deletion.Errorf(deletion.CodeInternal, "The records could not be read or written").Because(cause)
}

// locking makes a query lock the rows that it reads. On SQLite a transaction holds the whole database anyway.
func (q session) locking() *gorm.DB {
	return q.Clauses(clause.Locking{Strength: clause.LockingStrengthUpdate})
}

// after is a moment by the database's clock, which all replicas share.
func (q session) after(d time.Duration) clause.Expr {
	if q.onPostgres {
		return gorm.Expr("((extract(epoch FROM statement_timestamp()) * 1e9)::bigint + ?)", int64(d))
	}
	return gorm.Expr("(CAST(unixepoch('subsec') * 1e9 AS INTEGER) + ?)", int64(d))
}

// among is a condition that a column has one of the values. On Postgres it is one statement for any number of them.
func among[T int64 | string](q session, column string, values []T) clause.Expression {
	if q.onPostgres {
		return gorm.Expr(column+" = ANY(?)", array[T]{values})
	}
	return gorm.Expr(column+" IN ?", values)
}

// array hands a slice to the driver whole, where gorm would spell out its elements.
type array[T any] struct{ values []T }

// Build implements clause.Expression.
func (a array[T]) Build(builder clause.Builder) {
	if stmt, ok := builder.(*gorm.Statement); ok {
		stmt.Vars = append(stmt.Vars, a.values)
		stmt.BindVarTo(stmt, stmt, a.values)
	}
}

// row is a row of a table that is written in bulk.
type row interface {
	// target is the table, its columns, and what follows the values.
	target() (table, columns, onConflict string)
	// values are each an int64, a string or a []byte.
	values() []any
}

// insert writes rows several times faster than gorm does: Postgres gets one array for each column.
func insert[R row](q session, rows []R) error {
	if len(rows) == 0 {
		return nil
	}
	ctx, conn := q.Statement.Context, q.Statement.ConnPool
	table, columns, onConflict := rows[0].target()
	into := "INSERT INTO " + table + " (" + columns + ") "
	if q.onPostgres {
		arrays, places := transpose(rows)
		_, err := conn.ExecContext(ctx, into+"SELECT * FROM unnest("+strings.Join(places, ", ")+") "+onConflict, arrays...)
		return err
	}
	stmt, err := conn.PrepareContext(ctx, into+"VALUES (?"+strings.Repeat(", ?", strings.Count(columns, ","))+") "+onConflict)
	if err != nil {
		return err
	}
	defer stmt.Close()
	for _, r := range rows {
		// The driver would start a goroutine for each row to watch a context. The transaction watches it already.
		if _, err := stmt.ExecContext(context.WithoutCancel(ctx), r.values()...); err != nil {
			return err
		}
	}
	return nil
}

func transpose[R row](rows []R) (arrays []any, places []string) {
	cells := make([][]any, len(rows))
	for i, r := range rows {
		cells[i] = r.values()
	}
	for n, first := range cells[0] {
		var sqlType string
		switch first.(type) {
		case int64:
			arrays, sqlType = append(arrays, column[int64](cells, n)), "bigint"
		case string:
			arrays, sqlType = append(arrays, column[string](cells, n)), "text"
		default:
			arrays, sqlType = append(arrays, column[[]byte](cells, n)), "bytea"
		}
		places = append(places, fmt.Sprintf("$%d::%s[]", n+1, sqlType))
	}
	return arrays, places
}

func column[T any](cells [][]any, n int) []T {
	return deletion.Each(cells, func(values []any) T { return values[n].(T) })
}
