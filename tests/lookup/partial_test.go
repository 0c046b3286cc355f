package lookup

import (
	"fmt"
	"strings"
	"testing"
)

func TestOneCachedPlanChoosesAmongPartialIndexes(t *testing.T) {
	c := newChecker(t)
	c.Write("t/a.parquet", "SELECT 'Key' k, s, s || '1' v FROM unnest(['a', 'b', 'c']) t(s)")
	c.Exec("CREATE INDEX a ON t (lower(k)) INCLUDE (v) WHERE s = 'a'", "CREATE INDEX b ON t (lower(k)) INCLUDE (v) WHERE s = 'b'")
	c.Write("t/b.parquet", "SELECT 'KEY' k, s, s || '2' v FROM unnest(['a', 'b', 'c']) t(s)")
	for _, s := range []string{"a", "c", "b", "a"} {
		query := fmt.Sprintf("SELECT v FROM t WHERE lower(k) = 'key' AND s = '%s' ORDER BY v", s)
		c.again(query, s+"1", s+"2")
		if plan := c.Plan(query); (strings.HasPrefix(plan, "Lookup") && strings.Contains(plan, "using "+s)) != (s != "c") {
			t.Errorf("%s\n%s", query, plan)
		}
	}
}
