package bind

import (
	"strconv"
	"time"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/eval"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/types/calendar"
)

// pastTable binds a table with VERSION AS OF or TIMESTAMP AS OF.
func (b *binder) pastTable(s *scope, n *parser.AsOf) source {
	if b.at = n.Table.Location; n.Table.Schemaname == "" && s.findCTE(n.Table.Relname) != nil {
		panic(b.errorf(types.WrongObjectType, "%q is a WITH query, and only a table has versions", n.Table.Relname))
	}
	alone := (*scope)(nil).newLevel()
	alone.within(clause{name: "AS OF"})
	value := b.expr(alone, n.Value)
	if n.IsTime {
		return b.relation(s, n.Table, format.At{Time: b.instant(value)})
	}
	return b.relation(s, n.Table, format.At{Version: b.versionName(value)})
}

func (b *binder) instant(e plan.Expr) time.Time {
	v := b.knownNow(b.cast(e, types.Of(types.TimestampTZ)))
	// The zero time would stand for the present.
	if t := time.UnixMicro(v.Int()).UTC(); calendar.Infinity(v) == 0 && t.After(time.Time{}) {
		return t
	}
	panic(b.errorf(types.DatetimeFieldOverflow, "the time of AS OF is out of range"))
}

func (b *binder) versionName(e plan.Expr) string {
	if e.Type().Kind == types.Unknown {
		e = b.coerce(e, types.Of(types.Text))
	}
	switch v := b.knownNow(e); {
	case v.Kind().IsInteger():
		return strconv.FormatInt(v.Int(), 10)
	case v.Kind().IsString() && v.Str() != "":
		return v.Str()
	}
	panic(b.errorf(types.InvalidParameterValue, "a version must be an integer or a name"))
}

// knownNow returns the value of AS OF, which binding needs, because it decides the table's columns.
func (b *binder) knownNow(e plan.Expr) types.Value {
	zone, err := eval.SessionZone(b.env.Zone.String())
	if err != nil {
		panic(b.placed(err))
	}
	v, known := eval.InZone(e, zone)
	switch {
	case !known:
		panic(b.errorf(types.FeatureNotSupported, "the value of AS OF must be a constant").
			WithHint("It decides the table's columns, so it cannot be a parameter or a subquery."))
	case v.IsNull():
		panic(b.errorf(types.NullValueNotAllowed, "the value of AS OF cannot be null"))
	}
	return v
}
