package picture

import (
	"strings"
	"unicode/utf8"

	"github.com/dowser/dowser/types"
)

// Decimals returns the most decimal places that Parse can yield.
func (p *Number) Decimals() int { return p.decimals }

// Parse is to_number. It returns the number as plain decimal text.
func (p *Number) Parse(text string) (string, error) {
	if p.has("EEEE", "RN", "V") {
		return "", types.Errorf(types.FeatureNotSupported, `"EEEE", "RN" and "V" are not supported for input`)
	}
	r := numberReader{Number: p, rest: text}
	for _, t := range p.tokens {
		switch t.key {
		case "0", "9", ".", "D":
			r.digit()
		case ",", "G":
			r.accept(",")
		case "MI", "PL", "SG":
			if !r.sign("+", "-") {
				r.skipText()
			}
		case "L":
			r.skipText()
		case "TH":
			r.skipText()
			r.skipText()
		case "":
			r.skipCharacter()
		}
	}
	if strings.Trim(r.number, ".") == "" {
		return "", types.Errorf(types.InvalidTextRepresentation, `invalid input syntax for type numeric: "%s"`, text)
	}
	if r.negative {
		return "-" + r.number, nil
	}
	return r.number, nil
}

type numberReader struct {
	*Number
	rest, number string
	negative     bool
}

func (r *numberReader) accept(prefix string) (ok bool) {
	r.rest, ok = strings.CutPrefix(r.rest, prefix)
	return ok
}

func (r *numberReader) sign(signs ...string) bool {
	var sign string
	sign, r.rest = cutAny(r.rest, signs...)
	r.negative = r.negative || sign == "-" || sign == "<"
	return sign != ""
}

func (r *numberReader) skipCharacter() {
	_, size := utf8.DecodeRuneInString(r.rest)
	r.rest = r.rest[size:]
}

// skipText skips a character that cannot be part of a number.
func (r *numberReader) skipText() {
	if r.rest != "" && !strings.Contains("0123456789.,+-", r.rest[:1]) {
		r.skipCharacter()
	}
}

// digit reads the character at a place for a digit or the point, with any sign beside it.
func (r *numberReader) digit() {
	if r.accept(" "); r.number == "" && !r.sign("+", "-") && r.has("PR") {
		r.sign("<")
	}
	_, fraction, pastPoint := strings.Cut(r.number, ".")
	switch {
	case leadingDigits(r.rest) > 0 && (!pastPoint || len(fraction) < r.decimals),
		r.hasPoint && !pastPoint && strings.HasPrefix(r.rest, "."):
		r.number += r.rest[:1]
		if r.skipCharacter(); r.has("S") {
			r.sign("+", "-")
		}
	case r.number == "" || !r.has("MI", "PL", "SG") || !r.sign("+", "-"):
		r.skipCharacter()
	}
}
