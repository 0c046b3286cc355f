package text

import (
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/types"
)

const (
	defaultSampleRows = 20_000
	// detect is the value of a count that the file is left to show.
	detect = -1
)

// Options says how to read a table's files. Make it with NewOptions.
type Options struct {
	Format string
	// Columns are the declared ones, if there are any.
	Columns []types.Field

	Encoding   string
	Null       *string
	Mark       mark
	Order      order
	Zone       string
	SampleRows int64
	// TextColumns and NumberColumns name those whose values could pass for something else.
	TextColumns, NumberColumns []string

	Delimiter, Escape string
	Quote             *string
	// Skip, Header and Footer count the lines above the header, its rows, and the rows below the data.
	Skip, Header, Footer int
	Trim, FillRows       bool
	// Serial is the number that spreadsheets give to 1970-01-01, or noSerials, or zero if that is not known.
	Serial int64

	// Engine is Hive, OpenCSV or Spark, if one defines the files. ItemDelimiter and KeyDelimiter are for Hive's nested values.
	Engine, ItemDelimiter, KeyDelimiter string `json:",omitempty"`
}

// option sets one of Options, and reports whether the value is one that it takes.
type option struct {
	takes   string
	csvOnly bool
	set     func(o *Options, v string) bool
}

var options = map[string]option{
	"encoding": {"the name of an encoding, such as 'UTF8', 'LATIN1', 'WIN1251' or 'SJIS'", false, func(o *Options, v string) bool {
		o.Encoding = v
		return findEncoding(v) != nil
	}},
	"null": {"any text", false, func(o *Options, v string) bool {
		o.Null = &v
		return true
	}},
	"engine": {"'hive', 'opencsv' or 'spark'", false, func(o *Options, v string) bool {
		o.Engine = strings.ToLower(v)
		return o.Engine == Hive || o.Engine == Spark || o.Engine == OpenCSV && o.Format == CSV
	}},
	"item_delimiter": {"one ASCII character", true, func(o *Options, v string) bool {
		o.ItemDelimiter = v
		return len(v) == 1
	}},
	"key_delimiter": {"one ASCII character", true, func(o *Options, v string) bool {
		o.KeyDelimiter = v
		return len(v) == 1
	}},
	"decimal": {"'.' or ','", false, func(o *Options, v string) bool {
		o.Mark = map[string]mark{".": point, ",": comma}[v]
		return o.Mark != 0
	}},
	"date_order": {"'DMY', 'MDY' or 'YMD'", false, func(o *Options, v string) bool {
		o.Order = map[string]order{"DMY": dayFirst, "MDY": monthFirst, "YMD": yearFirst}[strings.ToUpper(v)]
		return o.Order != 0
	}},
	"timezone": {"a time zone, such as 'Europe/Paris'", false, func(o *Options, v string) bool {
		o.Zone = v
		_, ok := types.FindZone(v)
		return ok
	}},
	"sample_rows": {"a number of rows, or 'all'", false, func(o *Options, v string) bool {
		n, err := strconv.ParseInt(v, 10, 64)
		if strings.EqualFold(v, "all") {
			n, err = math.MaxInt64, nil
		}
		o.SampleRows = n
		return err == nil && n > 0
	}},
	"text_columns":   {"names of columns, with commas between them", false, func(o *Options, v string) bool { return setNames(&o.TextColumns, v) }},
	"number_columns": {"names of columns, with commas between them", false, func(o *Options, v string) bool { return setNames(&o.NumberColumns, v) }},
	"delimiter": {`one or more characters, or '\t'`, true, func(o *Options, v string) bool {
		o.Delimiter = strings.ReplaceAll(v, `\t`, "\t")
		return v != "" && !strings.ContainsAny(v, "\r\n")
	}},
	"quote": {"one ASCII character, or '' for none", true, func(o *Options, v string) bool {
		o.Quote = &v
		return len(v) <= 1 && !strings.ContainsAny(v, "\r\n ")
	}},
	"escape": {"one ASCII character", true, func(o *Options, v string) bool {
		o.Escape = v
		return len(v) == 1 && !strings.ContainsAny(v, "\r\n")
	}},
	"header": {"'true', 'false' or a number of rows", true, func(o *Options, v string) bool {
		var present bool
		if !setBool(&present, v) {
			return setCount(&o.Header, v)
		}
		if o.Header = 0; present {
			o.Header = 1
		}
		return true
	}},
	"serial_dates": {"'1900', '1904' or 'false'", true, func(o *Options, v string) bool {
		o.Serial = map[string]int64{"1900": serial1900, "1904": serial1904, "false": noSerials}[strings.ToLower(v)]
		return o.Serial != 0
	}},
	"skip":        {"a number of lines", true, func(o *Options, v string) bool { return setCount(&o.Skip, v) }},
	"skip_footer": {"a number of rows", true, func(o *Options, v string) bool { return setCount(&o.Footer, v) }},
	"trim":        {"'true' or 'false'", true, func(o *Options, v string) bool { return setBool(&o.Trim, v) }},
	"fill_rows":   {"'true' or 'false'", true, func(o *Options, v string) bool { return setBool(&o.FillRows, v) }},
}

func setNames(to *[]string, v string) bool {
	for name := range strings.SplitSeq(v, ",") {
		*to = append(*to, strings.TrimSpace(name))
	}
	return !slices.Contains(*to, "")
}

func setBool(to *bool, v string) bool {
	parsed, err := types.Parse(v, types.Of(types.Bool), nil)
	*to = parsed.Bool()
	return err == nil
}

func setCount(to *int, v string) bool {
	n, err := strconv.ParseUint(v, 10, 16)
	*to = int(n)
	return err == nil
}

// OptionNames returns the options of a format, sorted.
func OptionNames(format string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(options)), func(name string) bool { return options[name].csvOnly && format != CSV })
}

// NewOptions checks a table's declared columns, and those of its options that OptionNames lists.
func NewOptions(format string, columns []types.Field, given map[string]string) (*Options, error) {
	o := &Options{Format: format, Columns: columns, SampleRows: defaultSampleRows, Skip: detect, Header: detect, Footer: detect, Trim: true}
	if len(columns) == 0 {
		o.Columns = nil
	}
	if given["engine"] != "" {
		o.Encoding, o.Serial, o.Trim = "UTF8", noSerials, false
	}
	for _, name := range OptionNames(format) {
		if v, ok := given[name]; ok && !options[name].set(o, v) {
			return nil, types.Errorf(types.InvalidParameterValue, "invalid value for option %q: %q", name, v).
				WithHint("It takes " + options[name].takes + ".")
		}
	}
	switch {
	case o.Engine != "" && o.Columns == nil:
		return nil, types.Errorf(types.InvalidParameterValue, `the option "engine" needs declared columns`)
	case o.Engine != Hive && o.ItemDelimiter+o.KeyDelimiter != "":
		return nil, types.Errorf(types.InvalidParameterValue, "the options item_delimiter and key_delimiter need the engine 'hive'")
	case o.Engine == Hive && format == CSV && separatorsNeeded(types.StructOf(columns...)) > len(hiveSeparators):
		return nil, types.Errorf(types.ProgramLimitExceeded, "the columns are nested too deeply for Hive's text")
	}
	if quote := o.quote(); quote != "" && o.Engine != Hive && strings.Contains(o.Delimiter, quote) {
		return nil, types.Errorf(types.InvalidParameterValue, "the delimiter and the quote must be different")
	}
	var names profile
	for _, c := range columns {
		if names.field(c.Name) >= 0 {
			return nil, types.Errorf(types.DuplicateColumn, "column %q differs from another only in letter case", c.Name)
		}
		names.ensure(c.Name)
		if !storable(c.Type) {
			return nil, types.Errorf(types.FeatureNotSupported, "column %q: type %s is not supported in a %s table", c.Name, c.Type, format).
				WithHint("Declare the column as text, and cast it in a view.")
		}
	}
	return o, nil
}

func (o *Options) quote() string {
	if o.Quote == nil {
		return `"`
	}
	return *o.Quote
}
