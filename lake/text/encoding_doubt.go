package text

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"
)

// encodingDoubt weighs whether a file is in the encoding that it is read in.
type encodingDoubt struct {
	// first is about the first word that another encoding would read otherwise.
	first Guess
	// words counts those, and western the ones among them that make sense only as they were read.
	words, western int
}

const consonant = `[b-df-hj-np-tv-z]`

var (
	// westernSpelling matches accents in places where other code pages' letters for the same bytes do not stand. In Windows-1250
	// è, ò, ø and æ are consonants (č, ň, ř, ć), and ñ is ń, which no vowel follows. In Windows-1257 ë and î are vowels that follow none.
	westernSpelling = regexp.MustCompile(strings.ReplaceAll(
		`(?i)Cè(C{1,2}e|s$)|iè[cmrv]e|[ao][ëî]|[ao]ï[cs]$|châ|ñ[aeiou]|ão|ões|ttà$|ffè$|Cò$|C[øæ]C|^å[a-z]|[a-z]å$|[lnr]å`, "C", consonant))
	// These match the quotes, dashes and apostrophes that all of Windows's code pages share, where they can hardly be letters of DOS's.
	quotation   = regexp.MustCompile(`“([^“”]*)”`)
	punctuation = regexp.MustCompile(` [–—] |\b(?i:[dlo]|qu)’|’[st]\b`)
	// Where ç comes before these vowels, it is not the Baltic ē.
	plainCedilla = strings.NewReplacer("ça", "ca", "ço", "co", "çu", "cu", "ÇA", "CA", "ÇO", "CO", "ÇU", "CU")
)

// note takes a record that has been decoded.
func (d *encodingDoubt) note(c charset, record string, at place) {
	const enoughWords = 1000
	switch {
	case c == transcoded && d.words == 0 && strings.ContainsAny(record, "Ãâ") && misreadUTF8.MatchString(record):
		d.words++
		d.first = at.guess("UTF-8", "the text looks like UTF-8, but is read as the table option encoding says: save all the table's files in one encoding")
	case c == inWindows1252 && d.words < enoughWords:
		if strings.ContainsAny(record, "“–—’") {
			record = punctuation.ReplaceAllString(quotation.ReplaceAllString(record, " $1 "), " ")
		}
		for word := range strings.FieldsFuncSeq(record, func(r rune) bool { return r < utf8.RuneSelf && !unicode.IsLetter(r) }) {
			if readsAlike(word) {
				continue
			}
			if d.words++; d.words == 1 {
				d.first = at.guess("encoding", "%s is read as Windows-1252, since the file is not UTF-8: "+
					"set the table option encoding to 'WIN1252', or to the file's, such as 'WIN1250'", excerpt(word))
			}
			if westernSpelling.MatchString(word) {
				d.western++
			}
		}
	}
}

// guess returns none once a third of the words are Western. In other languages a few are, by chance.
func (d *encodingDoubt) guess() Guess {
	if 3*d.western >= d.words {
		return Guess{}
	}
	return d.first
}

// readsAlike reports whether a word of Windows-1252 would be the same in any other likely encoding. The Western, Central European
// and Turkish code pages agree on some letters, Baltic text is never made of those alone, and Cyrillic or Greek words have no ASCII in them.
func readsAlike(word string) bool {
	const letters, signs = "äöüßáéíóúôÄÖÜÁÉÍÓÚÔ", "\u00A0€£°§"
	bare := strings.Trim(word, signs)
	if strings.ContainsAny(bare, "çÇ") {
		bare = plainCedilla.Replace(bare)
	}
	switch {
	case strings.Contains(word, "£") && bare != "": // It is Ł in Polish.
		return false
	case strings.ContainsFunc(bare, func(r rune) bool { return r >= utf8.RuneSelf && !strings.ContainsRune(letters, r) }):
		return false
	}
	return bare == "" || strings.ContainsFunc(bare, func(r rune) bool { return r < utf8.RuneSelf })
}
