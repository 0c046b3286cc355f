package predicate

import (
	"slices"

	"github.com/dowser/dowser/planner/plan"
)

// Proof is the opposite of a Predicate: where it holds, a condition is true. It may be true elsewhere too.
type Proof struct{ enough Predicate }

// Proof returns what is enough for cond to be true.
func (t Terms) Proof(cond plan.Expr) Proof {
	// And and Or would cut a tree that is too large down to one that holds more widely.
	tests := 0
	plan.WalkExpr(cond, func(e plan.Expr) {
		if _, constant := e.(*plan.Const); !constant {
			tests++
		}
	})
	if 2*tests > maxLeaves {
		return Proof{never}
	}
	return Proof{translator{t, never}.when(cond, true)}
}

// maxSteps bounds the search for an implication, which can take exponential time.
const maxSteps = 1 << 14

// Implies reports whether the condition of a proof is sure to be true of every row that satisfies p.
func (p Predicate) Implies(proof Proof) bool {
	steps := maxSteps
	return p.implies(proof.enough, &steps)
}

func (p Predicate) implies(q Predicate, steps *int) bool {
	if *steps--; *steps < 0 {
		return false
	}
	switch {
	case q.op == and:
		return !slices.ContainsFunc(q.args, func(part Predicate) bool { return !p.implies(part, steps) })
	case p.op == or:
		return !slices.ContainsFunc(p.args, func(arm Predicate) bool { return !arm.implies(q, steps) })
	case q.op == leaf:
		return p.Values(q.col).inside(q.set)
	}
	return slices.ContainsFunc(q.args, func(arm Predicate) bool { return p.implies(arm, steps) }) ||
		slices.ContainsFunc(p.args, func(part Predicate) bool { return part.op == or && part.implies(q, steps) })
}

// inside reports whether every value of s is in other.
func (s Set) inside(other Set) bool {
	return (other.null || !s.null) && intersect(s, other.others()).isEmpty()
}
