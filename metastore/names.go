package metastore

import (
	"regexp"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

const (
	defaultCatalog  = "hive"
	defaultDatabase = "default"
)

// splitCatalog reads Hive 3's @catalog#database, in which ! is the empty name.
func splitCatalog(qualified string) (hiveCatalog, hiveDatabase string) {
	rest, marked := strings.CutPrefix(qualified, "@")
	hiveCatalog, hiveDatabase, found := strings.Cut(rest, "#")
	switch {
	case !marked || !found:
		return "", qualified
	case hiveDatabase == "!":
		return hiveCatalog, ""
	}
	return hiveCatalog, hiveDatabase
}

// qualify puts the catalog that a request may name in front of its database.
func qualify(hiveCatalog *string, hiveDatabase string) string {
	if inner, _ := splitCatalog(hiveDatabase); inner != "" || valueOf(hiveCatalog) == "" {
		return hiveDatabase
	}
	return "@" + *hiveCatalog + "#" + hiveDatabase
}

func databaseOf(hiveCatalog string) string {
	if hiveCatalog = strings.ToLower(hiveCatalog); hiveCatalog == defaultCatalog {
		return catalog.DefaultDatabase
	}
	return hiveCatalog
}

func catalogName(database string) string {
	if database == catalog.DefaultDatabase {
		return defaultCatalog
	}
	return database
}

// SchemaOf returns the schema of a Hive database. It swaps default and public, so that each has its own.
func SchemaOf(hiveDatabase string) string {
	switch hiveDatabase {
	case defaultDatabase:
		return lake.DefaultSchema
	case lake.DefaultSchema:
		return defaultDatabase
	}
	return hiveDatabase
}

// DatabaseName is the inverse of SchemaOf.
func DatabaseName(schema string) string { return strings.ToLower(SchemaOf(schema)) }

// closest returns the name of the object that a lower-case name means. Hive's names have no case, and ours do.
func closest[T catalog.Object](name string, objects []T) string {
	best := name
	for _, o := range slices.Backward(objects) {
		if own := o.Key().OwnName(); own == name {
			return name
		} else if strings.ToLower(own) == name {
			best = own
		}
	}
	return best
}

var validName = regexp.MustCompile(`^\w{1,255}$`)

// checkName keeps to the names that Hive allows, which are safe as those of folders.
func (s *scope) checkName(name string) error {
	if name == "" || !s.importing() && !validName.MatchString(name) {
		return invalid("%s is not a valid object name", name)
	}
	return nil
}

// maxPattern bounds the text of a pattern.
const maxPattern = 64 << 10

// matcher compiles a pattern of names: regular expressions between |, in which * is any text. The empty one matches all.
func matcher(pattern string) (func(string) bool, error) {
	if pattern = strings.TrimSpace(pattern); pattern == "" {
		pattern = "*"
	}
	if len(pattern) > maxPattern {
		return nil, types.Errorf(types.ProgramLimitExceeded, "a pattern may have %d bytes at most", maxPattern)
	}
	compiled, err := regexp.Compile("(?is)^(?:" + strings.NewReplacer(".*", ".*", "*", ".*").Replace(pattern) + ")$")
	if err != nil {
		return nil, types.Errorf(types.InvalidRegularExpression, "invalid pattern %q", pattern)
	}
	return compiled.MatchString, nil
}

// matching returns the names that a pattern matches, sorted, and each once.
func matching(pattern string, names []string) ([]string, error) {
	matches, err := matcher(pattern)
	if err != nil {
		return nil, err
	}
	kept := []string{}
	for _, name := range names {
		if matches(name) {
			kept = append(kept, name)
		}
	}
	slices.Sort(kept)
	return slices.Compact(kept), nil
}
