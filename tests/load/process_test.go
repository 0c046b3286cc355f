package load

import (
	"bufio"
	"errors"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strconv"
	"sync"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/exec/duckdb"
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

// buildFolder is made when a test first needs the binary.
var buildFolder string

var binary = sync.OnceValue(func() string {
	buildFolder = must(os.MkdirTemp("", "dowser-load-"))
	path := filepath.Join(buildFolder, "dowser")
	if output, err := exec.Command("go", "build", "-ldflags=-s", "-o", path, "../../cmd/dowser").CombinedOutput(); err != nil {
		panic(string(output))
	}
	return path
})

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(buildFolder)
}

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

// process is a running `dowser serve`.
type process struct {
	*exec.Cmd
	t   *testing.T
	url string
}

var portLine = regexp.MustCompile(`psql .* -p (\d+)`)

func serve(t *testing.T, lake string, flags ...string) *process {
	p := &process{t: t, Cmd: exec.Command(binary(), append([]string{"serve", lake, "--listen", "127.0.0.1:0"}, flags...)...)}
	p.Env, p.Stderr = []string{"DOWSER_PASSWORD=secret", "XDG_STATE_HOME=" + t.TempDir()}, t.Output()
	output := bufio.NewScanner(must(p.StdoutPipe()))
	must(0, p.Start())
	t.Cleanup(func() { _, _ = p.Process.Kill(), p.Wait() })
	for output.Scan() {
		if port := portLine.FindStringSubmatch(output.Text()); port != nil {
			p.url = "postgres://dowser:secret@127.0.0.1:" + port[1] + "/lake?sslmode=disable"
			return p
		}
	}
	t.Fatal("the server did not start")
	return nil
}

func (p *process) connect() *pgx.Conn {
	conn := must(pgx.Connect(p.t.Context(), p.url))
	p.t.Cleanup(func() { _ = conn.PgConn().Conn().Close() })
	return conn
}

func needsProc(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("the server is measured through Linux's /proc")
	}
}

// megabytes returns a figure of the process's status: VmRSS is resident memory, and VmHWM its peak.
func (p *process) megabytes(name string) int {
	status := must(os.ReadFile(fmt.Sprintf("/proc/%d/status", p.Process.Pid)))
	return must(strconv.Atoi(string(regexp.MustCompile(name + `:\s*(\d+) kB`).FindSubmatch(status)[1]))) >> 10
}

func (p *process) openFiles() int {
	return len(must(os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.Process.Pid))))
}
