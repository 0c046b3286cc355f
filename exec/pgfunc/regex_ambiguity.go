package pgfunc

import (
	"regexp/syntax"
	"slices"
	"unicode"
)

// dividesAmbiguously reports whether a pattern may share one match among its
// parts in several ways, as (a|ab)(bc|c) does "abc". RE2 then prefers the first
// alternative and Postgres the longest. It errs towards true.
func dividesAmbiguously(pattern string) bool {
	re, err := syntax.Parse(pattern, syntax.Perl)
	return err == nil && ambiguous(re, false)
}

// ambiguous looks for overlapping alternatives. followed says whether something of varying length comes after re.
func ambiguous(re *syntax.Regexp, followed bool) bool {
	if followed && re.Op == syntax.OpAlternate && overlap(re.Sub) {
		return true
	}
	for _, sub := range slices.Backward(re.Sub) {
		if ambiguous(sub, followed) {
			return true
		}
		followed = followed || re.Op == syntax.OpConcat && varies(sub)
	}
	return false
}

func varies(re *syntax.Regexp) bool {
	switch re.Op {
	case syntax.OpAlternate, syntax.OpStar, syntax.OpPlus, syntax.OpQuest:
		return true
	}
	return re.Min != re.Max || slices.ContainsFunc(re.Sub, varies)
}

// overlap reports whether two of the alternatives can start with the same character.
func overlap(alternatives []*syntax.Regexp) bool {
	var seen []rune
	for _, re := range alternatives {
		ranges := firstRanges(re)
		for mine := range slices.Chunk(ranges, 2) {
			for theirs := range slices.Chunk(seen, 2) {
				if mine[0] <= theirs[1] && theirs[0] <= mine[1] {
					return true
				}
			}
		}
		seen = append(seen, ranges...)
	}
	return false
}

// firstRanges bounds the characters that a match can start with, as pairs of low and high.
func firstRanges(re *syntax.Regexp) []rune {
	var ranges []rune
	switch re.Op {
	case syntax.OpCharClass:
		return re.Rune
	case syntax.OpLiteral:
		first := re.Rune[0]
		ranges = []rune{first, first}
		for r := unicode.SimpleFold(first); re.Flags&syntax.FoldCase != 0 && r != first; r = unicode.SimpleFold(r) {
			ranges = append(ranges, r, r)
		}
	case syntax.OpCapture, syntax.OpConcat, syntax.OpPlus:
		return firstRanges(re.Sub[0])
	case syntax.OpAlternate:
		for _, sub := range re.Sub {
			ranges = append(ranges, firstRanges(sub)...)
		}
	default:
		return []rune{0, unicode.MaxRune}
	}
	return ranges
}
