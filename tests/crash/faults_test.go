//go:build integration

package crash

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/server"
)

// operation is a statement whose storage calls are failed in turn.
type operation struct {
	name, sql string
	// prepare starts from an index that has two versions, and dead rows.
	prepare func(*bench)
}

// removesFiles reports whether the statement's success promises that no retired file is left.
func (op operation) removesFiles() bool {
	return op.sql == call("purge", "ix") || op.sql == call("vacuum", "ix")
}

var operations = []operation{
	{"create", createIndex("ix", "a", "manual"), func(b *bench) { check(b.t, os.RemoveAll(b.table.indexFolder())) }},
	{"full refresh", callIn("full", "refresh", "ix"), (*bench).changeTable},
	{"incremental refresh", callIn("incremental", "refresh", "ix"), (*bench).changeTable},
	{"quick refresh", callIn("quick", "refresh", "ix"), (*bench).changeTable},
	{"full optimize", callIn("full", "optimize", "ix"), nil},
	{"quick optimize", callIn("quick", "optimize", "ix"), nil},
	{"drop", "DROP INDEX ix", nil},
	{"restore", call("restore", "ix"), (*bench).drop},
	{"vacuum", call("vacuum", "ix"), func(b *bench) { b.actor.exec("REINDEX INDEX ix") }},
	{"vacuum after a drop", call("vacuum", "ix"), (*bench).drop},
	{"cancel", call("cancel", "ix"), (*bench).leaveRefreshing},
	{"alter", "ALTER INDEX ix SET (refresh = 'auto')", nil},
	{"purge", call("purge", "ix"), (*bench).changeTable},
	{"purge after a drop", call("purge", "ix"), (*bench).drop},
	{"verify", call("verify", "ix"), nil},
	{"query", queries("a")[0].sql(), nil},
}

// bench is a server whose index store fails on demand.
type bench struct {
	t             *testing.T
	table         *table
	store         *faultyStore
	actor, reader client
	// janitor has a server of its own, with a retention too short for any query.
	janitor client
	// saved is a copy of the indexes as every trial finds them.
	saved string
	// before and after are what the server shows without the operation, and with it.
	before, after string
}

func TestFailingStorage(t *testing.T) {
	for i, op := range operations {
		t.Run(op.name, func(t *testing.T) {
			// The short version samples the operations, and their calls.
			if i%sized(3, 1) != 0 {
				t.Skip("needs -full")
			}
			t.Parallel()
			b, rng := newBench(t, op), random(i)
			stride := sized(5, 1)
			for _, f := range faults {
				trials := 0
				for n := 1 + rng.IntN(stride); b.trial(op, f, n); n += stride {
					trials++
				}
				t.Logf("%s: %d trials", f.name, trials)
				if trials == 0 && (f.counts(reading) || *full && b.before != b.after) {
					t.Errorf("%s: the statement made no call that could fail", f.name)
				}
			}
			t.Logf("%d right answers", b.table.right.Load())
		})
	}
}

func newBench(t *testing.T, op operation) *bench {
	b := &bench{t: t, table: newTable(t, 3, 100), saved: filepath.Join(t.TempDir(), "saved")}
	b.store = &faultyStore{store: lake.NewDisk(b.table.indexFolder())}
	addr := b.serve(time.Hour)
	b.actor, b.reader, b.janitor = b.connect(addr), b.connect(addr), b.connect(b.serve(time.Nanosecond))
	if op.sql == call("vacuum", "ix") {
		b.actor = b.janitor
	}
	b.actor.exec(createIndex("ix", "a", "manual"))
	b.table.put(1)
	b.actor.exec(callIn("incremental", "refresh", "ix"))
	if op.prepare != nil {
		op.prepare(b)
	}
	copyFolder(b.table.indexFolder(), b.saved)
	b.before = b.show()
	b.actor.exec(op.sql)
	b.after = b.show()
	return b
}

// serve starts a server that renews no lease and starts no job, so every storage call is a statement's.
func (b *bench) serve(retention time.Duration) string {
	srv := must(server.Start(server.Config{
		Lake: b.table.site.Root, State: b.t.TempDir(), Threads: 1, Lease: time.Hour, Settle: time.Hour, Retention: retention,
		WrapStore: func(lake.Store) lake.Store { return b.store },
	}))
	b.t.Cleanup(func() { check(b.t, srv.Close()) })
	return srv.Addr()
}

func (b *bench) connect(addr string) client {
	conn := must(pgx.Connect(b.t.Context(), "postgres://test@"+addr+"/lake?sslmode=disable"))
	b.t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return newClient(b.t, conn)
}

func copyFolder(from, to string) {
	must(0, os.RemoveAll(to))
	if _, err := os.Stat(from); err == nil {
		must(0, os.CopyFS(to, os.DirFS(from)))
	}
}

func (b *bench) drop() { b.actor.exec("DROP INDEX ix") }

func (b *bench) changeTable() {
	b.table.remove(2)
	b.table.put(3)
}

// leaveRefreshing leaves the indexes as they are in the midst of a refresh, whose writer then seems to hang.
func (b *bench) leaveRefreshing() {
	b.store.arm(fault{errno: syscall.EIO, writesOnly: true}, 6, func() { copyFolder(b.table.indexFolder(), b.saved) })
	_, _ = b.actor.try("REINDEX INDEX ix")
	b.store.heal()
	copyFolder(b.saved, b.table.indexFolder())
	if state := b.actor.state("ix"); state != "REFRESHING" {
		b.t.Fatalf("the index is %s", state)
	}
}

// show returns what a user sees of the index.
func (b *bench) show() string {
	return b.reader.exec("SELECT state, refresh, files, rows, appended_files, deleted_files, problem FROM dowser.indexes")
}

// trial fails the nth call of an operation, and reports whether there is one.
func (b *bench) trial(op operation, f fault, n int) bool {
	copyFolder(b.saved, b.table.indexFolder())
	var midway error
	b.store.arm(f, n, func() { midway = b.table.check(b.reader, queries("a")[0]) })
	_, failure := b.actor.try(op.sql)
	struck := b.store.pause()
	if struck == "" {
		check(b.t, failure)
		return false
	}
	if f.lasting {
		midway = cmp.Or(midway, b.table.check(b.reader, queries("a")[1]))
	}
	b.store.heal()
	if err := cmp.Or(midway, f.judge(op, failure), b.recover(op, f, failure)); err != nil {
		b.t.Errorf("%s, at call %d (%s), with the outcome %v:\n%v", f.name, n, struck, failure, err)
	}
	return true
}

// judge checks that an operation's failure names its cause.
func (f fault) judge(op operation, failure error) error {
	want := "58030"
	if f.errno == syscall.ENOSPC {
		want = "53100"
	}
	switch {
	case failure == nil:
		return nil
	case op.name == "query" && codeOf(failure) == "40001":
		return nil // Its files could not be checked once its rows were on their way.
	case op.name == "query":
		return fmt.Errorf("a query can do without indexes: %w", failure)
	case codeOf(failure) != want || !strings.Contains(failure.Error(), f.errno.Error()):
		return fmt.Errorf("want %s and %q", want, f.errno.Error())
	}
	return nil
}

// recover checks the state that a trial has left, and that healthy storage can go on from it.
func (b *bench) recover(op operation, f fault, failure error) error {
	state := b.show()
	switch {
	case strings.HasPrefix(state, "VACUUMING") && failure != nil:
		state = b.before // The index has gone for good, and the next vacuum takes its files.
	case (f.lasting || op.name == "cancel") && state != b.before && underWay(b.table.indexFolder()):
		// The rollback itself has failed.
		expireLeases(b.table.indexFolder())
		state = b.show()
	}
	if allowed := []string{b.after, b.before}; !slices.Contains(allowed, state) || failure == nil && state != b.after {
		return fmt.Errorf("the state is %q; it was %q and should become %q", state, b.before, b.after)
	}
	if failure != nil && state == b.before {
		if _, failure = b.actor.try(op.sql); failure != nil {
			return fmt.Errorf("trying again: %w", failure)
		}
		if state = b.show(); state != b.after {
			return fmt.Errorf("trying again gave %q, not %q", state, b.after)
		}
	}
	if failure == nil && op.removesFiles() {
		if err := checkOnlyNewest(b.table.indexFolder(), "ACTIVE", "DELETED"); err != nil {
			return fmt.Errorf("after it reported success: %w", err)
		}
	}
	if err := b.table.check(b.reader, queries("a")[0]); err != nil || state == "" {
		return err
	}
	if strings.HasPrefix(state, "ACTIVE") {
		if err := b.reader.uses("ix", queries("a")[0]); err != nil {
			return err
		}
	}
	if _, err := b.janitor.try(call("vacuum", "ix")); err != nil {
		return fmt.Errorf("vacuuming: %w", err)
	}
	return checkNoOrphans(b.table.indexFolder())
}
