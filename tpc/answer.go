package tpc

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
)

// Null stands for NULL among an Answer's cells.
const Null = "\x00NULL"

// tolerance is the relative difference within which fractions are the same.
const tolerance = 1e-9

// Answer is a query's result, with each value in Postgres's text form.
type Answer struct {
	// Columns are the names, where they are known.
	Columns []string
	Rows    [][]string
}

// Differs says how a is not the same answer as want, or returns nil. The rows
// may come in any order that agrees on the columns numbered in sortedBy.
func (a Answer) Differs(want Answer, sortedBy ...int) error {
	if len(a.Rows) != len(want.Rows) {
		return fmt.Errorf("got %d rows, want %d", len(a.Rows), len(want.Rows))
	}
	got, wanted := slices.SortedFunc(slices.Values(a.Rows), compareRows), slices.SortedFunc(slices.Values(want.Rows), compareRows)
	for i := range got {
		if compareRows(got[i], wanted[i]) != 0 {
			return fmt.Errorf("got row %q, want %q", got[i], wanted[i])
		}
	}
	for i, row := range a.Rows {
		for _, c := range sortedBy {
			if compareCells(row[c], want.Rows[i][c]) != 0 {
				return fmt.Errorf("row %d is out of order: got %q, want %q", i+1, row, want.Rows[i])
			}
		}
	}
	return nil
}

func compareRows(a, b []string) int { return slices.CompareFunc(a, b, compareCells) }

// compareCells puts numbers, by value, before all other text.
func compareCells(a, b string) int {
	if a == b {
		return 0
	}
	x, aIsNumber := number(a)
	y, bIsNumber := number(b)
	switch {
	case aIsNumber && bIsNumber:
		if !strings.ContainsAny(a+b, ".e") {
			return cmp.Or(cmp.Compare(x, y), strings.Compare(a, b))
		}
		if math.Abs(x-y) <= tolerance*max(math.Abs(x), math.Abs(y)) {
			return 0
		}
		return cmp.Compare(x, y)
	case aIsNumber:
		return -1
	case bIsNumber:
		return 1
	}
	return strings.Compare(a, b)
}

func number(text string) (float64, bool) {
	f, err := strconv.ParseFloat(text, 64)
	return f, err == nil && !math.IsNaN(f) && !math.IsInf(f, 0)
}
