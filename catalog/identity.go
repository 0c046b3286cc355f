package catalog

import "github.com/dowser/dowser/lake"

// Following returns a copy of a table's record in which each grant on a column has the name that
// a snapshot gives that column, and no ColumnID. Those on columns that the snapshot lacks are left out.
// Other engines rename and drop columns, and a grant must never pass to another that takes the name.
func (t *Table) Following(files *lake.Snapshot) *Table {
	followed := *t
	followed.Grants = make([]Grant, 0, len(t.Grants))
	for _, g := range t.Grants {
		if g.Column != "" {
			i := files.Identified(g.Column, g.ColumnID)
			if i < 0 {
				continue
			}
			g.Column, g.ColumnID = files.Columns[i].Name, ""
		}
		followed.Grants = append(followed.Grants, g)
	}
	return &followed
}

// Stamp ties the grants of a record that is Following a snapshot to that snapshot's columns.
func (t *Table) Stamp(files *lake.Snapshot) {
	for ordinal, c := range files.Columns {
		for i, g := range t.Grants {
			if g.Column == c.Name {
				t.Grants[i].ColumnID = files.Identity(ordinal)
			}
		}
	}
}
