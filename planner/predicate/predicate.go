// Package predicate holds what the planner can prove about a row from the
// conditions of a query, and uses it to rule out files and buckets.
//
// A Predicate is a tree of AND and OR whose leaves each say "this column's
// value is in this Set". It has no NOT and no third truth value. Of builds one
// that holds for every row on which a condition is true, and perhaps for more:
//
//	NOT (k < 5 OR k > 9) AND f(v)    becomes    k in [5, 9]
//	k = 1 OR f(v)                    becomes    true
//
// Because the tree is monotone, putting true in place of any part keeps that
// promise, and that is how every doubt is settled. The query's own conditions
// are still applied to the rows that are read, so a weak predicate only costs time.
package predicate

import (
	"slices"

	"github.com/dowser/dowser/planner/plan"
)

type operator uint8

const (
	and operator = iota
	or
	leaf
)

// maxLeaves bounds a tree, and with it the work of testing each file. A list
// of values for one column is a single leaf, however long.
const maxLeaves = 4096

// Predicate is an immutable statement about a row. The zero Predicate is true.
type Predicate struct {
	op     operator
	leaves int
	// args belong to and and or. With none they are true and false.
	args []Predicate
	// col and set belong to a leaf.
	col *plan.Column
	set Set
}

var (
	always = Predicate{op: and}
	never  = Predicate{op: or}
)

// IsTrue reports whether p says nothing.
func (p Predicate) IsTrue() bool { return p.op == and && len(p.args) == 0 }

// IsFalse reports whether p rules out every row.
func (p Predicate) IsFalse() bool { return p.op == or && len(p.args) == 0 }

func in(col *plan.Column, set Set) Predicate {
	switch {
	case set.isEmpty():
		return never
	case set.isEverything():
		return always
	}
	return Predicate{op: leaf, leaves: 1, col: col, set: set}
}

// And returns a predicate that holds wherever all of its arguments do.
func And(args ...Predicate) Predicate { return combine(and, args) }

// Or returns a predicate that holds wherever any of its arguments does.
func Or(args ...Predicate) Predicate { return combine(or, args) }

func combine(op operator, args []Predicate) Predicate {
	if len(args) == 1 {
		return args[0]
	}
	var flat []Predicate
	for _, arg := range args {
		if arg.op == op {
			flat = append(flat, arg.args...)
		} else {
			flat = append(flat, arg)
		}
	}
	result := Predicate{op: op}
	for _, arg := range mergeLeaves(op, flat) {
		switch {
		case arg.op != leaf && len(arg.args) == 0:
			if arg.op != op {
				return arg
			}
		case result.leaves+arg.leaves <= maxLeaves:
			result.args = append(result.args, arg)
			result.leaves += arg.leaves
		case op == or:
			return always // AND may leave an arm out; OR may not.
		}
	}
	if len(result.args) == 1 {
		return result.args[0]
	}
	return result
}

// mergeLeaves puts one leaf in place of all those on the same column.
func mergeLeaves(op operator, args []Predicate) []Predicate {
	if len(args) < 2 {
		return args
	}
	var cols []*plan.Column
	var merged, branches []Predicate
	sets := map[*plan.Column][]Set{}
	for _, arg := range args {
		if arg.op != leaf {
			branches = append(branches, arg)
			continue
		}
		if sets[arg.col] == nil {
			cols = append(cols, arg.col)
		}
		sets[arg.col] = append(sets[arg.col], arg.set)
	}
	for _, col := range cols {
		merged = append(merged, in(col, combineSets(op, sets[col])))
	}
	return append(merged, branches...)
}

func combineSets(op operator, sets []Set) Set {
	if op == or {
		return union(sets)
	}
	if len(sets) == 0 {
		return everything
	}
	common := sets[0]
	for _, s := range sets[1:] {
		common = intersect(common, s)
	}
	return common
}

// Transfer says of other columns what p says of each of its own. For a column,
// equals gives those that have the same value; with none, what was said of it is forgotten.
func (p Predicate) Transfer(equals func(*plan.Column) []*plan.Column) Predicate {
	var args []Predicate
	if p.op == leaf {
		for _, col := range equals(p.col) {
			args = append(args, in(col, p.set))
		}
		return And(args...)
	}
	for _, arg := range p.args {
		args = append(args, arg.Transfer(equals))
	}
	return combine(p.op, args)
}

// Restrict forgets what p says of all but the given columns.
func (p Predicate) Restrict(cols []*plan.Column) Predicate {
	return p.Transfer(func(col *plan.Column) []*plan.Column {
		if i := slices.Index(cols, col); i >= 0 {
			return cols[i : i+1]
		}
		return nil
	})
}

// Values returns a set that holds col's value in every row that satisfies p.
func (p Predicate) Values(col *plan.Column) Set {
	if p.op == leaf {
		if p.col == col {
			return p.set
		}
		return everything
	}
	var sets []Set
	for _, arg := range p.args {
		if set := arg.Values(col); p.op == or || !set.isEverything() {
			sets = append(sets, set)
		}
	}
	return combineSets(p.op, sets)
}

// RejectsNulls reports whether p is false for a row in which every column is NULL.
func (p Predicate) RejectsNulls() bool {
	return !p.holds(func(_ *plan.Column, set Set) bool { return set.null })
}

// holds evaluates p, given the truth of its leaves.
func (p Predicate) holds(test func(*plan.Column, Set) bool) bool {
	if p.op == leaf {
		return test(p.col, p.set)
	}
	decisive := p.op == or
	for i := range p.args {
		if p.args[i].holds(test) == decisive {
			return decisive
		}
	}
	return !decisive
}
