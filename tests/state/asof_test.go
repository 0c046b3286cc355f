package state

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/tests/harness"
)

const deltaHead = `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}
{"metaData":{"id":"t","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{},"schemaString":` +
	`"{\"type\":\"struct\",\"fields\":[{\"name\":\"k\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}},` +
	`{\"name\":\"v\",\"type\":\"integer\",\"nullable\":true,\"metadata\":{}}]}"}}`

// overwrite commits version n of the Delta table t, at noon UTC on day n+1 of 2020. Every v is then n.
func overwrite(l *harness.Lake, n int) {
	name := fmt.Sprintf("%d.parquet", n)
	l.Write("t/"+name, fmt.Sprintf("SELECT i::INTEGER AS k, %d AS v FROM range(1000) t(i)", n))
	info, err := os.Stat(filepath.Join(l.Root, "t", name))
	l.Check(err)
	actions := deltaHead
	if n > 0 {
		actions = fmt.Sprintf(`{"remove":{"path":"%d.parquet","dataChange":true}}`, n-1)
	}
	actions += fmt.Sprintf("\n"+`{"add":{"path":%q,"size":%d,"partitionValues":{},"modificationTime":%d,"dataChange":true}}`, name, info.Size(), n)
	path, noon := filepath.Join(l.Root, "t", "_delta_log", fmt.Sprintf("%020d.json", n)), time.Date(2020, 1, n+1, 12, 0, 0, 0, time.UTC)
	l.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	l.Check(os.WriteFile(path, []byte(actions), 0o644))
	l.Check(os.Chtimes(path, noon, noon))
}

// history has three versions of t, and a version of its index for each.
func history(t *testing.T) *harness.Lake {
	l := newLake(t)
	overwrite(l, 0)
	l.Exec("CREATE INDEX t_k ON t (k) INCLUDE (v)")
	for n := 1; n < 3; n++ {
		overwrite(l, n)
		l.Exec("CALL dowser.refresh_index('t_k')")
	}
	return l
}

func TestThePastUsesKeptIndexVersions(t *testing.T) {
	l := history(t)
	const query = "SELECT v FROM t VERSION AS OF %d WHERE k = 7"
	for n := range 3 {
		sql := fmt.Sprintf(query, n)
		l.Expect(sql, []string{fmt.Sprint(n)}, fmt.Sprintf("using t_k (version %d)", 2*n+2))
		if plan := l.Plan(sql); strings.Contains(plan, "appended") {
			t.Errorf("the index is not exact for version %d:\n%s", n, plan)
		}
	}
	l.Expect("SELECT a.v, b.v, t.v FROM t VERSION AS OF 0 a JOIN t FOR VERSION AS OF '1' AS b USING (k) JOIN t USING (k) WHERE k < 2",
		[]string{"0|1|2", "0|1|2"}, "(version 2)", "(version 4)", "(version 6)")

	// A purge removes the earlier versions, and nothing that was remembered of them may be used.
	l.Exec("CALL dowser.purge_index('t_k')")
	l.Expect(fmt.Sprintf(query, 0), []string{"0"})
	if plan := l.Plan(fmt.Sprintf(query, 0)); strings.Contains(plan, "(version 2)") {
		t.Errorf("a purged version is used:\n%s", plan)
	}
}

func TestThePastUsesTheIndexVersionWithItsTypes(t *testing.T) {
	l := newLake(t)
	overwrite(l, 0)
	l.Exec("CREATE INDEX t_k ON t (k) INCLUDE (v)")
	widened := strings.NewReplacer("integer", "long", `"minReaderVersion":1,"minWriterVersion":2`,
		`"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["typeWidening"],"writerFeatures":["typeWidening"]`).Replace(deltaHead)
	l.Check(os.WriteFile(filepath.Join(l.Root, "t", "_delta_log", fmt.Sprintf("%020d.json", 1)), []byte(widened), 0o644))
	l.Exec("REINDEX INDEX t_k")
	l.Expect("SELECT v, pg_typeof(v) FROM t WHERE k = 7", []string{"0|bigint"}, "using t_k (version 4)")
	l.Expect("SELECT v, pg_typeof(v) FROM t VERSION AS OF 0 WHERE k = 7", []string{"0|integer"}, "using t_k (version 2)")
}

func TestAsOfValues(t *testing.T) {
	l := history(t)
	l.Exec("CREATE VIEW change AS SELECT max(t.v - old.v) FROM t JOIN t VERSION AS OF 1 old USING (k)", "SET TimeZone = 'Asia/Tokyo'")
	for from, answer := range map[string]string{
		"t TIMESTAMP AS OF '2020-01-02 12:00+00'":                           "1",
		"t TIMESTAMP AS OF '2020-01-02 20:59'":                              "0",
		"t FOR TIMESTAMP AS OF timestamp '2020-01-02 21:00' x":              "1",
		"t FOR SYSTEM_TIME AS OF date '2020-01-03'":                         "1",
		"t TIMESTAMP AS OF now() - interval '1' day":                        "2",
		"t VERSION AS OF 2 - 1 TABLESAMPLE bernoulli (100)":                 "1",
		"t TIMESTAMP AS OF 'infinity'":                                      "22008",
		"t TIMESTAMP AS OF 'noonish'":                                       "22007",
		"t TIMESTAMP AS OF 3":                                               "42846",
		"t VERSION AS OF NULL":                                              "22004",
		"t VERSION AS OF 1.5":                                               "22023",
		"t VERSION AS OF (SELECT 1)":                                        "0A000",
		"numbers, t VERSION AS OF name":                                     "42703",
		"numbers VERSION AS OF 0":                                           "0A000",
		"change VERSION AS OF 0":                                            "42809",
		"(WITH t AS (SELECT 1 AS v) SELECT v FROM t VERSION AS OF 0) alias": "42809",
	} {
		want(t, l, "SELECT max(v) FROM "+from, answer)
	}
	overwrite(l, 3)
	want(t, l, "TABLE change", "2")
	want(t, l, "SELECT format, version FROM dowser.tables WHERE name = 't'", "delta|3")
}
