package catalog

import (
	"context"
	"database/sql"
	"fmt"
	"slices"
	"strings"

	"github.com/dowser/dowser/types"
)

// drop removes relations, which errors call by their kind, and the views that depend on them.
func (s *Store) drop(ctx context.Context, kind string, names []Name, cascade bool) (dependents []Name, err error) {
	err = s.change(ctx, func(tx *sql.Tx, c *contents) error {
		if dependents = c.dependents(names); len(dependents) > 0 && !cascade {
			return stillNeeded(kind, names, dependents)
		}
		for _, name := range slices.Concat(names, dependents) {
			table := "views"
			if c.table(name) != nil {
				table = "foreign_tables"
			}
			if _, err := tx.Exec("DELETE FROM "+table+" WHERE schema_name = $1 AND name = $2", name.Schema, name.Name); err != nil {
				return err
			}
		}
		return nil
	})
	return dependents, err
}

// DropDependents is DropViews for relations that the catalog does not hold, which errors call by their kind.
func (s *Store) DropDependents(ctx context.Context, kind string, names []Name, cascade bool) ([]Name, error) {
	c, err := s.refresh(ctx)
	if err != nil || len(c.dependents(names)) == 0 {
		return nil, err
	}
	return s.drop(ctx, kind, names, cascade)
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

// dependents returns the other views that read the named ones, directly or not.
func (c *contents) dependents(names []Name) []Name {
	reached := slices.Clone(names)
	for i := 0; i < len(reached); i++ {
		reads := func(source Source) bool { return source.Meant == reached[i] }
		for _, v := range c.views {
			if slices.ContainsFunc(v.Sources, reads) && !slices.Contains(reached, v.FullName()) {
				reached = append(reached, v.FullName())
			}
		}
	}
	return reached[len(names):]
}
