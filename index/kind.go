package index

// Kind says what an index's data files hold. Its value is part of the stored format.
type Kind string

// The kinds of index.
const (
	// Covering holds rows, hash-bucketed and sorted by its keys.
	Covering Kind = "covering"
	// ZOrder holds rows along a curve that keeps them close in every key at once.
	ZOrder Kind = "zorder"
	// Skipping holds a row of sketches for each source.
	Skipping Kind = "skipping"
	// View holds a row of aggregates for each source and value of its keys.
	View Kind = "view"
)

// traits are what the format must know of a kind.
type traits struct{ bucketed, sorted, summarizes bool }

var kinds = map[Kind]traits{
	Covering: {bucketed: true, sorted: true},
	ZOrder:   {},
	Skipping: {summarizes: true},
	View:     {sorted: true, summarizes: true},
}

// Bucketed reports whether the kind can have more than one bucket.
func (k Kind) Bucketed() bool { return kinds[k].bucketed }

// Sorted reports whether the rows of each data file are in the order of the keys.
func (k Kind) Sorted() bool { return kinds[k].sorted }

// Summarizes reports whether a stored row stands for many rows of its source, so that no single one can be taken out.
func (k Kind) Summarizes() bool { return kinds[k].summarizes }
