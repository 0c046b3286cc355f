package catalog

import (
	"context"
	"database/sql"
	"maps"
	"slices"
)

// Slot is a part of a subject in an hour. Once it is trimmed, it is the day that begins then or, for hour 0, all that is older.
type Slot struct{ Part, Hour int64 }

// Tally counts the reads in a Slot.
type Tally struct {
	// FileReads, which needed the table's own files, and ExternalReads, by other engines, are among Reads.
	Reads, FileReads, ExternalReads int64
	// Last and LastFile are in microseconds from 1970, and zero for never.
	Last, LastFile int64
}

// Plus returns the sum of two.
func (t Tally) Plus(o Tally) Tally {
	return Tally{t.Reads + o.Reads, t.FileReads + o.FileReads, t.ExternalReads + o.ExternalReads, max(t.Last, o.Last), max(t.LastFile, o.LastFile)}
}

// Tallies are reads that have yet to be stored.
type Tallies map[Subject]map[Slot]Tally

// Add counts more reads.
func (all Tallies) Add(subject Subject, slot Slot, t Tally) {
	if all[subject] == nil {
		all[subject] = map[Slot]Tally{}
	}
	all[subject][slot] = all[subject][slot].Plus(t)
}

var addReads = ` ON CONFLICT (subject, part, hour) DO UPDATE SET reads = profile_reads.reads + excluded.reads,
	file_reads = profile_reads.file_reads + excluded.file_reads, external_reads = profile_reads.external_reads + excluded.external_reads, ` +
	keepGreater("profile_reads", "last_read") + ", " + keepGreater("profile_reads", "last_file_read")

// AddReads adds all of some tallies to those that are stored, or none.
func (s *Store) AddReads(ctx context.Context, all Tallies) error {
	return s.transact(ctx, all.store)
}

func (all Tallies) store(tx *sql.Tx) error {
	for subject, tallies := range all {
		if err := touch(tx, subject); err != nil {
			return err
		}
		for batch := range slices.Chunk(slices.Collect(maps.Keys(tallies)), batchSize) {
			args := []any{subject.ID}
			for _, slot := range batch {
				t := tallies[slot]
				args = append(args, slot.Part, slot.Hour, t.Reads, t.FileReads, t.ExternalReads, t.Last, t.LastFile)
			}
			if _, err := tx.Exec("INSERT INTO profile_reads VALUES "+placeholders("($1, ?, ?, ?, ?, ?, ?, ?)", len(batch))+addReads, args...); err != nil {
				return err
			}
		}
	}
	return nil
}

// Reads returns the tallies of each part of a subject, one for each Slot.
func (s *Store) Reads(ctx context.Context, subject int64) (map[int64][]Tally, error) {
	byPart := map[int64][]Tally{}
	var part int64
	var t Tally
	return byPart, s.read(ctx, func(tx *sql.Tx) error {
		return eachRow(tx, "SELECT part, reads, file_reads, external_reads, last_read, last_file_read FROM profile_reads WHERE subject = $1", []any{subject},
			[]any{&part, &t.Reads, &t.FileReads, &t.ExternalReads, &t.Last, &t.LastFile}, func() error { byPart[part] = append(byPart[part], t); return nil })
	})
}

// AccessLog is an object of an access log, whose reads are counted once.
type AccessLog struct {
	// Source stands for the folder of logs and the scope that they are counted in, and ID for the object.
	Source, ID int64
	// Path and Problem are set if some of it could not be understood.
	Path, Problem string
}

// AddAccessLog is AddReads, unless the object has been added before.
func (s *Store) AddAccessLog(ctx context.Context, log AccessLog, all Tallies) error {
	return s.transact(ctx, func(tx *sql.Tx) error {
		result, err := tx.Exec("INSERT INTO access_logs VALUES ($1, $2, $3, $4) ON CONFLICT DO NOTHING", log.Source, log.ID, log.Path, log.Problem)
		if err != nil {
			return err
		}
		if added, err := result.RowsAffected(); err != nil || added == 0 {
			return err
		}
		return all.store(tx)
	})
}

// AccessLogs returns the objects of a source that have been added, by ID.
func (s *Store) AccessLogs(ctx context.Context, source int64) (map[int64]AccessLog, error) {
	logs, log := map[int64]AccessLog{}, AccessLog{Source: source}
	return logs, s.read(ctx, func(tx *sql.Tx) error {
		return eachRow(tx, "SELECT id, path, problem FROM access_logs WHERE source = $1", []any{source},
			[]any{&log.ID, &log.Path, &log.Problem}, func() error { logs[log.ID] = log; return nil })
	})
}

// ForgetAccessLogs forgets objects that have been deleted.
func (s *Store) ForgetAccessLogs(ctx context.Context, source int64, ids []int64) error {
	for batch := range slices.Chunk(ids, batchSize) {
		args := []any{source}
		for _, id := range batch {
			args = append(args, id)
		}
		statement := "DELETE FROM access_logs WHERE source = $1 AND id IN (" + placeholders("?", len(batch)) + ")"
		if err := s.transact(ctx, func(tx *sql.Tx) error { return execEach(tx, []string{statement}, args...) }); err != nil {
			return err
		}
	}
	return nil
}
