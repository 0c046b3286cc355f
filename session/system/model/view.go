package model

import (
	"strings"

	"github.com/dowser/dowser/types"
)

// ViewDefinition returns the query of a view that the role owns, framed as Postgres frames it, and NULL for any other relation.
func (r *Relation) ViewDefinition() types.Value {
	if r.Query == "" {
		return types.Null
	}
	return Text(" " + strings.TrimSpace(r.Query) + ";")
}
