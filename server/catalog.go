package server

import (
	"context"
	"errors"
	"log/slog"

	"github.com/dowser/dowser/catalog"
)

// openCatalog only warns of a catalog that last served another place, because lakes move and mounts differ.
func (cfg Config) openCatalog(ctx context.Context, root string) (store *catalog.Store, err error) {
	if cfg.Catalog != "" {
		store, err = catalog.OpenPostgres(ctx, cfg.Catalog)
	} else {
		store, err = catalog.Open(ctx, cfg.State)
	}
	if err != nil {
		return nil, err
	}
	former, err := store.Serve(ctx, root)
	if err != nil {
		return nil, errors.Join(err, store.Close())
	}
	if former != "" {
		slog.Warn("this catalog last served a lake in another place; unless the lake has moved, give each lake a catalog of its own",
			"before", former, "now", root)
	}
	return store, nil
}
