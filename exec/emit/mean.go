package emit

import (
	"fmt"

	"github.com/dowser/dowser/planner/plan"
)

// The engine rounds its own avg of exact numbers in one of two ways, as its optimizer sees fit.
// So that a mean is the same in every plan, it is always printed as one of a sum and a count.
func init() {
	variants["avg"] = func(_ *printer, c invocation) string {
		if t := c.args[0].Type(); t.Kind.IsExact() {
			return mean("sum($distinct$*$order)$over", "count($distinct$*$order)$over", t.Scale)
		}
		return ""
	}
	variants[plan.Mean] = func(_ *printer, c invocation) string {
		if t := c.args[0].Type(); t.Kind.IsExact() {
			return mean("$1", "$2", t.Scale)
		}
		return mean("$1", "$2", 0)
	}
}

// mean divides whole numbers, which doubles hold exactly up to 15 digits, so that only the quotient is rounded.
func mean(sum, count string, scale int) string {
	if scale == 0 {
		return fmt.Sprintf("CAST(%s AS DOUBLE) / CAST(%s AS DOUBLE)", sum, count)
	}
	return fmt.Sprintf("round(CAST(%s AS DOUBLE) * 1e%[3]d) / (CAST(%[2]s AS DOUBLE) * 1e%[3]d)", sum, count, scale)
}
