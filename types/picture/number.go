package picture

import (
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/types"
)

var numberKeywords = keywords(", . 0 9 B C D EEEE FM G L MI PL PR RN SG S TH V")

// Number is a pattern for numbers, in the C locale.
type Number struct {
	tokens []token
	// whole and decimals count the places for digits, and shift those after V.
	whole, decimals, shift int
	// Leading zeros are shown from the place firstZero on, and under FM trailing ones up to lastZero.
	firstZero, lastZero int
	trimmed, hasPoint   bool
}

// ForNumber compiles a pattern.
func ForNumber(pattern string) (*Number, error) {
	p := &Number{tokens: tokenize(pattern, numberKeywords, false), firstZero: math.MaxInt, lastZero: -1}
	shifting := false
	for _, t := range p.tokens {
		switch t.key {
		case "0", "9":
			if place := p.whole + p.decimals; t.key == "0" {
				p.firstZero, p.lastZero = min(p.firstZero, place), place
			}
			if p.hasPoint {
				p.decimals++
			} else if p.whole++; shifting {
				p.shift++
			}
		case ".", "D":
			if p.hasPoint {
				return nil, types.Errorf(types.SyntaxError, "multiple decimal points")
			}
			p.hasPoint = true
		case "V":
			shifting = true
		case "FM":
			p.trimmed = true
		}
	}
	switch {
	case shifting && p.hasPoint:
		return nil, types.Errorf(types.SyntaxError, `cannot use "V" and decimal point together`)
	case p.has("S") && p.has("MI", "PL", "SG", "PR"), p.has("PR") && p.has("MI", "PL", "SG"):
		return nil, types.Errorf(types.SyntaxError, `cannot use "S" or "PR" together with another sign`)
	}
	return p, nil
}

func (p *Number) has(keys ...string) bool {
	return slices.ContainsFunc(p.tokens, func(t token) bool { return slices.Contains(keys, t.key) })
}

// floatDigits is how many digits of each kind of float are shown.
var floatDigits = map[types.Kind]int{types.Float4: 6, types.Float8: 15}

// digits rounds a number to the pattern's places. A float gets no more decimals than it has.
func (p *Number) digits(v types.Value) (whole, fraction string, negative bool) {
	var text string
	switch f := v.Float() * math.Pow10(p.shift); {
	case v.Kind().IsFloat() && (math.IsNaN(f) || math.IsInf(f, 0)):
		return padding("9", p.whole+1), "", f < 0
	case v.Kind() == types.Float4, v.Kind() == types.Float8:
		room := floatDigits[v.Kind()] - len(strconv.FormatFloat(math.Abs(f), 'f', 0, 64))
		text = strconv.FormatFloat(f, 'f', max(min(p.decimals, room), 0), 64)
	default:
		exact := Rational(v)
		if text = exact.Mul(exact, new(big.Rat).SetInt(types.Pow10(p.shift))).FloatString(p.decimals); strings.Trim(text, "-0.") == "" {
			text = strings.TrimPrefix(text, "-")
		}
	}
	text, negative = strings.CutPrefix(text, "-")
	whole, fraction, _ = strings.Cut(text, ".")
	return whole, fraction, negative
}

// Rational returns an exact number, or a finite float to the 15 digits that it can be trusted for.
func Rational(v types.Value) *big.Rat {
	if v.Kind().IsFloat() {
		r, _ := new(big.Rat).SetString(strconv.FormatFloat(v.Float(), 'g', 15, 64))
		return r
	}
	unscaled, scale := v.Numeric()
	return new(big.Rat).SetFrac(unscaled.Big(), types.Pow10(scale))
}

// Format is to_char for a number.
func (p *Number) Format(v types.Value) (string, error) {
	if v.Kind().IsFloat() && (math.IsNaN(v.Float()) || math.IsInf(v.Float(), 0) && p.has("EEEE")) {
		return "", types.Errorf(types.FeatureNotSupported, "to_char of %v is not supported", v.Float())
	}
	if p.has("EEEE") {
		return p.scientific(v), nil
	}
	whole, fraction, negative := p.digits(v)
	w := numberWriter{Number: p, digits: whole, fraction: fraction, negative: negative, blanks: p.whole - len(whole)}
	switch {
	case p.has("RN"):
		return p.roman(whole, negative), nil
	case whole == "0" && p.hasPoint && p.whole > 0 && p.firstZero >= p.whole:
		w.digits, w.blanks = "", p.whole
	case w.blanks < 0:
		w.digits, w.fraction, w.blanks = padding("#", p.whole), padding("#", p.decimals), 0
	}
	if p.trimmed {
		w.fraction = w.fraction[:min(max(len(strings.TrimRight(w.fraction, "0")), p.lastZero+1-p.whole), len(w.fraction))]
		if w.digits == "" && w.fraction == "" {
			w.digits, w.blanks = "0", p.whole-1
		}
	}
	for _, t := range p.tokens {
		w.write(t)
	}
	return w.out.String(), nil
}

func (p *Number) scientific(v types.Value) string {
	f := v.Float()
	if !v.Kind().IsFloat() {
		f, _ = Rational(v).Float64()
		f = math.Nextafter(f, 2*f) // Halves round away from zero.
	}
	text := strconv.FormatFloat(f, 'e', p.decimals, 64)
	if f >= 0 {
		return " " + text
	}
	return text
}

func (p *Number) roman(whole string, negative bool) string {
	const width = 15
	text := padding("#", width)
	if n, err := strconv.Atoi(whole); err == nil && !negative && n >= 1 && n < 4000 {
		text = cased(roman(n), p.tokens[slices.IndexFunc(p.tokens, func(t token) bool { return t.key == "RN" })].text)
	}
	if p.trimmed {
		return text
	}
	return padding(" ", width-len(text)) + text
}

// numberWriter fills a pattern from left to right.
type numberWriter struct {
	*Number
	out              strings.Builder
	digits, fraction string
	// blanks counts the places before the first digit.
	blanks, place     int
	negative, started bool
}

// blank writes a space, except under FM.
func (w *numberWriter) blank() {
	if !w.trimmed {
		w.out.WriteByte(' ')
	}
}

// sign writes one of two signs; an empty one is a blank.
func (w *numberWriter) sign(plus, minus string) {
	if w.negative {
		plus = minus
	}
	if w.out.WriteString(plus); plus == "" {
		w.blank()
	}
}

// signTrails reports whether S comes after all the digits.
func (w *numberWriter) signTrails() bool {
	at := slices.IndexFunc(w.tokens, func(t token) bool { return t.key == "S" })
	return at >= 0 && !slices.ContainsFunc(w.tokens[at:], func(t token) bool { return t.key == "9" || t.key == "0" })
}

// start writes the sign that clings to the first digit.
func (w *numberWriter) start() {
	switch {
	case w.started, w.has("MI", "SG"), w.signTrails():
	case w.has("S"):
		w.sign("+", "-")
	case w.has("PR"):
		w.sign("", "<")
	default:
		w.sign("", "-")
	}
	w.started = true
}

func (w *numberWriter) digit() {
	switch place := w.place; {
	case place < min(w.blanks, w.firstZero):
		w.blank()
	case place < w.blanks:
		w.start()
		w.out.WriteByte('0')
	case place < w.whole:
		w.start()
		w.out.WriteByte(w.digits[place-w.blanks])
	case place-w.whole < len(w.fraction):
		w.out.WriteByte(w.fraction[place-w.whole])
	}
	if w.place++; w.place < w.whole+w.decimals {
		return
	}
	if w.signTrails() {
		w.sign("+", "-")
	} else if w.has("PR") {
		w.sign("", ">")
	}
}

func (w *numberWriter) write(t token) {
	switch t.key {
	case "":
		w.out.WriteString(t.text)
	case "0", "9":
		w.digit()
	case ".", "D":
		if w.start(); w.fraction != "" || w.trimmed && w.decimals > 0 {
			w.out.WriteByte('.')
		}
	case ",", "G":
		if w.started {
			w.out.WriteByte(',')
		} else {
			w.blank()
		}
	case "L":
		w.out.WriteByte(' ')
	case "MI":
		w.sign("", "-")
	case "PL":
		w.sign("+", "")
	case "SG":
		w.sign("+", "-")
	case "TH":
		if !w.negative && !w.hasPoint && !strings.HasPrefix(w.digits, "#") {
			w.out.WriteString(ordinalSuffix(w.digits, t.text))
		}
	}
}
