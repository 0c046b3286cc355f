package bind

import (
	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// The bits of WindowDef.FrameOptions, from Postgres's parsenodes.h.
const (
	frameGiven = 1 << iota
	frameRange
	frameRows
	frameGroups
	_ // BETWEEN was written
	frameStartUnbounded
	_ // cannot end at UNBOUNDED PRECEDING
	_ // cannot start at UNBOUNDED FOLLOWING
	frameEndUnbounded
	frameStartCurrent
	frameEndCurrent
	frameStartPreceding
	frameEndPreceding
	frameStartFollowing
	frameEndFollowing
	frameExcludeCurrent
	frameExcludeGroup
	frameExcludeTies
)

var (
	frameUnits  = map[int32]plan.FrameUnit{frameRange: plan.RangeUnit, frameRows: plan.RowsUnit, frameGroups: plan.GroupsUnit}
	frameStarts = map[int32]plan.FrameEdge{frameStartUnbounded: plan.UnboundedPreceding, frameStartCurrent: plan.CurrentRow,
		frameStartPreceding: plan.Preceding, frameStartFollowing: plan.Following}
	frameEnds = map[int32]plan.FrameEdge{frameEndUnbounded: plan.UnboundedFollowing, frameEndCurrent: plan.CurrentRow,
		frameEndPreceding: plan.Preceding, frameEndFollowing: plan.Following}
	frameExclusions = map[int32]plan.FrameExclusion{frameExcludeCurrent: plan.ExcludeCurrentRow,
		frameExcludeGroup: plan.ExcludeGroup, frameExcludeTies: plan.ExcludeTies}
)

// chosen returns the word whose bit is set, or none.
func chosen[Word ~string](words map[int32]Word, options int32) Word {
	for bit, word := range words {
		if options&bit != 0 {
			return word
		}
	}
	return ""
}

func (b *binder) windowClause(l *level, nodes []*pg.Node) {
	l.windowDefs = map[string]*pg.WindowDef{}
	for _, n := range nodes {
		def := n.GetWindowDef()
		if b.at = def.Location; l.windowDefs[def.Name] != nil {
			panic(b.errorf(types.WindowingError, "window %q is already defined", def.Name))
		}
		l.windowDefs[def.Name] = b.inherit(l, def)
	}
}

func (b *binder) namedWindow(l *level, name string) *pg.WindowDef {
	if l.windowDefs[name] == nil {
		panic(b.errorf(types.UndefinedObject, "window %q does not exist", name))
	}
	return l.windowDefs[name]
}

// inherit completes a window that starts from another.
func (b *binder) inherit(l *level, def *pg.WindowDef) *pg.WindowDef {
	if def.Refname == "" {
		return def
	}
	base := b.namedWindow(l, def.Refname)
	switch {
	case len(def.PartitionClause) > 0:
		panic(b.errorf(types.WindowingError, "cannot override PARTITION BY clause of window %q", def.Refname))
	case len(def.OrderClause) > 0 && len(base.OrderClause) > 0:
		panic(b.errorf(types.WindowingError, "cannot override ORDER BY clause of window %q", def.Refname))
	case base.FrameOptions&frameGiven != 0:
		panic(b.errorf(types.WindowingError, "cannot copy window %q because it has a frame clause", def.Refname))
	}
	whole := &pg.WindowDef{PartitionClause: base.PartitionClause, OrderClause: base.OrderClause,
		FrameOptions: def.FrameOptions, StartOffset: def.StartOffset, EndOffset: def.EndOffset}
	if len(def.OrderClause) > 0 {
		whole.OrderClause = def.OrderClause
	}
	return whole
}

func (b *binder) windowCall(s *scope, n *pg.FuncCall, name string, class builtin.Class) plan.Expr {
	switch {
	case class != builtin.Aggregate && class != builtin.Window:
		panic(b.errorf(types.WrongObjectType, "OVER specified, but %s is not a window function nor an aggregate function", name))
	case s.level.clause == aggregateArguments:
		panic(b.errorf(types.GroupingError, "aggregate function calls cannot contain window function calls"))
	case !s.level.clause.windows:
		panic(b.errorf(types.WindowingError, "window functions are not allowed in %s", s.level.clause.name))
	case n.AggDistinct || len(n.AggOrder) > 0:
		panic(b.unsupported("DISTINCT or ORDER BY among the arguments of a window function"))
	}
	def := b.inherit(s.level, n.Over)
	if n.Over.Name != "" {
		def = b.namedWindow(s.level, n.Over.Name)
	}
	defer s.within(clause{name: "window function calls", aggregates: true})()
	args := b.aggregateArgs(s, n, name)
	b.at = n.Location
	call := b.apply(b.resolve(name, args), args)
	e := &plan.WindowCall{Typed: call.Typed, Name: name, Overload: call.Overload, Args: args, Filter: b.filterClause(s, n)}
	for _, key := range def.PartitionClause {
		e.Partition = append(e.Partition, b.sortable(b.expr(s, key)))
	}
	if e.Order = b.sortKeys(s, def.OrderClause); def.FrameOptions&frameGiven != 0 {
		e.Frame = b.frame(s, def, e.Order)
	}
	return ref(b.intern(&s.level.windows, name, e))
}

func (b *binder) frame(s *scope, def *pg.WindowDef, order []plan.SortKey) *plan.Frame {
	f := &plan.Frame{Unit: chosen(frameUnits, def.FrameOptions), Exclude: chosen(frameExclusions, def.FrameOptions)}
	if f.Unit == plan.GroupsUnit && len(order) == 0 {
		panic(b.errorf(types.WindowingError, "GROUPS mode requires an ORDER BY clause"))
	}
	offset := func(n *pg.Node) plan.Expr {
		if n == nil || f.Unit != plan.RangeUnit {
			return b.rowCount(s, n, string(f.Unit))
		}
		return b.rangeOffset(b.expr(s, n), order)
	}
	f.Start = plan.FrameBound{Edge: chosen(frameStarts, def.FrameOptions), Offset: offset(def.StartOffset)}
	f.End = plan.FrameBound{Edge: chosen(frameEnds, def.FrameOptions), Offset: offset(def.EndOffset)}
	return f
}

// rangeOffset converts a distance along the window's one sort key.
func (b *binder) rangeOffset(offset plan.Expr, order []plan.SortKey) plan.Expr {
	if len(order) != 1 {
		panic(b.errorf(types.WindowingError, "RANGE with offset PRECEDING/FOLLOWING requires exactly one ORDER BY column"))
	}
	key := order[0].Expr.Type()
	distance := types.Of(types.Interval)
	switch {
	case key.Kind.IsInteger():
		distance = types.Of(types.Int8)
	case key.Kind.IsNumber():
		distance = looseType(key)
	}
	if !builtin.Implicit(offset.Type(), distance) || !key.Kind.IsNumber() && (key.Kind < types.Date || key.Kind > types.Interval) {
		panic(b.errorf(types.FeatureNotSupported, "RANGE with offset PRECEDING/FOLLOWING is not supported for column type %s and offset type %s",
			looseName(key), looseName(offset.Type())))
	}
	return b.coerce(offset, distance)
}
