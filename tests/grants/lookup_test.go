package grants

import (
	"slices"
	"testing"
	"time"

	"github.com/dowser/dowser/tests/harness"
)

// BenchmarkLookup reports what a cached lookup costs each kind of role, over what it costs the administrator. The roles take turns.
func BenchmarkLookup(b *testing.B) {
	l := harness.NewGuardedLake(b)
	l.Write("t.parquet", "SELECT id, id * 2 AS a, id * 3 AS b FROM range(100000) r(id)")
	l.AddUsers("whole", "columns", "view")
	l.Exec("CREATE INDEX ON t (id) INCLUDE (a, b)", "CREATE VIEW v AS SELECT id, a FROM t",
		"GRANT SELECT ON t TO whole", "GRANT SELECT (id, a) ON t TO columns", "GRANT SELECT ON v TO view")
	roles, from := []string{"dowser", "whole", "columns", "view"}, []string{"t", "t", "t", "v"}
	sessions, took := make([]*harness.Lake, len(roles)), make([][]time.Duration, len(roles))
	for i, role := range roles {
		sessions[i] = l.As(role)
	}
	for round := 0; b.Loop(); round++ {
		for i, s := range sessions {
			began := time.Now()
			rows, err := s.Query("SELECT a FROM "+from[i]+" WHERE id = $1", round%100)
			if err != nil || len(rows) != 1 {
				b.Fatal(rows, err)
			}
			took[i] = append(took[i], time.Since(began))
		}
	}
	median := func(i int) float64 { return float64(slices.Sorted(slices.Values(took[i]))[len(took[i])/2]) }
	for i, role := range roles[1:] {
		b.ReportMetric(median(i+1)/median(0), role+"/admin")
	}
}
