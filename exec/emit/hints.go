package emit

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/planner/plan"
)

// keyHint tells the engine of an integer column of a joined table. Over several files it knows nothing of any column,
// takes each to be unique, and then may group a whole table before a join that drops most of it.
type keyHint struct {
	// place is the column's among those of the files.
	place int
	// distinct, which is zero if unknown, only guides the engine's plan, but noNulls must be certain.
	distinct int64
	noNulls  bool
}

// sourceHints returns the hints for some files that share a layout.
func sourceHints(r sourceRead, layout *lake.Layout, members []int) string {
	var hints []keyHint
	for i, distinct := range r.distinct {
		ordinal := r.ordinals[i]
		if place := layout.Position[ordinal]; place != lake.Absent && layout.Fields[place].Type.Kind.IsInteger() {
			// Statistics say nothing of deleted rows, which the engine reads too.
			mayBeNull := slices.ContainsFunc(members, func(m int) bool { return !r.files[m].Stats[ordinal].NoNulls || r.files[m].Deleted != nil })
			hints = append(hints, keyHint{place, distinct, !mayBeNull})
		}
	}
	if len(hints) == 0 {
		return ""
	}
	names := make([]string, len(layout.Fields))
	for i, field := range layout.Fields {
		names[i] = field.Name
	}
	return hintOption(names, hints)
}

// indexHints returns the hints for some of an index's files.
func indexHints(scan *plan.Scan, access *plan.Access, files []*index.File) string {
	var hints []keyHint
	for i, distinct := range access.Distinct {
		col := scan.Table.Columns[scan.Ordinals[i]]
		if place := plan.IndexPlace(access.Index.Index, col); place >= 0 && col.Type.Kind.IsInteger() {
			mayBeNull := slices.ContainsFunc(files, func(f *index.File) bool { return !f.Stats[place].NoNulls })
			hints = append(hints, keyHint{place, distinct, !mayBeNull})
		}
	}
	if len(hints) == 0 {
		return ""
	}
	var names []string
	for _, c := range access.Index.Index.Columns() {
		names = append(names, c.Name)
	}
	return hintOption(append(names, index.SourceFileColumn, index.SourceRowColumn), hints)
}

var plainName = regexp.MustCompile(`^\w+$`)

// hintOption returns an option of read_parquet, for files with the named columns. It goes by name,
// so it is empty unless every name is one that neither the engine nor an index would change.
func hintOption(names []string, hints []keyHint) string {
	seen := map[string]bool{}
	for _, name := range names {
		if seen[footer.Fold(name)] || !plainName.MatchString(name) {
			return ""
		}
		seen[footer.Fold(name)] = true
	}
	entries := make([]string, len(hints))
	for i, h := range hints {
		nulls := ""
		if h.noNulls {
			nulls = ", 'null_count': '0'"
		}
		entries[i] = fmt.Sprintf("%s: MAP {'distinct_count': '%d'%s}", String(names[h.place]), h.distinct, nulls)
	}
	return ", column_statistics = MAP {" + strings.Join(entries, ", ") + "}"
}
