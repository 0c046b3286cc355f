package property

import (
	"flag"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/duckdb/duckdb-go/v2"
	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgtype"
)

const (
	defaultSeeds    = 8
	rounds          = 4
	queriesPerRound = 12
)

var (
	firstSeed = flag.Uint64("seed", 0, "the first seed")
	seeds     = flag.Uint64("seeds", defaultSeeds, "how many seeds to try")
)

// features are the words by which EXPLAIN shows what the test is meant to exercise.
var features = []string{"FilterIndexRule", "JoinIndexRule", "Hybrid Scan", "Excluding:", "Bucket Join"}

// seeks are the lines by which EXPLAIN ANALYZE shows that a search of an index found rows, and did not give way to a scan.
var seeks = map[string]*regexp.Regexp{
	"probe":           regexp.MustCompile(`Found: [1-9]\d* rows? for \d+ keys?\n`),
	"fetch":           regexp.MustCompile(`Found: [1-9]\d* rows? in `),
	"probe and fetch": regexp.MustCompile(`Found: [1-9]\d* rows? for \d+ keys? in `),
}

func TestIndexesKeepAnswers(t *testing.T) {
	t.Parallel()
	seen := map[string]int{}
	var ran uint64
	for seed := *firstSeed; seed < *firstSeed+*seeds; seed++ {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			ran++
			w := newWorld(t, seed)
			for range rounds {
				for range queriesPerRound {
					w.check(newQuery(w.dice, w.tables), seen)
				}
				for range 4 {
					w.change(pick(w.dice, w.tables...))
				}
			}
			if t.Failed() {
				t.Log("history:\n" + strings.Join(w.history, "\n"))
			}
		})
	}
	t.Logf("of %d queries, those that gave rows used: %v", ran*rounds*queriesPerRound, seen)
	wanted := slices.Clone(features)
	for name := range seeks {
		wanted = append(wanted, "fresh "+name, "stale "+name)
	}
	for _, feature := range wanted {
		if ran >= defaultSeeds && seen[feature] == 0 {
			t.Errorf("no plan that gave rows showed %q", feature)
		}
	}
}

// agrees reports whether a query gives the oracle's rows, and some at all.
func (w *world) agrees(q *query) bool {
	rows, ok := w.compare(q, "off", "on", "force")
	return ok && len(rows) > 0
}

// compare runs a query in some modes, and leaves the last one set. It returns the oracle's rows, and whether all gave them.
func (w *world) compare(q *query, modes ...string) ([]string, bool) {
	want := w.askOracle(forOracle(q.inlined()))
	for _, mode := range modes {
		_, err := w.client.Exec(w.Context(), "SET dowser.indexes = "+mode)
		w.must(err)
		got, err := w.askServer(q.text, q.params)
		if err != nil || !slices.Equal(got, want) {
			w.Errorf("after step %d, with dowser.indexes = %s:\n%s\nparameters: %q\nerror: %v\nmissing: %s\nextra: %s\n%s",
				len(w.history), mode, q.text, q.params, err, lacking(got, want), lacking(want, got), w.explain("", q))
			return want, false
		}
	}
	return want, true
}

// forOracle names what the oracle has in place of a table's past versions and of nested fields.
func forOracle(text string) string {
	text = fieldReference.ReplaceAllStringFunc(text, func(reference string) string {
		parts := fieldReference.FindStringSubmatch(reference)
		return parts[1] + nestedFields[parts[2]]
	})
	return strings.ReplaceAll(text, " VERSION AS OF ", "_v")
}

// check runs a query in every mode, and counts the features of its forced plan.
func (w *world) check(q *query, seen map[string]int) {
	if !w.agrees(q) {
		return
	}
	plan := w.explain("", q)
	for _, feature := range features {
		if strings.Contains(plan, feature) {
			seen[feature]++
		}
	}
	if !strings.Contains(plan, "[KeyProbeRule]") && !strings.Contains(plan, "[FetchRule]") {
		return
	}
	// A stale index's scan has no table in its title, which the Hybrid Scan above it has.
	for scan := range strings.SplitSeq(w.explain("ANALYZE ", q), "->") {
		title, _, _ := strings.Cut(scan, "\n")
		age := "stale "
		if strings.Contains(title, " on ") {
			age = "fresh "
		}
		for name, line := range seeks {
			if line.MatchString(scan) {
				seen[age+name]++
			}
		}
	}
}

func (w *world) explain(options string, q *query) string {
	rows, _ := w.client.Query(w.Context(), "EXPLAIN "+options+q.text, arguments(q.params)...)
	lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
	if err != nil {
		w.Errorf("EXPLAIN %s: %v", q.text, err)
	}
	return strings.Join(lines, "\n")
}

// arguments keeps pgx from caching a statement, whose types change as files do.
func arguments(params []any) []any { return append([]any{pgx.QueryExecModeDescribeExec}, params...) }

func (w *world) askServer(text string, params []any) ([]string, error) {
	rows, _ := w.client.Query(w.Context(), text, arguments(params)...)
	lines, err := pgx.CollectRows(rows, func(row pgx.CollectableRow) (string, error) {
		values, err := row.Values()
		return spellRow(values), err
	})
	slices.Sort(lines)
	return lines, err
}

func (w *world) askOracle(text string) []string {
	rows, err := w.oracle.QueryContext(w.Context(), text)
	if err != nil {
		w.Fatalf("the oracle refuses %s: %v", text, err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	w.must(err)
	values, targets := make([]any, len(names)), make([]any, len(names))
	for i := range targets {
		targets[i] = &values[i]
	}
	var lines []string
	for rows.Next() {
		w.must(rows.Scan(targets...))
		lines = append(lines, spellRow(values))
	}
	w.must(rows.Err())
	slices.Sort(lines)
	return lines
}

func spellRow(values []any) string {
	texts := make([]string, len(values))
	for i, v := range values {
		texts[i] = spell(v)
	}
	return "(" + strings.Join(texts, ", ") + ")"
}

// spell gives equal values of both drivers one text.
func spell(value any) string {
	switch v := value.(type) {
	case nil:
		return "NULL"
	case string:
		return fmt.Sprintf("%q", v)
	case []byte, [16]byte:
		return fmt.Sprintf(`\x%x`, v)
	case float32:
		return spell(float64(v))
	case float64:
		return fmt.Sprint(v + 0) // The sum turns -0 into 0, which it equals.
	case time.Time:
		return v.UTC().Format(time.RFC3339Nano)
	case duckdb.Decimal:
		return spellDecimal(v.Value, -int(v.Scale))
	case pgtype.Numeric:
		return spellDecimal(v.Int, int(v.Exp))
	}
	return fmt.Sprint(value)
}

func spellDecimal(digits *big.Int, exponent int) string {
	exact, _ := new(big.Rat).SetString(fmt.Sprintf("%se%d", digits, exponent))
	return exact.RatString()
}

// lacking returns the first few rows of want that got has too seldom.
func lacking(got, want []string) []string {
	spare := map[string]int{}
	for _, row := range got {
		spare[row]++
	}
	var rows []string
	for _, row := range want {
		if spare[row]--; spare[row] < 0 && len(rows) < 5 {
			rows = append(rows, row)
		}
	}
	return rows
}
