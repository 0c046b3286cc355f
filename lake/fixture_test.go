package lake

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/types"
)

type (
	order struct {
		ID   int32  `parquet:"id"`
		Note string `parquet:"note"`
	}
	city struct {
		Name string `parquet:"name"`
	}
)

func encode[T any](rows ...T) []byte {
	var buf bytes.Buffer
	if err := parquet.Write(&buf, rows); err != nil {
		panic(err)
	}
	return buf.Bytes()
}

var (
	orders = encode(order{1, "a"}, order{5, "b"})
	cities = encode(city{"Oslo"})
)

type files map[string][]byte

// fixture is a lake in a temporary folder named "sea".
type fixture struct {
	*testing.T
	*Lake
	dir string
}

func newFixture(t *testing.T, content files) *fixture { return watchedBy(t, newWatcher, content) }

func watchedBy(t *testing.T, newWatcher func() *watcher, content files) *fixture {
	f := &fixture{T: t, dir: filepath.Join(t.TempDir(), "sea")}
	f.must(os.Mkdir(f.dir, 0o777))
	for name, data := range content {
		f.write(name, data)
	}
	var err error
	f.Lake, err = open(f.dir, Options{}, newWatcher)
	f.must(err)
	t.Cleanup(func() { f.must(f.Close()) })
	return f
}

// reopen opens the lake again, with options.
func (f *fixture) reopen(opts Options) {
	f.Helper()
	f.must(f.Close())
	reopened, err := Open(f.dir, opts)
	f.must(err)
	f.Lake = reopened
}

func (f *fixture) must(err error) {
	f.Helper()
	if err != nil {
		f.Fatal(err)
	}
}

func (f *fixture) at(name string) string { return filepath.Join(f.dir, name) }

func (f *fixture) write(name string, data []byte) {
	f.Helper()
	f.must(os.MkdirAll(filepath.Dir(f.at(name)), 0o777))
	f.must(os.WriteFile(f.at(name), data, 0o666))
}

func (f *fixture) table(name string) *Snapshot {
	f.Helper()
	s, err := f.Snapshot(f.Context(), TableName{DefaultSchema, name})
	f.must(err)
	return s
}

func (f *fixture) equal(got, want string) {
	f.Helper()
	if got != want {
		f.Errorf("got  %s\nwant %s", got, want)
	}
}

func (f *fixture) wantFiles(table, want string) {
	f.Helper()
	var paths []string
	for _, file := range f.table(table).Files {
		paths = append(paths, file.Path)
	}
	f.equal(strings.Join(paths, " "), want)
}

func (f *fixture) wantError(table string, code types.Code, mentions ...string) {
	f.Helper()
	_, err := f.Snapshot(f.Context(), TableName{DefaultSchema, table})
	if types.CodeOf(err) != code {
		f.Fatalf("got %v, want SQLSTATE %s", err, code)
	}
	for _, text := range mentions {
		if !strings.Contains(err.Error(), text) {
			f.Errorf("%q does not mention %q", err, text)
		}
	}
}

// wantProblems compares the table, path and SQLSTATE of each problem.
func (f *fixture) wantProblems(want string) {
	f.Helper()
	problems, err := f.Problems(f.Context())
	f.must(err)
	var got []string
	for _, p := range problems {
		got = append(got, p.Table.Name+":"+p.Path+":"+string(p.Code))
	}
	f.equal(strings.Join(got, " "), want)
}
