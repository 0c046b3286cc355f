package catalog

import (
	"slices"
	"time"
)

// Rule asks for an action on a table's files. It runs as its Owner.
type Rule struct {
	Database string `json:"database"`
	// Name is unique in the database.
	Name string `json:"name"`
	Meta
	// TableID is that of the table's record, with which the rule is dropped.
	TableID int64 `json:"table_id"`
	// Location and Incarnation are those that the table had when its owner last made or altered the rule.
	Location    string `json:"location"`
	Incarnation string `json:"incarnation"`

	Action  string            `json:"action"`
	Options map[string]string `json:"options,omitempty"`
	Trigger RuleTrigger       `json:"trigger,omitzero"`
	Paused  bool              `json:"paused,omitempty"`
	// Once is set on a rule that finishes a command's work, on its Partitions, and is then dropped.
	Once       bool     `json:"once,omitempty"`
	Partitions []string `json:"partitions,omitempty"`
}

// RuleTrigger says when a rule runs unasked. At most one field is set.
type RuleTrigger struct {
	Commits      int64         `json:"commits,omitempty"`
	NewPartition bool          `json:"new_partition,omitempty"`
	Interval     time.Duration `json:"nanoseconds,omitempty"`
}

// Key implements Object.
func (r *Rule) Key() Key { return Key{Kind: RuleKind, Database: r.Database, Name: r.Name} }

// Rule returns the rule of exactly this name, or nil.
func (s *State) Rule(database, name string) *Rule {
	return find(s, &Rule{Database: database, Name: name})
}

// Rules lists a database's rules by name.
func (s *State) Rules(database string) []*Rule { return list[*Rule](s, database) }

// RulesOn lists the rules of the table with an ID.
func (s *State) RulesOn(table int64) []*Rule {
	return slices.DeleteFunc(s.Rules(""), func(r *Rule) bool { return r.TableID != table })
}

// TableOf returns the record of a rule's table.
func (s *State) TableOf(r *Rule) *Table {
	t, _ := s.ByID(r.TableID).(*Table)
	return t
}

// RequireKeeper fails unless the actor may have a table's files changed. That takes its owner, even in a database without checks.
func (r Rights) RequireKeeper(t *Table) error {
	if !r.Has(t.Owner) || !r.Sees(t) {
		return notOwner(t.Key())
	}
	return nil
}

// removeRules drops the rules of a table, or the progress of a rule.
func (tx *Tx) removeRules(o Object) error {
	switch o := o.(type) {
	case *Table:
		for _, rule := range tx.RulesOn(o.ID) {
			if err := tx.Remove(rule); err != nil {
				return err
			}
		}
	case *Rule:
		_, err := tx.sql.Exec("DELETE FROM rule_progress WHERE rule_id = $1", o.ID)
		return err
	}
	return nil
}
