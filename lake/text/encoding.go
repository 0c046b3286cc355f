package text

import (
	"bytes"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/ianaindex"
	utf "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/encoding/unicode/utf32"
)

const byteOrderMark = "\uFEFF"

// postgresEncodings turns Postgres's names for encodings into the web's.
var postgresEncodings = strings.NewReplacer("windows", "windows", "win866", "ibm866", "win", "windows-", "_", "-",
	"koi8r", "koi8-r", "koi8u", "koi8-u", "latin9", "l9", "utf16", "utf-16", "uhc", "euc-kr")

// findEncoding returns the encoding of a name, or nil.
func findEncoding(name string) encoding.Encoding {
	if e, err := htmlindex.Get(postgresEncodings.Replace(strings.ToLower(name))); err == nil && e != encoding.Replacement {
		return e
	}
	e, _ := ianaindex.IANA.Encoding(name) // It is nil unless the name is known and supported.
	return e
}

// evidentEncoding returns the encoding that a file's first bytes show beyond doubt, or nil.
func evidentEncoding(head []byte) encoding.Encoding {
	starts := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	switch {
	case starts(byteOrderMark):
		return utf.UTF8
	case starts("\xFF\xFE\x00\x00"), starts("\x00\x00\xFE\xFF"):
		return utf32.UTF32(utf32.LittleEndian, utf32.UseBOM)
	case starts("\xFF\xFE"), starts("\xFE\xFF"):
		return utf.UTF16(utf.LittleEndian, utf.UseBOM)
	}
	// In UTF-16, every other byte of a separator, a digit or a line end is zero.
	var zeros [2]int
	for i, b := range head {
		if b == 0 {
			zeros[i%2]++
		}
	}
	switch many := len(head) / 16; {
	case zeros[1] > many+8*zeros[0] && bytes.Contains(head, []byte("\n\x00")), zeros[1] > 6*many && zeros[0] == 0:
		return utf.UTF16(utf.LittleEndian, utf.IgnoreBOM)
	case zeros[0] > many+8*zeros[1] && bytes.Contains(head, []byte("\x00\n")), zeros[0] > 6*many && zeros[1] == 0:
		return utf.UTF16(utf.BigEndian, utf.IgnoreBOM)
	}
	return nil
}

// charset is how an input's bytes become UTF-8.
type charset uint8

const (
	// undecided has met only ASCII. The first record with other bytes decides.
	undecided charset = iota
	inUTF8
	inWindows1252
	// transcoded has been through a decoder, which leaves U+FFFD where it fails.
	transcoded
)

// decode returns a record that is not all ASCII as UTF-8, or what is wrong with it.
func (c *charset) decode(raw []byte) (decoded, fault string) {
	valid := utf8.Valid(raw)
	switch {
	case *c == transcoded && bytes.ContainsRune(raw, utf8.RuneError):
		return "", "the text is not in the table's encoding"
	case *c == transcoded:
		return string(raw), ""
	case valid && *c == inWindows1252:
		return "", "the text is UTF-8, but earlier lines are not"
	case valid:
		*c = inUTF8
		return string(raw), ""
	case *c == inUTF8:
		return "", "the text is not valid UTF-8"
	}
	*c = inWindows1252
	letters := make([]rune, len(raw))
	for i, b := range raw {
		letters[i] = charmap.Windows1252.DecodeByte(b)
	}
	if decoded = string(letters); !looksWestern(letters) || mixesAlphabets(decoded) || misreadUTF8.MatchString(decoded) {
		return "", "the text is neither UTF-8 nor likely to be Latin-1 or Windows-1252"
	}
	return decoded, ""
}

// alphabets has the accented letters that Windows-1252 has of French, the Iberian languages and
// Italian, the Nordic ones and German, Icelandic, Estonian, and Czech.
var alphabets = []string{"àâæçéèêëîïôœùûüÿ", "áàâãçéèêíìïñóòôõúùü", "åäæéèêóòôöøüß", "áæðéíóöúýþ", "äõöšüž", "áäéíóôšúýž"}

// mixesAlphabets reports whether a word has letters that no one language has, as "Dvořák" does once it has become "Dvoøák".
func mixesAlphabets(text string) bool {
	for word := range strings.FieldsFuncSeq(text, func(r rune) bool { return !unicode.IsLetter(r) }) {
		var accented []rune
		for _, r := range word {
			if r >= 'À' {
				accented = append(accented, unicode.ToLower(r))
			}
		}
		spells := func(alphabet string) bool {
			return !slices.ContainsFunc(accented, func(r rune) bool { return !strings.ContainsRune(alphabet, r) })
		}
		if len(accented) > 1 && !slices.ContainsFunc(alphabets, spells) {
			return true
		}
	}
	return false
}

// misreadUTF8 matches what Windows-1252 makes of UTF-8's commonest sequences.
var misreadUTF8 = regexp.MustCompile(`Ã[¡-¿]|â€`)

// looksWestern tells text in Windows-1252 from what that makes of other
// encodings: long runs of accents, and symbols or capitals inside words.
func looksWestern(text []rune) bool {
	const anywhere = "\u00A0\u00AD‘’“”„«»–—…´·•°®™©×€§"
	run, symbols := 0, 0
	for i, r := range text {
		if r < utf8.RuneSelf {
			run, symbols = 0, 0
		}
		if r < utf8.RuneSelf || strings.ContainsRune(anywhere, r) {
			continue
		}
		before, after := ' ', ' '
		if i > 0 {
			before = text[i-1]
		}
		if i+1 < len(text) {
			after = text[i+1]
		}
		if run++; !unicode.IsLetter(r) && (symbols > 0 || r != '¿' && r != '¡') {
			symbols++
		}
		switch {
		case r == utf8.RuneError, unicode.IsControl(r), run > 3, symbols > 1, strings.ContainsRune("ƒˆ˜¤¦¨¬¯¸", r),
			unicode.IsUpper(r) && unicode.IsLower(before) && !unicode.IsLower(after),
			!unicode.IsLetter(r) && unicode.IsLetter(after) && (unicode.IsLetter(before) || after >= utf8.RuneSelf && r != '¿' && r != '¡'):
			return false
		}
	}
	return true
}
