package text

import (
	"math"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"github.com/dowser/dowser/types"
)

// cells returns a file of one column with these values, and what it must read as.
func cells(delimiter, values, want string, options given) table {
	file := "k" + delimiter + "v\n"
	for v := range strings.SplitSeq(values, "|") {
		file += "x" + delimiter + `"` + v + "\"\n"
	}
	if kind, rows, ok := strings.Cut(want, ": "); ok && !strings.Contains(want, "…") {
		want = "k text, v " + kind + "\nx|" + strings.ReplaceAll(rows, "|", "\nx|")
	}
	return table{name: delimiter + values, file: file, options: options, want: want}
}

func TestInference(t *testing.T) {
	var cases []table
	for values, want := range map[string]string{
		"1|-2|+3|0": "bigint: 1|-2|3|0",
		"9223372036854775807|-9223372036854775808":    "bigint: 9223372036854775807|-9223372036854775808",
		"9223372036854775808|-1":                      "numeric(38,0): 9223372036854775808|-1",
		"0.1|.25|12345678901234567.89":                "numeric(38,2): 0.10|0.25|12345678901234567.89",
		"1.000000000000000001|2":                      "numeric(38,18): 1.000000000000000001|2.000000000000000000",
		"0.30000000000000004|1e-300":                  "double precision: 0.30000000000000004|1e-300",
		"9007199254740993|0.12345678901234":           "numeric(38,14): 9007199254740993.00000000000000|0.12345678901234",
		"9007199254740993|NaN":                        "text: 9007199254740993|NaN",
		"9007199254740992|90071992547409940|NaN":      "double precision: 9.007199254740992e+15|9.007199254740994e+16|NaN",
		"1.5|NaN|-inf":                                "double precision: 1.5|NaN|-Infinity",
		"1|NA|n/a|#N/A|null|None|-|":                  "bigint: 1|∅|∅|∅|∅|∅|∅|∅",
		"1,234|1,234,567|12,34,567":                   "bigint: 1234|1234567|1234567",
		"1.234|2.345":                                 "numeric(18,3): 1.234|2.345",
		"5|(7)|1 000":                                 "bigint: 5|-7|1000",
		"2024-01-31|2024-02-01T09:30":                 "timestamp: 2024-01-31 00:00:00|2024-02-01 09:30:00",
		"1/31/2024 12:05 AM|2/1/2024 1:05:09 pm":      "timestamp: 2024-01-31 00:05:00|2024-02-01 13:05:09",
		"2024-01-31 10:00:00.123456789+05:30":         "timestamptz: 2024-01-31 04:30:00.123456+00",
		"2024-01-31T10:00Z|2024-01-31 10:00:00 -0800": "timestamptz: 2024-01-31 10:00:00+00|2024-01-31 18:00:00+00",
		"Wed, 31 Jan 2024 10:00:00 GMT":               "timestamptz: 2024-01-31 10:00:00+00",
		"01/01/2024|02/02/2024":                       "date: 2024-01-01|2024-02-02",
		"09:30:00|5:00 PM":                            "time: 09:30:00|17:00:00",
	} {
		cases = append(cases, cells(",", values, want, nil))
	}
	for _, values := range []string{
		"007|12", "1|" + strings.Repeat("9", 39), "+4915112345678|+12025550123", "555 123 456", "192.168.100.200", "(212)|(415)",
		"1.2.10|1.3.11", "2024.1.1", "1234e567|1", "$1|€2", "5%|6%", "1|about 2", "1|#DIV/0!", "NA|NO", "yes|no", "2024-02-30", "1:30|2:15",
		"2024-01-31 10:00 CST", "1.5|1,5", "1.|2.", "1,2,3", "true|1", "Nan", "Inf|NaN",
	} {
		cases = append(cases, cells(",", values, "text: "+values, nil))
	}
	check(t, CSV, cases)
}

// TestSpellingsKeepTheValue writes random amounts in each style, and compares with their plain digits.
func TestSpellingsKeepTheValue(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, style := range []struct {
		language        language.Tag
		option, pattern string
	}{
		{language.English, ".", "%.*f"}, {language.German, ",", "%.*f"}, {language.French, ",", "%.*f €"},
		{language.Hindi, ".", "₹%.*f"}, {language.MustParse("de-CH"), ".", "%.*f"}, {language.Und, ".", ""},
	} {
		for scale := range 5 {
			var written, plain []string
			for range 200 {
				amount := float64(random.Int64N(1<<random.IntN(40))-random.Int64N(2000)) / math.Pow10(scale)
				spelled := strconv.FormatFloat(amount, 'E', -1, 64)
				if style.pattern != "" {
					spelled = message.NewPrinter(style.language).Sprintf(strings.Replace(style.pattern, "*", strconv.Itoa(scale), 1), amount)
				}
				written, plain = append(written, spelled), append(plain, strconv.FormatFloat(amount, 'f', scale, 64))
			}
			for _, options := range []given{nil, {"decimal": style.option}} {
				got, err := cells(";", strings.Join(written, "|"), "", options).read(t, CSV)
				if _, rows, _ := strings.Cut(got, "\nx|"); err != nil || rows != strings.Join(plain, "\nx|") {
					t.Errorf("%s with %d decimals and %v: %v\n%.200q\n%.200q", style.language, scale, options, err, written, got)
				}
			}
		}
	}
}

func TestAmbiguity(t *testing.T) {
	const mark, order = `22P02…line 2, column "v"…ambiguous…option decimal`, `22007…line 2, column "v"…"01/02/2024" is ambiguous…date_order`
	check(t, CSV, []table{
		cells(",", "1,234|5", mark+`…"1,234"`, nil),
		cells(";", "1,234|5", mark, nil),
		cells(";", "1.234|5", mark, nil),
		cells("\t", "1.234|5", mark, nil),
		cells(";", "1.234|5", "bigint: 1234|5", given{"decimal": ","}),
		cells(";", "1.234|5", "numeric(18,3): 1.234|5.000", given{"decimal": "."}),
		cells(";", "1.234|0,5", "numeric(18,1): 1234.0|0.5", nil),
		cells(";", "1,234|0,125", "numeric(18,3): 1.234|0.125", nil),
		cells(";", "1.234|1.234.567", "bigint: 1234|1234567", nil),
		{name: "mark of another column", file: "a;b\n1.234;2,5\n", want: "a bigint, b numeric(18,1)\n1234|2.5"},
		{name: "columns disagree", file: "a;b;c\n1.234;2,5;2.5\n", want: `22P02…"1.234" is ambiguous`},
		{name: "a list", file: "a,b\n\"1,5\",2.5\n", want: "a text, b numeric(18,1)\n1,5|2.5"},
		{name: "each file's mark", file: "a;b\n1.234;2,5\n", more: []string{"a,b\n1.234,2\n"}, want: "a numeric(18,3), b numeric(18,1)\n1234.000|2.5\n1.234|2.0"},
		cells(",", "01/02/2024", order, nil),
		cells(",", "01/02/2024|13/01/2024|01/13/2024", order, nil),
		cells(",", "01/02/2024", "date: 2024-02-01", given{"date_order": "dmy"}),
		cells(",", "01/02/2024", "date: 2024-01-02", given{"date_order": "MDY"}),
		cells(",", "01/02/2024", "text: 01/02/2024", given{"text_columns": "V"}),
		cells(",", "13/02/2024", "22008…date_order", given{"date_order": "MDY"}),
		cells(",", "31/01/24", "22007…century…date_order", nil),
		cells(",", "31/01/24|15-Jan-70", "date: 2024-01-31|1970-01-15", given{"date_order": "DMY"}),
		cells(",", "31/01/24", "date: 2031-01-24", given{"date_order": "YMD"}),
		{name: "files disagree", file: "v\n01/02/2024\n", more: []string{"v\n13/02/2024\n", "v\n02/13/2024\n"}, want: order},
		cells(",", "2024-07-01 10:00Z|2024-07-01 10:00", "22007…line 3…timezone", nil),
		cells(",", "2024-07-01 10:00Z|2024-07-01 10:00", "timestamptz: 2024-07-01 10:00:00+00|2024-07-01 08:00:00+00", given{"timezone": "Europe/Paris"}),
	})
}

func TestSerialDates(t *testing.T) {
	const file = "Order Date,shipped_at,sold_per_day\n45306,45307.3958333333,45306\n"
	check(t, CSV, []table{
		{file: file, want: `22007…line 2, column "Order Date"…"45306"…serial_dates`},
		{file: file, options: given{"serial_dates": "1900"}, want: "Order Date date, shipped_at timestamp, sold_per_day bigint\n2024-01-15|2024-01-16 09:30:00|45306"},
		{file: "day\n43844\n", options: given{"serial_dates": "1904"}, want: "day date\n2024-01-15"},
		{file: "day\n45306\n", options: given{"serial_dates": "false"}, want: "day bigint\n45306"},
		{file: "day\n45306\n31\n", want: "day bigint\n45306\n31"},
		{file: "born\n61\n", columns: []types.Field{column("born", types.Date)}, options: given{"serial_dates": "1900"}, want: "born date\n1900-03-01"},
	})
}

func TestRowsPastTheSample(t *testing.T) {
	one := given{"sample_rows": "1"}
	const at = `…file "a.csv", line 3, column "v"…`
	check(t, CSV, []table{
		cells(",", "1|x", "22P02"+at+`"x" is not a bigint…sample_rows…text_columns`, one),
		cells(",", "1|007", "22P02"+at+`"007" would lose`, one),
		cells(",", "1|1.5", "22003"+at+"sample_rows", one),
		cells(",", "1|9223372036854775808", "22003"+at, one),
		cells(",", "1.25|1.2549", "22003"+at+"numeric(18,2)", one),
		cells(",", "1.25|1,5", "22P02"+at+"decimal", one),
		cells(",", "$1|€1", "22P02"+at, one),
		cells(",", "1e-30|0.123456789012345678901", "22003"+at, one),
		cells(",", "true|maybe", "22P02"+at, one),
		cells(",", "2024-01-01|2024-01-01 10:00", "22007"+at, one),
		cells(",", "2024-01-01 10:00|2024-01-01 10:00Z", "22007"+at, one),
		cells(",", "13/01/2024|01/13/2024", "22008"+at, one),
		cells(",", "1|2.0|1e+3|NA", "bigint: 1|2|1000|∅", one),
	})
}
