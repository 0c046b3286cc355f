package build

import (
	"slices"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// MaxBuckets is the greatest bucket count.
const MaxBuckets = 4096

// Request is a CREATE INDEX.
type Request struct {
	Job
	Name string
	// Keys and Included are places in Table.Columns.
	Keys, Included []int
	// Buckets is the bucket count. If it is nil, the table's size decides.
	Buckets *int
	// Manual keeps background jobs away from the index.
	Manual bool
}

func (r Request) definition() (index.Definition, error) {
	def := index.Definition{Name: r.Name, Table: r.Table.Table, Location: r.Table.Location, Manual: r.Manual}
	if r.Buckets != nil {
		if *r.Buckets < 1 || *r.Buckets > MaxBuckets {
			return def, types.Errorf(types.InvalidParameterValue, "buckets must be between 1 and %d, not %d", MaxBuckets, *r.Buckets)
		}
		def.FixedBuckets = *r.Buckets
	}
	if len(r.Keys) == 0 {
		return def, types.Errorf(types.InvalidParameterValue, "an index needs at least one key column")
	}
	ordinals := slices.Concat(r.Keys, r.Included)
	for i, ordinal := range ordinals {
		c := r.Table.Columns[ordinal]
		column := index.Column{ID: c.ID, Name: c.Name, Type: c.Type}
		switch {
		case slices.Contains(ordinals[:i], ordinal):
			return def, types.Errorf(types.DuplicateColumn, "column %q appears more than once in the index", c.Name)
		case i >= len(r.Keys):
			def.Included = append(def.Included, column)
		case c.Type.Kind.IsNested():
			return def, types.Errorf(types.FeatureNotSupported, "column %q of type %s cannot be an index key", c.Name, c.Type).
				WithHint("Keys must be scalars. Put the column in INCLUDE.")
		default:
			def.Keys = append(def.Keys, column)
		}
	}
	return def, nil
}

// redefine returns an index's definition over the columns that its table has now.
func redefine(ix index.Status, table *lake.Snapshot) (index.Definition, error) {
	if definitionLost(ix) {
		return index.Definition{}, types.Errorf(types.IndexCorrupted, "the definition of index %q is lost", ix.Name).
			WithHint("Drop it and create it again.")
	}
	if len(ix.Keys) == 0 {
		return index.Definition{}, ix.Problem
	}
	ordinals, err := locate(ix.Definition, table)
	if err != nil {
		return index.Definition{}, err
	}
	req := Request{Job: Job{Table: table}, Name: ix.Name, Manual: ix.Manual, Keys: ordinals[:len(ix.Keys)], Included: ordinals[len(ix.Keys):]}
	if ix.FixedBuckets > 0 {
		req.Buckets = &ix.FixedBuckets
	}
	return req.definition()
}

// definitionLost tells damage from a definition that is out of reach, or of an unknown kind.
func definitionLost(ix index.Status) bool {
	return len(ix.Keys) == 0 && (ix.Problem == nil || ix.Problem.Code == types.IndexCorrupted)
}

// locate returns the place in the table of each of the index's columns.
func locate(def index.Definition, table *lake.Snapshot) ([]int, error) {
	var ordinals []int
	for _, c := range def.Columns() {
		ordinal := slices.IndexFunc(table.Columns, func(t lake.Column) bool { return t.Is(c.ID) })
		if ordinal < 0 {
			return nil, types.Errorf(types.UndefinedColumn, "column %q of index %q %s", c.Name, def.Name, c.Loss(table)).
				WithHint("Drop the index, and create it again without that column.")
		}
		ordinals = append(ordinals, ordinal)
	}
	return ordinals, nil
}

// fits reports whether the table still lies where the index was built, and has all of its columns in their types.
func fits(def index.Definition, table *lake.Snapshot) bool {
	return def.Location == table.Location && !slices.ContainsFunc(def.Columns(), func(c index.Column) bool { return placeOf(c, table) < 0 })
}

// placeOf returns the place of the table's column that c can stand in for, or -1.
func placeOf(c index.Column, table *lake.Snapshot) int {
	return slices.IndexFunc(table.Columns, func(t lake.Column) bool { return t.ID == c.ID && t.Type.Equal(c.Type) })
}
