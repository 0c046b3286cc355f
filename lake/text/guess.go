package text

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// Guess tells of a reading that is very likely right, but that nothing in the file proves.
type Guess struct {
	// Topic is the same for the guesses that one option settles.
	Topic string
	// Message names the file and that option.
	Message string
}

func (p place) guess(topic, format string, args ...any) Guess {
	return Guess{topic, p.errorf(types.Warning, format, args...).Message}
}

// clues is what a whole file shows of a column whose reading is in doubt.
type clues struct {
	// borrowed is about the first value that took its order or its decimal mark from other files.
	// It is moot once the column is confirmed by a value that can be read in only that way.
	borrowed  Guess
	confirmed bool
	// code is about the first value that may be one, such as 1.10. It is moot
	// once the column is measured by a value that no code is like, such as 1.05 or -2.
	code     Guess
	measured bool
	// padded is the first value with a zero at the end of its decimals, and short the first with fewer than the column.
	padded, short string
}

func (c *converter) cluesOf(m *meaning) *clues {
	known := c.clues[m]
	if known == nil {
		known = &clues{}
		c.clues[m], c.doubted = known, append(c.doubted, known)
	}
	return known
}

// guesses returns the first of each topic.
func (c *converter) guesses(all ...Guess) (guesses []Guess) {
	for _, known := range c.doubted {
		if !known.confirmed {
			all = append(all, known.borrowed)
		}
		if !known.measured {
			all = append(all, known.code)
		}
	}
	for _, g := range all {
		if g.Topic != "" && !slices.ContainsFunc(guesses, func(other Guess) bool { return other.Topic == g.Topic }) {
			guesses = append(guesses, g)
		}
	}
	return guesses
}

func (c *converter) guess(topic, format string, args ...any) Guess {
	return Guess{topic, c.fault(types.Warning, format, args...).Message}
}

// noteOrder takes a date that was read in a Borrowed order.
func (c *converter) noteOrder(m *meaning, text string, written moment) {
	known := c.cluesOf(m)
	if !written.fixed && written.orders == m.Order {
		known.confirmed = true
	} else if _, readings := written.date(dayFirst | monthFirst); readings > 1 && known.borrowed.Topic == "" {
		first, option := "day", "DMY"
		if m.Order == monthFirst {
			first, option = "month", "MDY"
		}
		known.borrowed = c.guess("date_order", "%s is read with the %s first, as in the table's other files: if that is right, set the table option date_order to '%s'",
			excerpt(text), first, option)
	}
}

// noteMark takes a number that is about to be read with a Borrowed mark.
func (c *converter) noteMark(m *meaning, text string, n *number) {
	known := c.cluesOf(m)
	if n.needs != 0 {
		known.confirmed = true
	} else if n.either != 0 && known.borrowed.Topic == "" && (n.either != point || m.Mark != point || !c.commas) {
		name, option := "point", "."
		if m.Mark == comma {
			name, option = "comma", ","
		}
		known.borrowed = c.guess("decimal", "%s is read with a decimal %s, as in the table's other files: if that is right, set the table option decimal to '%s'",
			excerpt(text), name, option)
	}
}

const codeOptions = "name the column in the table option text_columns, or in number_columns"

var (
	codeName = regexp.MustCompile(`(?i)(^|[ _])(version|release|section|chapter|code)$|(?-i:[a-z](Version|Code)$)`)
	// numberName matches the names under which numbers are hardly dates or versions.
	numberName = regexp.MustCompile(`(?i)price|amount|total|cost|salary|income|revenue|balance|quantity|weight|population|zip|postal|postcode|` +
		`(^|[ _])(id|key|no|number|count|sum|qty|per|rate|fee|value|port|size|bytes)([ _]|$)|(?-i:[a-z]I[dD]$)|` +
		`(^|[ _])((account|customer|employee|invoice|item|order|product|ticket|user)(id|no|nr)?|sku|code|ref|nr|num)$`)
)

// noteCode takes a number of a column that MayBeCode. It fails if the number is at least as likely to be a code.
func (c *converter) noteCode(m *meaning, text string, n *number) error {
	// Programs print an exponent with a sign, or after a point.
	bareExponent := n.scientific && n.fraction == "" && !strings.ContainsAny(text, "+-−")
	if !bareExponent && m.Type.Scale == 0 {
		return nil
	}
	if bareExponent && len(n.whole) > 1 {
		return c.fault(types.InvalidTextRepresentation, "%s is ambiguous: it may be a code, or a number with an exponent", excerpt(text)).
			WithHint("Name the column in the table option text_columns, or in number_columns.")
	}
	known := c.cluesOf(m)
	switch {
	case bareExponent && known.code.Topic == "":
		known.code = c.guess("number_columns", "%s is read as a number with an exponent, but may be a code: %s", excerpt(text), codeOptions)
	case bareExponent, known.measured, n.fraction == "":
	case n.negative, n.scientific, n.unit != "", n.needs == comma, len(n.fraction) > 1 && n.fraction[0] == '0':
		known.measured = true
	case known.code.Topic == "":
		// Amounts are written with all their zeros or with none. Versions have both 1.1 and 1.10.
		if len(n.fraction) < m.Type.Scale && known.short == "" {
			if known.short = text; codeName.MatchString(m.Name) {
				known.code = c.guess("number_columns", "%s is read as the number %s, but may be a code, in which a last zero counts: %s",
					excerpt(text), text+strings.Repeat("0", m.Type.Scale-len(n.fraction)), codeOptions)
				break
			}
		} else if len(n.fraction) == m.Type.Scale && strings.HasSuffix(n.fraction, "0") {
			known.padded = cmp.Or(known.padded, text)
		}
		if known.padded == "" || known.short == "" {
			break
		}
		if known.measured = numberName.MatchString(m.Name); !known.measured {
			known.code = c.guess("number_columns", "%s and %s are read as numbers, but may be codes, in which a last zero counts: %s",
				excerpt(known.short), excerpt(known.padded), codeOptions)
		}
	}
	return nil
}

// serialGuess returns one if a column of a file is read as numbers that may be serial dates.
func (p *planner) serialGuess(file string, own, table *profile, t types.Type) (Guess, bool) {
	o := p.options
	if o.Format != CSV || o.Columns != nil || o.Serial == noSerials || hasName(o.NumberColumns, table.Name) ||
		own.Seen != isNumber || !t.Kind.IsNumber() || !table.mayBeSerials() || numberName.MatchString(table.Name) {
		return Guess{}, false
	}
	return Guess{"serial_dates", fmt.Sprintf("file %q, column %s: the values are read as numbers, but may be a spreadsheet's serial dates: "+
		"name the column in the table option number_columns, or declare it a date and set serial_dates", file, excerpt(table.Name))}, true
}

// Guesses returns what is in doubt about a file that has been converted.
func (r *Reading) Guesses(outcome Outcome) []Guess { return slices.Concat(outcome.Guesses, r.guesses) }
