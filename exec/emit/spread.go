package emit

import (
	"fmt"
	"strings"

	"github.com/dowser/dowser/planner/builtin"
)

func init() {
	for _, name := range builtin.Spreads {
		variants[name] = exactSpread
	}
}

// exactSpread spells the variance or deviation of exact numbers by exact sums. The engine's
// own works in doubles, and loses as many digits as the mean has more than the deviation.
func exactSpread(_ *printer, c invocation) string {
	t := c.args[0].Type()
	if !t.Kind.IsExact() {
		return ""
	}
	const count = "count($distinct$1)$over"
	widest := fmt.Sprintf("DECIMAL(38, %d)", t.Scale)
	limbs := []string{"0", "0", "0", "0"}
	for k := range limbs {
		switch {
		case k > 0 && gridOf(t).high.BitLen() <= 32*k:
		case c.clauses["$distinct"] != "": // Different values can share a limb.
			limbs[k] = fmt.Sprintf("list_sum(list_transform(list(DISTINCT $1)$over, lambda v: dowser_square_limb(CAST(v AS %s), %d)))", widest, k)
		default:
			limbs[k] = fmt.Sprintf("sum(dowser_square_limb(CAST($1 AS %s), %d))$over", widest, k)
		}
	}
	freedom := "nullif(" + count + " - 1, 0)"
	if strings.HasSuffix(c.name, "_pop") {
		freedom = count
	}
	variance := fmt.Sprintf("dowser_spread(%[1]s, CAST(sum($distinct$1)$over AS %s), %s) / (CAST(%[1]s AS DOUBLE) * %[4]s * 1e%d)",
		count, widest, strings.Join(limbs, ", "), freedom, 2*t.Scale)
	if strings.HasPrefix(c.name, "stddev") {
		return "sqrt(" + variance + ")"
	}
	return variance
}
