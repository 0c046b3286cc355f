package rewrite

import (
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

func TestNegatedFloatsCompareWithNaN(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", "SELECT id, d::double AS d, d::float AS r FROM (VALUES (1, 'NaN'), (2, '0')) v(id, d)")
	l.Expect("SELECT -d, -d > 'NaN', -d >= 'NaN', -d < 'NaN', -r, -r > 'NaN', -r <= 'NaN' FROM t ORDER BY id", rows("NaN|f|t|f|NaN|f|t", "-0|f|f|t|-0|f|t"))
}
