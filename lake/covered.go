package lake

import (
	"maps"
	"slices"
)

// ownTables returns the tables of a survey, less those that only show the files of declarations that claim them.
func (l *Lake) ownTables(present *survey) map[TableName]*table {
	claimed := map[Place]bool{}
	for _, d := range l.declarations.all() {
		if d.Claims && d.Location != "" {
			claimed[d.place()] = true
		}
	}
	tables := maps.Clone(present.tables)
	if len(claimed) > 0 {
		maps.DeleteFunc(tables, func(_ TableName, t *table) bool {
			for outer := range placeOfEntry(t.source).Outwards {
				if claimed[outer] {
					return true
				}
			}
			return allClaimed(t.source, claimed)
		})
	}
	return tables
}

func allClaimed(e *entry, claimed map[Place]bool) bool {
	return claimed[placeOfEntry(e)] || e.kind == folder && !isGoverned(e) && holdsData(e) &&
		!slices.ContainsFunc(e.children, func(child *entry) bool { return holdsData(child) && !allClaimed(child, claimed) })
}

func placeOfEntry(e *entry) Place {
	if e.real != "" {
		return Place(e.real)
	}
	return Place(e.abs)
}
