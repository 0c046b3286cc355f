package text

import (
	"fmt"
	"regexp"
	"slices"

	"github.com/dowser/dowser/types"
)

// In a file of one column, a title is as wide as the header, so only its words and what follows give it away.
var (
	titleWords = regexp.MustCompile(`\S+\s+\S+\s+\S|:|\s\d|\d\s`)
	nameWords  = regexp.MustCompile(`(?i)^(city|country|([a-z]+[ _])?(id|[a-z]*name|(first|last|full) name|e-?mail|code|value|url|title|text))$`)
	// valueShapes match full names, and addresses of mail and the web.
	valueShapes = []*regexp.Regexp{regexp.MustCompile(`^\p{Lu}\p{Ll}+([ -]\p{Lu}[\pL.'’]*)+$`), regexp.MustCompile(`^\S+(@|://)\S+$`)}
)

// checkLoneHeader fails if the first row of a file of one column is likely a title, and notes in d if it may be one, or data.
func (h *head) checkLoneHeader(rows []*record, d *dialect) error {
	const maxTitleRows = 5
	rows = slices.DeleteFunc(slices.Clone(rows), func(r *record) bool { return r.used() == 0 }) // Spreadsheets write an empty row as "".
	classOf := func(r *record) class { return classify(trim(r.cells[0].text)) }
	isWord := func(r *record) bool { return classOf(r) == isText }
	words := slices.IndexFunc(rows, func(r *record) bool { return !isWord(r) })
	if len(rows) < 2 || words == 0 || words == 1 {
		return nil
	}
	gaps := 0
	for i := 1; i < len(rows); i++ {
		if rows[i].line > rows[i-1].line+1 {
			gaps++
		}
	}
	setOff := rows[1].line > rows[0].line+1 && (gaps == 1 || 2*gaps < len(rows))
	usual := nameWords.MatchString(d.Names[0])
	titled := titleWords.MatchString(d.Names[0]) && !usual
	named := nameWords.MatchString(trim(rows[1].cells[0].text)) && !usual
	var header *record
	switch {
	case words > 0 && words <= min(maxTitleRows, len(rows)-words) && !slices.ContainsFunc(rows[words:], isWord) &&
		slices.ContainsFunc(rows[words:], func(r *record) bool { return classOf(r) != 0 }):
		header = rows[words-1]
	case titled && setOff, titled && named, setOff && named:
		header = rows[1]
	case !usual && !setOff && !named && firstIsLikeTheRest(rows):
		d.DataLine = rows[0].line
	case titled, setOff, named:
		d.TitleLine = rows[0].line
	}
	if header == nil {
		return nil
	}
	return place{h.file, header.line}.errorf(types.BadCopyFileFormat, "the row %s may be the header, below a title", h.show(header)).
		WithHint(fmt.Sprintf("Set the table option skip to '%d' if it is, or header to 'true' if it is data.", header.line-1))
}

// firstIsLikeTheRest reports whether the first row has a shape that most of the others have too.
func firstIsLikeTheRest(rows []*record) bool {
	return slices.ContainsFunc(valueShapes, func(shape *regexp.Regexp) bool {
		differs := func(r *record) bool { return !shape.MatchString(trim(r.cells[0].text)) }
		return !differs(rows[0]) && 2*len(slices.DeleteFunc(slices.Clone(rows[1:]), differs)) >= len(rows)
	})
}

func (d *dialect) headerGuess(file string) Guess {
	switch {
	case d == nil || d.TitleLine == 0 && d.DataLine == 0:
		return Guess{}
	case d.DataLine != 0:
		return place{file, d.DataLine}.guess("header", "%s is read as the column's name, but may be data: set the table option header to 'false' if it is, or to 'true'",
			excerpt(d.Names[0]))
	}
	return place{file, d.TitleLine}.guess("skip", "%s is read as the column's name, but may be a title: set the table option skip to '%d' if it is one, or header to 'true'",
		excerpt(d.Names[0]), d.TitleLine)
}
