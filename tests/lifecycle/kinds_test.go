package lifecycle

import (
	"bytes"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/server"
)

func TestSkippingAndZOrderRefusals(t *testing.T) {
	f := newFixture(t, byHand)
	f.put("u/0.parquet", "SELECT [1] list, {'a': 1} nested, 'x' s")
	for ddl, want := range map[string][2]string{
		"t USING skipping (k hash)":                                  {"42704", `"hash" does not exist`},
		"t USING skipping (k, k minmax)":                             {"42701", "more than once"},
		"t USING skipping (k) INCLUDE (v)":                           {"0A000", "INCLUDE"},
		"t USING skipping (k) WHERE v > 0":                           {"0A000", "WHERE"},
		"t USING skipping (k) WITH (buckets = 2)":                    {"22023", "only a covering index"},
		"t USING skipping (k bloom (false_positive_rate = 0))":       {"22023", "between 0.00001 and 0.25"},
		"t USING skipping (k bloom (false_positive_rate = 'NaN'))":   {"22023", "between"},
		"t USING skipping (k valuelist (false_positive_rate = 0.1))": {"22023", "unrecognized parameter"},
		"t USING skipping (k bloom (bits = 8))":                      {"22023", `"bits"`},
		"u USING skipping (list)":                                    {"0A000", `"list"`},
		"u USING skipping ((s::char(2)) bloom)":                      {"0A000", "character(2)"},
		"u USING zorder (s, nested)":                                 {"0A000", `"nested"`},
		"t USING zorder (k bloom)":                                   {"0A000", "operator classes"},
		"t USING zorder (k, v) WITH (buckets = 2)":                   {"22023", "only a covering index"},
		"t USING zorder (k" + strings.Repeat(", abs(v)", 8) + ")":    {"54011", "at most 8 keys"},
		"t (k bloom (false_positive_rate = 0.1))":                    {"0A000", "operator classes"},
	} {
		f.fails("CREATE INDEX ON "+ddl, want[0], want[1])
	}
	f.want("SELECT count(*) FROM dowser.indexes", "0")
}

// The footers say nothing of the expression, so only its sketches can rule a file out.
const (
	createSketches = "CREATE INDEX ix ON t USING skipping (('secret' || v) valuelist, ('secret' || v), k bloom)"
	sketched       = "SELECT count(*) FROM t WHERE 'secret' || v = 'secret2'"
)

func TestSketchesThroughTheirLife(t *testing.T) {
	f := newFixture(t, byHand)
	f.want(createSketches)
	f.Expect(sketched, []string{"0"}, "Files: 0 of 2")
	f.add(2)
	f.add(3)
	f.Expect(sketched, []string{"100"}, "Files: 2 of 4", "2 files unseen")
	f.want("CALL dowser.refresh_index('ix')")
	f.Expect(sketched, []string{"100"}, "Files: 1 of 4")
	f.put("t/0.parquet", "SELECT 1 k, 2 v")
	f.Expect(sketched, []string{"101"}, "Files: 2 of 4", "1 file unseen")
	f.want("CALL dowser.refresh_index('ix'); CALL dowser.optimize_index('ix'); CALL dowser.verify_index('ix')")
	f.want("SELECT files, rows FROM dowser.indexes", "1|4")
	f.Expect(sketched, []string{"101"}, "Files: 2 of 4")

	holds := func(text string) bool {
		for _, path := range f.Files("_indexes") {
			if bytes.Contains(f.Get(path), []byte(text)) {
				return true
			}
		}
		return false
	}
	if !holds("secret3") {
		t.Fatal("the index does not spell the value that is to be erased")
	}
	f.Remove("t/3.parquet")
	if f.want("CALL dowser.purge_index('ix'); CALL dowser.verify_index('ix')"); holds("secret3") {
		t.Error("the purge left the value")
	}
	f.Expect(sketched, []string{"101"}, "Files: 2 of 3")

	f.put("t/4.parquet", "SELECT 1 k, 2::BIGINT v")
	f.Expect(sketched, []string{"102"}, "Files: 4 of 4")
	if plan := f.Plan("(VERBOSE) " + sketched); !strings.Contains(plan, "[COLUMN_CHANGED]  v has changed") {
		t.Errorf("the plan is\n%s", plan)
	}
	f.want("CALL dowser.refresh_index('ix')")
	f.Expect(sketched, []string{"102"}, "Files: 3 of 4")
}

func TestDamagedSketchesAreAWarning(t *testing.T) {
	f := newFixture(t, byHand)
	f.add(2)
	f.want(createSketches)
	path := f.dataFiles()[0]
	f.Put(path, bytes.ReplaceAll(f.Get(path), []byte("secret2"), []byte("secret9")))
	f.want("SELECT count(*) FROM t WHERE v = 2", "100")
	if len(f.notices) > 0 {
		t.Errorf("a query that has no use for the sketches got %q", f.notices)
	}
	if f.want(sketched, "100"); len(f.notices) != 1 || !strings.Contains(f.notices[0], `index "ix"`) {
		t.Errorf("got the notices %q", f.notices)
	}
	f.want("REINDEX INDEX ix")
	f.Expect(sketched, []string{"100"}, "Files: 1 of 3")
}

func TestSketchesKeepToTheirBudget(t *testing.T) {
	f := newFixture(t, byHand)
	f.put("u/0.parquet", "SELECT range k FROM range(1000)")
	// Each list takes 48 kB of memory.
	var lists []string
	for i := range 250 {
		lists = append(lists, fmt.Sprintf("(k + %d) valuelist", i))
	}
	ddl := " ON u USING skipping (" + strings.Join(lists, ", ") + ")"
	f.want("CREATE INDEX ix" + ddl)
	small := f.another(server.Config{Settle: time.Hour, Memory: 32 << 20})
	small.fails("CREATE INDEX"+ddl, "54000", "sketches")
	if small.want("SELECT k FROM u WHERE k + 1 = 8", "7"); len(small.notices) != 1 {
		t.Errorf("got the notices %q", small.notices)
	}
}
