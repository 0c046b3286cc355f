package lifecycle

import (
	"fmt"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/tests/s3test"
)

const readsOfSales = "SELECT partition, reads_1d, file_reads_30d FROM dowser.profile WHERE table_name = 'sales' ORDER BY 1 NULLS FIRST"

// addSales makes a table with one file for each of the days 1 to 3.
func (f *fixture) addSales() {
	for day := 1; day <= 3; day++ {
		f.put(fmt.Sprintf("sales/day=%d/0.parquet", day), fmt.Sprintf("SELECT range::int + %d AS k, 1 AS v FROM range(100)", 100*day))
	}
}

// sharing starts a second server on the same catalog.
func (f *fixture) sharing(cfg server.Config) *server.Server {
	cfg.Lake, cfg.Catalog = f.Root, harness.Catalog(f.t, cfg.State)
	srv, err := server.Start(cfg)
	f.Check(err)
	f.t.Cleanup(func() { f.Check(srv.Close()) })
	return srv
}

func (f *fixture) bytesIn(paths ...string) (bytes int) {
	for _, path := range paths {
		for _, file := range f.Files(path) {
			bytes += len(f.Get(file))
		}
	}
	return bytes
}

func TestProfileCountsThePlansThatRan(t *testing.T) {
	cfg := server.Config{Settle: time.Hour, State: t.TempDir()}
	f := newFixture(t, cfg)
	f.addSales()
	f.want("CREATE INDEX ix ON sales (k) INCLUDE (v); SET dowser.indexes = off")
	f.ask("EXPLAIN SELECT * FROM sales")
	f.want("SELECT count(last_access), sum(reads_30d) FROM dowser.profile", "0|0")

	f.want("SELECT sum(v) FROM sales WHERE day = 1", "100")
	f.want("SELECT sum(a.v) FROM sales a, sales b WHERE a.day = 1 AND b.day <= 2 AND a.k = b.k", "100")
	f.ask("EXPLAIN ANALYZE SELECT * FROM sales WHERE day = 2")
	f.want(readsOfSales, "|3|3", "day=1|2|2", "day=2|2|2", "day=3|0|0")

	f.want("SET dowser.indexes = force; SELECT v FROM sales WHERE k = 307", "1")
	f.want("SELECT count(*) FROM sales", "300")
	f.want(readsOfSales, "|5|3", "day=1|2|2", "day=2|2|2", "day=3|0|0")
	f.want("SELECT last_access > last_file_access FROM dowser.profile WHERE table_name = 'sales' AND partition IS NULL", "t")

	// A stale index needs the new file. The other server's reads arrive when it stops.
	f.put("sales/day=4/0.parquet", "SELECT 407 AS k, 1 AS v")
	entries, other := f.ask("SELECT count(*) FROM dowser.history"), f.sharing(cfg)
	c := connect(t, other)
	for range 3 {
		c.want("SET dowser.indexes = force; SELECT v FROM sales WHERE k = 407", "1")
	}
	f.Check(other.Close())
	f.want(readsOfSales, "|8|6", "day=1|2|2", "day=2|2|2", "day=3|0|0", "day=4|3|3")
	f.want("SELECT count(*) FROM dowser.history", entries...)
}

func TestProfileFollowsARenameAndRegisteredPartitions(t *testing.T) {
	f := newFixture(t, byHand)
	f.addSales()
	f.want(`CREATE FOREIGN TABLE plain () SERVER lake OPTIONS (location 'sales/day=3');
		CREATE TABLE listed (k int, v int, month int) PARTITION BY LIST (month) WITH (location = 'sales/day=1')`)
	f.want(`CALL dowser.add_partition('listed', 'month=02', 'sales/day=2')`, "1")
	f.want("SELECT sum(a.v) FROM plain a, listed b WHERE a.k = b.k + 100", "100")
	f.want("ALTER TABLE plain RENAME TO a; ALTER TABLE listed RENAME TO b")
	live, stray := f.bytesIn("sales/day=2"), f.bytesIn("sales/day=1")
	f.want("SELECT table_name, partition, reads_7d, live_bytes, other_bytes FROM dowser.profile WHERE table_name IN ('a', 'b') ORDER BY 1, 2",
		fmt.Sprintf("a||1|%d|0", f.bytesIn("sales/day=3")), fmt.Sprintf("b|month=02|1|%d|0", live), fmt.Sprintf("b||1|%d|%d", live, stray))
	f.want("SELECT name FROM dowser.partitions WHERE table_name = 'b'", "month=02")
}

func TestProfileTakesSizesFromStorage(t *testing.T) {
	f := newFixture(t, byHand)
	f.Put("t/_SUCCESS", []byte("12345"))
	f.put("one.parquet", "SELECT 1 AS k")
	f.Put("bad/0.parquet", []byte("not Parquet, whatever its name"))
	for n := range 2 {
		f.put(fmt.Sprintf("d/p=x/%d.parquet", n), fmt.Sprintf("SELECT range AS k FROM range(%d)", 100+100*n))
	}
	add := func(n int) string {
		path := fmt.Sprintf("p=x/%d.parquet", n)
		return fmt.Sprintf(`{"add":{"path":%q,"partitionValues":{"p":"x"},"size":%d,"modificationTime":1,"dataChange":true}}`+"\n", path, f.bytesIn("d/"+path))
	}
	schema := `{"type":"struct","fields":[{"name":"k","type":"long","nullable":true,"metadata":{}},{"name":"p","type":"string","nullable":true,"metadata":{}}]}`
	f.Put("d/_delta_log/00000000000000000000.json", fmt.Appendf(nil, `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"d","format":{"provider":"parquet"},"schemaString":%q,"partitionColumns":["p"],"configuration":{}}}
%s`, schema, add(0)))
	f.Put("d/_delta_log/00000000000000000001.json", []byte(`{"remove":{"path":"p=x/0.parquet","dataChange":true}}`+"\n"+add(1)))
	f.want("CREATE INDEX ix ON t (k)")

	old, live, log, plain := f.bytesIn("d/p=x/0.parquet"), f.bytesIn("d/p=x/1.parquet"), f.bytesIn("d/_delta_log"), f.bytesIn("t")
	f.want(`SELECT table_name, partition, format, bytes, live_bytes, old_bytes, log_bytes, other_bytes, files, small_share, index_bytes > 0
		FROM dowser.profile WHERE table_name <> 'bad' ORDER BY 1, 2`,
		fmt.Sprintf("d|p=x|delta|%d|%d|%d|0|0|1|1|", live+old, live, old),
		fmt.Sprintf("d||delta|%d|%d|%d|%d|0|1|1|f", f.bytesIn("d"), live, old, log),
		fmt.Sprintf("one||parquet|%d|%[1]d|0|0|0|1|1|f", f.bytesIn("one.parquet")),
		fmt.Sprintf("t||parquet|%d|%d|0|0|5|2|1|t", plain, plain-5))
	f.want("SELECT bytes, problem LIKE '%\"bad%' FROM dowser.profile WHERE table_name = 'bad'", "|t")
	if *onS3 {
		f.Bucket.Proxy.Take()
		f.want("SELECT storage_class, class_bytes FROM dowser.profile WHERE table_name = 't'", fmt.Sprintf(`standard|{"standard": %d}`, plain))
		if requests := f.Bucket.Proxy.Take(); slices.ContainsFunc(requests, func(r s3test.Request) bool { return strings.Contains(r.Key, "/d/") }) {
			t.Errorf("another table was listed: %v", requests)
		}
	}
}

func TestGrowthOutlastsTheFilesAndTheServer(t *testing.T) {
	cfg := server.Config{Settle: time.Hour, State: t.TempDir()}
	f := fixtureAt(t, harness.NewFolder(t), cfg)
	first, second, before := f.bytesIn("t/0.parquet"), f.bytesIn("t/1.parquet"), time.Now().AddDate(0, 0, -2)
	f.Check(os.Chtimes(filepath.Join(f.Root, "t/0.parquet"), before, before))
	const days = "SELECT day - min(day) OVER (), bytes, files, growth_bytes FROM dowser.growth WHERE table_name = 't' ORDER BY day"
	past := []string{fmt.Sprintf("0|%d|1|%[1]d", first), fmt.Sprintf("1|%d|1|0", first)}
	f.want(days, append(past, fmt.Sprintf("2|%d|2|%d", first+second, second))...)
	f.want("SELECT growth_per_day FROM dowser.profile", fmt.Sprint((first+second)/3))
	f.Check(f.Server.Close())
	f.Remove("t/0.parquet")
	connect(t, f.sharing(cfg)).want(days, append(past, fmt.Sprintf("2|%d|1|%d", second, second-first))...)
}

func TestProfileObeysGrants(t *testing.T) {
	l := harness.NewGuardedLake(t)
	for _, name := range []string{"hidden", "partly", "whole"} {
		l.Write(name+"/secret=1/0.parquet", "SELECT 1 AS k")
	}
	l.AddUsers("bob")
	l.Exec("GRANT SELECT ON whole TO bob", "GRANT SELECT (k) ON partly TO bob")
	bob := &client{t: t, conn: l.ConnectAs("bob")}
	bob.want("SELECT table_name, partition, files, reads_1d, problem FROM dowser.profile ORDER BY 1, 2",
		"partly||||A profile takes SELECT on the whole table.", "whole|secret=1|1|0|", "whole||1|0|")
	bob.want("SELECT DISTINCT table_name FROM dowser.growth", "whole")
}

func TestAccessLogsAddOtherEnginesReadsOnce(t *testing.T) {
	if !*onS3 {
		t.Skip("access logs need -s3")
	}
	site := harness.NewSite(t, true, *tools)
	cfg := server.Config{Settle: time.Hour, State: t.TempDir(), AccessLogs: site.Bucket.URL("logs"), AccessLogInterval: 20 * time.Millisecond}
	f := fixtureAt(t, site, cfg)
	f.addSales()
	f.sharing(cfg)
	var own atomic.Value
	f.Bucket.Proxy.Intercept(func(w http.ResponseWriter, r *http.Request, store http.Handler) {
		if r.Method == http.MethodGet && strings.HasSuffix(r.URL.Path, ".parquet") {
			own.Store(r.UserAgent())
		}
		store.ServeHTTP(w, r)
	})
	f.want("SELECT sum(v) FROM sales WHERE day = 3", "100")
	now := time.Now().UTC()
	line := func(path, agent string, days int) string {
		key := strings.TrimPrefix(f.Root, "s3://"+s3test.BucketName+"/") + "/" + path
		for range 2 {
			key = strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(key))
		}
		return fmt.Sprintf("owner %s [%s] 192.0.2.1 ann id REST.GET.OBJECT %s \"GET / HTTP/1.1\" 206 - 9 99 5 4 \"-\" \"%s\" -\n",
			s3test.BucketName, now.AddDate(0, 0, -days).Format("02/Jan/2006:15:04:05 -0700"), key, agent)
	}
	f.Bucket.Put("logs/2026/a", []byte(strings.Repeat(line("sales/day=1/0.parquet", "spark", 0), 3)+line("sales/day=1/0.parquet", "spark", 3)+
		line("sales/day=2/replaced.parquet", "trino", 10)+line("sales/day=3/0.parquet", own.Load().(string), 0)+line("elsewhere/0.parquet", "spark", 0)))
	const reads = "SELECT partition, reads_1d, reads_7d, reads_30d, external_reads_30d FROM dowser.profile WHERE table_name = 'sales' ORDER BY 1"
	want := []string{"day=1|1|2|2|2", "day=2|0|0|1|1", "day=3|1|1|1|0", "|2|3|4|3"}
	f.await(reads, want...)

	f.sharing(cfg)
	f.Bucket.Put("logs/2026/b", []byte("\nnonsense\n"))
	f.await("SELECT path, message FROM dowser.problems", f.Bucket.URL("logs/2026/b")+"|line 2 is not counted: it is not a record of an S3 server access log")
	f.want(reads, want...)
	f.Bucket.Remove("logs/2026/b")
	f.await("SELECT path FROM dowser.problems")
}
