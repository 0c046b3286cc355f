package define

import (
	"bytes"
	"encoding/json"
	"maps"
	"slices"
	"time"

	"github.com/dowser/dowser/catalog"
)

// sight is how much of one object's history an actor may see.
type sight struct {
	// whole shows every field. If limited is set, that is so only of the versions of a view or a
	// function that name no relation beyond reads, since those are all that the actor is known to read.
	whole, limited bool
	reads          []catalog.Name

	// Any other version shows as an outline, with everyColumn or with each column from an entry on.
	everyColumn bool
	since       map[string]int64
}

// outline has the fields of a record that can be shown without telling of a column. A field that is not listed here is
// never shown in part: Spark keeps a table's schema among its properties, and an option may name a column.
type outline struct {
	Database string          `json:"database,omitempty"`
	Schema   string          `json:"schema,omitempty"`
	Name     string          `json:"name,omitempty"`
	Created  time.Time       `json:"created,omitzero"`
	Owner    string          `json:"owner,omitempty"`
	Comment  string          `json:"comment,omitempty"`
	Found    bool            `json:"found,omitempty"`
	Grants   []catalog.Grant `json:"grants,omitempty"`
	// Columns are names in a view, and objects in a table.
	Columns        []json.RawMessage `json:"columns,omitempty"`
	ColumnComments map[string]string `json:"column_comments,omitempty"`

	Language   string           `json:"language,omitempty"`
	Parameters []catalog.Column `json:"parameters,omitempty"`
	Result     string           `json:"result,omitempty"`
}

// reveal cuts an entry down, and reports whether anything is left of its change. That something hidden has changed is hidden too.
func (s *sight) reveal(c *catalog.Change) bool {
	switch {
	case s.whole && !s.limited:
		return true
	case c.Kind == catalog.PartitionKind, c.Kind == catalog.JobKind:
		return false
	}
	c.Before, c.After = s.version(c.Before, c.ID-1), s.version(c.After, c.ID)
	return !bytes.Equal(c.Before, c.After)
}

// version returns what may be seen of a record as it was after an entry.
func (s *sight) version(body json.RawMessage, entry int64) json.RawMessage {
	if body == nil || s.whole && s.coversText(body) {
		return body
	}
	hidden := func(column string) bool {
		since, granted := s.since[column]
		return !s.everyColumn && (!granted || entry < since)
	}
	o := decode[outline](body)
	o.Grants = slices.DeleteFunc(o.Grants, func(g catalog.Grant) bool { return g.Column != "" && hidden(g.Column) })
	for i := range o.Grants {
		o.Grants[i].ColumnID = "" // It counts the columns before it.
	}
	o.Columns = slices.DeleteFunc(o.Columns, func(column json.RawMessage) bool {
		return hidden(*decode[string](column) + decode[catalog.Column](column).Name)
	})
	maps.DeleteFunc(o.ColumnComments, func(column, _ string) bool { return hidden(column) })
	return encode(o)
}

func (s *sight) coversText(body json.RawMessage) bool {
	named := decode[struct {
		Sources []catalog.Source `json:"sources"`
		Reads   []catalog.Name   `json:"reads"`
	}](body)
	return !slices.ContainsFunc(append(sourceNames(named.Sources), named.Reads...), func(name catalog.Name) bool { return !slices.Contains(s.reads, name) })
}

// decode leaves empty whatever a body lacks, or has in another shape.
func decode[T any](body json.RawMessage) *T {
	var into T
	_ = json.Unmarshal(body, &into)
	return &into
}

func encode[T any](record *T) json.RawMessage {
	if record == nil {
		return nil
	}
	body, _ := json.Marshal(record) // Records hold only text, numbers and times.
	return body
}
