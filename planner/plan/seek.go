package plan

import (
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Seek is a search of an index's pages that is made before the query runs. How many rows it
// finds is only known then, so a Seek either becomes a Found or gives way to another Access.
type Seek struct {
	// Bounds has an entry for each of the index's columns, which is nil if any value will do.
	Bounds []*Bounds
	// Probe, if not nil, lists the values of the first key that can matter.
	Probe *Probe
	// Fetch is set if the index lacks a column, and only tells where in the table's files the rows lie.
	Fetch bool
}

// Bounds is a set of values.
type Bounds struct {
	Null bool
	// Ranges are sorted and disjoint.
	Ranges []Range
}

// Range is the values from Low to High. A NULL at either end is no bound.
type Range struct {
	Low, High         types.Value
	LowOpen, HighOpen bool
}

// Probe is a query for the keys on the small side of a join.
type Probe struct {
	// Scan is that side, and Key is one of its columns.
	Scan *Scan
	Key  *Column
	// Rows yields the scan's columns, and perhaps more, for all its rows that matter.
	Rows Node
	// Keep is set if those rows are kept for the query, which then need not read them again.
	Keep bool
}

// Columns returns what is read of the probe's rows.
func (p *Probe) Columns() []*Column {
	if p.Keep {
		return p.Scan.Cols
	}
	return []*Column{p.Key}
}

// Found is what a Seek found. It stands for the rows of an IndexRead that matter.
type Found struct {
	// Table is the engine's name for rows that are held in memory, with the scan's columns. It is empty for a fetch.
	Table string
	// Stretches are the parts of the table's files that a fetch reads. They do not overlap.
	Stretches []Stretch
}

// Stretch is the rows of a file from First to Last, both included.
type Stretch struct {
	File        *lake.File
	First, Last int64
	// Only, if not nil, lists the few rows that are needed.
	Only []int64
}

// SourceFiles returns all the table's files that are read.
func (a *Access) SourceFiles() []*lake.File {
	if a.Found == nil {
		return a.Files
	}
	var files []*lake.File
	for i, s := range a.Found.Stretches {
		if i == 0 || s.File != a.Found.Stretches[i-1].File {
			files = append(files, s.File)
		}
	}
	return append(files, a.Files...)
}
