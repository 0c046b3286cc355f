package catalog

// Database is a set of schemas. Hive calls it a catalog.
type Database struct {
	Name string `json:"name"`
	Meta
	// Unchecked is set if grants are not checked in it.
	Unchecked bool `json:"unchecked,omitempty"`
	// Location is where other engines put its schemas.
	Location string `json:"location,omitempty"`
}

// Key implements Object.
func (d *Database) Key() Key { return Key{Kind: DatabaseKind, Database: d.Name} }

// Database returns the database of exactly this name, or nil.
func (s *State) Database(name string) *Database { return find(s, &Database{Name: name}) }

// Databases lists the databases by name.
func (s *State) Databases() []*Database { return list[*Database](s, "") }
