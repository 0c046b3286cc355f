package text

import (
	"cmp"
	"encoding/base64"
	"errors"
	"io"
	"regexp"
	"strings"
	"time"

	"github.com/dowser/dowser/types"
)

// The values of the option engine. Such files are read as that engine defines them, and nothing is detected.
const (
	// Hive is LazySimpleSerDe for CSV, and its JsonSerDe.
	Hive    = "hive"
	OpenCSV = "opencsv"
	Spark   = "spark"
)

// hiveSeparators part the values at each depth of a row, unless a table names others for the first three.
const hiveSeparators = "\x01\x02\x03\x04\x05\x06\x07\x08\x0b\x0e\x0f\x10\x11\x12\x13\x14\x15\x16\x17\x18\x19\x1a\x1c\x1d\x1e\x1f"

var isoDate = regexp.MustCompile(`^\d{4}-\d\d?-\d\d?($|[T ])`)

// engineDialect returns the dialect of every file under the option engine.
func (o *Options) engineDialect() *dialect {
	d := &dialect{Names: make([]string, len(o.Columns)), FirstLine: int64(max(o.Skip, 0)) + 1}
	escape := o.Escape
	if d.Delimiter = cmp.Or(o.Delimiter, ","); o.Engine == Hive {
		d.Delimiter = cmp.Or(o.Delimiter, hiveSeparators[:1])
	} else if quote := o.quote(); quote != "" {
		if d.Quote, escape = quote[0], cmp.Or(escape, quote); o.Engine == Spark {
			escape = cmp.Or(o.Escape, `\`)
		}
	}
	if escape != "" {
		d.Escape = escape[0]
	}
	return d
}

// engineRows yields a cell for each declared column, by position. A short row ends in NULLs, and a long one is cut.
type engineRows struct {
	splitter
	options *Options
	// separators are Hive's, by depth.
	separators []string
	// headers counts the rows that are yet to be passed over.
	headers int
	// ahead are rows that have been read, and may turn out to be the footer.
	ahead []*record
}

func newEngineRows(in *input, d *dialect, o *Options) (*engineRows, error) {
	plain, err := newCSVRows(in, d, o)
	if err != nil {
		return nil, err
	}
	r := &engineRows{splitter: plain.splitter, options: o, headers: max(o.Header, 0), separators: strings.Split(hiveSeparators, "")}
	r.separators[0], r.separators[1], r.separators[2] = d.Delimiter, cmp.Or(o.ItemDelimiter, r.separators[1]), cmp.Or(o.KeyDelimiter, r.separators[2])
	return r, nil
}

func (r *engineRows) next() ([]value, int64, error) {
	for len(r.ahead) <= max(r.options.Footer, 0) {
		row, read := &record{}, r.readQuoted
		if r.options.Engine == Hive {
			read = r.readHive
		}
		switch err := read(row); {
		case errors.Is(err, io.EOF):
			return nil, 0, io.EOF
		case err != nil:
			return nil, 0, err
		case row.cells == nil && r.options.Engine == Spark:
		case r.headers > 0:
			r.headers--
		default:
			r.ahead = append(r.ahead, row)
		}
	}
	row := r.ahead[0]
	r.ahead = r.ahead[1:]
	cells := make([]value, len(r.options.Columns))
	copy(cells, row.cells)
	return cells, row.line, nil
}

// readQuoted leaves an empty line without cells.
func (r *engineRows) readQuoted(row *record) error {
	if err := r.read(row); err != nil {
		return err
	}
	spark := r.options.Engine == Spark
	if first := row.cells[0]; len(row.cells) == 1 && first.form == bareCell && (first.text == "" || spark && strings.Trim(first.text, " ") == "") {
		row.cells = nil
	}
	for i, cell := range row.cells {
		if null := r.options.Null; null != nil && cell.text == *null || spark && cell.text == "" && (null == nil || cell.form == bareCell) {
			row.cells[i] = value{}
		}
	}
	return nil
}

func (r *engineRows) readHive(row *record) error {
	row.line = r.in.line
	if err := r.nextLine(); err != nil {
		return err
	}
	row.cells = r.hiveFields(r.rest, r.options.Columns, 0)
	return nil
}

func (r *engineRows) hiveFields(text string, fields []types.Field, depth int) (values []value) {
	for i, more := 0, true; more && i < len(fields); i++ {
		var cell string
		cell, text, more = r.cut(text, depth)
		values = append(values, r.hiveValue(cell, fields[i].Type, depth+1))
		values[i].key = fields[i].Name
	}
	return values
}

// hiveValue gives a nested value the form that it would have in JSON.
func (r *engineRows) hiveValue(text string, t types.Type, depth int) value {
	switch null := r.options.Null; {
	case null == nil && text == `\N`, null != nil && text == *null:
		return value{}
	case t.Kind == types.Struct:
		return value{form: jsonObject, text: text, items: r.hiveFields(text, t.Fields, depth)}
	case !t.Kind.IsNested():
		return value{form: bareCell, text: r.unescape(text)}
	}
	v := value{form: jsonArray, text: text}
	if t.Kind == types.Map {
		v.form = jsonObject
	}
	for more := text != ""; more; {
		var cell string
		if cell, text, more = r.cut(text, depth); t.Kind == types.Array {
			v.items = append(v.items, r.hiveValue(cell, t.Elem(), depth+1))
			continue
		}
		var item value
		key, rest, paired := r.cut(cell, depth+1)
		if paired {
			item = r.hiveValue(rest, t.Fields[1].Type, depth+2)
		}
		item.key = r.unescape(key)
		v.items = append(v.items, item)
	}
	return v
}

// cut parts text at the first separator of a depth that is not escaped.
func (r *engineRows) cut(text string, depth int) (before, after string, found bool) {
	separator := r.separators[depth]
	if r.Escape == 0 {
		return strings.Cut(text, separator)
	}
	for i := 0; i < len(text); i++ {
		if text[i] == r.Escape {
			i++
		} else if strings.HasPrefix(text[i:], separator) {
			return text[:i], text[i+len(separator):], true
		}
	}
	return text, "", false
}

func (r *engineRows) unescape(text string) string {
	if r.Escape == 0 || strings.IndexByte(text, r.Escape) < 0 {
		return text
	}
	var plain []byte
	for i := 0; i < len(text); i++ {
		c := text[i]
		if c == r.Escape && i+1 < len(text) {
			if i, c = i+1, text[i+1]; c == 'n' {
				c = '\n'
			} else if c == 'r' {
				c = '\r'
			}
		}
		plain = append(plain, c)
	}
	return string(plain)
}

// separatorsNeeded returns how many of Hive's separators a type takes.
func separatorsNeeded(t types.Type) (n int) {
	for _, f := range t.Fields {
		n = max(n, separatorsNeeded(f.Type)+1)
	}
	if t.Kind == types.Map {
		n++
	}
	return n
}

// engineScalar reads a value as engines write it. Where they would give NULL for one that does not fit, it fails.
func (c *converter) engineScalar(m *meaning, text string) (types.Value, error) {
	kind := m.Type.Kind
	if kind == types.Bytea {
		if data, err := base64.StdEncoding.DecodeString(text); err == nil {
			return types.NewString(kind, string(data)), nil
		}
		return types.Null, c.fault(types.InvalidTextRepresentation, "%s is not base64", excerpt(text))
	}
	switch text = strings.TrimSpace(text); {
	case text == "":
		return types.Null, nil
	case kind == types.Bool:
		if is := strings.EqualFold(text, "true"); is || strings.EqualFold(text, "false") {
			return types.NewBool(is), nil
		}
	case kind == types.Timestamp, kind == types.TimestampTZ:
		if v, err := types.Parse(text, types.Of(types.TimestampTZ), cmp.Or(c.zone, time.UTC)); err == nil && isoDate.MatchString(text) {
			return types.NewInt(kind, v.Int()), nil
		}
	case kind != types.Date || isoDate.MatchString(text):
		return c.parse(m, text)
	}
	return types.Null, c.misfit(m, types.InvalidTextRepresentation, text, "is not")
}

// entries reads an object as a map: keys and values in turn.
func (c *converter) entries(m *meaning, members []value) (types.Value, error) {
	items := make([]types.Value, 0, 2*len(members))
	for _, member := range members {
		key, err := c.value(m.Parts[0], value{form: bareCell, text: member.key})
		if err != nil {
			return types.Null, err
		} else if key.IsNull() {
			return types.Null, c.fault(types.NullValueNotAllowed, "a key of the map is NULL")
		}
		item, err := c.value(m.Parts[1], member)
		if err != nil {
			return types.Null, err
		}
		items = append(items, key, item)
	}
	return types.NewNested(types.Map, items), nil
}
