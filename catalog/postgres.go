package catalog

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"hash/crc32"
	"strings"
	"sync/atomic"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/stdlib"
)

const (
	// defaultSchema holds the catalog's tables, unless the URL has a parameter named schema.
	defaultSchema = "dowser_catalog"
	// lease is how long a process trusts the revision that it read, and so how long a writer waits before it acknowledges. It is part of the format.
	lease = 5 * time.Millisecond
	// lockClass is the first half of the writers' advisory lock: "dwsr".
	lockClass = 0x64777372
)

// postgresSettings make every query a walk along an index, whatever the statistics say after a load. They also end a writer that hangs.
const postgresSettings = `SET enable_seqscan = off; SET enable_bitmapscan = off; SET enable_sort = off; SET jit = off;
	SET idle_in_transaction_session_timeout = '1min'; SET client_encoding = 'UTF8'`

// postgresBase makes a catalog of baseFormat.
const postgresBase = `CREATE TABLE format (number INTEGER NOT NULL);
	INSERT INTO format VALUES (0);
	CREATE TABLE revision (number BIGINT NOT NULL);
	INSERT INTO revision VALUES (1);
	CREATE TABLE objects (id BIGINT PRIMARY KEY, kind TEXT NOT NULL, revision BIGINT NOT NULL, body TEXT);
	CREATE INDEX objects_by_revision ON objects (revision);
	CREATE TABLE history (
		id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY, at BIGINT NOT NULL, role_name TEXT NOT NULL, door TEXT NOT NULL, action TEXT NOT NULL,
		kind TEXT NOT NULL, database_name TEXT NOT NULL, schema_name TEXT NOT NULL, name TEXT NOT NULL, variant TEXT NOT NULL,
		object_id BIGINT NOT NULL, before TEXT, after TEXT
	);
	INSERT INTO objects VALUES
		(1, 'database', 1, '{"name":"lake","owner":"dowser","grants":[{"grantee":"public","privilege":"CONNECT"}]}'),
		(2, 'schema', 1, '{"database":"lake","name":"public","owner":"dowser","grants":[{"grantee":"public","privilege":"USAGE"}]}')`

// postgres is a catalog in a schema of a PostgreSQL database.
type postgres struct {
	config *pgx.ConnConfig
	schema string
	opened time.Time
	// trusted is until when, counted from opened, the Store's State needs no check.
	trusted atomic.Int64
}

// OpenPostgres opens the catalog in a PostgreSQL database, and creates its schema if need be. No error holds the URL's password.
func OpenPostgres(ctx context.Context, url string) (*Store, error) {
	if !strings.HasPrefix(url, "postgres://") && !strings.HasPrefix(url, "postgresql://") {
		return nil, errors.New("the catalog's URL must begin with postgres://")
	}
	config, err := pgx.ParseConfig(url)
	// The parser's errors quote the URL. Part of a password with a bare / or @ would be read as the database or the host.
	if err != nil || strings.Contains(config.Host+config.Database, "@") {
		return nil, errors.New("the catalog's URL is not valid: write postgres://user:password@host:port/database?sslmode=…, " +
			"percent-encode special characters, and check the files that it names")
	}
	b := &postgres{config: config, schema: cmp.Or(config.RuntimeParams["schema"], defaultSchema), opened: time.Now()}
	delete(config.RuntimeParams, "schema")
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "dowser")
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, patience)
	s, err := start(ctx, b, &dialect{
		base:       func(int) []string { return []string{postgresBase} },
		spelling:   strings.NewReplacer(" TEXT", ` TEXT COLLATE "C"`, " BLOB", " BYTEA", " WITHOUT ROWID", ""),
		epoch:      "extract(epoch FROM clock_timestamp())",
		readFormat: b.readFormat,
		writeFormat: func(tx *sql.Tx, format int) error {
			_, err := tx.Exec("UPDATE format SET number = $1", format)
			return err
		},
	})
	if err != nil {
		return nil, fmt.Errorf("cannot open the catalog in schema %s of PostgreSQL at %s:%d: %w", b.schema, config.Host, config.Port, err)
	}
	return s, nil
}

// readFormat makes the schema if there is none. One that exists needs no privilege on the database.
func (b *postgres) readFormat(tx *sql.Tx) (format int, err error) {
	var hasSchema, hasTables bool
	var encoding string
	err = tx.QueryRow(`SELECT current_schema() IS NOT NULL, current_setting('server_encoding'),
		EXISTS (SELECT FROM pg_tables WHERE schemaname = current_schema() AND tablename = 'format')`).Scan(&hasSchema, &encoding, &hasTables)
	switch {
	case err != nil:
	case hasTables:
		err = tx.QueryRow("SELECT number FROM format").Scan(&format)
	case encoding != "UTF8" && encoding != "SQL_ASCII":
		err = fmt.Errorf("the database's encoding is %s, and must be UTF8", encoding)
	case !hasSchema:
		_, err = tx.Exec("CREATE SCHEMA " + pgx.Identifier{b.schema}.Sanitize())
	}
	return format, err
}

func (b *postgres) connect(bool) (*sql.DB, error) {
	return stdlib.OpenDB(*b.config, stdlib.OptionAfterConnect(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, postgresSettings+"; SET search_path = "+pgx.Identifier{b.schema}.Sanitize())
		return err
	})), nil
}

func (*postgres) beginRead(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	return reconnecting(ctx, db, &sql.TxOptions{Isolation: sql.LevelRepeatableRead, ReadOnly: true})
}

func (b *postgres) beginWrite(ctx context.Context, db *sql.DB) (*sql.Tx, error) {
	tx, err := reconnecting(ctx, db, &sql.TxOptions{Isolation: sql.LevelReadCommitted})
	if err != nil {
		return nil, err
	}
	if _, err := tx.ExecContext(ctx, "SELECT pg_advisory_xact_lock($1, $2)", lockClass, int32(crc32.ChecksumIEEE([]byte(b.schema)))); err != nil {
		return nil, finish(tx, cmp.Or(context.Cause(ctx), err))
	}
	return tx, nil
}

// reconnecting begins a transaction. After the database has restarted, each connection of the pool fails once.
func reconnecting(ctx context.Context, db *sql.DB, options *sql.TxOptions) (tx *sql.Tx, err error) {
	for range maxReaders + 1 {
		if ctx.Err() != nil {
			return nil, context.Cause(ctx)
		}
		tx, err = db.BeginTx(context.WithoutCancel(ctx), options)
		if _, unreachable := errors.AsType[*pgconn.ConnectError](err); err == nil || unreachable {
			break
		}
	}
	return tx, err
}

func (b *postgres) current(int64) bool { return int64(time.Since(b.opened)) < b.trusted.Load() }

// poll counts the lease from before the question, so it has ended by the time that any change which the answer missed is acknowledged.
func (b *postgres) poll(refresh func() error) error {
	asked := time.Since(b.opened)
	err := refresh()
	if err == nil {
		b.trusted.Store(int64(asked + lease))
	}
	return err
}

func (*postgres) announce(int64) {}

// settle allows for clocks that run at slightly different rates.
func (*postgres) settle() { time.Sleep(lease + lease/50) }

func (b *postgres) close() error {
	b.trusted.Store(0)
	return nil
}
