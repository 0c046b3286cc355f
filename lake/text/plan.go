package text

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// Reading says exactly what the bytes of one file mean.
type Reading struct {
	options *Options
	dialect *dialect
	// columns are the file's. In CSV there is one for each cell of a row, with no name if it is not read.
	columns []*meaning
	cut     bool
	// guesses are those that the table's samples give rise to. They change no row.
	guesses []Guess
}

// meaning says how the values of a column, or of a part of one, are read.
type meaning struct {
	Name string
	Type types.Type `json:"-"`
	// Spelled is Type in words, since kinds have no lasting numbers.
	Spelled string
	// Rounds is set if the user has Declared a scale.
	Declared, Rounds bool
	// Unwanted is set on a column of CSV that is passed over. One that is neither named nor unwanted must stay empty.
	Unwanted bool
	// Mark is the decimal mark, if it is known. Failing that, AssumePoint still lets 1.234 pass.
	Mark        mark
	AssumePoint bool
	Unit        string
	Order       order
	// Borrowed is set if the Mark or the Order is known only from other files.
	Borrowed bool
	// MayBeCode is set on numbers that the user has not vouched for.
	MayBeCode bool
	// Parts has an entry for each of Type.Fields.
	Parts []*meaning
}

// digest sums up values that JSON can hold.
func digest(parts ...any) string {
	hash := sha256.New()
	_ = json.NewEncoder(hash).Encode(parts) // Neither the values nor a hash can fail.
	return hex.EncodeToString(hash.Sum(nil)[:12])
}

// Key is equal for options under which any file has the same Sample.
func (o *Options) Key() string {
	plain := *o
	plain.Columns = nil
	return digest(Version, plain, types.StructOf(o.Columns...).String())
}

// Key is equal for readings that make the same rows of the same bytes.
func (r *Reading) Key() string {
	o := *r.options
	o.SampleRows = 0
	return digest(o.Key(), r.dialect, r.columns, r.cut)
}

// Plan settles the types of a table's columns from the samples of all its files, and returns them with each
// file's reading, which is nil if the file has no columns. The table's folders supply the partition keys.
func Plan(samples []*Sample, partitionKeys []string, o *Options) ([]types.Field, []*Reading, error) {
	p := &planner{options: o, habits: map[string]habit{}}
	for _, c := range o.Columns {
		p.table.ensure(c.Name)
	}
	for _, s := range samples {
		p.habits[s.delimiter()] = p.habits[s.delimiter()].with(habitOf(&s.Columns))
	}
	names, err := p.columnNames(samples, partitionKeys)
	if err != nil {
		return nil, nil, err
	}
	for i, s := range samples {
		spelling := p.spellingOf(s)
		for c, own := range s.Columns.Fields {
			if names[i][c] != "" {
				p.table.ensure(names[i][c]).merge(spelling.settle(own))
			}
		}
	}
	columns, err := p.columns(partitionKeys)
	if err != nil {
		return nil, nil, err
	}
	readings := make([]*Reading, len(samples))
	for i, s := range samples {
		readings[i] = p.reading(s, names[i], columns, partitionKeys)
	}
	return columns, readings, nil
}

type planner struct {
	options *Options
	// habits are those of all the files with one delimiter.
	habits map[string]habit
	// table merges the files' columns, in the order of the table's.
	table profile
}

func (s *Sample) delimiter() string {
	if s.Dialect == nil {
		return ""
	}
	return s.Dialect.Delimiter
}

func (p *planner) columns(partitionKeys []string) ([]types.Field, error) {
	o := p.options
	columns := slices.Clone(o.Columns)
	for i, c := range columns {
		if c.Type.Kind == types.Numeric && c.Type.Precision == 0 && (p.table.Fields[i].Seen != 0 || !hasName(partitionKeys, c.Name)) {
			columns[i].Type = p.table.Fields[i].numericType()
		}
	}
	if o.Columns == nil {
		for _, f := range p.table.Fields {
			t := f.sqlType()
			if o.Format == CSV && o.Serial != noSerials && f.holdsSerials() && !hasName(o.NumberColumns, f.Name) {
				t = f.serialType()
			}
			columns = append(columns, types.Field{Name: f.Name, Type: t})
		}
	}
	if leaves(types.StructOf(columns...)) > maxLeaves {
		return nil, types.Errorf(types.TooManyColumns, "the files have more than %d different keys, nested ones included", maxLeaves).
			WithHint("Declare the columns, and the nested ones as json.")
	}
	if len(columns) > maxColumns {
		return nil, types.Errorf(types.TooManyColumns, "the files have more than %d different columns", maxColumns)
	}
	for _, name := range o.NumberColumns {
		if !slices.ContainsFunc(columns, func(c types.Field) bool { return footer.Fold(c.Name) == footer.Fold(name) }) {
			return nil, types.Errorf(types.UndefinedColumn, "column %q of the option number_columns does not exist", name)
		}
	}
	for _, name := range o.TextColumns {
		i := findColumn(columns, name)
		if i < 0 {
			return nil, types.Errorf(types.UndefinedColumn, "column %q of the option text_columns does not exist", name)
		}
		columns[i].Type = types.Of(types.Text)
	}
	return columns, nil
}

func leaves(t types.Type) (n int) {
	for _, f := range t.Fields {
		n += leaves(f.Type)
	}
	return max(n, 1)
}

func hasName(names []string, name string) bool {
	return slices.ContainsFunc(names, func(other string) bool { return footer.Fold(other) == footer.Fold(name) })
}

func (p *planner) reading(s *Sample, names []string, columns []types.Field, partitionKeys []string) *Reading {
	o := p.options
	r := &Reading{options: o, dialect: s.Dialect, cut: s.Cut}
	spelling := p.spellingOf(s)
	add := func(name string, own *profile) {
		m := &meaning{}
		if name != "" {
			i := p.table.field(name)
			m = spelling.meaning(columns[i].Type, own, p.table.Fields[i])
			m.Name, m.Rounds = name, m.Declared && o.Columns[i].Type.Precision > 0
			m.MayBeCode = m.Type.Kind.IsNumber() && !m.Declared && !hasName(o.NumberColumns, name)
			if g, ok := p.serialGuess(s.File, own, p.table.Fields[i], m.Type); ok {
				r.guesses = append(r.guesses, g)
			}
		}
		r.columns = append(r.columns, m)
	}
	for c, own := range s.Columns.Fields {
		if add(names[c], own); names[c] == "" && s.Dialect != nil {
			r.columns[c].Unwanted = s.Dialect.Names[c] != "" || own.Seen != 0
		}
	}
	// Past its sample, a JSON file may have any key that the table knows.
	if o.Format == JSON && (!s.Whole || o.Columns != nil) {
		own := map[string]bool{}
		for _, name := range names {
			own[footer.Fold(name)] = true
		}
		for _, c := range columns {
			if !own[footer.Fold(c.Name)] && !hasName(partitionKeys, c.Name) {
				add(c.Name, &profile{})
			}
		}
	}
	if !slices.ContainsFunc(r.columns, func(m *meaning) bool { return m.Name != "" }) {
		return nil
	}
	return r
}
