package iceberg

import "github.com/dowser/dowser/lake/format"

// tally counts by sequence numbers. Version 1 has none, so there it counts the snapshots that are left by their times.
func (c choice) tally() format.Tally {
	t := format.Tally{Table: c.meta.UUID, Counted: true}
	switch {
	case c.snapshot == nil:
	case c.meta.FormatVersion > 1:
		t.Mark = c.snapshot.Sequence
	default:
		t.Mark = c.snapshot.Time
		for _, s := range c.meta.Snapshots {
			t.Marks = append(t.Marks, s.Time)
		}
	}
	return t
}
