//go:build integration

package load

import (
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/tests/harness"
)

// largeResult is far more than the buffers between server and client hold.
const largeResult = "SELECT repeat('x', 1000) FROM generate_series(1, 50000)"

// signalAmidAResult sends SIGTERM, and returns once the server has ended an idle connection.
func signalAmidAResult(t *testing.T, p *harness.Process) pgx.Rows {
	idle, rows := p.Connect(), must(p.Connect().Query(t.Context(), largeResult))
	if !rows.Next() {
		t.Fatal(rows.Err())
	}
	p.Signal(syscall.SIGTERM)
	if _, err := idle.PgConn().ReceiveMessage(t.Context()); codeOf(err) != "57P01" {
		t.Errorf("the idle client got %v", err)
	}
	return rows
}

func TestSIGTERMDrains(t *testing.T) {
	p := harness.Serve(t, t.TempDir(), "--drain-timeout", "1h")
	rows := signalAmidAResult(t, p)
	if _, err := pgx.Connect(t.Context(), p.URL()); err == nil {
		t.Error("a new client got in")
	}
	if rows.Close(); rows.Err() != nil || rows.CommandTag().RowsAffected() != 50000 {
		t.Errorf("got %s, %v", rows.CommandTag(), rows.Err())
	}
	if err := p.Wait(); err != nil {
		t.Error(err)
	}
}

func TestASecondSignalStopsAtOnceAndTheNextServerCleansUp(t *testing.T) {
	lake, state := t.TempDir(), t.TempDir()
	spillFolders := func() []os.DirEntry {
		entries := must(os.ReadDir(state))
		return slices.DeleteFunc(entries, func(e os.DirEntry) bool { return !strings.Contains(e.Name(), "spill") })
	}
	harness.Serve(t, lake, "--state", state)
	living := spillFolders()[0].Name()

	p := harness.Serve(t, lake, "--state", state, "--drain-timeout", "1h")
	signalAmidAResult(t, p)
	p.Signal(syscall.SIGTERM)
	if err := p.Wait(); err == nil || len(spillFolders()) != 2 {
		t.Fatalf("the server ended with %v, and left %v", err, spillFolders())
	}

	p = harness.Serve(t, lake, "--state", state)
	p.Connect()
	p.Stop()
	if left := spillFolders(); len(left) != 1 || left[0].Name() != living {
		t.Errorf("got %v, want only %s", left, living)
	}
}
