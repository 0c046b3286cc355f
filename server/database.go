package server

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/uuid"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/upkeep/workload"
)

// closers undo some steps, and are in their order.
type closers []func() error

func (c *closers) add(closer func()) { *c = append(*c, func() error { closer(); return nil }) }

func (c *closers) close() (err error) {
	for _, closer := range slices.Backward(*c) {
		err = errors.Join(err, closer())
	}
	*c = nil
	return err
}

// otherDatabases returns the means to open the databases beside home, whose indexes lie in a place.
func (cfg Config) otherDatabases(home *session.Services, places *places, indexes indexPlace) session.OpenDatabase {
	return func(ctx context.Context, d *catalog.Database) (*session.Services, func(bool) error, error) {
		if err := uuid.Validate(d.UUID); err != nil {
			return nil, nil, err
		}
		folder := index.DatabaseFolder(d.UUID)
		own, err := places.openIndexes(indexes.Path(folder), "")
		if err != nil {
			return nil, nil, err
		}
		state := ""
		if cfg.State != "" {
			state = filepath.Join(cfg.State, "databases", d.UUID)
			if err := os.MkdirAll(state, 0o700); err != nil {
				return nil, nil, err
			}
		}
		services := home.Beside(d.Name)
		steps := closers{services.Lake.Close}
		if err := services.FollowCatalog(ctx); err != nil {
			return nil, nil, errors.Join(err, steps.close())
		}
		if err := cfg.startProfiler(services, places, d.UUID); err != nil {
			return nil, nil, errors.Join(err, steps.close())
		}
		steps.add(services.Profiler.Close)
		steps = append(steps, cfg.startUpkeep(services, own))
		steps.add(services.Jobs.Close)
		steps.add(services.Service.Close)
		services.Lookup, services.Workload = home.Lookup.Beside(services.Indexes), workload.Open(state)
		steps.add(services.Lookup.Close)
		steps.add(services.Workload.Close)
		return services, func(dropped bool) error {
			if err := steps.close(); !dropped {
				return err
			}
			return errors.Join(indexes.DeleteFolder(context.Background(), folder), os.RemoveAll(state))
		}, nil
	}
}
