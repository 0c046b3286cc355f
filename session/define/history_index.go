package define

import (
	"bytes"
	"context"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/parser"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/jobs"
	"github.com/dowser/dowser/upkeep/kind"
)

// recordedJobs are those that the history tells of. Refreshes change no definition, and the index's own log has them.
var recordedJobs = map[jobs.Action]catalog.Action{
	jobs.Create: catalog.Created, jobs.Alter: catalog.Altered, jobs.Drop: catalog.Dropped,
	jobs.Restore: "restore", jobs.Vacuum: "vacuum", jobs.Purge: "purge",
}

// indexVersion is an index or a materialized view, as the history describes it.
type indexVersion struct {
	Database   string     `json:"database"`
	Schema     string     `json:"schema"`
	Name       string     `json:"name"`
	Table      string     `json:"table"`
	Kind       index.Kind `json:"kind"`
	Definition string     `json:"definition"`
	Columns    []string   `json:"columns,omitempty"`
	Manual     bool       `json:"manual,omitempty"`
	Dropped    bool       `json:"dropped,omitempty"`
}

func (e Editor) versionOf(ix index.Status) *indexVersion {
	v := &indexVersion{Database: e.Database, Schema: ix.Table.Schema, Name: ix.Name, Table: ix.Table.Name, Kind: ix.Kind, Manual: ix.Manual, Dropped: !ix.HoldsName}
	if ix.Query != nil {
		v.Definition, v.Columns = ix.Query.SQL, ix.Query.Columns
	} else {
		v.Definition = kind.Spell(ix.Definition, parser.Quote(ix.Table.Schema)+"."+parser.Quote(ix.Table.Name))
	}
	return v
}

// RunJob does a command on an index, and adds it to the history. It checks no privilege.
// The index lies in the lake, so no transaction covers both: a crash between the two leaves the change in its log alone.
func (e Editor) RunJob(ctx context.Context, c jobs.Command) error {
	action, recorded := recordedJobs[c.Action]
	if err := e.Jobs.Do(ctx, c); err != nil || !recorded {
		return err
	}
	if err := e.recordJob(context.WithoutCancel(ctx), action, c.Index); err != nil {
		e.Notify(types.Errorf(types.Warning, `the change to index "%s" was made, but is not in the history: %w`, c.Index.Name, err))
	}
	return nil
}

func (e Editor) recordJob(ctx context.Context, action catalog.Action, was index.Status) (err error) {
	change, now, exists := catalog.Change{Action: action}, was, false
	if was.ID != "" {
		change.Before = encode(e.versionOf(was))
	}
	switch action {
	case catalog.Created:
		if now, exists, err = e.Indexes.Find(ctx, was.Table.Schema, was.Name); !exists {
			now = was // It has been dropped already.
		}
		exists = true
	case catalog.Dropped:
	default:
		now, err = e.Indexes.Get(ctx, was)
		if exists = err == nil; types.CodeOf(err) == types.UndefinedObject {
			err = nil
		}
	}
	if exists {
		change.After = encode(e.versionOf(now))
	}
	if err != nil || action == catalog.Altered && bytes.Equal(change.Before, change.After) {
		return err
	}
	change.Key = catalog.Key{Kind: catalog.IndexKind, Database: e.Database, Schema: now.Table.Schema, Name: now.Name, Variant: now.ID}
	return e.Change(ctx, func(tx *catalog.Tx, _ catalog.Rights) error { return tx.Record(change) })
}
