package server

import (
	"cmp"
	"fmt"

	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/upkeep/profile"
)

// startProfiler gives services a Profiler, which must be closed. The scope is the UUID of their database.
func (cfg Config) startProfiler(services *session.Services, places *places, scope string) (err error) {
	own := profile.Config{
		Catalog: services.Catalog, Lake: services.Lake, Database: services.Database, Scope: scope,
		LogInterval: cmp.Or(cfg.AccessLogInterval, profile.DefaultLogInterval), Idle: cfg.idle,
	}
	if cfg.AccessLogs != "" {
		if own.Logs, err = places.openBucket(cfg.AccessLogs); err != nil {
			return fmt.Errorf("cannot read the access logs: %w", err)
		}
	}
	services.Profiler = profile.Start(own)
	return nil
}
