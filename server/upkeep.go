package server

import (
	"cmp"
	"time"

	"golang.org/x/sys/unix"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/upkeep/build"
	"github.com/dowser/dowser/upkeep/jobs"
)

// The defaults of Config's durations.
const (
	DefaultRetention = time.Hour
	DefaultLease     = index.DefaultLease
	DefaultSettle    = 10 * time.Second
)

// startUpkeep gives services the indexes in a folder, and starts background work on them.
// The closer stops watching the folder.
func (cfg Config) startUpkeep(services *session.Services, folder string) (closer func() error) {
	disk := lake.NewDisk(folder)
	watch := disk.Watch()
	store, options := lake.Store(disk), index.Options{Lease: cfg.Lease, Watch: watch}
	if cfg.WrapStore != nil {
		store, options.Watch = cfg.WrapStore(disk), nil // Its answers may change though the disk does not.
	}
	services.Retention = cmp.Or(cfg.Retention, DefaultRetention)
	options.Cache = services.Lake.Cache()
	services.Indexes = index.OpenWith(store, options)
	services.Builder = build.New(services.Indexes, services.Engine)
	services.Jobs = jobs.Start(jobs.Config{
		Lake: services.Lake, Indexes: services.Indexes, Builder: services.Builder,
		Settle: cmp.Or(cfg.Settle, DefaultSettle), Retention: services.Retention, Busy: services.Queue.Busy,
		Writable: func() bool { return unix.Access(folder, unix.W_OK) == nil },
	})
	return watch.Close
}
