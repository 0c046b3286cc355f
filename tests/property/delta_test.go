package property

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/deltalog"
)

const deltaSeeds = 2

var sparkTypes = map[string]string{
	"smallint": "short", "integer": "integer", "bigint": "long", "numeric(9,2)": "decimal(9,2)", "numeric(30,2)": "decimal(30,2)",
	"real": "float", "double precision": "double", "boolean": "boolean", "text": "string", "bytea": "binary",
	"date": "date", "timestamp": "timestamp_ntz", "timestamptz": "timestamp",
}

// deltaWorld has Delta tables. Its oracle also keeps each version, as t0_v0 and so on.
type deltaWorld struct {
	*world
	logs map[*table]*deltalog.Table
	// rows has each file's, by its name. A row is its id and then its columns, with nil for NULL.
	rows map[string][][]*string
}

// excludingPaths are the ways of reading a table that must each be seen to leave out deleted rows.
var excludingPaths = []string{
	"Seq Scan", "appended file", "Index Scan", "Index Probe", "Index Fetch", "Lookup", "Bucket Join", "OrderIndexRule", "past version",
}

func TestIndexesKeepAnswersAsRowsAreDeleted(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	count := *seeds * deltaSeeds / defaultSeeds
	for seed := *firstSeed; seed < *firstSeed+count; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := newDeltaWorld(t, seed)
			for range rounds {
				for range 5 {
					w.change(pick(w.dice, w.tables...))
				}
				for range queriesPerRound {
					w.check(newQuery(w.dice, w.tables), seen)
					w.check(newSmallQuery(w.dice, w.tables), seen)
				}
			}
			if t.Failed() {
				t.Log("history:\n" + strings.Join(w.history, "\n"))
			}
		})
	}
	t.Logf("queries that gave rows left out deleted ones in: %v", seen)
	for _, path := range excludingPaths {
		if count >= deltaSeeds && seen[path] == 0 {
			t.Errorf("no %s that gave rows left out a deleted one", path)
		}
	}
}

// deltaDomains are the domains that Delta has, each stored in one way.
func deltaDomains() (usable []*domain) {
	for _, d := range domains {
		if sparkTypes[d.sqlType] != "" {
			usable = append(usable, &domain{d.sqlType, d.family, d.values, d.stored[:1], d.foreign})
		}
	}
	return usable
}

func newEmptyDeltaWorld(t *testing.T, seed uint64) *deltaWorld {
	return &deltaWorld{newEmptyWorld(t, seed), map[*table]*deltalog.Table{}, map[string][][]*string{}}
}

func newDeltaWorld(t *testing.T, seed uint64) *deltaWorld {
	w, usable := newEmptyDeltaWorld(t, seed), deltaDomains()
	shared := []*domain{usable[2*int(seed)%len(usable)], usable[(2*int(seed)+1)%len(usable)], pick(w.dice, usable[:2]...)}
	for i := range 2 {
		w.addTable(fmt.Sprint("t", i), append(slices.Clone(shared), pick(w.dice, usable...)))
	}
	w.serve()
	w.indexTables()
	return w
}

func (w *deltaWorld) addTable(name string, types []*domain) {
	t := w.declareTable(name, types)
	columns := []deltalog.Column{{Name: "id", Stored: "id", Type: "integer"}}
	for _, c := range t.columns {
		columns = append(columns, deltalog.Column{Name: c.name, Stored: c.name, Type: sparkTypes[c.sqlType]})
	}
	w.logs[t] = deltalog.New(w.T, filepath.Join(w.lake, t.name), columns...)
	for range 3 {
		w.addFile(t, w.newRows(t))
	}
	w.commit(t)
	w.shrink(t)
}

// empty deletes every row of a table, and keeps its files.
func (w *deltaWorld) empty(t *table) {
	w.history = append(w.history, "delete all rows of "+t.name)
	for name := range w.logs[t].Files {
		for row := range w.rows[name] {
			w.logs[t].Delete(name, uint64(row))
		}
	}
	w.commit(t)
}

func (w *deltaWorld) shrink(t *table) {
	w.deleteRows(t)
	w.commit(t)
}

func (w *deltaWorld) appendFile(t *table) {
	w.addFile(t, w.newRows(t))
	w.commit(t)
}

// change deletes, updates, appends, compacts or rolls back, or maintains an index.
func (w *deltaWorld) change(t *table) {
	log := w.logs[t]
	switch choice := w.IntN(10); {
	case choice < 2:
		w.maintain(t)
		return
	case choice < 6:
		w.deleteRows(t)
		if w.oneIn(3) {
			w.addFile(t, w.newRows(t))
		}
	case choice < 7:
		w.addFile(t, w.newRows(t))
	case choice < 8:
		merged := slices.DeleteFunc(slices.Sorted(maps.Keys(log.Files)), func(string) bool { return w.oneIn(2) })
		w.history = append(w.history, fmt.Sprint("compact ", merged))
		var rows [][]*string
		for _, name := range merged {
			rows = append(rows, w.liveRows(t, name)...)
			delete(log.Files, name)
		}
		w.addFile(t, rows)
	default:
		version := w.IntN(len(log.Versions))
		w.history = append(w.history, fmt.Sprintf("restore %s to %d", t.name, version))
		log.Files = maps.Clone(log.Versions[version].Files)
	}
	w.commit(t)
}

func (w *deltaWorld) newRows(t *table) [][]*string {
	rows := make([][]*string, pick(w.dice, 3, 12, 20, 30))
	for i := range rows {
		rows[i] = []*string{new(strconv.Itoa(w.next()))}
	}
	for _, c := range t.columns {
		for i, text := range w.randomCells(c.domain, len(rows)).texts {
			rows[i] = append(rows[i], text)
		}
	}
	return rows
}

func (w *deltaWorld) addFile(t *table, rows [][]*string) {
	name, stored := fmt.Sprintf("part-%d.parquet", w.next()), map[string]cells{}
	for i, c := range append([]column{{"id", integerDomain}}, t.columns...) {
		one := cells{storage: c.stored[0]}
		for _, row := range rows {
			one.texts = append(one.texts, row[i])
		}
		stored[c.name] = one
	}
	w.must(os.MkdirAll(filepath.Join(w.lake, t.name), 0o777))
	w.must(os.WriteFile(filepath.Join(w.lake, t.name, name), w.encode(stored, len(rows)), 0o666))
	w.history = append(w.history, fmt.Sprintf("add %s to %s: %d rows", name, t.name, len(rows)))
	w.rows[name], w.logs[t].Files[name] = rows, deltalog.File{Rows: len(rows)}
	w.describe(t, name)
}

// deleteRows deletes a few, most or all of the rows of some files.
func (w *deltaWorld) deleteRows(t *table) {
	log := w.logs[t]
	for _, name := range slices.Sorted(maps.Keys(log.Files)) {
		var numbers []uint64
		percent := pick(w.dice, 0, 0, 10, 10, 20, 20, 20, 60, 100)
		for row := range w.rows[name] {
			if w.IntN(100) < percent {
				numbers = append(numbers, uint64(row))
			}
		}
		if numbers == nil {
			continue
		}
		w.history = append(w.history, fmt.Sprintf("delete from %s: %v", name, numbers))
		if log.Delete(name, numbers...); w.oneIn(2) {
			w.describe(t, name)
		}
	}
}

// describe gives a file the statistics of the rows that it has left.
func (w *deltaWorld) describe(t *table, name string) {
	stats := &deltalog.Stats{Min: map[string]int{}, Max: map[string]int{}, Nulls: map[string]int{}}
	for i, c := range append([]column{{"id", integerDomain}}, t.columns...) {
		var numbers []int
		stats.Nulls[c.name] = 0
		for _, row := range w.liveRows(t, name) {
			if row[i] == nil {
				stats.Nulls[c.name]++
			} else if n, err := strconv.Atoi(*row[i]); err == nil && slices.Contains([]string{"smallint", "integer", "bigint"}, c.sqlType) {
				numbers = append(numbers, n)
			}
		}
		if numbers != nil {
			stats.Min[c.name], stats.Max[c.name] = slices.Min(numbers), slices.Max(numbers)
		}
	}
	file := w.logs[t].Files[name]
	file.Stats = stats
	w.logs[t].Files[name] = file
}

func (w *deltaWorld) liveRows(t *table, name string) (live [][]*string) {
	deleted := w.logs[t].Files[name].Deleted
	for i, row := range w.rows[name] {
		if deleted == nil || !deleted.Contains(uint64(i)) {
			live = append(live, row)
		}
	}
	return live
}

func (w *deltaWorld) commit(t *table) {
	log := w.logs[t]
	w.history = append(w.history, fmt.Sprintf("commit version %d of %s", len(log.Versions), t.name))
	w.tellOracle("DELETE FROM " + t.name)
	var tuples []string
	for name := range log.Files {
		for _, row := range w.liveRows(t, name) {
			tuple := "(NULL, " + *row[0]
			for i, c := range t.columns {
				tuple += ", " + c.literalOrNull(row[1+i])
			}
			tuples = append(tuples, tuple+")")
		}
	}
	if tuples != nil {
		w.tellOracle("INSERT INTO " + t.name + " VALUES " + strings.Join(tuples, ", "))
	}
	w.tellOracle(fmt.Sprintf("CREATE TABLE %s_v%d AS FROM %[1]s", t.name, len(log.Versions)))
	log.Commit()
}

var (
	reference   = regexp.MustCompile(`\bt\d s\d+\b`)
	deletedRows = regexp.MustCompile(`Excluding: .*deleted rows?`)
)

// travel sends some of a query's references back in time.
func (w *deltaWorld) travel(q *query) {
	q.text = reference.ReplaceAllStringFunc(q.text, func(text string) string {
		if !w.oneIn(4) {
			return text
		}
		name, alias, _ := strings.Cut(text, " ")
		versions := w.logs[w.tables[name[1]-'0']].Versions
		return fmt.Sprintf("%s VERSION AS OF %d %s", name, w.IntN(len(versions)), alias)
	})
}

// check runs a query in every mode, partly in the past, and counts where its forced plan left out rows.
func (w *deltaWorld) check(q *query, seen map[string]int) {
	if w.travel(q); !w.agrees(q) {
		return
	}
	plan := w.explain("ANALYZE ", q)
	for scan := range strings.SplitSeq(plan, "->") {
		if !deletedRows.MatchString(scan) || strings.Contains(scan, "Abandoned") {
			continue
		}
		title, _, _ := strings.Cut(scan, "\n")
		if strings.Contains(title, "using ix") && !reference.MatchString(q.text) { // No reference is left in the present.
			seen["past version"]++
		}
		for _, path := range excludingPaths {
			above := slices.Contains([]string{"Lookup", "Bucket Join", "OrderIndexRule"}, path) && strings.Contains(title, "Index Scan")
			if strings.Contains(title, path) || above && strings.Contains(plan, path) {
				seen[path]++
			}
		}
	}
}

// newSmallQuery returns a query that needs few of a table's rows, or none.
func newSmallQuery(d dice, tables []*table) *query {
	q := &query{dice: d, tables: tables}
	q.text = q.small()
	return q
}

func (q *query) small() string {
	d, s := q.dice, q.source()
	key := s.ref(s.keys[0])
	order := key + pick(d, " ASC NULLS LAST", " DESC NULLS FIRST")
	bounded := fmt.Sprintf(" WHERE %s %s %s", key, pick(d, "=", "=", ">=", "<="), s.keys[0].literal(pick(d, s.keys[0].values...))) + q.conditions(s)
	switch form := d.IntN(7); {
	case form == 0:
		return "SELECT count(*) FROM " + s.String()
	case form == 1 && s.keys[0].hasExtremes():
		return fmt.Sprintf("SELECT %s(%s) FROM %s", pick(d, "min", "max"), key, s)
	case form <= 3:
		return fmt.Sprintf("SELECT %s FROM %s%s ORDER BY %s LIMIT %d", key, s, pick(d, "", bounded), order, 1+d.IntN(8))
	case form == 4:
		return fmt.Sprintf("SELECT count(*), sum(%s.id) FROM %s%s", s.alias, s, bounded)
	case form == 5:
		return fmt.Sprintf("SELECT %s FROM %s%s", s.outputs(), s, bounded)
	default:
		other := q.alias(s.table, s.index)
		return fmt.Sprintf("SELECT %s.id, %s.id FROM %s JOIN %s ON %s = %s", s.alias, other.alias, s, other, key, other.ref(s.keys[0]))
	}
}
