package catalog

// Database is a set of schemas. Hive calls it a catalog.
type Database struct {
	Name string `json:"name"`
	Meta
	// UUID names the folders of its indexes and its workload. Unlike the ID, it is unique among
	// all the catalogs that share a lake. The DefaultDatabase has none.
	UUID string `json:"uuid,omitempty"`
	// Unchecked is set if grants are not checked in it.
	Unchecked bool `json:"unchecked,omitempty"`
	// Location is where other engines put its schemas.
	Location string `json:"location,omitempty"`
}

// Key implements Object.
func (d *Database) Key() Key { return Key{Kind: DatabaseKind, Database: d.Name} }

// Database returns the database of exactly this name, or nil.
func (s *State) Database(name string) *Database {
	d, _ := s.Object(Key{Kind: DatabaseKind, Database: name}).(*Database)
	return d
}

// Databases lists the databases by name.
func (s *State) Databases() []*Database { return list[*Database](s, "") }

// PutDatabase is Put for a database. One that is renamed takes all that it holds along.
func (tx *Tx) PutDatabase(d *Database) error {
	old, _ := tx.ByID(d.ID).(*Database)
	if err := tx.Put(d); err != nil || old == nil || old.Name == d.Name {
		return err
	}
	for _, o := range tx.Objects(old.Name) {
		o = Clone(o)
		switch o := o.(type) {
		case *Schema:
			o.Database = d.Name
		case *Table:
			o.Database = d.Name
		case *View:
			o.Database = d.Name
		case *Index:
			o.Database = d.Name
		case *Rule:
			o.Database = d.Name
		case *Function:
			o.Database = d.Name
		}
		if err := tx.Put(o); err != nil {
			return err
		}
	}
	return nil
}

// RemoveDatabase drops a database with all that it holds.
func (tx *Tx) RemoveDatabase(d *Database) error {
	for _, o := range tx.Objects(d.Name) {
		if o.Key().Kind == DatabaseKind {
			continue
		}
		if err := tx.Remove(o); err != nil {
			return err
		}
	}
	return tx.Remove(d)
}
