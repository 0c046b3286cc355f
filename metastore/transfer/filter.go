package transfer

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// Filter chooses objects by name. With no patterns it chooses all.
type Filter struct{ patterns []*pattern }

type pattern struct {
	// name is empty for a whole database.
	text, database, name string
	used                 bool
}

// NewFilter reads patterns of the form DATABASE or DATABASE.NAME, with the wildcards of a shell.
func NewFilter(patterns []string) (Filter, error) {
	var f Filter
	for _, text := range patterns {
		database, name, dotted := strings.Cut(strings.ToLower(text), ".")
		_, databaseErr := path.Match(database, "")
		_, nameErr := path.Match(name, "")
		if database == "" || dotted && name == "" || databaseErr != nil || nameErr != nil {
			return f, fmt.Errorf("%q is no pattern of the form DATABASE or DATABASE.NAME", text)
		}
		f.patterns = append(f.patterns, &pattern{text: text, database: database, name: name})
	}
	return f, nil
}

// wants reports whether an object is chosen. With no name it asks of a database, and with no database of the metastore.
func (f Filter) wants(database, name string) bool {
	wanted := len(f.patterns) == 0 || database == ""
	for _, p := range f.patterns {
		if database != "" && matches(p.database, database) && (name == "" || p.name == "" || matches(p.name, name)) {
			wanted, p.used = true, p.used || name != "" || p.name == ""
		}
	}
	return wanted
}

// matches lets a wildcard cover a slash, which a Hive table's name may have.
func matches(pattern, name string) bool {
	ok, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(strings.ToLower(name), "/", "\x00"))
	return ok
}

// databases returns the chosen ones of some databases, in order and each once.
func (f Filter) databases(names ...[]string) []string {
	return slices.DeleteFunc(union(names), func(name string) bool { return !f.wants(name, "") })
}

// within is databases for the tables or the functions of one.
func (f Filter) within(database string, names ...[]string) []string {
	return slices.DeleteFunc(union(names), func(name string) bool { return !f.wants(database, name) })
}

func union(lists [][]string) []string {
	all := slices.Concat(lists...)
	slices.Sort(all)
	return slices.Compact(all)
}

// checkUsed catches a misspelled pattern, which would otherwise look like success.
func (f Filter) checkUsed() error {
	for _, p := range f.patterns {
		if !p.used {
			return fmt.Errorf("nothing is named like %q", p.text)
		}
	}
	return nil
}
