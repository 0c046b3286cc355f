package metastore

import (
	"context"
	"strings"

	hms "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

// GetCatalogs lists the databases.
func (h *Handler) GetCatalogs(ctx context.Context) (_ *hms.GetCatalogsResponse, err error) {
	defer onlyMeta.raise(&err)
	databases, err := h.editor.Databases(ctx)
	return &hms.GetCatalogsResponse{Names: mapped(databases, func(d *catalog.Database) string { return catalogName(d.Name) })}, err
}

// GetCatalog describes a database.
func (h *Handler) GetCatalog(ctx context.Context, request *hms.GetCatalogRequest) (_ *hms.GetCatalogResponse, err error) {
	defer reading.raise(&err)
	s, err := h.enterCatalog(ctx, valueOf(request).Name)
	if err != nil {
		return nil, err
	}
	d := s.state.Database(s.Database)
	if d == nil {
		return nil, define.NoDatabase(s.Database)
	}
	described := &hms.Catalog{Name: catalogName(d.Name), Description: &d.Comment, LocationUri: s.databaseHome(d), CreateTime: new(seconds(d.Created))}
	return &hms.GetCatalogResponse{Catalog: described}, nil
}

// CreateCatalog makes a database.
func (h *Handler) CreateCatalog(ctx context.Context, request *hms.CreateCatalogRequest) (err error) {
	defer creating.raise(&err)
	sent := valueOf(valueOf(request).Catalog)
	s, err := h.enterCatalog(ctx, "")
	if err != nil {
		return err
	}
	if err := s.checkName(sent.Name); err != nil {
		return err
	}
	d := &catalog.Database{Name: databaseOf(sent.Name), Location: sent.LocationUri, Meta: catalog.Meta{Comment: valueOf(sent.Description)}}
	if err := s.CheckLocation(ctx, s.state, catalog.Name{}, d.Location); err != nil {
		return err
	}
	if err := s.CreateDatabase(ctx, d); err != nil {
		return reworded(err, types.DuplicateDatabase, "Catalog %s already exists", sent.Name)
	}
	return s.makeFolder(d.Location)
}

// AlterCatalog changes a database's comment and location.
func (h *Handler) AlterCatalog(ctx context.Context, request *hms.AlterCatalogRequest) (err error) {
	defer dropping.raise(&err)
	if request == nil || request.NewCat_ == nil || request.Name == "" {
		return lacks("catalog")
	}
	s, err := h.enterCatalog(ctx, request.Name)
	if err != nil {
		return err
	}
	sent := request.NewCat_
	if !strings.EqualFold(sent.Name, request.Name) {
		return invalid("a catalog cannot be renamed through the metastore")
	}
	if err := s.CheckLocation(ctx, s.state, catalog.Name{}, sent.LocationUri); err != nil {
		return err
	}
	return h.editor.AlterDatabase(ctx, s.Database, func(d *catalog.Database) error {
		if d.Comment = valueOf(sent.Description); sent.LocationUri != s.databaseHome(d) {
			d.Location = sent.LocationUri
		}
		return nil
	})
}

// DropCatalog drops a database that is empty.
func (h *Handler) DropCatalog(ctx context.Context, request *hms.DropCatalogRequest) (err error) {
	defer dropping.raise(&err)
	name := valueOf(request).Name
	if databaseOf(name) == catalog.DefaultDatabase {
		return types.Errorf(types.FeatureNotSupported, "Can not drop %s catalog", name)
	}
	err = h.editor.DropDatabase(ctx, databaseOf(name), define.DropDatabaseOptions{OnlyEmpty: true})
	return reworded(err, types.InvalidCatalogName, "No catalog %s", name)
}
