package pgfunc

import (
	"fmt"
	"strings"
	"sync"
	"unicode"

	"golang.org/x/text/unicode/rangetable"
)

// characterClasses are those of Postgres's C.UTF-8, spelled for use inside brackets. RE2 knows only general categories.
var characterClasses = sync.OnceValue(func() map[string]string {
	every := func(rune) bool { return true }
	letters := `\pL\p{Nl}` + spellRanges(unicode.Other_Alphabetic, every)
	const visible = `\pL\pM\pN\pP\pS\p{Cf}\p{Co}`
	return map[string]string{
		"alpha": letters, "alnum": letters + "0-9", "word": letters + "0-9_", "digit": "0-9", "xdigit": "0-9A-Fa-f",
		"upper": `\p{Lu}` + spellRanges(unicode.Other_Uppercase, every), "lower": `\p{Ll}` + spellRanges(unicode.Other_Lowercase, every),
		"punct": `\pP` + spellRanges(unicode.S, func(r rune) bool { return !isAlphanumeric(r) }),
		"space": `\t-\r\x{85}\p{Z}`, "blank": `\t `, "cntrl": `\p{Cc}`, "ascii": `\x00-\x7F`, "graph": visible, "print": visible + `\p{Zs}`,
	}
})

// class spells a named class, and is empty if there is none.
func (t *translation) class(name string) string {
	if t.ignoreCase && (name == "upper" || name == "lower") {
		name = "alpha"
	}
	return characterClasses()[name]
}

// span spells the characters from low to high. Where case is ignored it adds the two cases of
// each, as Postgres does. RE2's own folding goes further, from s to ſ and from k to the kelvin sign.
func (t *translation) span(low, high rune) string {
	var out strings.Builder
	out.WriteString(spellRange(low, high))
	for _, cased := range unicode.CaseRanges {
		for r := max(low, rune(cased.Lo)); t.ignoreCase && r <= min(high, rune(cased.Hi)); r++ {
			for _, other := range [...]rune{unicode.ToLower(r), unicode.ToUpper(r)} {
				if other < low || other > high {
					out.WriteString(spellRange(other, other))
				}
			}
		}
	}
	return out.String()
}

func spellRange(low, high rune) string {
	if low == high {
		return fmt.Sprintf(`\x{%X}`, low)
	}
	return fmt.Sprintf(`\x{%X}-\x{%X}`, low, high)
}

// spellRanges spells those characters of a table that are wanted.
func spellRanges(table *unicode.RangeTable, wanted func(rune) bool) string {
	var runs [][2]rune
	rangetable.Visit(table, func(r rune) {
		switch last := len(runs) - 1; {
		case !wanted(r):
		case last >= 0 && runs[last][1] == r-1:
			runs[last][1] = r
		default:
			runs = append(runs, [2]rune{r, r})
		}
	})
	var out strings.Builder
	for _, run := range runs {
		out.WriteString(spellRange(run[0], run[1]))
	}
	return out.String()
}
