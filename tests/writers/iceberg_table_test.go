//go:build integration

package writers

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

// icebergFilters are conditions that both pyiceberg and SQL read. {0} is the key, whatever it is called.
var icebergFilters = []string{
	"{0} = 3", "{0} IN (4, 7)", "{0} >= 18", "{0} > 4000000000", "{0} IS NULL", "true",
	"region = 'a b/c'", "region IS NULL", "region > 'a very long name, g'", "day = '1970-01-01'", "score < 30",
}

// icebergKeyFilters is how many of those, from the first, an index on the key must serve.
const icebergKeyFilters = 3

// icebergScan is what pyiceberg reads in one version.
type icebergScan struct {
	Version string
	Columns []string
	// Answers has the sorted rows that pass each of icebergFilters.
	Answers [][]string
}

// icebergTable is the table t, which pyiceberg writes into a served lake, with the index t_k.
type icebergTable struct {
	*harness.Lake
	*script
}

func newIcebergTable(t *testing.T, formatVersion string) *icebergTable {
	needTools(t)
	l := harness.NewLake(t)
	it := &icebergTable{l, startScript(t, "pyiceberg", "iceberg.py", l.Root, t.TempDir())}
	columns := []string{"k int", "v string", "amount decimal(9,2)", "region string", "day date", "score float"}
	it.do("create", arguments{"columns": columns, "format_version": formatVersion})
	it.check("", it.scan(nil), false)
	it.do("append", arguments{"first": 1, "count": 8})
	it.do("append", arguments{"first": 9, "count": 10})
	it.do("append", arguments{"first": 19, "count": 100})
	it.Exec("CREATE INDEX t_k ON t (k) INCLUDE (v, amount, region, day, score)", "CREATE INDEX t_region ON t (region)")
	return it
}

// scan reads the present version, or the one that a version or a time picks.
func (it *icebergTable) scan(at arguments) icebergScan {
	it.t.Helper()
	args := arguments{"filters": icebergFilters}
	maps.Copy(args, at)
	return ask[icebergScan](it.script, "scan", args)
}

func (it *icebergTable) sorted(sql string) []string {
	it.t.Helper()
	rows, err := it.Query(sql)
	if err != nil {
		it.t.Fatalf("%s: %v", sql, err)
	}
	slices.Sort(rows)
	return rows
}

// check compares the answers of t, under an AS OF clause or none, with pyiceberg's. It leaves indexes forced.
func (it *icebergTable) check(asOf string, want icebergScan, indexed bool) {
	it.t.Helper()
	it.Check(it.Conn.DeallocateAll(it.t.Context())) // The driver's prepared statements are of the old columns.
	for _, mode := range []string{"off", "force"} {
		it.Exec("SET dowser.indexes = " + mode)
		for i, filter := range icebergFilters {
			sql := fmt.Sprintf("SELECT * FROM t %s WHERE %s", asOf, strings.ReplaceAll(filter, "{0}", want.Columns[0]))
			if got := it.sorted(sql); !slices.Equal(got, want.Answers[i]) {
				it.t.Fatalf("%s\nwith indexes %s: got %q\nwant %q\n%s", sql, mode, got, want.Answers[i], it.Plan(sql))
			}
			if indexed && mode == "force" && i < icebergKeyFilters && !strings.Contains(it.Plan(sql), "using t_k") {
				it.t.Errorf("%s\ndoes not use the index:\n%s", sql, it.Plan("(VERBOSE) "+sql))
			}
		}
	}
}

// checkVersion is check for a snapshot, branch or tag.
func (it *icebergTable) checkVersion(version string, indexed bool) {
	it.t.Helper()
	it.check("VERSION AS OF '"+version+"'", it.scan(arguments{"version": version}), indexed)
}

func (it *icebergTable) refresh() {
	it.t.Helper()
	it.Exec("CALL dowser.refresh_index('t_k')", "CALL dowser.refresh_index('t_region')", "CALL dowser.verify_index('t_k')")
}

// remake returns the statements that give t_k new columns, as it needs once one of its own is dropped.
func remake(columns string) string {
	return "DROP INDEX t_k; CALL dowser.vacuum_index('t_k'); CREATE INDEX t_k ON t " + columns
}
