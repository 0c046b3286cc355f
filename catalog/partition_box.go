package catalog

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// maxBoxes bounds what AND makes of several ORs. Past it, a condition is tested on each partition instead.
const maxBoxes = 4096

// span is the cells or keys from one, and before another.
type span struct{ from, to string }

var (
	anyCell   = span{validTag, pastTags}
	validCell = span{validTag, invalidTag}
)

// only returns the span of one cell, or of the keys that begin with some cells.
func only(cells string) span { return span{cells, cells[:len(cells)-1] + "\x01"} }

func (s span) isOneCell() bool { return strings.HasSuffix(s.from, "\x00") && s == only(s.from) }

func (s span) within(o span) span { return span{max(s.from, o.from), min(s.to, o.to)} }

func (s span) empty() bool { return s.from >= s.to }

// box is the partitions that have each cell in its span, and pass the tests. A filter is the union of some boxes.
type box struct {
	spans []span
	tests []func(cells, values []string) bool
}

func (b box) holds(cells, values []string) bool {
	for i, s := range b.spans {
		if cells[i] < s.from || cells[i] >= s.to {
			return false
		}
	}
	return !slices.ContainsFunc(b.tests, func(test func(cells, values []string) bool) bool { return !test(cells, values) })
}

func (b box) holdsAll() bool {
	return len(b.tests) == 0 && !slices.ContainsFunc(b.spans, func(s span) bool { return s != anyCell })
}

func anyHolds(boxes []box, cells, values []string) bool {
	return slices.ContainsFunc(boxes, func(b box) bool { return b.holds(cells, values) })
}

// intersect returns the boxes of what is in both unions.
func intersect(these, those []box) []box {
	if len(these) > 1 && len(those) > 1 && len(these)*len(those) > maxBoxes {
		tested := those
		those = []box{{tests: []func(cells, values []string) bool{func(cells, values []string) bool { return anyHolds(tested, cells, values) }}}}
	}
	var common []box
	for _, a := range these {
		for _, b := range those {
			both := box{spans: slices.Clone(a.spans), tests: slices.Concat(a.tests, b.tests)}
			for i, s := range b.spans {
				both.spans[i] = both.spans[i].within(s)
			}
			if !slices.ContainsFunc(both.spans, span.empty) {
				common = append(common, both)
			}
		}
	}
	return common
}

// boxer turns the filters of one table into boxes.
type boxer struct {
	columns []string
	types   keyTypes
}

func (x boxer) whole() box { return box{spans: slices.Repeat([]span{anyCell}, len(x.types))} }

// intersectAll goes by halves. One at a time, a long NOT IN would copy every box, and all its tests, for each value.
func (x boxer) intersectAll(unions [][]box) []box {
	switch len(unions) {
	case 0:
		return []box{x.whole()}
	case 1:
		return unions[0]
	}
	half := len(unions) / 2
	return intersect(x.intersectAll(unions[:half]), x.intersectAll(unions[half:]))
}

// boxes returns where the filter is true, or if negated where it is false.
func (x boxer) boxes(f *PartitionFilter, negated bool) ([]box, error) {
	if f == nil {
		f = And()
	}
	switch f.operator {
	case negation:
		return x.boxes(f.parts[0], !negated)
	case conjunction, disjunction:
		unions := make([][]box, len(f.parts))
		for i, part := range f.parts {
			var err error
			if unions[i], err = x.boxes(part, negated); err != nil {
				return nil, err
			}
		}
		if every := (f.operator == conjunction) != negated; every {
			return x.intersectAll(unions), nil
		}
		return slices.Concat(unions...), nil
	}
	column := slices.Index(x.columns, f.column)
	if column < 0 {
		return nil, types.Errorf(types.UndefinedColumn, `column "%s" is not a partition column`, f.column)
	}
	if err := checkText(f.values); err != nil {
		return nil, err
	}
	if f.operator != In && f.operator != IsNull && len(f.values) != 1 {
		return nil, types.Errorf(types.InvalidParameterValue, "%s takes one value", f.operator)
	}
	if f.operator == Spelled || f.operator == Matches {
		return x.textBoxes(f, column, negated)
	}
	spans, err := spansOf(f, x.types[column])
	if negated != (f.operator == NotEqual) {
		spans = gaps(spans)
	}
	boxes := make([]box, len(spans))
	for i, s := range spans {
		boxes[i] = x.whole()
		boxes[i].spans[column] = s
	}
	return boxes, err
}

// spansOf returns in order the cells for which a comparison holds, or for which NotEqual does not.
func spansOf(f *PartitionFilter, t types.Type) ([]span, error) {
	if f.operator == IsNull {
		return []span{{invalidTag, pastTags}}, nil
	}
	spans := make([]span, len(f.values))
	for i, text := range f.values {
		cell, err := constantCell(text, t)
		if err != nil {
			return nil, err
		}
		switch spans[i] = only(cell); f.operator {
		case Less:
			spans[i] = validCell.within(span{"", cell})
		case LessOrEqual:
			spans[i] = validCell.within(span{"", spans[i].to})
		case Greater:
			spans[i].from, spans[i].to = spans[i].to, validCell.to
		case GreaterOrEqual:
			spans[i].to = validCell.to
		}
	}
	slices.SortFunc(spans, func(a, b span) int { return strings.Compare(a.from, b.from) })
	return slices.DeleteFunc(slices.Compact(spans), span.empty), nil
}

// gaps returns the valid cells that are in none of some ordered spans.
func gaps(spans []span) []span {
	var between []span
	from := validCell.from
	for _, s := range spans {
		between, from = append(between, validCell.within(span{from, s.from})), s.to
	}
	return slices.DeleteFunc(append(between, span{from, validCell.to}), span.empty)
}

// textBoxes serves the operators that look at a value's spelling.
func (x boxer) textBoxes(f *PartitionFilter, column int, negated bool) ([]box, error) {
	text := f.values[0]
	cell, _ := storedCell(text, x.types[column])
	near, everywhere, accepts := only(cell), anyCell, func(value string) bool { return value == text }
	if f.operator == Matches {
		pattern, err := regexp.Compile(text)
		if err != nil {
			return nil, types.Errorf(types.InvalidRegularExpression, "invalid regular expression: %w", err)
		}
		pattern.Longest()
		near, everywhere = validCell, validCell
		if prefix, _ := pattern.LiteralPrefix(); x.types[column].Kind == types.Text && !strings.Contains(prefix, "\x00") {
			near = span{validTag + prefix, validTag + prefix + "\xff"}
		}
		accepts = func(value string) bool { return slices.Equal(pattern.FindStringIndex(value), []int{0, len(value)}) }
	}
	b := x.whole()
	if b.spans[column] = near; negated {
		b.spans[column] = everywhere
	}
	b.tests = append(b.tests, func(_, values []string) bool { return accepts(values[column]) != negated })
	return []box{b}, nil
}
