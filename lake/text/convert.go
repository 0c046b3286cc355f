package text

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// Outcome tells of a conversion. It can be kept as JSON.
type Outcome struct {
	// Checksum covers the bytes of the text file.
	Checksum uint64
	Tail     Tail
	Guesses  []Guess
	// End is the footer of the Parquet file, which has Size bytes.
	End  []byte
	Size int64
}

// Footer describes the Parquet file, which need not have been kept.
func (o *Outcome) Footer() (*footer.Footer, error) {
	return footer.Read(shifted{bytes.NewReader(o.End), o.Size - int64(len(o.End))}, o.Size)
}

// shifted reads bytes as if they began at an offset.
type shifted struct {
	io.ReaderAt
	by int64
}

func (s shifted) ReadAt(p []byte, offset int64) (int, error) {
	return s.ReaderAt.ReadAt(p, offset-s.by)
}

// Convert writes a file's rows, in order, as Parquet. A fault in its contents is a
// *types.Error; any other error comes from ctx, from its Data or from w.
func Convert(ctx context.Context, f File, r *Reading, w io.Writer) (Outcome, error) {
	out := newWriter(w, r.named())
	outcome, err := r.read(ctx, f, out.write)
	if err != nil {
		return Outcome{}, err
	}
	outcome.End, outcome.Size, err = out.close()
	return outcome, err
}

// named returns the columns that are read.
func (r *Reading) named() []*meaning {
	return slices.DeleteFunc(slices.Clone(r.columns), func(m *meaning) bool { return m.Name == "" })
}

// read hands each row of a file to take, with a value for each named column.
func (r *Reading) read(ctx context.Context, f File, take func([]types.Value) error) (Outcome, error) {
	if r.cut {
		f.Progress = Growing
	}
	in, rows, err := openRows(ctx, f, r.dialect, r.options)
	if err != nil {
		return Outcome{}, err
	}
	c := &converter{options: r.options, at: place{file: f.Name}, keys: map[*meaning]map[string]int{}, clues: map[*meaning]*clues{}}
	c.commas = r.dialect.usesCommas()
	if r.options.Zone != "" {
		c.zone, _ = types.FindZone(r.options.Zone)
	}
	table := &meaning{Parts: r.named()}
	values := make([]types.Value, len(table.Parts))
	for {
		var row []value
		if row, c.at.line, err = rows.next(); errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return Outcome{}, err
		}
		if r.dialect != nil {
			err = c.cells(r.columns, row, values)
		} else {
			err = c.members(table, row, values)
		}
		if err == nil {
			err = take(values)
		}
		if err != nil {
			return Outcome{}, err
		}
	}
	checksum, err := in.stored.checksum()
	return Outcome{Checksum: checksum, Tail: in.tail, Guesses: c.guesses(in.doubt.guess(), r.dialect.headerGuess(f.Name))}, err
}

// converter turns a file's values into SQL's.
type converter struct {
	options *Options
	zone    *time.Location
	at      place
	// path has the names of the column and the fields that are being read.
	path []string
	// keys has, for each struct, the places of the keys met so far, as they were spelled.
	keys map[*meaning]map[string]int
	// commas is as in spelling.
	commas bool
	// doubted has the values of clues, in the order in which they were met.
	clues   map[*meaning]*clues
	doubted []*clues
}

const widerSample = "Set the table option sample_rows to 'all', or declare the columns."

func (c *converter) cells(columns []*meaning, row []value, into []types.Value) (err error) {
	for i, m := range columns {
		switch {
		case m.Name != "":
			c.path = append(c.path[:0], m.Name)
			if into[0], err = c.value(m, row[i]); err != nil {
				return err
			}
			into = into[1:]
		case !m.Unwanted && !isNullWord(trim(row[i].text)):
			return c.at.errorf(types.BadCopyFileFormat, "%s is in column %d, which has no name and was empty in the sample", excerpt(row[i].text), i+1).
				WithHint(widerSample)
		}
	}
	return nil
}

// members reads a row of JSON, or an object in one.
func (c *converter) members(m *meaning, members []value, into []types.Value) (err error) {
	clear(into)
	var met [(maxColumns + 63) / 64]uint64
	for _, member := range members {
		i := c.placeOf(m, member.key)
		c.path = append(c.path, member.key)
		switch {
		case i < 0 && (c.options.Columns != nil || member.form == null):
		case i < 0:
			return c.at.errorf(types.UndefinedColumn, "key %s is not in the sample that the columns were inferred from", c.column()).WithHint(widerSample)
		case met[i/64]&(1<<(i%64)) != 0:
			return c.at.errorf(types.DuplicateColumn, "key %s appears twice, in the same or another letter case", c.column())
		default:
			met[i/64] |= 1 << (i % 64)
			if into[i], err = c.value(m.Parts[i], member); err != nil {
				return err
			}
		}
		c.path = c.path[:len(c.path)-1]
	}
	return nil
}

// placeOf returns the place of a key among a struct's parts, or -1.
func (c *converter) placeOf(m *meaning, key string) int {
	known := c.keys[m]
	if i, ok := known[key]; ok {
		return i
	}
	if known == nil || len(known) > 4*maxColumns {
		known = map[string]int{}
		c.keys[m] = known
	}
	name := footer.Fold(columnOfKey(key))
	known[key] = slices.IndexFunc(m.Parts, func(part *meaning) bool { return footer.Fold(part.Name) == name })
	if declared := c.options.Columns; known[key] < 0 && len(c.path) == 0 {
		if i := findColumn(declared, name); i >= 0 {
			known[key] = slices.IndexFunc(m.Parts, func(part *meaning) bool { return part.Name == declared[i].Name })
		}
	}
	return known[key]
}

func (c *converter) value(m *meaning, v value) (types.Value, error) {
	kind := m.Type.Kind
	switch {
	case v.form == null, c.options.isNullString(v):
		return types.Null, nil
	case kind == types.Text:
		return types.NewText(v.text), nil
	case kind == types.Struct && v.form == jsonObject:
		fields := make([]types.Value, len(m.Parts))
		return types.NewNested(kind, fields), c.members(m, v.items, fields)
	case kind == types.Array && v.form == jsonArray:
		items := make([]types.Value, len(v.items))
		for i, item := range v.items {
			var err error
			if items[i], err = c.value(m.Parts[0], item); err != nil {
				return types.Null, err
			}
		}
		return types.NewNested(kind, items), nil
	case kind == types.Map && v.form == jsonObject:
		return c.entries(m, v.items)
	case c.options.Engine != "" && !kind.IsString() && kind != types.JSON && kind != types.JSONB:
		return c.engineScalar(m, v.text)
	case kind.IsString(), kind == types.Bytea:
		return c.parse(m, v.text)
	case (kind == types.JSON || kind == types.JSONB) && v.form == jsonString:
		return c.parse(m, string(types.AppendJSON(nil, types.NewText(v.text), types.Of(types.Text), nil)))
	}
	text := trim(v.text)
	if text == "" || c.options.Null == nil && isNullWord(text) {
		return types.Null, nil
	}
	return c.scalar(m, text, v.form == jsonLiteral)
}

// column names what is being read.
func (c *converter) column() string {
	name := c.path[0]
	for _, field := range c.path[1:] {
		name += "." + field
	}
	return excerpt(name)
}

// fault returns an error about a value of the column that is being read.
func (c *converter) fault(code types.Code, format string, args ...any) *types.Error {
	return types.Errorf(code, "file %q, line %d, column %s: %s", c.at.file, c.at.line, c.column(), fmt.Sprintf(format, args...))
}
