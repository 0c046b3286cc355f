package s3

import (
	"bytes"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/cache"
	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/tests/s3test"
	"github.com/dowser/dowser/types"
)

func encode[T any](row T) []byte {
	var data bytes.Buffer
	if err := parquet.Write(&data, []T{row}); err != nil {
		panic(err)
	}
	return data.Bytes()
}

var orders, cities = encode(struct{ ID int32 }{1}), encode(struct{ Name string }{"Oslo"})

type served struct {
	fixture
	*lake.Lake
	bucket *s3test.Bucket
}

func serve(t *testing.T, bucket *s3test.Bucket, root string, opts lake.Options) served {
	t.Helper()
	client := new(Client)
	opts.OpenBucket = func(url string) (lake.Bucket, error) { return client.Open(url) }
	opts.Cache = cache.New(t.TempDir(), 0)
	l, err := lake.Open(root, opts)
	s := served{fixture{T: t}, l, bucket}
	s.must(err)
	t.Cleanup(func() { s.must(l.Close()); s.must(opts.Cache.Close()) })
	return s
}

func public(name string) lake.TableName {
	return lake.TableName{Schema: lake.DefaultSchema, Name: name}
}

// describe tells of a table's format, version, files and rows, or of why it cannot be read.
func (s served) describe(name lake.TableName) string {
	table, err := s.Snapshot(s.Context(), name)
	if err != nil {
		return string(types.CodeOf(err))
	}
	text := table.Format + table.Version
	for _, f := range table.Files {
		text += fmt.Sprintf(" %s:%d", f.Path, f.Live())
	}
	return text
}

func (s served) has(name, want string) {
	s.Helper()
	if got := s.describe(public(name)); got != want {
		s.Errorf("table %s is %q, want %q", name, got, want)
	}
}

func (s served) all() (tables []string) {
	s.Helper()
	names, err := s.Tables(s.Context())
	s.must(err)
	for _, name := range names {
		tables = append(tables, fmt.Sprint(name, " ", s.describe(name)))
	}
	return tables
}

// asks checks the requests that work makes.
func (s served) asks(work func(), want ...string) {
	s.Helper()
	s.bucket.Proxy.Take()
	work()
	var got []string
	for _, r := range s.bucket.Proxy.Take() {
		got = append(got, r.Method+" "+r.Key)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		s.Errorf("requests: %q, want %q", got, want)
	}
}

// shortPages has the store list two keys at a time, so that every folder counts as large.
func shortPages(bucket *s3test.Bucket) s3test.Interceptor {
	return func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if query := r.URL.Query(); query.Has("list-type") {
			query.Set("max-keys", "2")
			r.URL.RawQuery = query.Encode()
			bucket.Sign(r)
		}
		store.ServeHTTP(w, r)
	}
}

func TestDiscoveryIsAsOnDisk(t *testing.T) {
	bucket := s3test.Start(t, *tools)
	partitions := map[string][]byte{"_indexes/a/data/1.parquet": cities}
	for i := range 12 {
		partitions[fmt.Sprintf("day=%d/0.parquet", i)] = orders
	}
	for name, files := range map[string]map[string][]byte{
		"tables": {
			"orders/2024/01/a.parquet": orders, "orders/2024/02/a b+c%.parquet": orders, "orders/_temporary/0.parquet": cities,
			"orders/README": []byte("notes"), "orders/empty.parquet": nil, "orders-old.parquet": orders, "hive/k=1/000000_0": orders,
			"sales/cities/0.parquet": cities, "sales/orders/0.parquet": orders, "sales/more.parquet": cities, "bare/rows": orders,
			"job/_SUCCESS": []byte("{}"), "job/a.parquet": orders, "job/b.parquet": cities, "notes/a.txt": []byte("a"),
			"twice.parquet": orders, "twice/0.parquet": orders, "_indexes/a/data/1.parquet": cities, "people.csv": []byte("a,b\n1,2\n"),
		},
		"partitions": partitions,
	} {
		folder := filepath.Join(t.TempDir(), name)
		for path, data := range files {
			path = filepath.Join(folder, path)
			fixture{T: t}.must(os.MkdirAll(filepath.Dir(path), 0o755))
			fixture{T: t}.must(os.WriteFile(path, data, 0o644))
		}
		sameAsOnDisk(t, bucket, folder)
	}
	one := serve(t, bucket, bucket.URL("tables/orders-old.parquet"), lake.Options{})
	one.asks(func() { one.has("orders-old", "parquet orders-old.parquet:1") }, "GET tables/orders-old.parquet", "HEAD tables/orders-old.parquet")
}

func sameAsOnDisk(t *testing.T, bucket *s3test.Bucket, folder string) {
	t.Helper()
	bucket.Upload(filepath.Base(folder), folder)
	want := serve(t, bucket, folder, lake.Options{}).all()
	for _, pages := range []s3test.Interceptor{shortPages(bucket), nil} {
		bucket.Proxy.Intercept(pages)
		remote := serve(t, bucket, bucket.URL(filepath.Base(folder)), lake.Options{})
		for range 2 {
			if got := remote.all(); !slices.Equal(got, want) || len(want) == 0 {
				t.Errorf("got\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
			}
		}
	}
}

func TestPublicTablesAreAsOnDisk(t *testing.T) {
	bucket := s3test.Start(t, *tools)
	for _, format := range []string{"delta", "iceberg", "hudi"} {
		sameAsOnDisk(t, bucket, formattest.Unpack(t, format))
	}
	for _, c := range []struct {
		format, table string
		requests      []string
	}{
		{"delta", "simple_table", []string{"LIST delta/simple_table/_delta_log/"}},
		{"iceberg", "v2_renames", []string{"LIST iceberg/v2_renames/metadata/"}},
		{"hudi", "cow_v8_hivestyle", []string{"LIST hudi/cow_v8_hivestyle/.hoodie/", "LIST hudi/cow_v8_hivestyle/.hoodie/timeline/"}},
	} {
		for _, root := range []string{c.format, c.format + "/" + c.table} {
			s := serve(t, bucket, bucket.URL(root), lake.Options{})
			first := s.describe(public(c.table))
			s.asks(func() { s.has(c.table, first) }, c.requests...)
		}
	}
}

func TestAStatementListsItsTableAndSeesEveryChange(t *testing.T) {
	bucket := s3test.Start(t, *tools)
	bucket.Put("p/t/0.parquet", orders)
	bucket.Put("p/tt/0.parquet", cities)
	s := serve(t, bucket, bucket.URL("p"), lake.Options{})
	s.asks(func() { s.has("t", "parquet 0.parquet:1") }, "GET p/t/0.parquet", "LIST p/t/")
	before, _ := s.Snapshot(t.Context(), public("t"))
	s.asks(func() {
		now := s.Now()
		_, err := now.Snapshot(t.Context(), lake.TableName{Schema: "ann", Name: "t"})
		s.is(err, lake.ErrNoTable)
		for range 2 {
			if again, err := now.Snapshot(t.Context(), public("t")); again != before {
				t.Errorf("an unchanged table has another snapshot, %v", err)
			}
		}
	}, "LIST p/t/")
	s.asks(func() { _, _ = s.Tables(t.Context()) }, "LIST p/")

	bucket.Put("p/t/1.parquet", orders)
	s.asks(func() { s.has("t", "parquet 0.parquet:1 1.parquet:1") }, "GET p/t/1.parquet", "LIST p/t/")
	bucket.Remove("p/t/1.parquet")
	bucket.Put("p/t/0.parquet", encode(struct{ ID int32 }{2}))
	if after, err := s.Snapshot(t.Context(), public("t")); err != nil || len(after.Files) != 1 || after.Files[0].Identity == before.Files[0].Identity {
		t.Errorf("an overwritten file went unseen: %v", err)
	}
	bucket.Put("p/t/cut.parquet", orders[:len(orders)/2])
	s.has("t", "XX001")
	bucket.Remove("p/t/cut.parquet")
	bucket.Remove("p/t/0.parquet")
	s.has("t", "42P01")
	bucket.Put("p/t.parquet", orders)
	s.has("t", "parquet t.parquet:1")
}

func TestEveryCommitToALogIsSeen(t *testing.T) {
	bucket := s3test.Start(t, *tools)
	const start = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}` + "\n" + `{"metaData":{"id":"a","format":{"provider":"parquet"},"partitionColumns":[],` +
		`"schemaString":"{\"type\":\"struct\",\"fields\":[{\"name\":\"ID\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}}]}"}}` + "\n"
	key := func(version int) string { return fmt.Sprintf("p/t/_delta_log/%020d.json", version) }
	commit := func(version int, actions, file string) {
		bucket.Put("p/t/"+file, orders)
		bucket.Put(key(version), fmt.Appendf(nil, `%s{"add":{"path":%q,"size":%d,"modificationTime":1,"partitionValues":{},"dataChange":true}}`, actions, file, len(orders)))
	}
	bucket.Put("p/t/0.parquet", orders)
	s := serve(t, bucket, bucket.URL("p"), lake.Options{})
	s.has("t", "parquet 0.parquet:1")
	commit(0, start, "a.parquet")
	s.has("t", "delta0 a.parquet:1")
	commit(1, "", "b.parquet")
	commit(2, "", "c.parquet")
	s.has("t", "delta2 a.parquet:1 b.parquet:1 c.parquet:1")
	bucket.Proxy.Intercept(shortPages(bucket))
	s.asks(func() { s.describe(public("t")) }, "LIST p/t/_delta_log/")

	bucket.Remove(key(2))
	bucket.Remove(key(1))
	commit(0, start, "d.parquet")
	s.has("t", "delta0 d.parquet:1")
}

func TestDeclaredTablesStayWithinTheAllowedPrefixes(t *testing.T) {
	bucket := s3test.Start(t, *tools)
	for _, key := range []string{"data/t/0.parquet", "data/one.bin", "data/_indexes/0.parquet", "data-private/0.parquet", "database/0.parquet"} {
		bucket.Put(key, orders)
	}
	s := serve(t, bucket, t.TempDir(), lake.Options{Allow: []string{bucket.URL("data") + "/"}, Private: []string{bucket.URL("data/_indexes")}})
	for location, want := range map[string]string{
		"s3://lake/data/t": "parquet 0.parquet:1", "s3a://lake/data/t/": "parquet 0.parquet:1", "s3://lake/data/one.bin": "parquet one.bin:1",
		"s3://lake/data/none": "58P01", "s3://lake/data-private": "42501", "s3://lake/database": "42501", "s3://lake": "42501",
		"s3://lake/data/../database": "42501", "s3://lake/data/_indexes": "42501", "s3://other/data/t": "42501", "gs://lake/data/t": "0A000",
	} {
		s.Declare([]lake.Declaration{{Name: public("t"), Location: location}})
		if got := s.describe(public("t")); got != want {
			t.Errorf("%s: got %q, want %q", location, got, want)
		}
	}
}

func TestMaxStalenessSparesListings(t *testing.T) {
	bucket := s3test.Start(t, *tools)
	bucket.Put("p/t/0.parquet", orders)
	s := serve(t, bucket, bucket.URL("p"), lake.Options{})
	s.Declare([]lake.Declaration{{Name: public("t"), Location: "t", Options: map[string]string{"max_staleness": "1 hour"}}})
	s.has("t", "parquet 0.parquet:1")
	bucket.Put("p/t/1.parquet", orders)
	s.asks(func() { s.has("t", "parquet 0.parquet:1") })
	if table, err := s.Latest(t.Context(), public("t")); err != nil || len(table.Files) != 2 {
		t.Errorf("a command does not see the new file: %v", err)
	}

	// A file that goes between the listing and the reading of its footer does not fail the table for an hour.
	bucket.Put("p/t/2.parquet", orders)
	footer := func(r *http.Request) bool { return strings.HasSuffix(r.URL.Path, "/2.parquet") }
	bucket.Proxy.Intercept(first(1, footer, func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		bucket.Remove("p/t/2.parquet")
		store.ServeHTTP(w, r)
	}))
	if table, err := s.Latest(t.Context(), public("t")); err != nil || len(table.Files) != 2 {
		t.Errorf("after a file has gone: %v", err)
	}
}

func TestAFolderThatIsDeniedSparesTheOthers(t *testing.T) {
	bucket := s3test.Start(t, *tools)
	bucket.Put("p/open/0.parquet", orders)
	bucket.Put("p/closed/0.parquet", orders)
	closed := func(r *http.Request) bool { return strings.HasPrefix(r.URL.Query().Get("prefix"), "p/closed/") }
	bucket.Proxy.Intercept(first(1000, closed, answer(http.StatusForbidden, "AccessDenied")))
	s := serve(t, bucket, bucket.URL("p"), lake.Options{})
	s.has("open", "parquet 0.parquet:1")
	s.has("closed", "42501")
	bucket.Proxy.Intercept(nil)
	s.has("closed", "parquet 0.parquet:1")
}

// A mock lists these, since MinIO does not take every key that Amazon S3 does.
func TestAGuessMadeWhileTheStoreFailedIsMadeAgain(t *testing.T) {
	bucket := s3test.Start(t, *tools)
	bucket.Put("sales/orders.parquet", orders)
	bucket.Put("sales/cities.parquet", cities)
	bucket.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.URL.Query().Has("list-type") {
			store.ServeHTTP(w, r)
		} else {
			w.WriteHeader(http.StatusForbidden)
		}
	})
	s := serve(t, bucket, bucket.URL(""), lake.Options{})
	bucket.Proxy.Intercept(nil)
	if got := s.describe(lake.TableName{Schema: "sales", Name: "orders"}); got != "parquet orders.parquet:1" {
		t.Errorf("got %s among %q", got, s.all())
	}
}

func TestAKeyThatIsNoPathIsNotSkipped(t *testing.T) {
	mock(t, func(w http.ResponseWriter, r *http.Request) {
		prefix := r.URL.Query().Get("prefix")
		fmt.Fprint(w, "<ListBucketResult><Name>lake</Name>")
		if prefix == "p/" {
			fmt.Fprint(w, "<CommonPrefixes><Prefix>p/a/</Prefix></CommonPrefixes><CommonPrefixes><Prefix>p/b/</Prefix></CommonPrefixes>")
		}
		for _, key := range map[string][]string{"p/a/": {"p/a//0.parquet"}, "p/b/": {"p/b/0.parquet", "p/b/0.parquet/1.parquet"}}[prefix] {
			fmt.Fprintf(w, "<Contents><Key>%s</Key><Size>100</Size></Contents>", key)
		}
		fmt.Fprint(w, "</ListBucketResult>")
	})
	s := serve(t, nil, "s3://lake/p", lake.Options{})
	for name, phrase := range map[string]string{"a": "empty part", "b": "name of a folder"} {
		_, err := s.Snapshot(t.Context(), public(name))
		s.fails(err, types.FeatureNotSupported, phrase)
	}
}
