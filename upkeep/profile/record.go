package profile

import (
	"context"
	"errors"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/planner/plan"
)

// These bound the memory. A weight counts pointers to files, and readWeight for the rest of a read.
const (
	readWeight = 256
	// fileWeight is for each file of a snapshot that a read keeps in memory, up to tableWeight.
	fileWeight, tableWeight = 8, fullWeight / 16
	// At fullWeight what is pending is flushed early. Past maxWeight, which only a stalled catalog leads to, reads are dropped.
	fullWeight = 1 << 20
	maxWeight  = 1 << 23
	// maxUnsaved is how many tallies are kept while the catalog fails.
	maxUnsaved = 1 << 18
)

// read is some queries' use of one table.
type read struct {
	state *catalog.State
	table *lake.Snapshot
	// files are those that were read. One may come more than once.
	files [][]*lake.File
	count int64
	last  time.Time
}

// pending is what queries have left to be settled.
type pending struct {
	reads []*read
	// lookups finds the read of each plan that has run.
	lookups map[*plan.Lookup]*read
	// tables are those that the reads keep in memory.
	tables  map[*lake.Snapshot]bool
	weight  int
	dropped bool
}

func newPending() pending {
	return pending{lookups: map[*plan.Lookup]*read{}, tables: map[*lake.Snapshot]bool{}}
}

// LookedUp counts a run of a lookup. Of the table's own files, it reads only those that its index lacks.
func (p *Profiler) LookedUp(state *catalog.State, l *plan.Lookup, at time.Time) {
	p.recording.Lock()
	defer p.recording.Unlock()
	if r := p.pending.lookups[l]; r != nil {
		r.count, r.last = r.count+1, at
	} else if r = (&read{state, l.Scan.Table, [][]*lake.File{l.Drift.Appended}, 1, at}); p.admit(r) {
		p.pending.lookups[l] = r
	}
}

// Scanned counts a run of a plan: once for each table, however often the query names it.
func (p *Profiler) Scanned(state *catalog.State, ran *plan.Plan, at time.Time) {
	reads := map[*lake.Snapshot]*read{}
	for scan, access := range ran.Access {
		r := reads[scan.Table]
		if r == nil {
			r = &read{state: state, table: scan.Table, count: 1, last: at}
			reads[scan.Table] = r
		}
		if !access.Counted {
			r.files = append(r.files, access.SourceFiles())
		}
	}
	p.recording.Lock()
	defer p.recording.Unlock()
	for _, r := range reads {
		p.admit(r)
	}
}

// admit is for the holder of recording.
func (p *Profiler) admit(r *read) bool {
	if p.pending.weight > maxWeight {
		p.pending.dropped = true
		return false
	}
	p.pending.reads, p.pending.weight = append(p.pending.reads, r), p.pending.weight+readWeight
	if !p.pending.tables[r.table] {
		p.pending.tables[r.table] = true
		p.pending.weight += min(fileWeight*len(r.table.Files), tableWeight)
	}
	for _, files := range r.files {
		p.pending.weight += len(files)
	}
	if p.pending.weight > fullWeight {
		select {
		case p.full <- struct{}{}:
		default:
		}
	}
	return true
}

// flush brings the catalog up to date. If reads were lost, it moves the time since when they are known.
func (p *Profiler) flush(ctx context.Context) error {
	select {
	case p.saving <- struct{}{}:
		defer func() { <-p.saving }()
	case <-ctx.Done():
		return ctx.Err()
	}
	if p.settle(); len(p.unsaved) == 0 && p.gap.IsZero() {
		return nil
	}
	err := p.save(ctx)
	if err != nil && size(p.unsaved) > maxUnsaved {
		p.unsaved, p.gap = catalog.Tallies{}, time.Now()
		return errors.Join(err, errors.New("too many were waiting, and have been dropped"))
	}
	return err
}

func (p *Profiler) save(ctx context.Context) error {
	if _, err := p.since(ctx); err != nil {
		return err
	}
	if !p.gap.IsZero() {
		if err := p.cfg.Catalog.NoteGap(ctx, p.cfg.Scope, p.gap); err != nil {
			return err
		}
		p.gap = time.Time{}
	}
	if err := p.cfg.Catalog.AddReads(ctx, p.unsaved); err != nil {
		return err
	}
	p.unsaved = catalog.Tallies{}
	return nil
}

func size(all catalog.Tallies) (n int) {
	for _, tallies := range all {
		n += len(tallies)
	}
	return n
}

// settle turns files into partitions. It is for the holder of saving.
func (p *Profiler) settle() {
	p.recording.Lock()
	taken := p.pending
	p.pending = newPending()
	p.recording.Unlock()
	if taken.dropped {
		p.gap = time.Now()
	}
	partOf, parts := map[*lake.File]int64{}, map[int64]bool{}
	for _, r := range taken.reads {
		clear(parts)
		for _, files := range r.files {
			for _, f := range files {
				part, known := partOf[f]
				if !known {
					part = hash(catalog.PartitionOf(r.table, f))
					partOf[f] = part
				}
				parts[part] = true
			}
		}
		tally := catalog.Tally{Reads: r.count, Last: r.last.UnixMicro()}
		if len(parts) > 0 {
			tally.FileReads, tally.LastFile = tally.Reads, tally.Last
		}
		parts[wholeTable] = true
		subject := p.subjectOf(r.state, r.table)
		for part := range parts {
			p.unsaved.Add(subject, catalog.Slot{Part: part, Hour: catalog.HourOf(r.last)}, tally)
		}
	}
}
