package text

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

var year = regexp.MustCompile(`^(19|20)\d\d$`)

// dialect finds the header among the records.
func (h *head) dialect(o *Options) (*dialect, error) {
	rows := h.records
	if o.Skip == detect && o.Header != 0 {
		rows = rows[h.titleRows():]
	}
	rows = slices.DeleteFunc(slices.Clone(rows), (*record).isEmpty)
	if len(rows) == 0 {
		return nil, h.err
	}
	headerRows := o.Header
	if headerRows == detect {
		var err error
		if headerRows, err = h.headerRows(rows, o); err != nil {
			return nil, err
		}
	}
	d := &dialect{syntax: h.syntax, Named: headerRows > 0, Names: make([]string, len(rows[0].cells)), FirstLine: rows[0].line}
	if d.Named {
		for i, cell := range rows[0].cells {
			if d.Names[i] = trim(cell.text); strings.Contains(d.Names[i], "\x00") {
				return nil, place{h.file, rows[0].line}.errorf(types.BadCopyFileFormat, "the header is not text").
					WithHint("If the file is UTF-16, set the table option encoding.")
			}
		}
		if d.FirstLine = h.next; headerRows < len(rows) {
			d.FirstLine = rows[headerRows].line
		}
	}
	if d.Named && d.width() == 1 && o.Header == detect && o.Skip == detect && findColumn(o.Columns, d.Names[0]) < 0 {
		if err := h.checkLoneHeader(rows, d); err != nil {
			return nil, err
		}
	}
	d.Fenced = h.records[0] != rows[0] && strings.HasPrefix(h.records[0].cells[0].text, codeFence)
	d.QuotesAll = !slices.ContainsFunc(rows, func(r *record) bool {
		return slices.ContainsFunc(r.cells, func(cell value) bool { return cell.form == bareCell })
	})
	return d, nil
}

// titleRows counts the records above the header: titles, comments and the names of groups of columns.
func (h *head) titleRows() int {
	width := 0
	for _, r := range h.records {
		if len(r.cells) == h.cells {
			width = max(width, r.used())
		}
	}
	// Rows up to apart are set off from the table by an empty row, or by being comments.
	n, apart := 0, 0
	for i, r := range h.records {
		cells := filled(r)
		if len(cells) == 0 || len(r.cells) != h.cells && isComment(cells[0], width) {
			n, apart = i+1, i+1
			continue
		}
		// pandas leaves the name of its index empty.
		sparse := 2*len(cells) <= width && (len(cells) < width-1 || r.cells[0].text != "")
		if classify(cells[0]) == isNumber && len(r.cells) > 1 || !sparse && len(r.cells) >= width {
			break
		}
		if sparse && n == i {
			n++
		}
	}
	// What is not set off is a title only if a header follows, and values of other kinds follow that.
	for _, at := range []int{n, apart} {
		if at == len(h.records) {
			continue
		}
		switch v := compareFirst(h.records[at:]); {
		case v.typed == 0 && (at == apart || v.namesTyped > 0 || len(h.records[at-1].cells) > 1):
			return at
		case at == apart && !slices.ContainsFunc(h.records[:at], mayBeData):
			return at
		}
	}
	return 0
}

func mayBeData(r *record) bool {
	cells := filled(r)
	return len(cells) > 1 && cells[0][0] != '#'
}

// isComment is stricter in a table of one column, where the header too is a lone cell.
func isComment(cell string, width int) bool {
	return strings.HasPrefix(cell, "# ") || strings.HasPrefix(cell, codeFence) || width > 1 && cell[0] == '#'
}

// verdict counts the cells of a row by how they compare with the columns below them.
type verdict struct {
	// typed cells are numbers, dates and the like, and years are some of those.
	typed, years int
	// namesTyped stand above typed values of another kind, and namesText above text.
	namesTyped, namesText int
	// blanks are empty above values.
	blanks int
}

func compareFirst(rows []*record) verdict {
	var v verdict
	for i, cell := range rows[0].cells {
		var below class
		for _, r := range rows[1:] {
			if i < len(r.cells) {
				below |= classify(trim(r.cells[i].text))
			}
		}
		own := classify(trim(cell.text))
		if own&typedClasses != 0 {
			if v.typed++; year.MatchString(cell.text) {
				v.years++
			}
		}
		switch {
		case own == 0 && below != 0:
			v.blanks++
		case own == 0:
		case below&isText != 0:
			v.namesText++
		case below != 0 && own.family()&below == 0:
			v.namesTyped++
		}
	}
	return v
}

// headerRows returns 1 if the first row holds names, and 0 if it holds data.
func (h *head) headerRows(rows []*record, o *Options) (int, error) {
	v := compareFirst(rows)
	if late := lateHeader(rows); late != nil && v.namesTyped == 0 && o.Skip == detect {
		return 0, place{h.file, late.line}.errorf(types.BadCopyFileFormat, "the row %s looks like the header, but rows as wide stand above it", h.show(late)).
			WithHint(fmt.Sprintf("Set the table option skip to '%d' to leave them out, or to '0' to read them.", late.line-1))
	}
	declared := slices.ContainsFunc(rows[0].cells, func(cell value) bool { return findColumn(o.Columns, trim(cell.text)) >= 0 })
	switch {
	case declared, v.namesTyped > 0 && v.namesTyped >= v.typed-v.years:
	case v.typed == 0 && o.Columns == nil && (v.blanks < 2 || v.blanks < v.namesText):
	case v.typed > v.years, v.typed > 0 && o.Columns != nil:
		return 0, nil
	default:
		return 0, place{h.file, rows[0].line}.errorf(types.BadCopyFileFormat, "the row %s may be a header or data", h.show(rows[0])).
			WithHint("Set the table option header to 'true' or 'false', or skip if it is a title.")
	}
	if len(rows) > 3 && len(rows[0].cells) > 1 && looksLikeUnits(rows[1:]) {
		return 0, place{h.file, rows[1].line}.errorf(types.BadCopyFileFormat, "the row %s looks like units, or a second row of the header", h.show(rows[1])).
			WithHint("Set the table option header to '2' to leave it out, or to 'true' to read it as data. If it holds the names, set skip.")
	}
	return 1, nil
}

func (h *head) show(r *record) string { return excerpt(strings.Join(filled(r), h.Delimiter)) }

// lateHeader returns an early row that follows an empty one and has words above numbers or dates, or nil.
func lateHeader(rows []*record) *record {
	const early = 20
	for i := 1; i < min(len(rows)-2, early); i++ {
		if rows[i].line > rows[i-1].line+1 {
			if v := compareFirst(rows[i:]); v.typed == 0 && v.namesTyped > 0 {
				return rows[i]
			}
		}
	}
	return nil
}

// looksLikeUnits reports whether the first row has words or dashes where the others have numbers, and little else.
func looksLikeUnits(rows []*record) bool {
	v := compareFirst(rows)
	dashes := !slices.ContainsFunc(filled(rows[0]), func(cell string) bool { return cell != "-" })
	return v.typed == 0 && (dashes || v.namesTyped > 1 || v.namesTyped == 1 && v.namesText == 0)
}
