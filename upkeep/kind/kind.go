// Package kind holds the kinds of index, one to a file.
//
// Every kind is Parquet files whose rows name their source file, under one log. So building,
// refreshing, merging, erasing, verifying and time travel are written once, and a kind says only
// what it stores, in which order, and by which rules queries read it.
package kind

import (
	"context"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/types"
)

// Kind is a kind of index.
type Kind interface {
	// Name is the kind in the stored format.
	Name() index.Kind
	// Method is the word after USING, or empty if CREATE INDEX does not make the kind.
	Method() string
	// Define checks what was asked for, and completes it. A summary comes with the type of
	// the values that it sums up, and leaves with its own. It is asked again at each full build.
	Define(asked index.Definition) (index.Definition, error)
	// Spell returns the statement that makes an index, given the name to call its table by.
	Spell(def index.Definition, table string) string
	// Store turns the rows of some of a table's files into the rows to keep.
	Store(ctx context.Context, rows Rows) (sql string, err error)
	// Order returns the engine's sort keys for the kept rows of a bucket.
	Order(ctx context.Context, rows Rows) ([]string, error)
	// Rules are the rewrites that read the kind. When several would scan one index, the first is credited.
	Rules() []planner.Rule
	// Estimate foretells what a full build of a definition would store, for the advisor to plan with.
	Estimate(ctx context.Context, def index.Definition, sample Sample) (Estimate, error)
}

// Rows is a SELECT of a value for each of a definition's columns, named by ColumnName, and then of the
// two lineage columns. A summary has its source's id there, and 0 for a row number.
type Rows struct {
	Definition index.Definition
	SQL        string
	Engine     *duckdb.Engine
}

// ColumnName returns what Rows calls the column at a place.
func ColumnName(place int) string { return "c" + strconv.Itoa(place) }

var all = []Kind{
	covering{},
	skipping{},
	zorder{},
	view{},
}

// Of returns the kind of a stored index.
func Of(name index.Kind) (Kind, error) {
	if i := slices.IndexFunc(all, func(k Kind) bool { return k.Name() == name }); i >= 0 {
		return all[i], nil
	}
	return nil, types.Errorf(types.FeatureNotSupported, "this version of Dowser does not know the index kind %q", name)
}

// Using returns the kind that CREATE INDEX … USING method makes.
func Using(method string) (Kind, error) {
	var methods []string
	for _, k := range all {
		if k.Method() == method {
			return k, nil
		} else if k.Method() != "" {
			methods = append(methods, k.Method())
		}
	}
	return nil, types.Errorf(types.FeatureNotSupported, "CREATE INDEX does not support USING %s", method).
		WithHint("The methods are " + strings.Join(methods, ", ") + ".")
}

// Rules returns the rules of every kind. Callers share them, and must not change them.
var Rules = sync.OnceValue(func() planner.Rules {
	rules := planner.Rules{}
	for _, k := range all {
		rules[k.Name()] = k.Rules()
	}
	return rules
})
