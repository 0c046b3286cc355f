package property

import (
	"bytes"
	"database/sql"
	"fmt"
	"math/rand/v2"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5"
	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/server"
)

// column is one of a table, or an expression over some, whose name is then its text with @ for the table.
type column struct {
	name string
	*domain
}

// table has a unique id besides its columns, of which the last is p.
type table struct {
	name    string
	columns []column
	// partitioned is set when p lies in folder names.
	partitioned bool
	// files are never empty: the first has every column, and is never deleted.
	files   []file
	indexes []index
}

type file struct {
	path string
	// partition is the text of p, or nil for NULL.
	partition *string
}

type index struct {
	name string
	keys []column
	// covered are the keys and the included columns, but id, which all include.
	covered []column
	// kind is empty for a plain covering index.
	kind indexKind
	// condition, unless nil, is that of a partial index or a view.
	condition *condition
	// groups and measures are a view's keys and aggregates.
	groups   []column
	measures []string
}

// world is a lake, a server on it, and an oracle that holds the same rows.
type world struct {
	*testing.T
	dice
	lake   string
	tables []*table
	client *pgx.Conn
	oracle *sql.DB
	// nested is set when each file has a struct r, with copies of some columns. While barren is set, files get no rows.
	nested, barren bool
	// serial numbers rows, files and indexes.
	serial int
	// history tells how the world came to be, for the report of a failure.
	history []string
}

func newEmptyWorld(t *testing.T, seed uint64) *world {
	w := &world{T: t, dice: dice{rand.New(rand.NewPCG(seed, 0))}, lake: t.TempDir()}
	var err error
	w.oracle, err = sql.Open("duckdb", "?threads=1")
	w.must(err)
	t.Cleanup(func() { w.must(w.oracle.Close()) })
	w.oracle.SetMaxOpenConns(1)
	// Without its optimizer the oracle shares fewer faults with the server's engine.
	w.tellOracle("SET TimeZone = 'UTC'; PRAGMA disable_optimizer")
	return w
}

func newWorld(t *testing.T, seed uint64) *world {
	w := newEmptyWorld(t, seed)
	// Seeds take the types in turn, so that a few seeds cover all as keys.
	n := int(seed % uint64(len(domains)))
	shared := []*domain{domains[2*n%len(domains)], domains[(2*n+1)%len(domains)], pick(w.dice, integerDomain, textDomain)}
	for i := range 3 {
		w.addTable(fmt.Sprint("t", i), append(slices.Clone(shared), pick(w.dice, domains...), pick(w.dice, partitionDomains...)))
	}
	w.serve()
	w.indexTables()
	return w
}

func (w *world) serve() {
	t := w.T
	running, err := server.Start(server.Config{Lake: w.lake, Listen: "127.0.0.1:0", State: t.TempDir()})
	w.must(err)
	t.Cleanup(func() { w.must(running.Close()) })
	w.client, err = pgx.Connect(t.Context(), fmt.Sprintf("postgres://test@%s/lake?sslmode=disable&timezone=UTC", running.Addr()))
	w.must(err)
	t.Cleanup(func() { _ = w.client.PgConn().Conn().Close() })
}

func (w *world) indexTables() {
	for _, table := range w.tables {
		w.addIndex(table, table.columns[0])
		w.addIndex(table, table.columns[1])
		w.addIndex(table, pick(w.dice, table.columns[2:]...))
	}
}

func (w *world) must(err error) {
	w.Helper()
	if err != nil {
		w.Fatalf("%v\nafter:\n%s", err, strings.Join(w.history, "\n"))
	}
}

func (w *world) next() int {
	w.serial++
	return w.serial
}

func (w *world) tellOracle(statement string) {
	w.Helper()
	_, err := w.oracle.ExecContext(w.Context(), statement)
	w.must(err)
}

func (w *world) tellServer(statement string) {
	w.Helper()
	w.history = append(w.history, statement)
	_, err := w.client.Exec(w.Context(), statement)
	w.must(err)
}

func (w *world) addTable(name string, types []*domain) {
	t := w.declareTable(name, types)
	t.partitioned = w.oneIn(2)
	for range 2 + w.IntN(4) {
		w.appendFile(t)
	}
}

func (w *world) declareTable(name string, types []*domain) *table {
	t := &table{name: name}
	definition := "CREATE TABLE " + name + " (file text, id integer"
	for i, d := range types {
		t.columns = append(t.columns, column{"abcdp"[i : i+1], d})
		definition += ", " + t.columns[i].name + " " + d.sqlType
	}
	w.history = append(w.history, definition+")")
	w.tellOracle(definition + ")")
	w.tables = append(w.tables, t)
	return t
}

func (w *world) addIndex(t *table, first column) {
	w.addSorted(t, index{name: fmt.Sprint("ix", w.next()), keys: []column{first}})
}

// addSorted creates a covering or z-order index, with further columns besides the keys that it has.
func (w *world) addSorted(t *table, ix index) {
	given := ix.keys
	ix.covered = slices.Clone(given)
	included := []string{"id"}
	for _, c := range t.columns {
		switch {
		case slices.Contains(given, c) || w.oneIn(5):
			continue
		case w.oneIn(10):
			ix.keys = append(ix.keys, c)
		default:
			included = append(included, c.name)
		}
		ix.covered = append(ix.covered, c)
	}
	var keys []string
	for _, key := range ix.keys {
		keys = append(keys, key.element())
	}
	method, buckets := "", fmt.Sprintf("buckets = %d, ", pick(w.dice, 1, 2, 3, 4, 4, 8))
	if ix.kind == zorder {
		method, buckets = " USING zorder", ""
	}
	w.tellServer(fmt.Sprintf("CREATE INDEX %s ON %s%s (%s) INCLUDE (%s) WITH (%srefresh = 'manual')%s",
		ix.name, t.name, method, strings.Join(keys, ", "), strings.Join(included, ", "), buckets, ix.condition.clause()))
	t.indexes = append(t.indexes, ix)
}

// change appends, deletes or overwrites a file, or maintains an index.
func (w *world) change(t *table) {
	switch i := w.IntN(len(t.files)); {
	case w.oneIn(3):
		w.maintain(t)
	case w.oneIn(3):
		w.appendFile(t)
	case w.oneIn(2) && i > 0:
		w.remove(t, i)
	default:
		w.forget(t, t.files[i])
		w.write(t, t.files[i])
	}
}

func (w *world) remove(t *table, i int) {
	w.history = append(w.history, "delete "+t.files[i].path)
	w.must(os.Remove(filepath.Join(w.lake, t.files[i].path)))
	w.forget(t, t.files[i])
	t.files = slices.Delete(t.files, i, i+1)
}

// shrink deletes a file, if there is one to spare.
func (w *world) shrink(t *table) {
	if len(t.files) > 1 {
		w.remove(t, 1+w.IntN(len(t.files)-1))
	}
}

// upkeep are the statements that change an index, and never an answer.
var upkeep = []string{
	"REINDEX INDEX %s",
	"CALL dowser.refresh_index('%s')",
	"CALL dowser.refresh_index('%s', mode => 'quick')",
	"CALL dowser.refresh_index('%[1]s'); CALL dowser.optimize_index('%[1]s')",
	"CALL dowser.refresh_index('%[1]s', mode => 'quick'); CALL dowser.optimize_index('%[1]s', mode => 'full')",
	"CALL dowser.purge_index('%s')",
	"CALL dowser.vacuum_index('%s')",
	"DROP INDEX %[1]s; CALL dowser.restore_index('%[1]s')",
}

// maintain works on each of a table's indexes, and verifies one.
func (w *world) maintain(t *table) {
	for _, ix := range t.indexes {
		statement := pick(w.dice, upkeep...)
		if ix.kind == view {
			statement = strings.NewReplacer("REINDEX INDEX", "REFRESH MATERIALIZED VIEW", "DROP INDEX", "DROP MATERIALIZED VIEW").Replace(statement)
		}
		w.tellServer(fmt.Sprintf(statement, ix.name))
	}
	w.tellServer(fmt.Sprintf("CALL dowser.verify_index('%s')", pick(w.dice, t.indexes...).name))
}

// empty leaves a table's files without rows.
func (w *world) empty(t *table) {
	w.barren = true
	for _, f := range t.files {
		w.forget(t, f)
		w.write(t, f)
	}
	w.barren = false
}

func (w *world) forget(t *table, f file) {
	w.tellOracle(fmt.Sprintf("DELETE FROM %s WHERE file = %s", t.name, textDomain.literal(f.path)))
}

func (w *world) appendFile(t *table) {
	var f file
	folder := t.name
	switch {
	case t.partitioned && len(t.files) > 0 && w.oneIn(4):
		folder += "/p=__HIVE_DEFAULT_PARTITION__"
	case t.partitioned:
		f.partition = new(pick(w.dice, t.columns[len(t.columns)-1].values...))
		folder += "/p=" + url.PathEscape(*f.partition)
	}
	f.path = fmt.Sprintf("%s/part-%d.parquet", folder, w.next())
	t.files = append(t.files, f)
	w.write(t, f)
}

// cells is one column of a file. A nil text is NULL.
type cells struct {
	storage
	texts []*string
}

// write gives a file new random rows, on the lake and in the oracle.
func (w *world) write(t *table, f file) {
	count := pick(w.dice, 0, 1, 3, 8, 12, 12, 20)
	if w.barren {
		count = 0
	}
	ids := cells{storage: signed(32)}
	tuples := make([]string, count)
	for i := range tuples {
		ids.texts = append(ids.texts, new(strconv.Itoa(w.next())))
		tuples[i] = textDomain.literal(f.path) + ", " + *ids.texts[i]
	}
	stored := map[string]cells{"id": ids}
	for _, c := range t.columns {
		texts := make([]*string, count)
		if t.partitioned && c.name == "p" {
			texts = slices.Repeat([]*string{f.partition}, count)
		} else if f == t.files[0] || !w.oneIn(10) || w.nested && c.name == "c" { // Structs with no field in common are refused.
			stored[c.name] = w.randomCells(c.domain, count)
			texts = stored[c.name].texts
		}
		for i, text := range texts {
			tuples[i] += ", " + c.literalOrNull(text)
		}
	}
	if count > 0 {
		w.tellOracle("INSERT INTO " + t.name + " VALUES (" + strings.Join(tuples, "), (") + ")")
	}
	w.history = append(w.history, fmt.Sprintf("write %s: %d rows, ids up to %d", f.path, count, w.serial))
	path := filepath.Join(w.lake, f.path)
	w.must(os.MkdirAll(filepath.Dir(path), 0o777))
	w.must(os.WriteFile(path, w.encode(stored, count), 0o666))
}

// randomCells often draws from a narrow range, so that statistics can prune the file.
func (w *world) randomCells(d *domain, count int) cells {
	c := cells{storage: pick(w.dice, d.stored...), texts: make([]*string, count)}
	pool := slices.DeleteFunc(slices.Clone(d.values), func(text string) bool {
		_, fits := c.encode(text)
		return !fits
	})
	if w.oneIn(2) {
		from := w.IntN(len(pool))
		pool = pool[from:min(from+3, len(pool))]
	}
	nullPercent := pick(w.dice, 0, 0, 0, 20, 20, 20, 20, 100)
	for i := range c.texts {
		if w.IntN(100) >= nullPercent {
			c.texts[i] = new(pick(w.dice, pool...))
		}
	}
	return c
}

// shuffledGroup keeps its fields in a given order, where parquet.Group sorts them.
type shuffledGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (g shuffledGroup) Fields() []parquet.Field { return g.fields }

func (w *world) encode(columns map[string]cells, count int) []byte {
	group := parquet.Group{}
	for name, c := range columns {
		group[name] = parquet.Optional(c.node)
	}
	inner := parquet.Group{}
	for field, name := range nestedFields {
		if c, stored := columns[name]; stored && w.nested {
			inner[field] = parquet.Optional(c.node)
			group["r"] = parquet.Optional(inner)
		}
	}
	fields := group.Fields()
	if w.oneIn(3) {
		w.Shuffle(len(fields), func(i, j int) { fields[i], fields[j] = fields[j], fields[i] })
	}
	var buf bytes.Buffer
	schema := parquet.NewSchema("rows", shuffledGroup{group, fields})
	writer := parquet.NewWriter(&buf, schema, parquet.MaxRowsPerRowGroup(pick[int64](w.dice, 2, 5, 100)))
	for r := range count {
		// The struct itself is NULL where all its fields are.
		structLevel := 0
		for field := range inner {
			if columns[nestedFields[field]].texts[r] != nil {
				structLevel = 1
			}
		}
		var row parquet.Row
		for i, path := range schema.Columns() {
			c, nullLevel := columns[path[0]], 0
			if len(path) > 1 {
				c, nullLevel = columns[nestedFields[path[1]]], structLevel
			}
			v := parquet.NullValue().Level(0, nullLevel, i)
			if c.texts[r] != nil {
				v, _ = c.encode(*c.texts[r])
				v = v.Level(0, len(path), i)
			}
			row = append(row, v)
		}
		_, err := writer.WriteRows([]parquet.Row{row})
		w.must(err)
	}
	w.must(writer.Close())
	return buf.Bytes()
}
