package text

import (
	"slices"
	"strings"
	"unicode"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// findColumn returns the place of the column that a header or key names, or -1. "Order ID" finds order_id.
func findColumn(columns []types.Field, name string) int {
	for _, form := range []func(string) string{footer.Fold, LooseName} {
		if want := form(name); want != "" {
			if i := slices.IndexFunc(columns, func(c types.Field) bool { return form(c.Name) == want }); i >= 0 {
				return i
			}
		}
	}
	return -1
}

// LooseName is equal for a declared column and the headers or keys that find it.
func LooseName(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return -1
	}, name)
}

// columnNames returns, for each column of each sample, its name in the table. That is empty if it is not read.
func (p *planner) columnNames(samples []*Sample, partitionKeys []string) ([][]string, error) {
	if err := checkHeaders(samples); err != nil {
		return nil, err
	}
	declared := p.options.Columns
	names := make([][]string, len(samples))
	named := map[string]bool{}
	for i, s := range samples {
		names[i] = s.matchNames(declared)
		for _, name := range names[i] {
			named[name] = true
		}
	}
	if declared == nil || p.options.Format == JSON {
		return names, nil
	}
	var stored []string
	for _, c := range declared {
		if named[c.Name] || !hasName(partitionKeys, c.Name) {
			stored = append(stored, c.Name)
		}
	}
	unknown := slices.IndexFunc(stored, func(name string) bool { return !named[name] })
	for i, s := range samples {
		d := s.Dialect
		if d == nil || d.Named && unknown < 0 && slices.ContainsFunc(names[i], func(name string) bool { return name != "" }) {
			continue
		}
		// Columns go by position, unless the header has one of them elsewhere.
		fits := len(d.Names) >= len(stored)
		for c, own := range s.Columns.Fields {
			if c < len(stored) {
				fits = fits && (names[i][c] == "" || names[i][c] == stored[c])
				names[i][c] = stored[c]
			} else {
				fits = fits && own.Seen == 0 && d.Names[c] == ""
			}
		}
		switch {
		case !fits && d.Named && unknown >= 0:
			return nil, types.Errorf(types.UndefinedColumn, "column %q is not in the header of file %q", stored[unknown], s.File).
				WithHint("Declare columns by the header's names, or all of them in the file's order.")
		case !fits:
			return nil, types.Errorf(types.BadCopyFileFormat, "file %q has %d columns, but %d are declared", s.File, len(d.Names), len(stored))
		}
	}
	return names, nil
}

// checkHeaders refuses files of which only some seem to have a header, since one of the guesses is likely wrong.
func checkHeaders(samples []*Sample) error {
	with := slices.IndexFunc(samples, func(s *Sample) bool { return s.Dialect != nil && s.Dialect.Named })
	without := slices.IndexFunc(samples, func(s *Sample) bool { return s.Dialect != nil && !s.Dialect.Named })
	if with < 0 || without < 0 {
		return nil
	}
	return types.Errorf(types.BadCopyFileFormat, "file %q seems to have a header, but file %q does not", samples[with].File, samples[without].File).
		WithHint("Set the table option header to 'true' or 'false'.")
}

// matchNames returns the declared column that each of the sample's names, or its own name if none are declared.
func (s *Sample) matchNames(declared []types.Field) []string {
	names := make([]string, len(s.Columns.Fields))
	for c, own := range s.Columns.Fields {
		if declared == nil {
			names[c] = own.Name
		} else if s.Dialect == nil || s.Dialect.Named {
			i := findColumn(declared, own.Name)
			if i < 0 || slices.Contains(names, declared[i].Name) {
				continue
			}
			// A name that is only alike gives way to an exact one.
			if exact := s.Columns.find(declared[i].Name); exact == own || exact.Name == "" {
				names[c] = declared[i].Name
			}
		}
	}
	return names
}
