package lake

import (
	"maps"
	"slices"
	"sync"
)

// claims are the places of the declarations that claim theirs, at one time.
type claims struct {
	places func() map[Place]bool
}

// claimsOf returns nil if there are none.
func claimsOf(all map[TableName]*declared) *claims {
	var claiming []*declared
	for _, d := range all {
		if d.Claims && d.Location != "" {
			claiming = append(claiming, d)
		}
	}
	if claiming == nil {
		return nil
	}
	return &claims{sync.OnceValue(func() map[Place]bool {
		places := make(map[Place]bool, len(claiming))
		for _, d := range claiming {
			places[d.place()] = true
		}
		return places
	})}
}

// cover reports whether a found table only shows the files of declarations that claim them. The lake then has no such table.
func (c *claims) cover(t *table) bool {
	if c == nil || t.clearOf.Load() == c {
		return false
	}
	claimed := c.places()
	for outer := range placeOfEntry(t.source).Outwards {
		if claimed[outer] {
			return true
		}
	}
	if allClaimed(t.source, claimed) {
		return true
	}
	t.clearOf.Store(c)
	return false
}

// ownTables returns the tables of a survey that are not covered.
func (l *Lake) ownTables(present *survey) map[TableName]*table {
	tables, claims := maps.Clone(present.tables), l.declarations.claims.Load()
	maps.DeleteFunc(tables, func(_ TableName, t *table) bool { return claims.cover(t) })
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
