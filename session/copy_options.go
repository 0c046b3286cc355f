package session

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// CopyFormat is how a COPY writes its rows. With neither Binary nor CSV, it is Postgres's text format.
type CopyFormat struct {
	Binary, CSV bool
	Header      bool
	Null        string
	// Quote and Escape are for CSV alone.
	Delimiter, Quote, Escape byte
	// ForceQuote says, for each column, whether CSV quotes all its values but NULL.
	ForceQuote []bool

	// forced is the option force_quote: a list of names, a star, or nil.
	forced *pg.Node
}

// copyOptions holds each option's argument, which is nil when it has none.
type copyOptions map[string]*pg.Node

func readCopyOptions(list []*pg.Node) (*CopyFormat, error) {
	options := copyOptions{}
	for _, node := range list {
		if err := options.add(node.GetDefElem()); err != nil {
			return nil, err
		}
	}
	name := options.text("format", "text")
	f := &CopyFormat{Binary: name == "binary", CSV: name == "csv", forced: options["force_quote"]}
	if err := cmp.Or(options.checkFit(f), options.readHeader(f), options.readMarks(f)); err != nil {
		return nil, err
	}
	return f, f.checkMarks()
}

// add takes one option, if it is sound without regard to the others.
func (o copyOptions) add(option *pg.DefElem) error {
	name, arg := option.Defname, option.Arg
	refuse := func(code types.Code, format string, args ...any) error {
		err := types.Errorf(code, format, args...)
		err.Position = int(option.Location) + 1
		return err
	}
	if _, twice := o[name]; twice {
		return refuse(types.SyntaxError, "conflicting or redundant options")
	}
	o[name] = arg
	switch name {
	case "format", "delimiter", "null", "quote", "escape", "encoding", "log_verbosity", "default":
		if arg == nil {
			return types.Errorf(types.SyntaxError, "%s requires a parameter", name)
		}
		if value := copyArgument(arg); !validCopyValue(name, value) {
			return refuse(types.InvalidParameterValue, `COPY %s "%s" not recognized`, name, value)
		}
	case "force_quote":
		if arg.GetAStar() == nil && arg.GetList() == nil {
			return refuse(types.InvalidParameterValue, `argument to option "%s" must be a list of column names`, name)
		}
	case "on_error":
		return refuse(types.InvalidParameterValue, "COPY ON_ERROR cannot be used with COPY TO")
	case "header", "freeze", "force_not_null", "force_null":
	default:
		return refuse(types.SyntaxError, `option "%s" not recognized`, name)
	}
	return nil
}

func validCopyValue(option, value string) bool {
	switch option {
	case "format":
		return value == "text" || value == "csv" || value == "binary"
	case "log_verbosity":
		return strings.EqualFold(value, "default") || strings.EqualFold(value, "verbose")
	case "encoding":
		_, known := readEncoding(nil, value)
		return known
	}
	return true
}

func copyArgument(arg *pg.Node) string {
	if b := arg.GetBoolean(); b != nil {
		return strconv.FormatBool(b.Boolval)
	}
	return constantText(arg)
}

func copyBool(arg *pg.Node) (on, valid bool) {
	switch strings.ToLower(copyArgument(arg)) {
	case "true", "on", "1":
		return true, true
	case "false", "off", "0":
		return false, true
	}
	return arg == nil, arg == nil
}

func (o copyOptions) text(name, fallback string) string {
	if o[name] == nil {
		return fallback
	}
	return copyArgument(o[name])
}

// checkFit refuses the options that belong to COPY FROM, or to another format.
func (o copyOptions) checkFit(f *CopyFormat) error {
	if o["default"] != nil {
		return types.Errorf(types.FeatureNotSupported, "COPY DEFAULT cannot be used with COPY TO")
	}
	for _, name := range []string{"freeze", "force_not_null", "force_null"} {
		arg, given := o[name]
		if on, valid := copyBool(arg); given && (on || !valid) {
			return types.Errorf(types.InvalidParameterValue, "COPY %s cannot be used with COPY TO", strings.ToUpper(name))
		}
	}
	for _, name := range []string{"delimiter", "null"} {
		if f.Binary && o[name] != nil {
			return types.Errorf(types.SyntaxError, "cannot specify %s in BINARY mode", strings.ToUpper(name))
		}
	}
	for _, name := range []string{"quote", "escape", "force_quote"} {
		if !f.CSV && o[name] != nil {
			return types.Errorf(types.FeatureNotSupported, "COPY %s requires CSV mode", strings.ToUpper(name))
		}
	}
	return nil
}

func (o copyOptions) readHeader(f *CopyFormat) error {
	arg, valid := o["header"]
	if !valid {
		return nil
	}
	f.Header, valid = copyBool(arg)
	switch {
	case strings.EqualFold(copyArgument(arg), "match"):
		return types.Errorf(types.FeatureNotSupported, `cannot use "match" with HEADER in COPY TO`)
	case !valid:
		return types.Errorf(types.SyntaxError, `header requires a Boolean value or "match"`)
	case f.Header && f.Binary:
		return types.Errorf(types.FeatureNotSupported, "cannot specify HEADER in BINARY mode")
	}
	return nil
}

// readMarks settles the characters that have a meaning in the output.
func (o copyOptions) readMarks(f *CopyFormat) error {
	delimiter, null := "\t", `\N`
	if f.CSV {
		delimiter, null = ",", ""
	}
	f.Null = o.text("null", null)
	read := func(name, fallback string, into *byte) error {
		value := o.text(name, fallback)
		if len(value) != 1 {
			return types.Errorf(types.FeatureNotSupported, "COPY %s must be a single one-byte character", name)
		}
		*into = value[0]
		return nil
	}
	return cmp.Or(read("delimiter", delimiter, &f.Delimiter), read("quote", `"`, &f.Quote), read("escape", o.text("quote", `"`), &f.Escape))
}

// checkMarks refuses characters with which the output could not be read back.
func (f *CopyFormat) checkMarks() error {
	var fault string
	switch {
	case f.Delimiter == '\r' || f.Delimiter == '\n':
		fault = "COPY delimiter cannot be newline or carriage return"
	case strings.ContainsAny(f.Null, "\r\n"):
		fault = "COPY null representation cannot use newline or carriage return"
	case !f.CSV && strings.IndexByte(`\.abcdefghijklmnopqrstuvwxyz0123456789`, f.Delimiter) >= 0:
		fault = `COPY delimiter cannot be "` + string(f.Delimiter) + `"`
	case f.CSV && f.Delimiter == f.Quote:
		fault = "COPY delimiter and quote must be different"
	case strings.IndexByte(f.Null, f.Delimiter) >= 0:
		fault = "COPY delimiter character must not appear in the NULL specification"
	case f.CSV && strings.IndexByte(f.Null, f.Quote) >= 0:
		fault = "CSV quote character must not appear in the NULL specification"
	default:
		return nil
	}
	return types.Errorf(types.InvalidParameterValue, "%s", fault)
}

// resolve sets ForceQuote, once the columns are known.
func (f *CopyFormat) resolve(columns []plan.Output) error {
	names, err := distinctNames(f.forced.GetList().GetItems())
	if err != nil {
		return err
	}
	f.ForceQuote = slices.Repeat([]bool{f.forced.GetAStar() != nil}, len(columns))
	for _, name := range names {
		i := slices.IndexFunc(columns, func(column plan.Output) bool { return column.Name == name })
		if i < 0 {
			return types.Errorf(types.UndefinedColumn, `FORCE_QUOTE column "%s" not referenced by COPY`, name)
		}
		f.ForceQuote[i] = true
	}
	return nil
}
