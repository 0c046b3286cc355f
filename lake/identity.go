package lake

import (
	"slices"
	"strconv"
	"strings"

	"github.com/dowser/dowser/lake/footer"
)

// Identity returns what tells a column from all others that have had its name, in this table or an earlier one
// at its place. It is empty if only the name does.
func (s *Snapshot) Identity(ordinal int) string {
	if identity := s.identity(ordinal); identity != footer.Fold(s.Columns[ordinal].Name) {
		return identity
	}
	return ""
}

// Identified returns the place of the column that had a name and an Identity, or -1.
func (s *Snapshot) Identified(name, identity string) int {
	if identity == "" {
		identity = footer.Fold(name)
	}
	if i := slices.IndexFunc(s.Columns, func(c Column) bool { return c.Name == name }); i >= 0 && s.identity(i) == identity {
		return i
	}
	for i := range s.Columns {
		if s.identity(i) == identity {
			return i
		}
	}
	return -1
}

func (s *Snapshot) identity(ordinal int) string {
	id, _, _ := strings.Cut(s.Columns[ordinal].ID, revisionMark)
	if s.incarnation != "" {
		return s.incarnation + "/" + id
	}
	// Delta quotes the name that a column has in the files, which is its first one unless it is made up.
	if stored, err := strconv.Unquote(id); err == nil && s.Format == "delta" {
		id = stored
	}
	return footer.Fold(id)
}
