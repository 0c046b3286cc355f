package build

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/kind"
)

// MaxBuckets is the greatest bucket count.
const MaxBuckets = 4096

// Request is a CREATE INDEX or a CREATE MATERIALIZED VIEW.
type Request struct {
	Job
	// Asked is as kind.Kind's Define takes it. Its table is the job's.
	Asked index.Definition
	// Empty leaves all the table's files for a refresh to read.
	Empty bool
}

// Define returns the definition of an index that is asked for on a table, over the columns which that has now.
func Define(asked index.Definition, table *lake.Snapshot) (index.Definition, error) {
	k, err := kind.Of(asked.Kind)
	if err != nil {
		return asked, err
	}
	if err := CheckBuckets(asked.Kind, asked.FixedBuckets); err != nil {
		return asked, err
	}
	if _, err := locate(asked, table); err != nil {
		return asked, err
	}
	def := asked.WithInputs(func(c index.Column) index.Column { return index.CopyOf(table.Columns[c.Successor(table)]) })
	def.Table, def.Location = table.Table, table.Location
	if err := cmp.Or(retype(def.Keys), retype(def.Included), checkCondition(def.Where)); err != nil {
		cause := types.AsError(err) // Its position is in the stored text, which the user has not sent.
		return def, types.Errorf(cause.Code, "index %q does not fit the types that its table's columns have now: %w", def.Name, err).
			WithHint("Drop the index, and create it again for those types.")
	}
	return k.Define(def)
}

// CheckBuckets checks a bucket count that is asked for. Zero is none.
func CheckBuckets(k index.Kind, buckets int) error {
	switch {
	case buckets < 0 || buckets > MaxBuckets:
		return types.Errorf(types.InvalidParameterValue, "buckets must be between 1 and %d, not %d", MaxBuckets, buckets)
	case buckets > 0 && !k.Bucketed():
		return types.Errorf(types.InvalidParameterValue, "only a covering index has buckets")
	}
	return nil
}

// retype gives each computed column the type that its expression has over its present inputs.
func retype(columns []index.Column) (err error) {
	for i, c := range columns {
		if c.Expr != nil && err == nil {
			columns[i].Type, err = bind.StoredType(c.Expr)
		}
	}
	return err
}

// checkCondition fails unless a condition, which may be nil, is still one over its present inputs.
func checkCondition(where *index.Expression) error {
	if where == nil {
		return nil
	}
	t, err := bind.StoredType(where)
	if err == nil && t.Kind != types.Bool {
		return types.Errorf(types.DatatypeMismatch, "argument of WHERE must be type boolean, not type %s", t)
	}
	return err
}

// blameExpression tells where a data exception comes from, in place of the engine's detail, which names columns by number.
func blameExpression(def index.Definition, err error) error {
	const dataException = "22"
	computes := def.Where != nil || slices.ContainsFunc(def.Columns(), func(c index.Column) bool { return c.Expr != nil && c.Expr.SQL != "$1" })
	if !computes || !strings.HasPrefix(string(types.CodeOf(err)), dataException) {
		return err
	}
	return types.Errorf(types.CodeOf(err), "%w", err).
		WithDetail(fmt.Sprintf("An expression of %q fails on a row of table %q.", def.Name, def.Table.Name)).
		WithHint("Mend the row, or guard the expression with CASE.")
}

// redefine returns an index's definition over the columns that its table has now.
func redefine(ix index.Status, table *lake.Snapshot) (index.Definition, error) {
	if definitionLost(ix) {
		return index.Definition{}, types.Errorf(types.IndexCorrupted, "the definition of index %q is lost", ix.Name).
			WithHint("Drop it and create it again.")
	}
	if len(ix.Columns()) == 0 {
		return index.Definition{}, ix.Problem
	}
	return Define(ix.Definition, table)
}

// definitionLost tells damage from a definition that is out of reach, or of an unknown kind.
func definitionLost(ix index.Status) bool {
	return len(ix.Columns()) == 0 && (ix.Problem == nil || ix.Problem.Code == types.IndexCorrupted)
}

// locate returns the place in the table of each of the index's inputs.
func locate(def index.Definition, table *lake.Snapshot) ([]int, error) {
	var ordinals []int
	for _, c := range def.Inputs() {
		ordinal := c.Successor(table)
		if ordinal < 0 {
			return nil, types.Errorf(types.UndefinedColumn, "column %q of index %q %s", c.Name, def.Name, c.Loss(table)).
				WithHint("Drop the index, and create it again without that column.")
		}
		ordinals = append(ordinals, ordinal)
	}
	return ordinals, nil
}

// fits reports whether the table still lies where the index was built, and has all of its inputs in their types.
func fits(def index.Definition, table *lake.Snapshot) bool {
	return def.Location == table.Location && index.Unchanged(def.Inputs(), table)
}
