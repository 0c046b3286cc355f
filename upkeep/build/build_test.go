package build

import (
	"context"
	"fmt"
	"os"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

func TestCreateAndRebuild(t *testing.T) {
	f := newFixture(t)
	f.write("a.parquet", "SELECT (i % 500)::INT AS k, 'a' || i AS v FROM range(2000) r(i)")
	f.write("b.parquet", "SELECT NULL::INT AS k, 'b' || i AS v FROM range(10) r(i)")
	f.must(f.Create(t.Context(), f.request(f.job(), []int{0}, []int{1}, 0)))
	ix := f.status("ix").Snapshot
	if ix.Buckets != 4 || len(ix.Files) <= ix.Buckets {
		t.Fatalf("%d buckets, %d files", ix.Buckets, len(ix.Files))
	}
	f.checkLayout(ix)
	f.wantSame("FROM "+read(ix.Files...),
		"SELECT (i % 500)::INT, 'a' || i, 0, i FROM range(2000) r(i) UNION ALL SELECT NULL, 'b' || i, 1, i FROM range(10) r(i)")
	for i, file := range ix.Files {
		if !strings.HasSuffix(file.Path, fmt.Sprintf("_%05d.parquet", file.Bucket)) {
			t.Errorf("bucket %d has %s", file.Bucket, file.Path)
		}
		if i > 0 && ix.Files[i-1].Bucket == file.Bucket && types.Compare(ix.Files[i-1].Stats[0].Max, file.Stats[0].Min) >= 0 {
			t.Errorf("%s overlaps the file before it", file.Key)
		}
	}

	f.write("a.parquet", "SELECT 5000000000 AS k, 'wide' AS v")
	f.refresh(Full, true)
	f.wantSame("FROM "+read(f.status("ix").Snapshot.Files...),
		"SELECT 5000000000, 'wide', 2, 0::BIGINT UNION ALL SELECT NULL, 'b' || i, 3, i FROM range(10) r(i)")
}

func TestEmptyTableKeepsItsBucketCount(t *testing.T) {
	f := newFixture(t)
	f.write("a.parquet", "SELECT 1 AS k LIMIT 0")
	f.must(f.Create(t.Context(), f.request(f.job(), []int{0}, nil, 7)))
	f.refresh(Full, true)
	if ix := f.status("ix").Snapshot; len(ix.Files) != 0 || len(ix.Sources) != 1 || ix.Buckets != 7 {
		t.Errorf("got %+v", ix)
	}
}

func TestColumnsNamedLikeLineage(t *testing.T) {
	f := newFixture(t)
	f.write("a.parquet", `SELECT 'x' AS _dowser_row, 'y' AS "_DOWSER_FILE", 'z' AS "a.b ""c"""`)
	f.must(f.Create(t.Context(), f.request(f.job(), []int{2, 0}, []int{1}, 3)))
	f.wantSame("SELECT *, _dowser_file FROM "+read(f.status("ix").Snapshot.Files...), "SELECT 'z', 'x', 'y', 0, 0::BIGINT, 0")
}

func TestBadRequests(t *testing.T) {
	f := newFixture(t)
	f.write("a.parquet", "SELECT 1 AS k, [1] AS list")
	for name, c := range map[string]struct {
		Request
		want types.Code
	}{
		"no key":       {f.request(f.job(), nil, nil, 0), types.InvalidParameterValue},
		"key twice":    {f.request(f.job(), []int{0, 0}, nil, 0), types.DuplicateColumn},
		"key included": {f.request(f.job(), []int{0}, []int{0}, 0), types.DuplicateColumn},
		"nested key":   {f.request(f.job(), []int{1}, nil, 0), types.FeatureNotSupported},
		"few buckets":  {f.request(f.job(), []int{0}, nil, -1), types.InvalidParameterValue},
		"many buckets": {f.request(f.job(), []int{0}, nil, MaxBuckets+1), types.InvalidParameterValue},
	} {
		if err := f.Create(t.Context(), c.Request); types.CodeOf(err) != c.want {
			t.Errorf("%s: got %v, want %s", name, err, c.want)
		}
	}
}

func TestInterruptedBuildLeavesNothing(t *testing.T) {
	for _, want := range []types.Code{types.QueryCanceled, types.SerializationFailure} {
		f := newFixture(t)
		f.write("a.parquet", "SELECT i AS k FROM range(10000) r(i)")
		ctx, cancel := context.WithCancel(t.Context())
		job := Job{Table: f.job().Table}
		job.Progress = func(message string) {
			switch {
			case !strings.Contains(message, "%"):
			case want == types.QueryCanceled:
				cancel()
			default:
				f.write("a.parquet", "SELECT 1 AS k")
			}
		}
		err := f.Create(ctx, f.request(job, []int{0}, nil, 0))
		cancel()
		if left, _ := f.store.List(t.Context(), ""); types.CodeOf(err) != want || len(left) > 0 {
			t.Errorf("got %v and files %v, want %s and none", err, left, want)
		}
	}
}

func TestFilesHaveSmallIndexedPages(t *testing.T) {
	f := newFixture(t)
	f.sizes = defaultSizes
	f.write("a.parquet", "SELECT i // 3 AS k, md5(i::VARCHAR) AS v, hash(i) % 5 = 0 AS b, sin(i) AS d FROM range(100000) r(i)")
	f.must(f.Create(t.Context(), f.request(f.job(), []int{0}, []int{1, 2, 3}, 0)))
	for _, g := range f.open(f.status("ix").Snapshot.Files[0]).RowGroups() {
		if sorting := g.SortingColumns(); len(sorting) != 1 || sorting[0].Path()[0] != "k" || sorting[0].NullsFirst() {
			t.Errorf("sorted by %v", sorting)
		}
		if bounds, err := g.ColumnChunks()[0].ColumnIndex(); err != nil || !bounds.IsAscending() {
			t.Errorf("the key's pages are not ascending: %v", err)
		}
		for _, chunk := range g.ColumnChunks() {
			pages, err := chunk.OffsetIndex()
			f.must(err)
			for p := range pages.NumPages() {
				if size := pages.CompressedPageSize(p); size > 2*pageBytes {
					t.Fatalf("column %d has a page of %d bytes", chunk.Column(), size)
				}
			}
		}
	}
}

func (f *fixture) open(file *index.File) *parquet.File {
	in, err := os.Open(file.Path)
	f.must(err)
	f.Cleanup(func() { in.Close() })
	opened, err := parquet.OpenFile(in, file.Bytes)
	f.must(err)
	return opened
}
