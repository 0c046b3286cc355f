package compact

import (
	"cmp"
	"context"
	"encoding/json"
	"path"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/lake/iceberg"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
)

const metadataLocation = "metadata_location"

func openIceberg(ctx context.Context, door format.Door, target action.Target) (format.Editor, error) {
	state, err := target.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	m := &metastoreTable{Tools: target.Tools, name: catalog.Name(target.Table.Table)}
	var options iceberg.Options
	if record := state.Table(m.Database, m.name); record != nil {
		options = iceberg.Options{Catalog: record.Options["catalog"], Table: record.Options["table"], Warehouse: record.Options["warehouse"]}
		if location := record.Options["location"]; strings.Contains(path.Base(location), ".metadata.json") {
			options.MetadataFile = location
		}
		// With no location, the door would be that of the whole lake.
		if options.Catalog != "" && record.Options["location"] == "" {
			return nil, types.Errorf(types.ObjectNotInPrerequisiteState, "cannot commit to the Iceberg table: its declaration does not give the location").
				WithHint("Set the table's option location to the one that its catalog gives, to say where Dowser may write.")
		}
		if err := m.checkOwn(ctx, state, record); err != nil {
			return nil, err
		}
	}
	return iceberg.Edit(ctx, door, options, m)
}

// metastoreTable is the iceberg.Metastore of one table.
type metastoreTable struct {
	action.Tools
	name catalog.Name
	// lock is the one that was asked for last.
	lock *catalog.Lock
}

// metadataFileOf is empty unless a client of the metastore has described the table, which may have no record.
func metadataFileOf(record *catalog.Table) string {
	if record == nil || record.Hive == nil || record.Options["format"] != "" {
		return ""
	}
	return record.Properties[metadataLocation]
}

// checkOwn refuses a table whose files another record, or another metastore, may need.
func (m *metastoreTable) checkOwn(ctx context.Context, state *catalog.State, record *catalog.Table) error {
	folder := func(t *catalog.Table) lake.Place {
		file := metadataFileOf(t)
		return m.Lake.PlaceOf(file[:strings.LastIndexByte(file, '/')+1])
	}
	file := metadataFileOf(record)
	if file == "" {
		return nil
	}
	own := folder(record)
	for _, other := range state.Tables("") {
		if other != record && metadataFileOf(other) != "" && folder(other) == own {
			return types.Errorf(types.ObjectNotInPrerequisiteState, "cannot commit to the Iceberg table: another table of the metastore has the same metadata folder")
		}
	}
	for change, err := range m.Catalog.History(ctx, catalog.HistoryFilter{Kind: catalog.TableKind, ObjectID: record.ID, Door: catalog.ImportDoor}) {
		if err != nil {
			return err
		}
		var imported catalog.Table
		if json.Unmarshal(change.After, &imported) == nil && imported.Properties[metadataLocation] == file {
			return types.Errorf(types.ObjectNotInPrerequisiteState, "cannot commit to the Iceberg table: it was imported from another metastore, which may still own it").
				WithHint(iceberg.TakeOverHint)
		}
	}
	return nil
}

// MetadataFile implements iceberg.Metastore.
func (m *metastoreTable) MetadataFile(ctx context.Context) (string, error) {
	state, err := m.Catalog.State(ctx)
	if err != nil {
		return "", err
	}
	return metadataFileOf(state.Table(m.Database, m.name)), nil
}

// Locked implements iceberg.Metastore.
func (m *metastoreTable) Locked(ctx context.Context, work func(context.Context) error) error {
	table := catalog.LockPart{Mode: catalog.ExclusiveLock, Path: []string{m.Database, m.name.Schema, strings.ToLower(m.name.Name)}}
	m.lock = &catalog.Lock{Agent: "table service", Parts: []catalog.LockPart{table}}
	return m.Catalog.Holding(ctx, m.lock, work)
}

// Swap implements iceberg.Metastore.
func (m *metastoreTable) Swap(ctx context.Context, old, next string, figures map[string]string) error {
	return m.Catalog.Change(ctx, catalog.Actor{Door: catalog.MetastoreDoor}, func(tx *catalog.Tx) error {
		record := tx.Table(m.Database, m.name)
		if held, err := tx.Holds(m.lock); err != nil || !held || metadataFileOf(record) != old {
			return cmp.Or(err, iceberg.ErrLostRace)
		}
		record = catalog.Clone(record)
		record.Properties[metadataLocation], record.Properties["previous_"+metadataLocation] = next, old
		for key, value := range figures {
			if _, kept := record.Properties[key]; kept {
				record.Properties[key] = value
			}
		}
		tx.Actor.Role = cmp.Or(record.Owner, catalog.Administrator)
		return tx.Put(record)
	})
}
