package text

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// class is a set of the things that values look like.
type class uint16

const (
	isText class = 1 << iota
	isBool
	isNumber
	isDate
	isTimestamp
	isZoned
	isTime
	isObject
	isArray
	// isIrregular is an object whose keys cannot name a struct's fields.
	isIrregular

	dateClasses   = isDate | isTimestamp | isZoned
	typedClasses  = isBool | isNumber | dateClasses | isTime
	nestedClasses = isObject | isArray | isIrregular
)

// family returns the classes that can share a column with c.
func (c class) family() class {
	if c&dateClasses != 0 {
		return dateClasses
	}
	return c
}

const (
	// doubleDigits is the most digits that a program needs to print a double.
	doubleDigits = 17
	// exactScale is the most decimals that are taken for an amount, and not for a printed double.
	exactScale = 9
)

// nullWords stand for NULL among numbers, dates and booleans. Among text they are text.
var nullWords = []string{"", "null", `\N`, "na", "n/a", "#n/a", "<na>", "nat", "none", "nil", "-", "--", "–", "—"}

func isNullWord(s string) bool {
	return len(s) <= 4 && (s == "" || s[0]-'0' > 9) && slices.ContainsFunc(nullWords, func(word string) bool { return strings.EqualFold(s, word) })
}

func readBool(s string) (v, ok bool) {
	v = strings.EqualFold(s, "true")
	return v, v || strings.EqualFold(s, "false")
}

// classify returns the class of trimmed text, which is none if it may be NULL.
func classify(s string) class {
	var p profile
	p.addScalar(s, true)
	return p.Seen
}

// profile sums up the values of a column, or of a part of one.
type profile struct {
	Name string `json:",omitempty"`
	Seen class  `json:",omitempty"`

	// Whole, Scale and Significant are the most digits that a number has had.
	Whole, Scale, Significant int `json:",omitempty"`
	// Sure is set by a number that can hardly be anything else, and Code by one that must stay text.
	Sure, Code bool `json:",omitempty"`
	// Huge is set by a number that is no bigint, and Special by NaN or an infinity.
	Huge, Special bool   `json:",omitempty"`
	Unit          string `json:",omitempty"`
	// NoSerial is set by a number that no spreadsheet would have written for a recent date.
	NoSerial bool `json:",omitempty"`
	// Needs has the decimal marks that numbers have needed, and Either those of numbers such as 1,234.
	Needs, Either mark `json:",omitempty"`
	// Orders has each order that was the only one to make a date.
	Orders order `json:",omitempty"`

	Fields []*profile `json:",omitempty"`
	Items  *profile   `json:",omitempty"`
	// places finds Fields by their folded names.
	places map[string]int
}

// field returns the place of a key in Fields, or -1.
func (p *profile) field(name string) int {
	if len(p.places) != len(p.Fields) {
		p.places = make(map[string]int, len(p.Fields))
		for i, f := range p.Fields {
			p.places[footer.Fold(f.Name)] = i
		}
	}
	if i, ok := p.places[footer.Fold(name)]; ok {
		return i
	}
	return -1
}

// ensure returns the profile of a key, adding it if it is new.
func (p *profile) ensure(name string) *profile {
	if i := p.field(name); i >= 0 {
		return p.Fields[i]
	}
	if p.places == nil {
		p.places = map[string]int{}
	}
	p.places[footer.Fold(name)] = len(p.Fields)
	p.Fields = append(p.Fields, &profile{Name: strings.Clone(name)})
	return p.Fields[len(p.Fields)-1]
}

func (p *profile) add(v value, o *Options) {
	switch v.form {
	case null:
	case jsonObject:
		p.addObject(v.items, o)
	case jsonArray:
		if p.Seen |= isArray; p.Items == nil {
			p.Items = &profile{}
		}
		for _, item := range v.items {
			p.Items.add(item, o)
		}
	case jsonLiteral:
		if n, ok := readLiteral(v.text); ok {
			p.addNumber(n, true)
		} else if _, ok := readBool(v.text); ok {
			p.Seen, p.Sure = p.Seen|isBool, true
		} else {
			p.Seen |= isText
		}
	default:
		if sure := p.Sure; p.Seen&isText == 0 && !o.isNullString(v) {
			// JSON has numbers and booleans of its own, so strings alone do not make a column of them.
			if p.addScalar(trim(v.text), o.Null == nil); v.form == jsonString {
				p.Sure = sure
			}
		}
	}
}

func (o *Options) isNullString(v value) bool {
	return v.form == jsonString && o.Null != nil && v.text == *o.Null
}

func (p *profile) addObject(members []value, o *Options) {
	p.Seen |= isObject
	var met []*profile
	for _, member := range members {
		if p.Seen&isIrregular != 0 {
			break
		}
		field := p.ensure(member.key)
		if member.key == "" || strings.Contains(member.key, "\x00") || len(p.Fields) > maxFields || slices.Contains(met, field) {
			p.Seen, p.Fields = p.Seen|isIrregular, nil
		}
		met = append(met, field)
		field.add(member, o)
	}
}

func (p *profile) addScalar(s string, nullWords bool) {
	if s == "" || nullWords && isNullWord(s) {
		return
	}
	if n, ok := readNumber(s); ok {
		p.addNumber(n, !n.doubtful)
	} else if m, ok := readMoment(s); ok && (m.orders != 0 || len(s) > len("00:00")) {
		if p.Seen |= m.class(); !m.fixed && !m.shortYear && m.orders&(m.orders-1) == 0 {
			p.Orders |= m.orders
		}
	} else if _, ok := readBool(s); ok {
		p.Seen, p.Sure = p.Seen|isBool, true
	} else {
		p.Seen |= isText
	}
}

func (p *profile) addNumber(n number, sure bool) {
	one := profile{Seen: isNumber, Sure: sure && n.special == "", Code: n.code, Special: n.special != "", Unit: n.unit, Needs: n.needs, Either: n.either}
	n.settle(point | comma) // As thousands, until the plan knows better.
	one.Whole, one.Scale, one.Significant = n.digits()
	if n.scientific {
		one.Significant = min(one.Significant, doubleDigits)
		// Such as 1234e567, which is part of a hash.
		_, err := strconv.ParseFloat(n.String(), 64)
		one.Code = one.Code || err != nil
	}
	if n.roundedByDouble() {
		one.Significant = doubleDigits + 1
	}
	one.NoSerial = !n.mayBeSerial()
	if one.Whole > 18 {
		_, fits := n.integer()
		one.Huge = !fits
	}
	p.merge(&one)
}

// merge takes in the values of another profile.
func (p *profile) merge(o *profile) {
	p.Seen |= o.Seen
	p.Whole, p.Scale, p.Significant = max(p.Whole, o.Whole), max(p.Scale, o.Scale), max(p.Significant, o.Significant)
	p.Sure, p.Code, p.Huge, p.Special = p.Sure || o.Sure, p.Code || o.Code, p.Huge || o.Huge, p.Special || o.Special
	p.NoSerial = p.NoSerial || o.NoSerial
	p.Needs, p.Either, p.Orders = p.Needs|o.Needs, p.Either|o.Either, p.Orders|o.Orders
	if p.Unit == "" {
		p.Unit = o.Unit
	} else if o.Unit != "" && o.Unit != p.Unit {
		p.Seen |= isText
	}
	for _, f := range o.Fields {
		p.ensure(f.Name).merge(f)
	}
	if o.Items != nil {
		if p.Items == nil {
			p.Items = &profile{}
		}
		p.Items.merge(o.Items)
	}
}

// walk calls visit for the profile and for all below it.
func (p *profile) walk(visit func(*profile)) {
	visit(p)
	for _, f := range p.Fields {
		f.walk(visit)
	}
	if p.Items != nil {
		p.Items.walk(visit)
	}
}

// sqlType returns the narrowest type that holds all the values and loses nothing.
func (p *profile) sqlType() types.Type {
	switch seen := p.Seen; {
	case seen == isObject && len(p.Fields) > 0 && len(p.Fields) <= maxFields:
		fields := make([]types.Field, len(p.Fields))
		for i, f := range p.Fields {
			fields[i] = types.Field{Name: f.Name, Type: f.sqlType()}
		}
		return types.StructOf(fields...)
	case seen == isArray:
		return types.ArrayOf(p.Items.sqlType())
	case seen&nestedClasses != 0:
		return types.Of(types.JSON)
	case seen == isNumber && p.Sure && !p.Code:
		return p.numberType()
	case seen == isBool && p.Sure:
		return types.Of(types.Bool)
	case seen == isTime:
		return types.Of(types.Time)
	case seen == 0, seen&^dateClasses != 0:
		return types.Of(types.Text)
	case seen&isZoned != 0:
		return types.Of(types.TimestampTZ)
	case seen&isTimestamp != 0:
		return types.Of(types.Timestamp)
	}
	return types.Of(types.Date)
}

func (p *profile) numberType() types.Type {
	fitsDouble, fitsNumeric := p.Significant <= doubleDigits, p.Whole+p.Scale <= types.MaxPrecision
	switch {
	case fitsDouble && (p.Special || p.Scale > exactScale && p.Unit == "" || !fitsNumeric):
		return types.Of(types.Float8)
	case p.Special, !fitsNumeric:
		return types.Of(types.Text)
	case p.Scale == 0 && !p.Huge:
		return types.Of(types.Int8)
	}
	return p.numericType()
}

// numericType leaves room for later values a thousand times as large.
func (p *profile) numericType() types.Type {
	const room = 3
	if p.Whole+p.Scale+room <= footer.MaxDecimal64 {
		return types.NumericOf(footer.MaxDecimal64, p.Scale)
	}
	return types.NumericOf(types.MaxPrecision, min(p.Scale, types.MaxPrecision))
}
