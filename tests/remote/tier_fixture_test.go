//go:build integration

package remote

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/tests/s3test"
)

const archivedCode = "55000"

// newTieredFixture has a bucket with storage classes, in which every copy gets a new ETag.
func newTieredFixture(t *testing.T) (*fixture, *s3test.Classes) {
	f := newFixture(t)
	classes := f.bucket.WithClasses()
	classes.ChangeETags()
	return f, classes
}

// writeDays makes a table with two files of 100 rows for each of three days.
func (f *fixture) writeDays(table string) {
	for i := range 6 {
		f.write(fmt.Sprintf("%s/day=2020-01-0%d/part-%d.parquet", table, i/2+1, i), orders(i*100, i*100+100), 2048)
	}
}

// gives checks the rows of a statement.
func (r remote) gives(sql string, want ...string) {
	r.t.Helper()
	if got, err := r.Query(sql); err != nil || !slices.Equal(got, want) {
		r.t.Errorf("%s\ngot %q, %v\nwant %q", sql, got, err, want)
	}
}

// does checks the steps of a CALL, each as its partition, step and files.
func (r remote) does(call string, want ...string) {
	r.t.Helper()
	rows, err := r.Query(call)
	var got []string
	for _, row := range rows {
		got = append(got, strings.Join(strings.Split(row, "|")[:3], " "))
	}
	if err != nil || !slices.Equal(got, want) {
		r.t.Fatalf("%s\ngot %q, %v\nwant %q", call, rows, err, want)
	}
}

// refused checks that a query fails for archived data, and returns the call that its hint names.
func (r remote) refused(sql, message string) (call string) {
	r.t.Helper()
	rows, err := r.Query(sql)
	failure, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || failure.Code != archivedCode || !strings.Contains(failure.Message, message) {
		r.t.Fatalf("%s\ngot %.100q, %v; want %q", sql, rows, err, message)
	}
	_, call, _ = strings.Cut(failure.Hint, ": ")
	return call
}

// notices returns those of a statement.
func (r remote) notices(sql string) (all string) {
	r.t.Helper()
	cfg := r.Conn.Config().Config.Copy()
	cfg.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { all += n.Message + "\n" }
	conn, err := pgconn.ConnectConfig(r.t.Context(), cfg)
	r.Check(err)
	defer conn.Close(r.t.Context())
	r.Check(conn.Exec(r.t.Context(), sql).Close())
	return all
}

func (f *fixture) hasClass(classes *s3test.Classes, path, want string) {
	f.t.Helper()
	if got := classes.Of("data/" + path); !slices.Equal(got, []string{want}) {
		f.t.Errorf("%s is in %s, want %s", path, got, want)
	}
}

// await only turns a hang into a failure.
func (f *fixture) await(what string, done func() bool) {
	f.t.Helper()
	for limit := time.Now().Add(time.Minute); !done(); time.Sleep(100 * time.Millisecond) {
		if time.Now().After(limit) {
			f.t.Fatalf("waited in vain for %s", what)
		}
	}
}
