package predicate

import (
	"math"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

func integer(n int64) types.Value { return types.NewInt(types.Int4, n) }
func tenths(n int64) types.Value  { return types.NewNumeric(types.Int128Of(n), 1) }
func float(f float64) types.Value { return types.NewFloat(types.Float8, f) }
func day(n int64) types.Value     { return types.NewInt(types.Date, n) }
func hour(n int64) types.Value    { return types.NewInt(types.Timestamp, n*3600*types.MicrosPerSecond) }

func texts(all ...string) (values []types.Value) {
	for _, s := range all {
		values = append(values, types.NewText(s))
	}
	return values
}

// A domain is a column with the values that it holds, and others that it is compared with.
type domain struct {
	col          *plan.Column
	held, others []types.Value
}

func newDomain(kind types.Kind, held []types.Value, others ...types.Value) domain {
	return domain{&plan.Column{Type: types.Of(kind)}, append(held, types.Null), others}
}

var domains = []domain{
	newDomain(types.Int4, []types.Value{integer(-1), integer(0), integer(1), integer(2)},
		tenths(10), tenths(15), tenths(-5), types.NewInt(types.Int8, -1), types.NewInt(types.Int8, 1<<32+1)),
	newDomain(types.Text, texts("", "a", "a%", "a_b", "ab", "b", "é"), texts("aa", "c")...),
	newDomain(types.Float8, []types.Value{float(math.NaN()), float(math.Inf(1)), float(0), float(math.Copysign(0, -1)), float(-1)}),
	newDomain(types.Date, []types.Value{day(-1), day(0), day(1)}, hour(-12), hour(0), hour(24), hour(25)),
	newDomain(types.Bool, []types.Value{types.NewBool(false), types.NewBool(true)}),
}

var (
	operators = []plan.CompareOp{plan.Eq, plan.Ne, plan.Lt, plan.Le, plan.Gt, plan.Ge, plan.IsDistinct, plan.NotDistinct}
	patterns  = texts("", "%", "a", "a%", "a_", `a\%`, `a\_%`, "_b", "é%")
)

func oneOf[T any](r *rand.Rand, from []T) T { return from[r.IntN(len(from))] }

func constant(v types.Value) plan.Expr {
	return &plan.Const{Typed: plan.Typed{T: types.Of(v.Kind())}, Value: v}
}

func randomCondition(r *rand.Rand, depth int) plan.Expr {
	d := domains[r.IntN(1+r.IntN(len(domains)))]
	col := &plan.ColumnRef{Col: d.col}
	value := func() types.Value { return oneOf(r, slices.Concat(d.held, d.others)) }
	sub := func() plan.Expr { return randomCondition(r, depth-1) }
	switch r.IntN(7 + 6*min(depth, 1)) {
	case 0:
		return &plan.Compare{Op: oneOf(r, operators), Left: col, Right: constant(value())}
	case 1:
		return &plan.Compare{Op: oneOf(r, operators), Left: constant(value()), Right: oneOf(r, []plan.Expr{col, constant(value())})}
	case 2:
		return &plan.In{Arg: col, List: []plan.Expr{constant(value()), oneOf(r, []plan.Expr{col, constant(value()), constant(value())})}}
	case 3:
		items := []types.Value{value(), value(), value()}[:r.IntN(4)]
		return &plan.Quantified{Op: oneOf(r, operators[:6]), All: r.IntN(2) == 0, Arg: col, Array: constant(types.NewNested(types.Array, items))}
	case 4:
		return &plan.IsNull{Arg: oneOf(r, []plan.Expr{col, constant(value())})}
	case 5:
		return &plan.Like{Arg: &plan.ColumnRef{Col: domains[1].col}, Pattern: constant(oneOf(r, patterns))}
	case 6:
		return oneOf(r, []plan.Expr{&plan.ColumnRef{Col: domains[4].col}, constant(oneOf(r, domains[4].held))})
	case 7:
		return &plan.And{Args: []plan.Expr{sub(), sub()}}
	case 8:
		return &plan.Or{Args: []plan.Expr{sub(), sub()}}
	case 9:
		return &plan.Compare{Op: oneOf(r, operators), Left: sub(), Right: constant(oneOf(r, domains[4].held))}
	case 10:
		return &plan.IsNull{Arg: sub()}
	}
	return &plan.Not{Arg: sub()}
}

type row map[*plan.Column]types.Value

// evaluate is SQL's three-valued logic, written without the package's help.
func (r row) evaluate(e plan.Expr) types.Value {
	each := func(exprs []plan.Expr) (values []types.Value) {
		for _, e := range exprs {
			values = append(values, r.evaluate(e))
		}
		return values
	}
	against := func(arg plan.Expr, op plan.CompareOp, items []types.Value) (results []types.Value) {
		for _, item := range items {
			results = append(results, compareValues(r.evaluate(arg), op, item))
		}
		return results
	}
	switch e := e.(type) {
	case *plan.ColumnRef:
		return r[e.Col]
	case *plan.Compare:
		return compareValues(r.evaluate(e.Left), e.Op, r.evaluate(e.Right))
	case *plan.In:
		return fold(against(e.Arg, plan.Eq, each(e.List)), true)
	case *plan.Quantified:
		return fold(against(e.Arg, e.Op, r.evaluate(e.Array).Items()), !e.All)
	case *plan.IsNull:
		return types.NewBool(r.evaluate(e.Arg).IsNull())
	case *plan.Like:
		if r.evaluate(e.Arg).IsNull() {
			return types.Null
		}
		return types.NewBool(likeRegexp(r.evaluate(e.Pattern).Str()).MatchString(r.evaluate(e.Arg).Str()))
	case *plan.And:
		return fold(each(e.Args), false)
	case *plan.Or:
		return fold(each(e.Args), true)
	case *plan.Not:
		return compareValues(r.evaluate(e.Arg), plan.Eq, types.NewBool(false))
	}
	return e.(*plan.Const).Value
}

var likeRegexps = map[string]*regexp.Regexp{}

func likeRegexp(pattern string) *regexp.Regexp {
	if likeRegexps[pattern] == nil {
		likeRegexps[pattern] = regexp.MustCompile("^" + strings.NewReplacer(`\%`, "%", `\_`, "_", "%", ".*", "_", ".").Replace(pattern) + "$")
	}
	return likeRegexps[pattern]
}

func compareValues(a types.Value, op plan.CompareOp, b types.Value) types.Value {
	if (a.IsNull() || b.IsNull()) && op != plan.IsDistinct && op != plan.NotDistinct {
		return types.Null
	}
	c := types.Compare(a, b)
	return types.NewBool([]bool{c == 0, c != 0, c < 0, c <= 0, c > 0, c >= 0, c != 0, c == 0}[slices.Index(operators, op)])
}

// fold is OR when decisive is true, and AND when it is false.
func fold(values []types.Value, decisive bool) types.Value {
	result := types.NewBool(!decisive)
	for _, v := range values {
		if v.IsNull() {
			result = v
		} else if v.Bool() == decisive {
			return v
		}
	}
	return result
}

// A row on which a condition is true is never lost, to its file's statistics or to its bucket.
func TestNoMatchingRowIsRuledOut(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	places := Places{}
	for i, d := range domains {
		places[d.col] = i
	}
	var rejected, filesSkipped, bucketsSkipped int
	for trial := range 20_000 {
		cond := randomCondition(r, 3)
		p := Of(cond, nil)
		keys := oneOf(r, [][]*plan.Column{{domains[0].col}, {domains[1].col, domains[0].col}, {domains[2].col}, {domains[3].col}})
		buckets := p.Buckets(keys, 64)
		for range 12 {
			values, stats := row{}, make([]lake.ColumnStats, len(domains))
			for i, d := range domains {
				values[d.col] = oneOf(r, d.held)
				stats[i] = statsOf(values[d.col], oneOf(r, []types.Value{values[d.col], values[d.col], oneOf(r, d.held)}))
			}
			var keyValues []types.Value
			var keyTypes []types.Type
			for _, key := range keys {
				keyValues, keyTypes = append(keyValues, values[key]), append(keyTypes, key.Type)
			}
			keepsFile, keepsBucket := p.MayMatch(stats, places), buckets.Has(types.Bucket(keyValues, keyTypes, 64))
			if !values.evaluate(cond).Bool() {
				rejected++
				filesSkipped += flag(!keepsFile)
				bucketsSkipped += flag(!keepsBucket)
			} else if !keepsFile || !keepsBucket || !p.Restrict(keys).MayMatch(stats, places) || !p.MayMatch(nil, nil) {
				t.Fatalf("trial %d: a matching row is ruled out (file kept: %t, bucket kept: %t)", trial, keepsFile, keepsBucket)
			}
		}
		if (row{}).evaluate(cond).Bool() && p.RejectsNulls() {
			t.Fatalf("trial %d: a condition that is true of NULLs is said to reject them", trial)
		}
	}
	if filesSkipped < rejected/2 || bucketsSkipped < rejected/5 {
		t.Errorf("of %d rows that fail, only %d files and %d buckets were skipped", rejected, filesSkipped, bucketsSkipped)
	}
}

func statsOf(a, b types.Value) lake.ColumnStats {
	if types.Compare(a, b) > 0 {
		a, b = b, a
	}
	stats := lake.ColumnStats{Min: a, Max: b, NoNulls: !b.IsNull(), OnlyNulls: a.IsNull()}
	if b.IsNull() {
		stats.Max = a
	}
	return stats
}

func TestLongListIsOneLeaf(t *testing.T) {
	col := domains[0].col
	list := &plan.In{Arg: &plan.ColumnRef{Col: col}}
	for i := range int64(100_000) {
		list.List = append(list.List, constant(integer(i*7919%100_000*10)))
	}
	p := Of(list, nil)
	if p.leaves != 1 || p.Values(col).Pieces() != 100_000 {
		t.Fatalf("%d leaves of %d pieces", p.leaves, p.Values(col).Pieces())
	}
	for i := range int64(10_000) {
		gap, hit := statsOf(integer(i*10+1), integer(i*10+9)), statsOf(integer(i*10-1), integer(i*10))
		if p.MayMatch([]lake.ColumnStats{gap}, Places{col: 0}) || !p.MayMatch([]lake.ColumnStats{hit}, Places{col: 0}) {
			t.Fatalf("wrong about the files around %d", i*10)
		}
	}
}

func TestOversizedOrGivesUp(t *testing.T) {
	var arms []Predicate
	for i := range int64(maxLeaves) {
		arms = append(arms, And(in(domains[0].col, points(integer(i))), in(domains[3].col, points(day(i)))))
	}
	if !Or(arms...).IsTrue() {
		t.Error("an OR that lost arms must say nothing")
	}
}
