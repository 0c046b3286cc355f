package catalog

import (
	"context"
	"database/sql"
	"slices"
	"time"
)

// Growth is by how much a part of a subject grew on a day. Its size is the sum over all days.
type Growth struct {
	Part int64
	// Day is as DayOf counts. Day 0 stands for all that have been trimmed.
	Day          int64
	Bytes, Files int64
}

const addSizes = ` ON CONFLICT (subject, part, day) DO UPDATE SET bytes = profile_sizes.bytes + excluded.bytes, files = profile_sizes.files + excluded.files`

// Measure adds what a listing that began at some time has found, unless a later one is in. It returns all of the subject's growth.
// changes is given what is known, and when that was measured, which is 1970 if it never was. It returns a part's day at most once.
func (s *Store) Measure(ctx context.Context, subject Subject, began time.Time, changes func(known []Growth, measured time.Time) []Growth) (all []Growth, _ error) {
	err := s.transact(ctx, func(tx *sql.Tx) error {
		if err := touch(tx, subject); err != nil {
			return err
		}
		var measured int64
		if err := tx.QueryRow("SELECT measured FROM profiles WHERE subject = $1", subject.ID).Scan(&measured); err != nil {
			return err
		}
		var g Growth
		err := eachRow(tx, "SELECT part, day, bytes, files FROM profile_sizes WHERE subject = $1", []any{subject.ID},
			[]any{&g.Part, &g.Day, &g.Bytes, &g.Files}, func() error { all = append(all, g); return nil })
		if err != nil || measured > began.UnixMicro() {
			return err
		}
		for batch := range slices.Chunk(changes(all, time.UnixMicro(measured)), batchSize) {
			args := []any{subject.ID}
			for _, g := range batch {
				all, args = append(all, g), append(args, g.Part, g.Day, g.Bytes, g.Files)
			}
			if _, err := tx.Exec("INSERT INTO profile_sizes VALUES "+placeholders("($1, ?, ?, ?, ?)", len(batch))+addSizes, args...); err != nil {
				return err
			}
		}
		_, err = tx.Exec("UPDATE profiles SET measured = $1 WHERE subject = $2", began.UnixMicro(), subject.ID)
		return err
	})
	return all, err
}
