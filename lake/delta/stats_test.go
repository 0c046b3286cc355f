package delta

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/dowser/dowser/types"
)

// boundsOf spells what is made of statistics for the column c, of a file with two rows.
func boundsOf(t *testing.T, fields, name, low, high, nulls string) string {
	stats := fmt.Sprintf(`{"numRecords":2,"minValues":{%[1]q:%s},"maxValues":{%[1]q:%[3]s},"nullCount":{%[1]q:%[4]s}}`, name, low, high, nulls)
	version := newTable(t, plainProtocol, metadataAction(fields, "", ""), add("a", `"stats":`+string(quote(stats)))).present()
	b, of := version.Files[0].Bounds[0], version.Columns[0].Type
	return spellValue(b.Min, of) + " " + spellValue(b.Max, of) + map[bool]string{true: " no nulls"}[b.NoNulls] + map[bool]string{true: " only nulls"}[b.OnlyNulls]
}

func TestBoundsAreConservative(t *testing.T) {
	long := strings.Repeat("x", 31)
	for _, c := range [][4]string{
		{"long", "-9007199254740993", "9223372036854775807", "-9007199254740993 9223372036854775807"},
		{"integer", "1.5", `"7"`, "- -"},
		{"integer", "9", "3", "- -"},
		{"boolean", "false", "true", "f t"},
		{"double", "-1.5", "2.5", "-1.5 -"},
		{"double", `"NaN"`, `"NaN"`, "- -"},
		{"float", "null", "0.1", "- -"},
		{"decimal(5,2)", "-1.1", "999.99", "-1.10 999.99"},
		{"decimal(5,2)", "1.254", "1.256", "1.25 1.26"},
		{"decimal(38,0)", "-9223372036854775808", "9223372036854775807", "- -"},
		{"decimal(38,0)", "1e999999999", "1e38", "- -"},
		{"string", `"apple"`, `"pear"`, "apple pear"},
		{"string", `"` + long + `a"`, `"` + long + `a"`, long + "a " + long + "b"},
		{"string", `"a\ud83d"`, `"b\ufffd"`, "a c"},
		{"string", `""`, `"` + long + `\udbff\udfff"`, " " + long[1:] + "y"},
		{"string", `""`, `"` + long + `?"`, " " + long[1:] + "y"},
		{"string", `"\ufffd"`, `"\ufffd"`, " -"},
		{"binary", `"a"`, `"b"`, "- -"},
		{"date", `"1500-01-01"`, `"1969-12-31"`, "- 1969-12-31"},
		{"timestamp", `"2020-01-01T00:00:00.000-08:00"`, `"2020-01-02T00:00:00.123Z"`, "2020-01-01 07:59:59.999001+00 2020-01-02 00:00:00.123999+00"},
		{"timestamp", `"1960-01-01T00:00:00.000-00:44"`, `"2020-01-02T00:00:00"`, "1960-01-01 00:42:59.999001+00 -"},
		{"timestamp_ntz", `"2020-01-01"`, `"2020-01-02T00:00:00.123Z"`, "2019-12-31 23:59:59.999001 2020-01-02 00:00:00.123999"},
		{"timestamp_ntz", `"2020-01-01T00:00:00+01:00"`, `"2020-01-02T00:00:00.123"`, "- 2020-01-02 00:00:00.123999"},
	} {
		equal(t, boundsOf(t, field("c", `"`+c[0]+`"`, ""), "c", c[1], c[2], "1"), c[3])
	}
	// The float that is written as 0.7 is less than the double.
	widened := boundsOf(t, field("c", `"double"`, `"delta.typeChanges":[{"fromType":"float","toType":"double"}]`), "c", "0.7", "0.7", "1")
	if low, err := strconv.ParseFloat(strings.Fields(widened)[0], 64); err != nil || low > float64(float32(0.7)) {
		t.Errorf("a widened float has the bounds %s", widened)
	}
}

func TestNullCounts(t *testing.T) {
	plain := field("value", `"long"`, "")
	equal(t, boundsOf(t, plain, "value", "1", "2", "0"), "1 2 no nulls")
	equal(t, boundsOf(t, plain, "value", "null", "null", "2"), "- - only nulls")
	equal(t, boundsOf(t, plain, "value", "1", "2", "2"), "- -")
	equal(t, boundsOf(t, plain, "value", "1", "2", "null"), "1 2")
	equal(t, boundsOf(t, plain+","+field("m", `{"type":"map","keyType":"long","valueType":"long"}`, ""), "value", "1", "2", "0"), "1 2")
}

func TestUnreadableStatisticsPromiseNothing(t *testing.T) {
	for _, stats := range []string{`null`, `""`, `"{\"numRecords\":3,\"minValues\":{\"k\":NaN}}"`} {
		if file := newTable(t, plainProtocol, plainMetadata, add("a", `"stats":`+stats)).present().Files[0]; file.Rows >= 0 || file.Bounds != nil {
			t.Errorf("%s gives %v", stats, file)
		}
	}
}

func TestDecimalBoundsEncloseTheirValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		of := types.NumericOf(38, rapid.IntRange(0, 38).Draw(t, "scale"))
		n, _ := new(big.Int).SetString(rapid.StringMatching(`-?[1-9][0-9]{0,37}`).Draw(t, "digits"), 10)
		unscaled, _ := types.Int128FromBig(n)
		v := types.NewNumeric(unscaled, of.Scale)
		f, _ := new(big.Float).SetInt(n).Float64()
		for _, text := range []string{spellValue(v, of), fmt.Sprint(f / math.Pow(10, float64(of.Scale)))} {
			low, high := decimalBound(text, of, lower), decimalBound(text, of, upper)
			if !low.IsNull() && types.Compare(low, v) > 0 || types.Compare(high, v) < 0 {
				t.Fatalf("%s gives %s to %s", text, spellValue(low, of), spellValue(high, of))
			}
		}
	})
}
