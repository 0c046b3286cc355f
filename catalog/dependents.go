package catalog

import "slices"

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

// Needs returns the relations and functions that a view or a function depends on.
func Needs(o Object) ([]Source, []Call) {
	switch o := o.(type) {
	case *View:
		return o.Sources, o.Calls
	case *Function:
		return o.Sources, o.Calls
	}
	return nil, nil
}

// Repoint has the views and functions that read a relation follow it to a name, and its columns to the names that renamed has by their old ones.
func (tx *Tx) Repoint(database string, from, to Name, renamed map[string]string) error {
	if from == to && len(renamed) == 0 {
		return nil
	}
	return tx.EditSources(database, func(source *Source) {
		if source.Meant != from {
			return
		}
		source.Meant = to
		for _, column := range source.Columns {
			if name, ok := renamed[source.Present(column)]; ok {
				if source.Renamed == nil {
					source.Renamed = map[string]string{}
				}
				source.Renamed[column] = name
			}
		}
	})
}

// EditSources lets edit change what each name means in a database's views and functions.
func (tx *Tx) EditSources(database string, edit func(*Source)) error {
	for _, o := range tx.Objects(database) {
		if sources, _ := Needs(o); len(sources) == 0 {
			continue
		}
		o = Clone(o)
		sources, _ := Needs(o)
		for i := range sources {
			edit(&sources[i])
		}
		if err := tx.Put(o); err != nil { // It writes nothing for one that is as it was.
			return err
		}
	}
	return nil
}

// MoveMembers puts all that one schema holds in another, and has views follow.
func (tx *Tx) MoveMembers(database, from, to string) error {
	for _, o := range tx.Objects(database) {
		if key := o.Key(); key.Schema != from || key.Name == "" {
			continue
		}
		o = Clone(o)
		switch o := o.(type) {
		case *Table:
			o.Schema = to
		case *View:
			o.Schema = to
		case *Index:
			o.Schema = to
		case *Function:
			o.Schema = to
		}
		if err := tx.Put(o); err != nil {
			return err
		}
	}
	return tx.EditSources(database, func(source *Source) {
		if source.Meant.Schema == from {
			source.Meant.Schema = to
		}
	})
}
