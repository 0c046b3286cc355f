package bind

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	pg "github.com/pganalyze/pg_query_go/v6"
	"google.golang.org/protobuf/proto"
	"google.golang.org/protobuf/reflect/protoreflect"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/planner/builtin"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// inlining is a function whose body is being bound.
type inlining struct {
	*catalog.Function
	outer *inlining
	args  []*argument
	// checking is set if the function is being created, and nothing calls it.
	checking bool
}

// inlined is what a binder keeps of the functions that it has put in the place of their calls.
type inlined struct {
	// calls counts them, and bytes their text.
	calls, bytes int
	// texts are bodies and defaults, parsed, and spellings types.
	texts     map[string]*pg.SelectStmt
	spellings map[string]types.Type
	// arguments are the expressions that stand where a body names a parameter.
	arguments map[plan.Expr]bool
}

// CheckFunction binds the body and the defaults of a new function. It tells Reads and Calls of the names in them.
func CheckFunction(f *catalog.Function, env Env) (err error) {
	defer catch(&err)
	b := newBinder(env)
	frame := &inlining{Function: f, checking: true}
	for place, p := range f.Parameters {
		t := Fitted(b.declaredType(p.Type), types.Null)
		frame.args = append(frame.args, &argument{again: func() plan.Expr { return ref(b.newColumn(p.Name, t)) }})
		if place >= len(f.Parameters)-len(f.Defaults) {
			b.defaultOf(&inlining{Function: f, checking: true}, place)
		}
	}
	b.body(frame)
	return nil
}

// DeclaredType returns the type that a name gives a function's parameter or result, which has no length or precision.
func DeclaredType(n *pg.TypeName) (types.Type, error) {
	t, err := Type(n)
	return looseType(t), err
}

func (b *binder) declaredType(spelling string) types.Type {
	t, known := b.inlined.spellings[spelling]
	if !known {
		spelled, err := TypeSpelled(spelling)
		if err != nil {
			panic(b.placed(err))
		}
		if t = looseType(spelled); b.inlined.spellings == nil {
			b.inlined.spellings = map[string]types.Type{}
		}
		b.inlined.spellings[spelling] = t
	}
	return t
}

// inBody reports whether the text that is being bound is a function's own, and not that of a view which it reads.
func (b *binder) inBody() bool { return b.function != nil && b.view == nil }

// inFixedBody reports whether that function's names keep the meanings that they had when it was created.
func (b *binder) inFixedBody() bool {
	return b.inBody() && b.function.Form != "" && !b.function.checking
}

// inOwnText reports whether the text that is being bound is the statement's, and not a stored one.
func (b *binder) inOwnText() bool { return b.view == nil && (b.function == nil || b.function.checking) }

// inFunction binds a text of a function, in which none of the caller's names can be seen.
func (b *binder) inFunction(frame *inlining, bind func() plan.Expr) plan.Expr {
	view, function, at, uses := b.view, b.function, b.at, len(b.used)
	b.view, b.function = nil, frame
	defer func() {
		b.view, b.function, b.at, b.used = view, function, at, b.used[:uses]
		if r := recover(); r != nil {
			if failure, ok := r.(*types.Error); ok {
				// The error's position counts in the function's text.
				if failure.Position = int(at) + 1; !strings.Contains(failure.Detail, "In function") {
					failure.Detail = strings.TrimSpace(fmt.Sprintf("%s In function %s.", failure.Detail, frame.Signature()))
				}
			}
			panic(r)
		}
	}()
	return bind()
}

// body binds what a function returns: an expression if it can, so that the planner sees through it, and else a subquery.
func (b *binder) body(frame *inlining) plan.Expr {
	return b.inFunction(frame, func() plan.Expr {
		stmt := b.parsed(frame.Query())
		e := b.bareExpression(stmt)
		if e == nil {
			e = b.firstValue(stmt)
		}
		t := b.declaredType(frame.Result)
		if !builtin.Assignable(e.Type(), t) {
			panic(b.resultMismatch("Actual return type is " + looseName(e.Type()) + "."))
		}
		return b.coerce(e, t)
	})
}

func (b *binder) resultMismatch(detail string) *types.Error {
	return b.errorf(types.InvalidFunctionDefinition, "return type mismatch in function declared to return %s", b.function.Result).WithDetail(detail)
}

func (b *binder) defaultOf(frame *inlining, place int) plan.Expr {
	return b.inFunction(frame, func() plan.Expr {
		stmt := b.parsed("SELECT " + frame.Defaults[place-len(frame.Parameters)+len(frame.Defaults)])
		alone := (*scope)(nil).newLevel()
		alone.within(clause{name: "DEFAULT expressions"})
		e, t := b.expr(alone, stmt.TargetList[0].GetResTarget().Val), b.declaredType(frame.Parameters[place].Type)
		if frame.checking && hasSubLink(stmt) {
			panic(b.errorf(types.FeatureNotSupported, "cannot use subquery in DEFAULT expression"))
		}
		if !builtin.Assignable(e.Type(), t) {
			panic(b.errorf(types.DatatypeMismatch, "argument of DEFAULT must be type %s, not type %s", t, looseName(e.Type())))
		}
		return b.coerce(e, t)
	})
}

func hasSubLink(stmt *pg.SelectStmt) (found bool) {
	walkSyntax(stmt.ProtoReflect(), func(m protoreflect.Message) {
		_, is := m.Interface().(*pg.SubLink)
		found = found || is
	})
	return found
}

func (b *binder) parsed(text string) *pg.SelectStmt {
	if b.inlined.bytes += len(text); b.inlined.bytes > maxInlinedBytes {
		panic(b.errorf(types.StatementTooComplex, "the query's calls expand to more than %d MB of SQL", maxInlinedBytes>>20))
	}
	if stmt := b.inlined.texts[text]; stmt != nil {
		return stmt
	}
	statements, err := parser.Parse(text)
	if err != nil {
		panic(types.AsError(err))
	}
	if len(statements) != 1 || statements[0].Tree.GetSelectStmt() == nil {
		panic(b.errorf(types.FeatureNotSupported, "the body of a function must be one SELECT"))
	}
	if b.inlined.texts == nil {
		b.inlined.texts = map[string]*pg.SelectStmt{}
	}
	b.inlined.texts[text] = statements[0].Tree.GetSelectStmt()
	return b.inlined.texts[text]
}

// bareExpression binds a SELECT that only computes one value, and returns nil for any other.
func (b *binder) bareExpression(stmt *pg.SelectStmt) plan.Expr {
	clauses := slices.Concat(stmt.FromClause, stmt.GroupClause, stmt.DistinctClause, stmt.SortClause, stmt.WindowClause, stmt.LockingClause)
	if len(stmt.TargetList) != 1 || len(clauses) > 0 || stmt.WithClause != nil || stmt.IntoClause != nil ||
		cmp.Or(stmt.WhereClause, stmt.HavingClause, stmt.LimitCount, stmt.LimitOffset) != nil {
		return nil
	}
	s := (*scope)(nil).newLevel()
	s.within(selectClause)
	list := b.selectList(s, stmt.TargetList)
	if len(list.targets) != 1 || len(s.level.aggregates)+len(s.level.windows)+len(s.level.arrays) > 0 {
		return nil
	}
	return list.targets[0].expr
}

// firstValue binds a query as the value in its first row, which is NULL if it has none.
func (b *binder) firstValue(stmt *pg.SelectStmt) plan.Expr {
	first := proto.CloneOf(stmt)
	first.LimitCount, first.LimitOption = atMostOne(stmt.LimitCount), pg.LimitOption_LIMIT_OPTION_COUNT
	root := b.query(first, nil)
	if len(root.Columns()) != 1 {
		panic(b.resultMismatch("Final statement must return exactly one column."))
	}
	sub := &plan.Subquery{Typed: typed(root.Columns()[0].Type), Kind: plan.Scalar, Root: root}
	b.syntax[sub] = &pg.Node{Node: &pg.Node_SelectStmt{SelectStmt: stmt}}
	return sub
}

// atMostOne returns the lesser of a LIMIT and 1.
func atMostOne(limit *pg.Node) *pg.Node {
	one := pg.MakeAConstIntNode(1, -1)
	if literal := limit.GetAConst(); limit == nil || literal.GetIsnull() || literal.GetIval().GetIval() > 0 {
		return one
	}
	return &pg.Node{Node: &pg.Node_MinMaxExpr{MinMaxExpr: &pg.MinMaxExpr{Op: pg.MinMaxOp_IS_LEAST, Args: []*pg.Node{limit, one}}}}
}
