// Package define holds the rules by which definitions change: who may, which names
// are free, which locations may be registered, and what goes with a dropped object.
// Every door goes through an Editor, so none has rules that another lacks.
//
// A change is prepared outside the catalog's lock, since that may read the lake, and is
// prepared again if its object has changed meanwhile. So a function that an Editor is given may be called more than once.
package define

import (
	"context"
	"errors"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/jobs"
	"github.com/dowser/dowser/upkeep/service"
)

// Editor reads and changes one database's definitions on behalf of an actor.
type Editor struct {
	Database string
	Actor    catalog.Actor
	Catalog  *catalog.Store
	Lake     *lake.Lake
	Indexes  *index.Repository
	Jobs     *jobs.Runner
	Service  *service.Service
	Server   Server
	// Notify is told of notices, whose code is types.Success, and of warnings.
	Notify func(*types.Error)
}

// Option adjusts a change to a table.
type Option int

// Unread keeps a table without trying to read it. Changes that come by another door than SQL are always so.
const Unread Option = iota

func (e Editor) reads(options []Option) bool {
	return e.Actor.Door == catalog.SQLDoor && !slices.Contains(options, Unread)
}

// Change makes one atomic change, with the rights that the actor has when it begins.
func (e Editor) Change(ctx context.Context, work func(*catalog.Tx, catalog.Rights) error) error {
	return e.Catalog.Change(ctx, e.Actor, func(tx *catalog.Tx) error {
		if tx.Database(e.Database) == nil {
			return types.Errorf(types.InvalidCatalogName, `database "%s" does not exist`, e.Database)
		}
		return work(tx, tx.Rights(e.Actor))
	})
}

// errOvertaken ends a change whose object is no longer the one that it was prepared for.
var errOvertaken = types.Errorf(types.SerializationFailure, "could not serialize access due to concurrent update")

// maxAttempts bounds how often a change is prepared.
const maxAttempts = 50

// persist gives attempt the present state until it is not overtaken.
func (e Editor) persist(ctx context.Context, attempt func(*catalog.State) error) error {
	for range maxAttempts {
		state, err := e.Catalog.State(ctx)
		if err != nil {
			return err
		}
		if err := attempt(state); !errors.Is(err, errOvertaken) {
			return err
		}
	}
	return types.Errorf(errOvertaken.Code, "%s", errOvertaken.Message)
}

// unchanged fails unless an object, which may have no record, is still as it was.
func unchanged(tx *catalog.Tx, old catalog.Object) error {
	if now := tx.Object(old.Key()); now != old && (now != nil || old.Common().ID != 0) {
		return errOvertaken
	}
	return nil
}

func (e Editor) notice(format string, args ...any) {
	e.Notify(types.Errorf(types.Success, format, args...))
}

// adopt gives a new object its default grants, and the actor for an owner unless it names another.
func adopt(rights catalog.Rights, o catalog.Object) error {
	owner := o.Common().Owner
	if rights.Adopt(o); owner == "" || owner == o.Common().Owner {
		return nil
	}
	return rights.HandOver(o, owner)
}

// handOver checks the change of owner, if any, from an object to its altered clone.
func handOver(rights catalog.Rights, old, altered catalog.Object) error {
	owner := altered.Common().Owner
	if owner == old.Common().Owner {
		return nil
	}
	altered.Common().Owner = old.Common().Owner
	return rights.HandOver(altered, owner)
}
