// Package define holds the rules by which definitions change: who may, which names
// are free, which locations may be registered, and what goes with a dropped object.
// Every door goes through an Editor, so none has rules that another lacks.
package define

import (
	"context"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/jobs"
)

// Editor reads and changes one database's definitions on behalf of an actor.
type Editor struct {
	Database string
	Actor    catalog.Actor
	Catalog  *catalog.Store
	Lake     *lake.Lake
	Indexes  *index.Repository
	Jobs     *jobs.Runner
	Server   Server
	// Notify is told of notices, whose code is types.Success, and of warnings.
	Notify func(*types.Error)
}

// Change makes one atomic change, with the rights that the actor has when it begins.
func (e Editor) Change(ctx context.Context, work func(*catalog.Tx, catalog.Rights) error) error {
	return e.Catalog.Change(ctx, e.Actor, func(tx *catalog.Tx) error { return work(tx, tx.Rights(e.Actor)) })
}

// DropRelations is that of catalog.Tx, as a change of its own.
func (e Editor) DropRelations(ctx context.Context, kind string, names []catalog.Name, cascade bool) (dependents []catalog.Name, err error) {
	err = e.Change(ctx, func(tx *catalog.Tx, _ catalog.Rights) (err error) {
		dependents, err = tx.DropRelations(e.Database, kind, names, cascade)
		return err
	})
	return dependents, err
}
