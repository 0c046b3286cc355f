package formats

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

// deltaTable writes the table t, whose columns are mapped by field ID.
type deltaTable struct {
	*harness.Lake
	t       *testing.T
	commits int
}

func newDeltaTable(t *testing.T) *deltaTable { return &deltaTable{Lake: harness.NewLake(t), t: t} }

// field spells a field of a Delta schema. Its type is a name, or JSON.
func field(id int, name, fieldType string) string {
	if !strings.HasPrefix(fieldType, "{") {
		fieldType = `"` + fieldType + `"`
	}
	return fmt.Sprintf(`{"name":%q,"type":%s,"nullable":true,"metadata":{"delta.columnMapping.id":%d,"delta.columnMapping.physicalName":"c%[3]d"}}`, name, fieldType, id)
}

func structOf(fields ...string) string {
	return `{"type":"struct","fields":[` + strings.Join(fields, ",") + `]}`
}

// columns returns the actions that set the table's columns.
func columns(fields ...string) string {
	schema, _ := json.Marshal(structOf(fields...))
	return `{"protocol":{"minReaderVersion":3,"minWriterVersion":7,"readerFeatures":["columnMapping","typeWidening"],"writerFeatures":["columnMapping","typeWidening"]}}
{"metaData":{"id":"t","format":{"provider":"parquet"},"partitionColumns":[],"configuration":{"delta.columnMapping.mode":"id"},"schemaString":` + string(schema) + `}}`
}

// add writes a data file with field IDs, and returns the action that adds it.
func (d *deltaTable) add(name, query, ids string) string {
	path := filepath.Join(d.Root, "t", name)
	d.Check(os.MkdirAll(filepath.Dir(path), 0o755))
	d.Check(d.Writer.Exec(d.t.Context(), fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet, FIELD_IDS %s)", query, path, ids)))
	info, err := os.Stat(path)
	d.Check(err)
	return fmt.Sprintf(`{"add":{"path":%q,"size":%d,"partitionValues":{},"modificationTime":1,"dataChange":true}}`, name, info.Size())
}

func remove(name string) string { return `{"remove":{"path":"` + name + `","dataChange":true}}` }

func (d *deltaTable) commit(actions ...string) {
	log := filepath.Join(d.Root, "t", "_delta_log")
	d.Check(os.MkdirAll(log, 0o755))
	d.Check(os.WriteFile(filepath.Join(log, fmt.Sprintf("%020d.json", d.commits)), []byte(strings.Join(actions, "\n")), 0o644))
	d.commits++
}

const (
	kvIDs   = "{k: 1, v: 2}"
	indexed = "using ix"
	scanned = "Seq Scan"
)

// indexedKV has the rows (1, a) and (2, b) at version 0, and the index ix on k including v.
func indexedKV(t *testing.T) *deltaTable {
	d := newDeltaTable(t)
	d.commit(columns(field(1, "k", "integer"), field(2, "v", "string")), d.add("0.parquet", "FROM (VALUES (1, 'a'), (2, 'b')) t(k, v)", kvIDs))
	d.Exec("CREATE INDEX ix ON t (k) INCLUDE (v)")
	return d
}

func TestEmptyTable(t *testing.T) {
	d := newDeltaTable(t)
	d.commit(columns(field(1, "k", "integer"), field(2, "v", "string")))
	d.Exec("CREATE INDEX ix ON t (k) INCLUDE (v)")
	d.Expect("SELECT count(*), max(v) FROM t", []string{"0|NULL"})
	d.commit(d.add("0.parquet", "SELECT 1 AS k, 'a' AS v", kvIDs))
	d.Exec("REINDEX INDEX ix")
	d.Expect("SELECT v FROM t WHERE k = 1", []string{"a"}, indexed)
	d.commit(remove("0.parquet"))
	d.Expect("SELECT v FROM t WHERE k = 1", nil)
}

func TestWidenedKey(t *testing.T) {
	d := indexedKV(t)
	d.commit(columns(field(1, "k", "long"), field(2, "v", "string")), d.add("1.parquet", "SELECT 5000000000 AS k, 'c' AS v", kvIDs))
	const sql = "SELECT v FROM t WHERE k IN (1, 5000000000) ORDER BY v"
	d.Expect(sql, []string{"a", "c"}, scanned)
	d.Expect("SELECT v FROM t VERSION AS OF 0 WHERE k = 1", []string{"a"}, indexed)
	d.Exec("REINDEX INDEX ix")
	d.Expect(sql, []string{"a", "c"}, indexed)
}

func TestRenamedAndReplacedColumns(t *testing.T) {
	d := indexedKV(t)
	d.commit(columns(field(2, "k", "string"), field(1, "v", "integer")))
	d.Expect("SELECT k FROM t WHERE v = 2", []string{"b"}, indexed)
	d.commit(columns(field(1, "k", "integer"), field(3, "v", "string")), d.add("1.parquet", "SELECT 2 AS k, 'new' AS v", "{k: 1, v: 3}"))
	d.Expect("SELECT v FROM t WHERE k = 2 ORDER BY v", []string{"new", "NULL"})
	d.Expect("SELECT v FROM t VERSION AS OF 0 WHERE k = 2", []string{"b"}, indexed)
}

func TestIcebergColumnAddedAgain(t *testing.T) {
	const path = "iceberg/v2_renames"
	p := newPublicTable(t, publicLake(t, "iceberg"), path, expectations(t)[path])
	restore := p.rewind(p.Snapshots[0].ID)
	p.Exec("CREATE INDEX ix ON iceberg.v2_renames (a) INCLUDE (note)")
	p.Expect("SELECT note FROM iceberg.v2_renames WHERE a = 30", []string{"old3"}, indexed)
	restore()
	p.Expect("SELECT b FROM iceberg.v2_renames WHERE b = 30", []string{"30"}, indexed)
	p.Expect("SELECT note FROM iceberg.v2_renames WHERE b = 30", []string{"NULL"})
}

func TestNestedFields(t *testing.T) {
	d := newDeltaTable(t)
	table := func(fields ...string) string {
		item := structOf(fields...)
		// Every field needs an ID of its own, so those in the list and the map gain a digit.
		again := func(digit string) string {
			return strings.NewReplacer(`.id":`, `.id":`+digit, `Name":"c`, `Name":"c`+digit).Replace(item)
		}
		return columns(field(1, "k", "integer"), field(2, "s", item),
			field(3, "l", `{"type":"array","containsNull":true,"elementType":`+again("1")+`}`),
			field(4, "m", `{"type":"map","keyType":"string","valueContainsNull":true,"valueType":`+again("2")+`}`))
	}
	d.commit(table(field(5, "a", "integer"), field(6, "b", "integer")), d.add("0.parquet",
		"SELECT k, s, [s] AS l, MAP {'x': s} AS m FROM (VALUES (1, {'a': 10, 'b': 20}), (2, NULL)) t(k, s)",
		"{k: 1, s: {__duckdb_field_id: 2, a: 5, b: 6}, l: {__duckdb_field_id: 3, element: {a: 15, b: 16}}, m: {__duckdb_field_id: 4, value: {a: 25, b: 26}}}"))
	d.Exec("CREATE INDEX ix ON t (k) INCLUDE (s, l, m)")
	expect := func(item string, phrases ...string) {
		t.Helper()
		d.Expect("SELECT s, l[1], m FROM t WHERE k > 0 ORDER BY k", []string{item + "|" + item + `|{"x": ` + item + "}", `NULL|NULL|{"x": null}`}, phrases...)
	}
	expect(`{"a": 10, "b": 20}`, indexed)
	// In the first two changes the column's type stays as it was.
	d.commit(table(field(6, "a", "integer"), field(5, "b", "integer")))
	expect(`{"a": 20, "b": 10}`)
	d.commit(table(field(5, "a", "integer"), field(7, "b", "integer")))
	expect(`{"a": 10, "b": null}`)
	d.commit(table(field(8, "a", "string"), field(5, "c", "long")))
	expect(`{"a": null, "c": 10}`)
}

func TestColumnsStoredOtherwise(t *testing.T) {
	d := newDeltaTable(t)
	d.commit(columns(field(1, "small", "short"), field(2, "word", "string"), field(3, "bytes", "binary"), field(4, "instant", "timestamp"), field(5, "wall", "timestamp_ntz")),
		d.add("0.parquet", `SELECT 7 AS a, encode('é\') AS b, 'é\' AS c, TIMESTAMP '2024-01-01 12:00' AS d, TIMESTAMPTZ '2024-01-01 12:00:00+00' AS e`, "{a: 1, b: 2, c: 3, d: 4, e: 5}"))
	d.Exec("SET timezone = 'Asia/Tokyo'", "CREATE INDEX ix ON t (word) INCLUDE (small, bytes, instant, wall)")
	d.Expect(`SELECT * FROM t WHERE word = 'é\'`, []string{`7|é\|\xc3a95c|2024-01-01 21:00:00+09|2024-01-01 12:00:00`}, indexed)
}

func TestRollback(t *testing.T) {
	d := indexedKV(t)
	d.commit(d.add("1.parquet", "SELECT 2 AS k, 'undone' AS v", kvIDs))
	d.Exec("REINDEX INDEX ix")
	const sql = "SELECT v FROM t WHERE k = 2 ORDER BY v"
	d.Expect(sql, []string{"b", "undone"}, indexed)
	d.commit(remove("1.parquet"))
	d.Expect(sql, []string{"b"}, indexed)
}

func TestJoinOfTwoVersions(t *testing.T) {
	d := indexedKV(t)
	d.commit(d.add("1.parquet", "SELECT 2 AS k, 'new' AS v", kvIDs))
	const sql = "SELECT o.v, n.v FROM t VERSION AS OF 0 o JOIN t n USING (k) WHERE k = 2 ORDER BY 1, 2"
	d.Expect(sql, []string{"b|b", "b|new"}, indexed)
	d.Exec("REINDEX INDEX ix")
	d.Expect(sql, []string{"b|b", "b|new"}, indexed)
}

func TestVacuumedFile(t *testing.T) {
	d := indexedKV(t)
	d.commit(remove("0.parquet"), d.add("1.parquet", "SELECT 2 AS k, 'new' AS v", kvIDs))
	const sql = "SELECT v FROM t VERSION AS OF 0 WHERE k = 2"
	d.Expect(sql, []string{"b"}, indexed)
	d.Remove("t/0.parquet")
	for _, mode := range harness.Modes {
		d.Exec("SET dowser.indexes = " + mode)
		if rows, err := d.Query(sql); err == nil || !strings.Contains(err.Error(), `data file "t/0.parquet"`) {
			t.Errorf("with indexes %s: got %q, %v", mode, rows, err)
		}
	}
	d.Expect("SELECT v FROM t WHERE k = 2", []string{"new"})
}
