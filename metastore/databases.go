package metastore

import (
	"cmp"
	"context"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// GetAllDatabases lists the schemas.
func (h *Handler) GetAllDatabases(ctx context.Context) ([]string, error) {
	return h.GetDatabases(ctx, "*")
}

// GetDatabases lists the schemas that match a pattern.
func (h *Handler) GetDatabases(ctx context.Context, pattern string) (_ []string, err error) {
	defer onlyMeta.raise(&err)
	hiveCatalog, pattern := splitCatalog(pattern)
	s, err := h.enterCatalog(ctx, hiveCatalog)
	if err != nil {
		return nil, err
	}
	schemas, err := s.Schemas(ctx)
	if err != nil {
		return nil, err
	}
	return matching(pattern, mapped(schemas, func(schema *catalog.Schema) string { return DatabaseName(schema.Name) }))
}

// GetDatabase describes a schema.
func (h *Handler) GetDatabase(ctx context.Context, name string) (_ *hms.Database, err error) {
	defer reading.raise(&err)
	s, err := h.enter(ctx, name)
	if err != nil {
		return nil, err
	}
	schema, err := s.Schema(ctx, s.schema)
	if err != nil {
		return nil, s.noDatabase(err)
	}
	owner, kind := shownOwner(valueOf(schema.Hive).Owner, schema)
	return &hms.Database{
		CatalogName: new(catalogName(s.Database)), Name: DatabaseName(schema.Name), Description: schema.Comment, LocationUri: s.schemaHome(schema),
		Parameters: writable(schema.Properties), OwnerName: &owner, OwnerType: &kind, CreateTime: new(seconds(schema.Created)),
	}, nil
}

func (s *scope) noDatabase(err error) error {
	return reworded(err, types.InvalidSchemaName, "There is no database named %s", DatabaseName(s.schema))
}

// CreateDatabase makes a schema, and its folder.
func (h *Handler) CreateDatabase(ctx context.Context, sent *hms.Database) (err error) {
	defer creating.raise(&err)
	if sent == nil {
		return lacks("database")
	}
	s, err := h.enter(ctx, qualify(sent.CatalogName, sent.Name))
	if err != nil {
		return err
	}
	if err := s.checkName(s.schema); err != nil {
		return err
	}
	schema := &catalog.Schema{Name: s.schema, Location: sent.LocationUri, Meta: catalog.Meta{Created: s.created(valueOf(sent.CreateTime))}}
	schema.Location = s.schemaHome(schema)
	keepSchema(schema, sent)
	if place := s.Lake.PlaceOf(schema.Location); !s.importing() {
		if free, err := s.isFree(ctx, place); err != nil {
			return err
		} else if free {
			schema.Hive.Folder = string(place)
		}
	}
	if err := s.CreateSchema(ctx, schema); err != nil {
		return reworded(err, types.DuplicateSchema, "Database %s already exists", sent.Name)
	}
	return s.makeFolder(schema.Location)
}

func keepSchema(schema *catalog.Schema, sent *hms.Database) {
	schema.Comment, schema.Properties = sent.Description, copied(sent.Parameters)
	schema.Hive = &catalog.HiveSchema{Owner: ownerOf(valueOf(sent.OwnerName), valueOf(sent.OwnerType)), Folder: valueOf(schema.Hive).Folder}
}

// AlterDatabase changes all of a schema but its name. Its tables stay where they are.
func (h *Handler) AlterDatabase(ctx context.Context, name string, sent *hms.Database) (err error) {
	defer reading.raise(&err)
	if sent == nil {
		return lacks("database")
	}
	s, err := h.enter(ctx, name)
	if err != nil {
		return err
	}
	if !strings.EqualFold(cmp.Or(sent.Name, DatabaseName(s.schema)), DatabaseName(s.schema)) {
		return invalid("a database cannot be renamed through the metastore")
	}
	return s.noDatabase(s.AlterSchema(ctx, s.schema, func(schema *catalog.Schema) error {
		if keepSchema(schema, sent); sent.LocationUri != "" && sent.LocationUri != s.schemaHome(schema) {
			schema.Location, schema.Hive.Folder = sent.LocationUri, ""
		}
		return nil
	}))
}

// DropDatabase drops a schema. With deleteData the files of its managed tables go, and its folder if that is then empty.
func (h *Handler) DropDatabase(ctx context.Context, name string, deleteData, cascade bool) (err error) {
	defer dropping.raise(&err)
	s, err := h.enter(ctx, name)
	if err != nil {
		return err
	}
	if s.schema == lake.DefaultSchema {
		return types.Errorf(types.FeatureNotSupported, "Can not drop default database")
	}
	schema, err := s.Schema(ctx, s.schema)
	if err != nil {
		return s.noDatabase(err)
	}
	tables, err := s.Tables(ctx, s.schema)
	if err != nil {
		return err
	}
	if err = s.DropSchemas(ctx, []string{s.schema}, cascade); err != nil && !cascade {
		return reworded(err, types.DependentObjectsStillExist, "Database %s is not empty. One or more tables or functions exist.", DatabaseName(s.schema))
	}
	if err != nil || !deleteData || s.importing() {
		return err
	}
	for _, record := range tables {
		if s.rights.Owns(record) {
			err = cmp.Or(err, s.discard(ctx, record, s.folderOf(record), nil))
		}
	}
	if folder := valueOf(schema.Hive).Folder; folder != "" {
		s.Lake.RemoveIfEmpty(lake.Place(folder))
	}
	return err
}
