//go:build integration

package load

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"runtime"
	"strconv"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/tests/harness"
)

var full = flag.Bool("full", false, "run at full size, which takes some minutes")

// sized returns the size that this run asks for.
func sized[T any](small, large T) T {
	if *full {
		return large
	}
	return small
}

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

func codeOf(err error) string {
	if told, ok := errors.AsType[*pgconn.PgError](err); ok {
		return told.Code
	}
	return fmt.Sprint(err)
}

func TestMain(m *testing.M) { harness.Main(m) }

// makeLake writes each DuckDB query's rows as a table.
func makeLake(t testing.TB, tables map[string]string) string {
	lake := t.TempDir()
	writer := must(duckdb.Open(duckdb.Options{}))
	defer writer.Close()
	for name, query := range tables {
		must(0, writer.Exec(t.Context(), fmt.Sprintf("COPY (%s) TO '%s/%s.parquet'", query, lake, name)))
	}
	return lake
}

func needsProc(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the server is measured through Linux's /proc")
	}
}

// megabytes returns a figure of the process's status: VmRSS is resident memory, and VmHWM its peak.
func megabytes(p *harness.Process, name string) int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid)))
	return must(strconv.Atoi(string(regexp.MustCompile(name + `:\s*(\d+) kB`).FindSubmatch(status)[1]))) >> 10
}

func openFiles(p *harness.Process) int {
	return len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.Process.Pid))))
}
