package define

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// The limits of a search's text.
const (
	maxSearchWords  = 32
	maxSearchLength = 1024
)

// What a word counts for, by where it is found.
const (
	nameWeight          = 20
	columnWeight        = 6
	commentWeight       = 3
	columnCommentWeight = 2
	schemaWeight        = 1
)

// What multiplies that, by how it is found.
const (
	insideWord = 1 + iota
	startOfWord
	wholeWord
	// wholeText is for a text that has the words of the search, and no others.
	wholeText = 5
)

// search is the words of a text.
type search struct{ words []string }

func parseSearch(text string) (search, error) {
	if len(text) <= maxSearchLength {
		if words := wordsOf(text); len(words) <= maxSearchWords {
			return search{words}, nil
		}
	}
	return search{}, types.Errorf(types.ProgramLimitExceeded, "a search can have at most %d words and %d bytes", maxSearchWords, maxSearchLength)
}

// wordsOf gives customer and id for each of "Customer ID", customer_id and customerId.
func wordsOf(text string) []string {
	var spaced strings.Builder
	previous := ' '
	for _, r := range text {
		if unicode.IsUpper(r) && unicode.IsLower(previous) {
			spaced.WriteByte(' ')
		}
		if previous = r; !unicode.In(r, unicode.Letter, unicode.Number, unicode.Mark) {
			r = ' '
		}
		spaced.WriteRune(unicode.ToLower(unicode.ToUpper(r)))
	}
	return strings.Fields(spaced.String())
}

// fit says how well a word is found among those of a text, or returns 0.
func fit(word string, words []string) int {
	switch {
	case slices.Contains(words, word):
		return wholeWord
	case slices.ContainsFunc(words, func(w string) bool { return strings.HasPrefix(w, word) }):
		return startOfWord
	case slices.ContainsFunc(words, func(w string) bool { return strings.Contains(w, word) }):
		return insideWord
	}
	return 0
}

// part is a text of a relation that can match.
type part struct {
	label, text, column string
	weight              int
	// score is the best that any word got from it.
	score int
}

func partsOf(r *searched) []part {
	key := r.Key()
	parts := []part{
		{label: "name", text: key.Name, weight: nameWeight},
		{label: "comment", text: r.Common().Comment, weight: commentWeight},
		{label: "schema", text: key.Schema, weight: schemaWeight},
	}
	for _, c := range r.columns {
		parts = append(parts,
			part{label: "column " + c, text: c, column: c, weight: columnWeight},
			part{label: "comment on column " + c, text: r.ColumnComment(c), column: c, weight: columnCommentWeight})
	}
	return parts
}

// match ranks a relation by the sum, over the words, of the best that each gets from any part. So a wide table gains nothing by its width.
func (s search) match(r *searched) (Hit, bool) {
	parts, best, joined := partsOf(r), make([]int, len(s.words)), strings.Join(s.words, "")
	for p := range parts {
		part := &parts[p]
		words := wordsOf(part.text)
		run := strings.Join(words, "")
		for i, word := range s.words {
			how := fit(word, words)
			if run == joined {
				how = wholeText
			} else if how == 0 && part.weight >= columnWeight && strings.Contains(run, word) {
				how = insideWord // In a name, customerid is also customer_id.
			}
			best[i], part.score = max(best[i], how*part.weight), max(part.score, how*part.weight)
		}
	}
	if slices.Contains(best, 0) {
		return Hit{}, false
	}
	hit := Hit{Name: catalog.Name{Schema: r.Key().Schema, Name: r.Key().Name}, Kind: r.kind, Comment: r.Common().Comment}
	for _, score := range best {
		hit.Rank += score
	}
	parts = slices.DeleteFunc(parts, func(p part) bool { return p.score == 0 })
	for _, p := range parts {
		if p.column != "" {
			hit.Columns = append(hit.Columns, p.column)
		}
	}
	hit.Columns = slices.Compact(hit.Columns)
	slices.SortStableFunc(parts, func(a, b part) int { return cmp.Compare(b.score, a.score) })
	for _, p := range parts {
		hit.Matched = append(hit.Matched, p.label)
	}
	return hit, true
}
