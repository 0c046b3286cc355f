// Package profile knows how large each table and partition is, how it has grown, and how often it is read.
//
//	query ─Scanned, LookedUp─▶ pending ─settle─▶ unsaved ─flush─▶ catalog ─▶ Reads
//	S3's access logs ─────────────────────────────────────────────▶ │
//	storage ─list─▶ Measure ─▶ growth by day ─────────────────────▶ │
//
// Only Scanned and LookedUp are on a query's path, and all they do is note what the plan
// holds already. The catalog has the sums of all servers, under hashes of the names.
package profile

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"sync"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
)

const (
	day = 24 * time.Hour
	// KeptDays is how far back reads can be counted. The time of the last one is kept for longer.
	KeptDays = 90
	// growthDays is how far back growth is kept, and how long a table that has gone is remembered.
	growthDays = 400
	// flushInterval is how much a crash may lose, and how far other servers' counts may lag.
	flushInterval = 30 * time.Second
	// lastFlushLimit is how long a shutdown waits for the catalog.
	lastFlushLimit = 5 * time.Second
	// tendInterval is how often a server looks for tables that were last measured a day ago.
	tendInterval = time.Hour
	// DefaultLogInterval is that of Config.LogInterval.
	DefaultLogInterval = 15 * time.Minute
)

// Config says what to profile.
type Config struct {
	Catalog *catalog.Store
	Lake    *lake.Lake
	// Database is the name of the lake's, and Scope is what stands for it through renames.
	Database, Scope string
	// Logs, if not nil, holds S3 server access logs, which are read every LogInterval.
	Logs        lake.Store
	LogInterval time.Duration
	// Idle turns off all background work but the saving of reads.
	Idle bool
}

// Profiler keeps the profiles of one database. It is safe for concurrent use.
type Profiler struct {
	cfg     Config
	started time.Time

	recording sync.Mutex
	pending   pending
	// full wakes whoever settles.
	full chan struct{}

	// saving is a lock, which is taken before recording and guards unsaved and gap.
	saving  chan struct{}
	unsaved catalog.Tallies
	// gap is when reads were last dropped, until the catalog has been told.
	gap time.Time

	stop    context.CancelFunc
	workers sync.WaitGroup
}

// Start begins to count.
func Start(cfg Config) *Profiler {
	ctx, stop := context.WithCancel(context.Background())
	p := &Profiler{
		cfg: cfg, started: time.Now(), pending: newPending(), unsaved: catalog.Tallies{},
		full: make(chan struct{}, 1), saving: make(chan struct{}, 1), stop: stop,
	}
	p.workers.Go(func() { repeat(ctx, flushInterval, p.full, "reads are not being saved", p.flush) })
	if cfg.Idle {
		return p
	}
	p.workers.Go(func() {
		_, _ = p.since(ctx) // Every flush tries again, and reports a failure.
		repeat(ctx, tendInterval, nil, "profiles are not being kept up", p.tend)
	})
	if cfg.Logs != nil {
		p.workers.Go(func() {
			atOnce := make(chan struct{}, 1)
			atOnce <- struct{}{}
			repeat(ctx, cfg.LogInterval, atOnce, "access logs are not being counted", p.countLogs)
		})
	}
	return p
}

// Close saves what has been counted.
func (p *Profiler) Close() {
	p.stop()
	p.workers.Wait()
	ctx, cancel := context.WithTimeout(context.Background(), lastFlushLimit)
	defer cancel()
	if err := p.flush(ctx); err != nil {
		slog.Warn("the latest reads were not saved", "error", err)
	}
}

// SeesOtherEngines reports whether access logs add the reads that do not pass through Dowser.
func (p *Profiler) SeesOtherEngines() bool { return p.cfg.Logs != nil }

// repeat does work at an interval and when woken, until ctx ends. It reports each new failure once.
func repeat(ctx context.Context, interval time.Duration, wake <-chan struct{}, complaint string, work func(context.Context) error) {
	ticker := time.NewTicker(interval)
	defer ticker.Stop()
	for reported := ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		case <-wake:
		}
		if err := work(ctx); err == nil {
			reported = ""
		} else if ctx.Err() == nil && err.Error() != reported {
			reported = err.Error()
			slog.Warn(complaint, "error", err)
		}
	}
}

func (p *Profiler) since(ctx context.Context) (time.Time, error) {
	return p.cfg.Catalog.CountingSince(ctx, p.cfg.Scope, p.started)
}

// tend trims and measures each table that has a profile once a day, on one of the servers.
func (p *Profiler) tend(ctx context.Context) error {
	now := time.Now()
	failures := p.cfg.Catalog.ForgetProfiles(ctx, now.Add(-growthDays*day))
	keep := catalog.Horizons{Hourly: now.Add(-2 * day), Daily: now.Add(-(KeptDays + 1) * day), Growth: now.Add(-growthDays * day)}
	for {
		subject, found, err := p.cfg.Catalog.Untended(ctx, p.cfg.Scope, now.Add(-day+tendInterval))
		if !found || err != nil {
			return errors.Join(failures, err)
		}
		// A table that has gone needs no measuring, and dowser.problems tells of one that cannot be read.
		if table, unreadable := p.cfg.Lake.Snapshot(ctx, lake.TableName(subject.Name)); unreadable == nil {
			_, err = p.Measure(ctx, table)
		}
		failures = errors.Join(failures, err, p.cfg.Catalog.TrimProfile(ctx, subject.ID, keep))
	}
}

// subjectOf identifies a table by its files, or by its record if that lists them. Either outlasts a rename.
func (p *Profiler) subjectOf(state *catalog.State, table *lake.Snapshot) catalog.Subject {
	name, identity := catalog.Name(table.Table), table.Format+":"+table.Location
	if record := state.Table(p.cfg.Database, name); record != nil && table.Registered() {
		identity = strconv.FormatInt(record.ID, 10)
	}
	return catalog.Subject{ID: hash(p.cfg.Scope + "/" + identity), Scope: p.cfg.Scope, Name: name}
}

// wholeTable is the part that stands for all of a table.
const wholeTable = 0

// hash is part of the catalog's format. That of the empty name is wholeTable.
func hash(name string) int64 {
	if name == "" {
		return wholeTable
	}
	return int64(xxh3.HashString(name))
}
