package lake

import (
	"slices"
	"strings"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

// jobMarker is left by Hadoop and Spark in the folder of a table that they wrote.
const jobMarker = "_SUCCESS"

// formatMarkers are the hidden folders by which table formats are known.
var formatMarkers = map[string]string{"_delta_log": "Delta Lake", ".hoodie": "Hudi"}

// discover finds the tables in a listing. It keeps those of known that did not change.
func discover(root *entry, lakeName string, known map[TableName]*table) map[TableName]*table {
	tables := map[TableName]*table{}
	add := func(schema, name string, source *entry) {
		key := TableName{Schema: schema, Name: name}
		if first, taken := tables[key]; taken {
			first.rival = source
			return
		}
		tables[key] = &table{name: key, source: source}
	}
	if lakeIsTable(root) {
		add(DefaultSchema, lakeName, root)
	} else {
		for _, top := range members(root) {
			if !isSchema(top) {
				add(DefaultSchema, tableNameOf(top.name()), top)
				continue
			}
			for _, member := range members(top) {
				add(top.name(), tableNameOf(member.name()), member)
			}
		}
	}
	for name, t := range tables {
		switch old := known[name]; {
		case old == nil:
			t.memo = &memo{turn: make(chan struct{}, 1)}
		case old.source == t.source && old.rival == t.rival:
			tables[name] = old
		default:
			t.memo = old.memo
		}
	}
	return tables
}

// members returns the children of a folder that hold data, or might.
func members(parent *entry) []*entry {
	return slices.DeleteFunc(slices.Clone(parent.children), func(e *entry) bool { return !holdsData(e) })
}

func holdsData(e *entry) bool {
	return e.kind == parquetFile || e.kind == unreadable || formatOf(e) != "" || slices.ContainsFunc(e.children, holdsData)
}

// formatOf names the table format that governs a folder, or is empty.
func formatOf(e *entry) string {
	if e.kind != folder {
		return ""
	}
	for name, format := range formatMarkers {
		if e.child(name) != nil {
			return format
		}
	}
	if metadata := e.child("metadata"); metadata != nil {
		if slices.ContainsFunc(metadata.children, func(c *entry) bool { return strings.Contains(c.name(), ".metadata.json") }) {
			return "Iceberg"
		}
	}
	return ""
}

func isPiece(e *entry) bool { return pieceName.MatchString(tableNameOf(e.name())) }

// lakeIsTable reports whether the lake is one table: most of what it holds is
// named like the pieces of one, and no folder is named like a table.
func lakeIsTable(root *entry) bool {
	if formatOf(root) != "" {
		return true
	}
	pieces, others := 0, 0
	for _, e := range members(root) {
		switch {
		case isPiece(e):
			pieces++
		case e.kind == folder:
			return false
		default:
			others++
		}
	}
	return pieces > others
}

// isSchema reports whether a top-level entry is a folder of differing tables.
// Names decide where they can, because a bad file cannot change them. Failing
// that, the folder is one table if most of its members have like columns.
func isSchema(e *entry) bool {
	if e.kind != folder || formatOf(e) != "" || e.child(jobMarker) != nil || tableNameOf(e.name()) != e.name() {
		return false
	}
	if slices.ContainsFunc(e.children, func(c *entry) bool { return isPiece(c) && holdsData(c) }) {
		return false
	}
	held := members(e)
	if e.name() == DefaultSchema || slices.ContainsFunc(held, func(m *entry) bool { return formatOf(m) != "" }) {
		return true
	}
	var samples []sample
	var readable []*entry
	for _, member := range held {
		if s, ok := sampleOf(member); ok {
			samples, readable = append(samples, s), append(readable, member)
		}
	}
	if len(readable) == 1 {
		held = readable
	}
	if len(samples) < 2 {
		return !slices.ContainsFunc(held, func(m *entry) bool { return m.kind != folder || m.name() == "data" })
	}
	return !slices.ContainsFunc(samples, func(a sample) bool {
		like := 0
		for _, b := range samples {
			if a.resembles(b) {
				like++
			}
		}
		return 2*like > len(samples)
	})
}

// sample holds the column names of a folder's member.
type sample struct {
	names    map[string]bool
	isFolder bool
}

// sampleOf takes the columns of the first file that can be read.
func sampleOf(member *entry) (sample, bool) {
	for e := range member.walk {
		if e.kind != parquetFile {
			continue
		}
		if c, err := e.read(); err == nil && c.footer != nil {
			s := sample{names: map[string]bool{}, isFolder: member.kind == folder}
			for _, field := range c.footer.Fields {
				s.names[footer.Fold(field.Name)] = true
			}
			return s, true
		}
	}
	return sample{}, false
}

// resembles reports whether both could be pieces of one table. Two folders
// need the same columns, since a named folder is more often a table.
func (s sample) resembles(o sample) bool {
	shared := 0
	for name := range s.names {
		if o.names[name] {
			shared++
		}
	}
	all := len(s.names) + len(o.names) - shared
	if s.isFolder && o.isFolder {
		return shared == all
	}
	return shared == min(len(s.names), len(o.names)) || 2*shared > all
}

// refuse returns the reading of a table that is not to be read as plain
// Parquet, and otherwise nil.
func refuse(t *table) *reading {
	var r reading
	if t.rival != nil {
		r.fail(t.rival.path, types.Errorf(types.DuplicateTable,
			"both %q and %q would be table %q", t.source.path, t.rival.path, t.name.Name).WithHint("Rename one of them."))
	}
	for e := range t.source.walk {
		if format := formatOf(e); format != "" {
			r.fail(e.path, types.Errorf(types.FeatureNotSupported,
				"folder %q is a table in the %s format, which is not supported", e.path, format))
		}
	}
	if r.faults == nil {
		return nil
	}
	return &r
}
