package text

import (
	"cmp"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// habit is the evidence of how numbers and dates are written.
type habit struct {
	marks  mark
	orders order
}

func (h habit) with(o habit) habit { return habit{h.marks | o.marks, h.orders | o.orders} }

func habitOf(columns *profile) habit {
	var h habit
	columns.walk(func(p *profile) {
		if p.Seen == isNumber && p.Sure && !p.Code {
			h.marks |= p.Needs
		} else if p.Seen&^dateClasses == 0 {
			h.orders |= p.Orders
		}
	})
	return h
}

// spelling decides how the columns of one file write numbers and dates.
type spelling struct {
	options *Options
	// habit is the file's or, where that shows nothing, the table's.
	habit
	// own is the file's.
	own habit
	// commas is set where commas separate values, so that few write decimals with them.
	commas bool
}

func (p *planner) spellingOf(s *Sample) spelling {
	own, all := habitOf(&s.Columns), p.habits[s.delimiter()]
	return spelling{p.options, habit{cmp.Or(own.marks, all.marks), cmp.Or(own.orders, all.orders)}, own, s.Dialect.usesCommas()}
}

// usesCommas reports whether commas separate the values, as they do in JSON, which has no dialect.
func (d *dialect) usesCommas() bool { return d == nil || d.Delimiter == "," }

func (s spelling) mark(own *profile) mark {
	if m := cmp.Or(s.options.Mark, own.Needs, s.marks); m != point|comma {
		return m
	}
	return 0
}

func (s spelling) order(own *profile) order {
	if o := cmp.Or(s.options.Order, own.Orders, s.orders); o&(o-1) == 0 {
		return o
	}
	return 0
}

// settle returns a file's profile as it stands once the decimal mark is known.
func (s spelling) settle(own *profile) *profile {
	settled := &profile{}
	settled.merge(own)
	settled.walk(func(p *profile) {
		decimal := s.mark(p)
		if p.Either&cmp.Or(decimal, point|comma) != 0 {
			p.Scale = max(p.Scale, 3)
		}
		switch given := s.options.Mark; {
		case p.Needs&^cmp.Or(given, p.Needs) != 0, p.Needs == point|comma:
			p.Seen |= isText
		case given == 0 && p.Needs == comma && s.commas && s.marks&point != 0:
			p.Seen |= isText // Beside 2.5, "1,5" is a list.
		case given != 0 && s.options.Format == CSV:
			p.Sure = true
		}
	})
	return settled
}

// meaning returns how to read a column, given its profiles in the file and in the table.
func (s spelling) meaning(t types.Type, own, table *profile) *meaning {
	m := &meaning{Type: t, Spelled: t.String(), Declared: s.options.Columns != nil}
	switch {
	case t.Kind.IsNumber():
		m.Mark, m.Unit = s.mark(own), table.Unit
		m.AssumePoint = m.Mark == 0 && s.commas
		m.Borrowed = m.Mark != 0 && s.options.Mark|own.Needs|s.own.marks == 0
	case t.Kind == types.Date, t.Kind == types.Timestamp, t.Kind == types.TimestampTZ:
		m.Order = s.order(own)
		m.Borrowed = m.Order != 0 && s.options.Order|own.Orders|s.own.orders == 0
	case t.Kind == types.Array:
		m.Parts = []*meaning{s.meaning(t.Elem(), cmp.Or(own.Items, &profile{}), cmp.Or(table.Items, &profile{}))}
	case t.Kind == types.Struct, t.Kind == types.Map:
		for _, f := range t.Fields {
			part := s.meaning(f.Type, own.find(f.Name), table.find(f.Name))
			part.Name = f.Name
			m.Parts = append(m.Parts, part)
		}
	}
	return m
}

// find returns the profile of a key, or an empty one.
func (p *profile) find(name string) *profile {
	for _, f := range p.Fields {
		if f.Name == name || len(f.Name) == len(name) && footer.Fold(f.Name) == footer.Fold(name) {
			return f
		}
	}
	return &profile{}
}
