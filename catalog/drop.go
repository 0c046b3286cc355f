package catalog

import (
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// DropRelations removes those of the relations that have a record. With cascade it also removes, and
// returns, the views that depend on them. Without, those are an error, which calls the relations by their kind.
func (tx *Tx) DropRelations(database, kind string, names []Name, cascade bool) (dependents []Name, err error) {
	if dependents = tx.Dependents(database, names); len(dependents) > 0 && !cascade {
		return nil, stillNeeded(kind, names, dependents)
	}
	for _, name := range slices.Concat(names, dependents) {
		if o := tx.rival(Key{Kind: TableKind, Database: database, Schema: name.Schema, Name: name.Name}); o != nil {
			if err := tx.Remove(o); err != nil {
				return nil, err
			}
		}
	}
	return dependents, nil
}

func stillNeeded(kind string, names, dependents []Name) error {
	err := types.Errorf(types.DependentObjectsStillExist, "cannot drop %s %s because other objects depend on it", kind, names[0].Name)
	if len(names) > 1 {
		err.Message = "cannot drop desired object(s) because other objects depend on them"
	}
	lines := make([]string, len(dependents))
	for i, name := range dependents {
		lines[i] = fmt.Sprintf("view %s.%s depends on it", name.Schema, name.Name)
	}
	return err.WithDetail(strings.Join(lines, "\n")).WithHint("Use DROP ... CASCADE to drop the dependent objects too.")
}

// Dependents returns the other views that read the named ones, directly or not.
func (s *State) Dependents(database string, names []Name) []Name {
	reached, views := slices.Clone(names), s.Views(database)
	for i := 0; i < len(reached); i++ {
		reads := func(source Source) bool { return source.Meant == reached[i] }
		for _, v := range views {
			if slices.ContainsFunc(v.Sources, reads) && !slices.Contains(reached, v.FullName()) {
				reached = append(reached, v.FullName())
			}
		}
	}
	return reached[len(names):]
}
