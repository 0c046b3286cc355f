// Package text_test reads CSV and JSON Lines through a server.
package text_test

import (
	"bytes"
	"compress/gzip"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/tests/s3test"
)

var tools = flag.String("tools", "", "the folder that holds minio/bin/minio")

type lake struct {
	*harness.Lake
	t *testing.T
}

func newLake(t *testing.T) lake { return lake{harness.NewLake(t), t} }

func (l lake) save(name, content string, flags int) {
	path := filepath.Join(l.Root, name)
	l.Check(os.MkdirAll(filepath.Dir(path), 0o777))
	out, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, 0o666)
	l.Check(err)
	_, err = out.WriteString(content)
	l.Check(errors.Join(err, out.Close()))
}

func (l lake) write(name, content string)    { l.save(name, content, os.O_TRUNC) }
func (l lake) appendTo(name, content string) { l.save(name, content, os.O_APPEND) }

func (l lake) refuses(sql, code string, mentions ...string) {
	l.t.Helper()
	_, err := l.Query(sql)
	fault, ok := errors.AsType[*pgconn.PgError](err)
	if !ok || fault.Code != code || slices.ContainsFunc(mentions, func(m string) bool { return !strings.Contains(fault.Message+fault.Hint, m) }) {
		l.t.Errorf("%s: got %v, want %s with %q", sql, err, code, mentions)
	}
}

func zip(content string) string {
	var out bytes.Buffer
	w := gzip.NewWriter(&out)
	_, _ = w.Write([]byte(content)) // A buffer cannot fail.
	_ = w.Close()
	return out.String()
}

func rows(lines ...string) []string { return lines }

func TestIndexFollowsAppendsAndRewrites(t *testing.T) {
	l := newLake(t)
	l.write("orders/region=eu/a.csv", "id,zip,total\n1,01234,10.50\n2,90210,3.25\n")
	l.write("orders/region=de/b.csv.gz", zip("Export\r\n\r\nTOTAL;ID;ZIP\r\n1.234,50;3;01234\r\n"))
	l.Exec("CREATE INDEX by_zip ON orders (zip) INCLUDE (id, total, region)")
	const query = "SELECT id, total, region FROM orders WHERE zip = '01234' ORDER BY id"
	l.Expect(query, rows("1|10.50|eu", "3|1234.50|de"), "by_zip")

	l.appendTo("orders/region=eu/a.csv", "4,01234,0.01\n5,0123")
	l.write("orders/region=us/c.tsv", "id\tzip\ttotal\n6\t01234\t7\n")
	l.Expect(query, rows("1|10.50|eu", "3|1234.50|de", "4|0.01|eu", "6|7.00|us"), "by_zip")
	l.appendTo("orders/region=eu/a.csv", "4,2.00\n")
	l.Exec("CALL dowser.refresh_index('by_zip')")
	l.Expect(query, rows("1|10.50|eu", "3|1234.50|de", "4|0.01|eu", "5|2.00|eu", "6|7.00|us"), "by_zip")

	l.write("orders/region=us/c.tsv", "id\tzip\ttotal\n6\t01234\t8\n")
	l.Remove("orders/region=eu/a.csv")
	l.Expect(query, rows("3|1234.50|de", "6|8.00|us"), "by_zip")
}

// TestQueriesBesideAWriter requires that each answer is that of some of the file's first rows.
func TestQueriesBesideAWriter(t *testing.T) {
	l := newLake(t)
	l.write("log.csv", "k,v,end\n1,1,x\n")
	l.Exec("CREATE INDEX by_k ON log (k) INCLUDE (v)", "SET dowser.indexes = force")
	out, err := os.OpenFile(filepath.Join(l.Root, "log.csv"), os.O_WRONLY|os.O_APPEND, 0)
	l.Check(err)
	defer out.Close()
	var stop atomic.Bool
	var writer sync.WaitGroup
	writer.Go(func() {
		for k := 2; !stop.Load(); k++ {
			for piece := range slices.Chunk(fmt.Appendf(nil, "%d,%[1]d,x\n", k), 3) {
				_, _ = out.Write(piece) // A failure would show in the rows.
				time.Sleep(time.Millisecond)
			}
		}
	})
	defer writer.Wait()
	defer stop.Store(true)
	for range 10 {
		if got, err := l.Query("SELECT count(*) = max(k) AND sum(k) = sum(v) FROM log WHERE k > 0"); err != nil || got[0] != "t" {
			t.Fatalf("got %q, %v", got, err)
		}
	}
}

func TestOnS3(t *testing.T) {
	l := lake{harness.NewLakeAt(t, harness.NewPrefix(t, s3test.Start(t, *tools)), server.Config{Settle: time.Hour}), t}
	l.Put("orders/a.csv", []byte("id;zip\n1;01234\n2;90210"))
	l.Put("orders/b.csv.gz", []byte(zip("ZIP,ID\n01234,3\n")))
	l.Exec("CREATE INDEX by_zip ON orders (zip)")
	const query = "SELECT id FROM orders WHERE zip = '01234' ORDER BY id"
	l.Expect(query, rows("1", "3"), "by_zip")
	l.Put("orders/a.csv", []byte("id;zip\n4;01234\n2;90210"))
	l.Expect(query, rows("3", "4"), "by_zip")
}

func TestNoIndexServesAnOldReading(t *testing.T) {
	l := newLake(t)
	l.write("t/1.csv", "k,day\n1,01/02/2024\n")
	l.refuses("SELECT * FROM t", "22007", `"t/1.csv", line 2, column "day"`, `"01/02/2024"`, "date_order")
	l.write("t/2.csv", "k,day\n2,13/02/2024\n")
	l.Exec("CREATE INDEX by_k ON t (k) INCLUDE (day)")
	const query = "SELECT day FROM t WHERE k = 1"
	l.Expect(query, rows("2024-02-01"), "by_k")
	l.write("t/2.csv", "k,day\n2,02/13/2024\n")
	l.Expect(query, rows("2024-01-02"))
	l.Exec("CALL dowser.refresh_index('by_k')")
	l.Expect(query, rows("2024-01-02"), "by_k")
	l.Remove("t/2.csv")
	l.Exec("CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location 't', date_order 'DMY')")
	l.Expect(query, rows("2024-02-01"))
}

func TestGuessesAreToldUntilAnOptionSettlesThem(t *testing.T) {
	l := newLake(t)
	l.write("t/1.csv", "k,day,city\n1,01/02/2024,Tr\xE8ka\n")
	l.write("t/2.csv", "k,day,city\n2,03/02/2024,Bern\n")
	l.write("t/3.csv", "k,day,city\n3,13/02/2024,Z\xFCrich\n")
	var warnings []string
	config := l.Conn.Config()
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) { warnings = append(warnings, n.Severity+" "+n.Message) }
	conn, err := pgx.ConnectConfig(t.Context(), config)
	l.Check(err)
	defer conn.Close(t.Context())
	l.Exec("CREATE INDEX by_k ON t (k) INCLUDE (day, city)")
	warns := func(patterns ...string) {
		t.Helper()
		for range 2 { // The second has a cached plan.
			warnings = nil
			_, err := conn.PgConn().Exec(t.Context(), "SELECT day, city FROM t WHERE k = 1").ReadAll()
			l.Check(err)
			if !slices.EqualFunc(warnings, patterns, func(got, want string) bool { return regexp.MustCompile(want).MatchString(got) }) {
				t.Errorf("the warnings are %q, want %q", warnings, patterns)
			}
		}
		l.Expect("SELECT day, city FROM t WHERE k = 1", rows("2024-02-01|Trèka"))
	}
	const problems = "SELECT path FROM dowser.problems ORDER BY 1"
	warns(`^WARNING file "t/1.csv", line 2: "Trèka".* encoding`, `^WARNING file "t/1.csv".*"01/02/2024".* date_order .*1 more`)
	l.Expect(problems, rows("t/1.csv", "t/1.csv", "t/2.csv"))
	l.Exec("CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location 't', date_order 'DMY', encoding 'WIN1252')")
	warns()
	l.Expect(problems, nil)
}

func TestRowNumbersSpanRowGroups(t *testing.T) {
	l := newLake(t)
	var file strings.Builder
	file.WriteString("k,note\n")
	for i := range 130_000 {
		fmt.Fprintf(&file, "%d,\"line\n%d\"\n\n", i*7919%130_000, i)
	}
	l.write("t.csv", file.String())
	l.Exec("CREATE INDEX by_k ON t (k)")
	l.Expect(fmt.Sprint("SELECT note FROM t WHERE k = ", 129_999*7919%130_000), rows("line\n129999"), "by_k")
	l.Expect("SELECT count(DISTINCT note), sum(k) FROM t", rows("130000|8449935000"))
	l.appendTo("t.csv", "seven,x\n")
	l.refuses("SELECT count(*) FROM t", "22P02", `"t.csv", line 390002, column "k"`, "sample_rows")
	l.Exec("CREATE FOREIGN TABLE u () SERVER lake OPTIONS (location 't.csv', sample_rows 'all')")
	l.Expect("SELECT note FROM u WHERE k = 'seven'", rows("x"))
}

func TestNestedJSON(t *testing.T) {
	l := newLake(t)
	l.write("events/1.jsonl", `{"id":1,"user":{"name":"Zoë","tags":["a",null]},"items":[{"sku":"007","n":[1,2]},null,{"n":[]}],"any":{"a":1},"x":0.30000000000000004}
{"id":2,"user":{"tags":[]},"items":[],"any":[1],"x":NaN}
{"id":3,"user":null,"x":-1}
`)
	l.write("events/2.json", `[{"ID":4,"at":"2024-01-31T10:00:00+01:00","user":{"age":5}}]`)
	l.Exec(`CREATE INDEX by_id ON events (id) INCLUDE ("user", items, "any", at)`)
	l.Expect(`SELECT id, "user", to_jsonb(items), "any", at FROM events WHERE id > 0 ORDER BY id`, rows(
		`1|{"age": null, "name": "Zoë", "tags": ["a", null]}|[{"n": [1, 2], "sku": "007"}, null, {"n": [], "sku": null}]|{"a":1}|NULL`,
		`2|{"age": null, "name": null, "tags": []}|[]|[1]|NULL`,
		`3|NULL|NULL|NULL|NULL`,
		`4|{"age": 5, "name": null, "tags": null}|NULL|NULL|2024-01-31 09:00:00+00`), "by_id")
	l.Expect(`SELECT ("user").name, "any"->>'a' FROM events WHERE id = 1`, rows("Zoë|1"), "by_id")
	l.Expect(`SELECT id FROM events WHERE x > 1`, rows("2"))
	l.Expect(`SELECT id FROM events WHERE x < 0`, rows("3"))
}

// TestManyDistinctStrings outgrows the dictionaries of the copy in the middle of a row group.
func TestManyDistinctStrings(t *testing.T) {
	l := newLake(t)
	var file strings.Builder
	for i := range 30_000 {
		if i%3 == 0 {
			fmt.Fprintf(&file, "{\"k\":%d}\n", i)
		} else {
			fmt.Fprintf(&file, "{\"k\":%d,\"s\":\"a long enough value %[1]d\",\"l\":[null,\"another long value %[1]d\"]}\n", i)
		}
	}
	l.write("t.ndjson", file.String())
	l.Expect(`SELECT count(*) FILTER (WHERE s = 'a long enough value ' || k AND l[2] = 'another long value ' || k),
		count(*) FILTER (WHERE s IS NULL AND l IS NULL AND k % 3 = 0) FROM t`, rows("20000|10000"))
	l.Expect("SELECT k FROM t WHERE s = 'a long enough value 29999'", rows("29999"))
}

func TestDeclaredTypes(t *testing.T) {
	l := newLake(t)
	l.write("raw/day=2024-01-31/export.csv", `-7;abc;1,005;-12345678901234567890,5;0,5;y;\x00ff;09:30;2024-07-01 10:00;A0EEBC99-9C0B-4EF8-BB6D-6BB9BD380A11;"{""b"":1,""a"":2}";{1,NULL}`+"\n")
	l.Exec(`CREATE FOREIGN TABLE t (day date, a smallint, b varchar(3), c numeric(5,2), d numeric, e real, f boolean, g bytea, h time,
		i timestamptz, j uuid, k jsonb, l integer[]) SERVER lake OPTIONS (location 'raw', delimiter ';', decimal ',', timezone 'Europe/Paris')`,
		"CREATE INDEX by_b ON t (b) INCLUDE (day, a, c, d, e, f, g, h, i, j, k, l)")
	l.Expect(`SELECT * FROM t WHERE b = 'abc' AND d < 0 AND k = '{"a":2,"b":1}'`, rows(
		`2024-01-31|-7|abc|1.01|-12345678901234567890.5|0.5|t|\x00ff|09:30:00|2024-07-01 08:00:00+00|a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11|{"a": 2, "b": 1}|{1,NULL}`), "by_b")

	l.write("list.txt", "no,name\n")
	l.Exec("CREATE FOREIGN TABLE empty (no integer, name text) SERVER lake OPTIONS (location 'list.txt', format 'csv')")
	l.Expect("SELECT count(*), sum(no) FROM empty", rows("0|NULL"))
	l.refuses("CREATE FOREIGN TABLE bad () SERVER lake OPTIONS (location 'raw', separator ';')", "22023", "delimiter")
	l.refuses("CREATE FOREIGN TABLE bad () SERVER lake OPTIONS (location 'raw', header 'maybe')", "22023", "header")
}

func TestRestartKeepsIndexesAndNeedsNoCopy(t *testing.T) {
	l := newLake(t)
	l.write("t.csv", "k;v;w\n1;1.234;a\n2;5;b\n")
	cfg := server.Config{Lake: l.Root, State: t.TempDir(), Settle: time.Hour}
	// during runs work on a server of that state, and returns the copies that it leaves.
	during := func(work func()) []string {
		first := l.Server
		started, err := server.Start(cfg)
		l.Check(err)
		l.Server = started
		l.Conn, l.Server = l.Connect(), first
		work()
		l.Check(errors.Join(l.Conn.Close(t.Context()), started.Close()))
		copies, err := filepath.Glob(filepath.Join(cfg.State, "cache", "v*-0", "*"))
		l.Check(err)
		return copies
	}
	copies := during(func() {
		l.Exec("CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location 't.csv', decimal ',')", "CREATE INDEX by_k ON t (k) INCLUDE (v)")
	})
	if len(copies) != 1 {
		t.Fatalf("the copies are %q", copies)
	}
	l.Check(os.Remove(copies[0]))
	copies = during(func() {
		l.Exec("SET dowser.indexes = force")
		if got, err := l.Query("SELECT v FROM t WHERE k = 1"); err != nil || !slices.Equal(got, rows("1234")) {
			t.Errorf("got %q, %v", got, err)
		}
	})
	if len(copies) != 0 {
		t.Errorf("the index alone should answer, but there are the copies %q", copies)
	}
	if copies = during(func() { l.Expect("SELECT w FROM t WHERE k = 2", rows("b"), "by_k") }); len(copies) != 1 {
		t.Errorf("a fetch should make the copy again, but the copies are %q", copies)
	}
}

func TestTableLargerThanTheCache(t *testing.T) {
	l := lake{harness.NewLakeWith(t, server.Config{CacheSize: 16 << 10}), t}
	var file strings.Builder
	for i := range 20_000 {
		fmt.Fprintf(&file, "{\"k\":%d}\n", i*7919)
	}
	l.write("t.jsonl", file.String())
	l.refuses("SELECT sum(k) FROM t", "53400", "--cache-size")
	l.Expect("SELECT data_type FROM information_schema.columns WHERE table_name = 't'", rows("bigint"))
}
