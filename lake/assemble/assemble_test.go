package assemble

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/lake/cache"
	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/types"
)

func must[T any](v T, err error) T {
	if err != nil {
		panic(err)
	}
	return v
}

// fixture serves one local file as a remote object, and records the reads.
type fixture struct {
	t         *testing.T
	engine    *duckdb.Engine
	assembler *Assembler
	path      string
	data      []byte
	failure   error

	mu    sync.Mutex
	reads []extent
}

func newFixture(t *testing.T, cacheSize int64) *fixture {
	c := cache.New(t.TempDir(), cacheSize)
	f := &fixture{t: t, engine: must(duckdb.Open(duckdb.Options{Threads: 1})), assembler: New(c)}
	t.Cleanup(func() { f.engine.Close(); _ = c.Close() })
	return f
}

func (f *fixture) serve(path string) { f.path, f.data = path, must(os.ReadFile(path)) }

// write serves the rows of a query, as DuckDB writes them.
func (f *fixture) write(query, options string) {
	path := filepath.Join(f.t.TempDir(), "made.parquet")
	if err := f.engine.Exec(f.t.Context(), fmt.Sprintf("COPY (%s) TO '%s' (%s)", query, path, options)); err != nil {
		f.t.Fatal(err)
	}
	f.serve(path)
}

func (f *fixture) object() Object {
	return Object{Key: f.path, Size: int64(len(f.data)), Read: func(_ context.Context, p []byte, offset int64) error {
		f.mu.Lock()
		defer f.mu.Unlock()
		f.reads = append(f.reads, extent{offset, offset + int64(copy(p, f.data[offset:]))})
		return f.failure
	}}
}

func (f *fixture) outline() (*Outline, error) {
	return f.assembler.Outline(f.path, func() (End, error) { return ReadEnd(f.t.Context(), f.assembler.cache, f.object()) })
}

// copy returns a copy, and leaves in reads those that it took.
func (f *fixture) copy(columns, groups []int) (Copies, error) {
	part := Part{Object: f.object(), Footer: must(f.outline()).Footer, Columns: columns, Groups: groups}
	f.reads = nil
	return f.assembler.Copy(f.t.Context(), []Part{part}, func(_ int, err error) error { return err })
}

// rows returns some columns, as text, of the rows of a file whose numbers pass a test.
func (f *fixture) rows(path string, width int, columns []int, test string) (string, error) {
	names, values := make([]string, width), []string{"'row'"}
	for i := range names {
		names[i] = fmt.Sprint("f", i)
	}
	for _, place := range columns {
		values = append(values, names[place], "typeof("+names[place]+")")
	}
	rows, err := f.engine.Query(f.t.Context(), duckdb.Query{SQL: fmt.Sprintf(
		"SELECT count(*) || ' ' || coalesce(md5(string_agg(row(%s)::VARCHAR, ';' ORDER BY file_row_number)), '') FROM read_parquet('%s') AS f(%s) WHERE %s",
		strings.Join(values, ", "), path, strings.Join(names, ", "), test)})
	if err != nil {
		return "", err
	}
	table, err := types.Collect(rows, 1)
	if err != nil {
		return "", err
	}
	return table[0][0].Str(), nil
}

// compare checks a copy against DuckDB's reading of the original, and reports whether that can be read.
func (f *fixture) compare(columns, groups []int) bool {
	f.t.Helper()
	o, test := must(f.outline()), "false"
	for _, g := range groups {
		test += fmt.Sprintf(" OR file_row_number BETWEEN %d AND %d", o.Groups[g].FirstRow, o.Groups[g].FirstRow+o.Groups[g].Rows-1)
	}
	want, wantErr := f.rows(f.path, len(o.columns), columns, test)
	copies, err := f.copy(columns, groups)
	if err != nil {
		f.t.Fatalf("%s, columns %v of groups %v: %v", f.path, columns, groups, err)
	}
	defer copies.Release()
	if got, err := f.rows(copies[0].Path, len(o.columns), columns, "true"); got != want || (err == nil) != (wantErr == nil) {
		f.t.Errorf("%s, columns %v of groups %v: got %q, %v; want %q, %v", f.path, columns, groups, got, err, want, wantErr)
	}
	return wantErr == nil
}

func upTo(n int) (all []int) {
	for i := range n {
		all = append(all, i)
	}
	return all
}

func TestCopiesOfPublicFilesReadAsTheOriginals(t *testing.T) {
	paths := must(filepath.Glob(filepath.Join(formattest.Unpack(t, "parquet"), "*.parquet")))
	f, random, readable := newFixture(t, 0), rand.New(rand.NewPCG(1, 2)), 0
	for _, path := range paths {
		f.serve(path)
		o, err := f.outline()
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		columns, groups := upTo(len(o.columns)), upTo(len(o.Groups))
		if f.compare(columns, groups) {
			readable++
		}
		f.compare(nil, groups[len(groups)-1:])
		for range min(len(columns)-1, 3) {
			f.compare(slices.DeleteFunc(slices.Clone(columns), func(int) bool { return random.IntN(2) == 0 }), groups[random.IntN(len(groups)):])
		}
	}
	if readable < 20 {
		t.Fatalf("DuckDB read only %d of %d files", readable, len(paths))
	}
}

const mixed = `SELECT i, md5(i::VARCHAR) AS wide, 'w' || i % 7 AS coded, [i, NULL] AS list, {a: i, b: MAP {i: [i]}} AS deep,
	CASE WHEN i % 3 = 0 THEN i END AS holes FROM range(20480) r(i)`

func TestCopiesOfSomeRowGroups(t *testing.T) {
	f := newFixture(t, 0)
	for _, version := range []string{"V1", "V2"} {
		f.write(mixed, "ROW_GROUP_SIZE 4096, PARQUET_VERSION "+version)
		for _, columns := range [][]int{{0}, {2, 4}, {1, 3, 5}, nil} {
			if !f.compare(columns, []int{1, 2, 4}) {
				t.Fatal("DuckDB cannot read its own file")
			}
		}
	}
}

// Another reader must take the copy too, and what is not known must stay so.
func TestCopyIsCompleteAndKeepsStatistics(t *testing.T) {
	f := newFixture(t, 0)
	f.write(mixed, "ROW_GROUP_SIZE 4096")
	original, path := must(f.outline()), must(f.copy([]int{2, 5}, []int{3}))[0].Path
	if _, err := f.rows(path, 6, nil, "f0 > 0"); err == nil {
		t.Error("a stub passed for its column")
	}
	f.serve(path)
	file := must(parquet.OpenFile(bytes.NewReader(f.data), int64(len(f.data))))
	if n, _ := file.RowGroups()[0].Rows().ReadRows(make([]parquet.Row, 5000)); n != 4096 {
		t.Errorf("parquet-go read %d rows", n)
	}
	for _, place := range []int{2, 5} {
		if got, want := fmt.Sprint(must(f.outline()).Stats[0][place]), fmt.Sprint(original.Stats[3][place]); got != want {
			t.Errorf("column %d: got %s, want %s", place, got, want)
		}
	}
}

func TestChunksAreFetchedOnceAndTogether(t *testing.T) {
	f := newFixture(t, 0)
	f.write(mixed, "ROW_GROUP_SIZE 4096, COMPRESSION uncompressed")
	o := must(f.outline())
	if len(f.reads) != 1 {
		t.Fatalf("the footer took the reads %v", f.reads)
	}
	expect := func(columns []int, want ...extent) {
		t.Helper()
		must(f.copy(columns, []int{1})).Release()
		slices.SortFunc(f.reads, func(a, b extent) int { return int(a.start - b.start) })
		if !slices.Equal(f.reads, want) {
			t.Errorf("columns %v: read %v, want %v", columns, f.reads, want)
		}
	}
	chunks := o.Groups[1].chunks
	expect([]int{0, 2, 3}, chunks[0].extent, extent{chunks[2].start, chunks[3].end})
	expect([]int{0, 2, 3})
	expect([]int{0, 1, 2}, chunks[1].extent)
	expect(nil)

	f.assembler = New(f.assembler.cache)
	if f.reads = nil; must(f.outline()) == o || f.reads != nil {
		t.Errorf("a cached footer took the reads %v", f.reads)
	}
}

func TestLongChunksAndFooters(t *testing.T) {
	f := newFixture(t, 0)
	f.write("SELECT i, repeat(md5(i::VARCHAR), 30) AS s FROM range(20000) r(i)", "COMPRESSION uncompressed, KV_METADATA {pad: repeat('x', 50000)}")
	if must(f.outline()); len(f.reads) != 2 {
		t.Errorf("the footer took the reads %v", f.reads)
	}
	if !f.compare([]int{1}, []int{0}) || len(f.reads) != 3 {
		t.Errorf("a chunk of 19 MB took the reads %v", f.reads)
	}
}

// Old versions of parquet-mr state a size that is short by the header of the dictionary page.
func TestUnderstatedChunk(t *testing.T) {
	f := newFixture(t, 0)
	f.write("SELECT 'w' || i % 7 AS coded, i FROM range(5000) r(i)", "FORMAT parquet")
	c := &must(f.outline()).Groups[0].chunks[0]
	meta := recordOf(c.meta)
	c.extent = extentOf(meta.with(i64(metaBytes, meta.int(metaBytes)-13)), int64(len(f.data)))
	f.compare([]int{0}, []int{0})

	c.end -= slack
	if _, err := f.copy([]int{0, 1}, []int{0}); types.CodeOf(err) != types.DataCorrupted || !strings.Contains(err.Error(), `"coded"`) {
		t.Errorf("a chunk that ends within a page gave %v", err)
	}
}

func TestFailuresLeaveNoCopy(t *testing.T) {
	f := newFixture(t, 200<<10)
	f.write(mixed, "ROW_GROUP_SIZE 4096, COMPRESSION uncompressed")
	if _, err := f.copy([]int{1}, upTo(5)); types.CodeOf(err) != types.ConfigurationLimitExceeded || f.reads != nil {
		t.Errorf("more than the cache holds gave %v, after the reads %v", err, f.reads)
	}
	f.failure = errors.New("the store failed")
	if _, err := f.copy([]int{0}, upTo(5)); !errors.Is(err, f.failure) {
		t.Errorf("got %v", err)
	}
	f.failure = nil
	f.compare([]int{0}, upTo(5))
	if !f.assembler.window.TryAcquire(windowBytes) {
		t.Error("some of the window was not given back")
	}
}

// Whatever byte is damaged, there is an error or a copy, and never a panic or a hang.
func TestDamagedFiles(t *testing.T) {
	f := newFixture(t, 0)
	f.write("SELECT i, [i] AS list, 'w' || i % 2 AS coded FROM range(40) r(i)", "COMPRESSION uncompressed")
	sound, refused := f.data, 0
	for at := range sound {
		f.path, f.data = fmt.Sprint(at), slices.Clone(sound)
		f.data[at] ^= 1 << (at % 8)
		o, err := f.outline()
		if err == nil {
			_, err = f.copy(upTo(len(o.columns)), upTo(len(o.Groups)))
		}
		if types.CodeOf(err) == types.InternalError {
			t.Errorf("byte %d: %v", at, err)
		} else if err != nil {
			refused++
		}
	}
	if refused == 0 {
		t.Error("no damage was refused")
	}
}
