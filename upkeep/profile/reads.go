package profile

import (
	"context"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
)

// Reads are those of one table.
type Reads struct {
	// Since is from when on all reads through Dowser have been counted. The table may be younger.
	Since  time.Time
	byPart map[int64][]catalog.Tally
}

// Use is how a table or a partition has been read.
type Use struct {
	// FileReads needed the table's own files, and are the only ones that a partition has. An index or the footers answered the rest.
	// ExternalReads are those FileReads that access logs tell of.
	Reads, FileReads, ExternalReads int64
	// Last and LastFile are the latest of Reads and of FileReads, however long ago. Zero is never.
	Last, LastFile time.Time
}

// Reads returns all that this server has counted of a table, with what others have saved.
func (p *Profiler) Reads(ctx context.Context, table *lake.Snapshot) (*Reads, error) {
	if err := p.flush(ctx); err != nil {
		return nil, err
	}
	since, err := p.since(ctx)
	if err != nil {
		return nil, err
	}
	byPart, err := p.cfg.Catalog.Reads(ctx, p.subjectOf(p.cfg.Catalog.Known(), table).ID)
	if err != nil {
		return nil, err
	}
	return &Reads{since, byPart}, nil
}

// Of counts the reads of a partition from some time on. The empty name stands for the table.
// It misses none, but may add those of the hour before: or of the day, from two days back, or all, from KeptDays.
func (r *Reads) Of(partition string, from time.Time) Use {
	var sum catalog.Tally
	for _, t := range r.byPart[hash(partition)] {
		if instant(t.Last).Before(from) {
			t = catalog.Tally{Last: t.Last, LastFile: t.LastFile}
		}
		sum = sum.Plus(t)
	}
	return Use{sum.Reads, sum.FileReads, sum.ExternalReads, instant(sum.Last), instant(sum.LastFile)}
}

func instant(micros int64) time.Time {
	if micros == 0 {
		return time.Time{}
	}
	return time.UnixMicro(micros)
}
