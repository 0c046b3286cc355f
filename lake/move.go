package lake

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/types"
)

// movers is how many objects are moved or restored at once.
const movers = 8

func errNoClasses(address string) error {
	return types.Errorf(types.FeatureNotSupported, "%q lies in a store without storage classes", address)
}

// Move puts some readable files into a class, and returns those that it moved. One that has been
// written or removed since it was listed is left alone. Each keeps its Identity, its Written and its Held.
//
// The moves are recorded before they are made, so it may be killed at any point.
func (s *Snapshot) Move(ctx context.Context, files []StoredFile, to Class) (moved []StoredFile, _ error) {
	all := files
	if files = distinct(files); to >= Archive {
		if err := s.keepFooters(ctx, files); err != nil {
			return nil, err
		}
	}
	r, tokens := s.records(), make([]string, len(files))
	err := s.recordMoves(ctx, files, func(i int, m *move) {
		// The token of a killed job is kept, since its copy may still land.
		if m.Token == "" {
			m.Token = rand.Text()
		}
		tokens[i] = m.Token
	})
	if err != nil {
		return nil, err
	}
	defer s.doubtStorage()
	copies := make([]Object, len(files))
	err = r.each(ctx, files, func(i int, bucket Tiered, o Object) (err error) {
		copies[i], err = bucket.Move(ctx, o, to, tokens[i])
		return err
	})
	landed := map[string]Object{}
	for i, f := range files {
		landed[f.object.Key] = copies[i]
	}
	for _, f := range all {
		if o := landed[f.object.Key]; o.Key != "" {
			f.object.Stamp, f.Storage, f.unrecorded = o.Stamp, o.Storage, true
			moved = append(moved, f)
		}
	}
	return moved, errors.Join(err, s.Settle(ctx, moved))
}

// Settle records the ETags of files whose move has landed. From then on no other object can pass for one of them.
func (s *Snapshot) Settle(ctx context.Context, files []StoredFile) error {
	landed := slices.DeleteFunc(distinct(files), func(f StoredFile) bool { return !f.unrecorded })
	return s.recordMoves(ctx, landed, func(_ int, m *move) { m.Token = "" })
}

// Hold keeps rules from moving some files until a time, if that is later than their Held.
func (s *Snapshot) Hold(ctx context.Context, files []StoredFile, until time.Time) error {
	return s.recordMoves(ctx, distinct(files), func(_ int, m *move) {
		if until = until.Truncate(time.Second).UTC(); until.After(m.Held) {
			m.Held = until
		}
	})
}

// Restore asks for readable copies of some archived files.
func (s *Snapshot) Restore(ctx context.Context, files []StoredFile, how Retrieval) error {
	defer s.doubtStorage()
	return s.records().each(ctx, distinct(files), func(_ int, bucket Tiered, o Object) error { return bucket.Restore(ctx, o, how) })
}

// Inspect fills in the Storage that a listing does not tell: that of files which the store moves itself, and of restores on some stores.
func (s *Snapshot) Inspect(ctx context.Context, files []StoredFile) error {
	var unsure []StoredFile
	var places []int
	for i, f := range files {
		if f.Storage.Automatic || f.Storage.Archived() && !f.Storage.Restoring {
			unsure, places = append(unsure, f), append(places, i)
		}
	}
	return s.records().each(ctx, unsure, func(i int, bucket Tiered, o Object) error {
		now, err := bucket.Stat(ctx, o.Key)
		if err == nil && now.Stamp == o.Stamp {
			files[places[i]].Storage = now.Storage
		}
		return err
	})
}

// Versioned reports whether the bucket of a file keeps the object that a move replaces.
func (s *Snapshot) Versioned(ctx context.Context, f StoredFile) (bool, error) {
	bucket, _, err := s.records().tiered(f.object.Key)
	if err != nil {
		return false, err
	}
	return bucket.Versioned(ctx)
}

// distinct leaves one of the files that several partitions share.
func distinct(files []StoredFile) []StoredFile {
	seen := make(map[string]bool, len(files))
	return slices.DeleteFunc(slices.Clone(files), func(f StoredFile) bool {
		again := seen[f.object.Key]
		seen[f.object.Key] = true
		return again
	})
}

// each works on the files' objects, and passes over those that have gone. After a failure it begins no more, but lets the others end.
func (r *records) each(ctx context.Context, files []StoredFile, work func(i int, bucket Tiered, o Object) error) error {
	workers, going := errgroup.WithContext(ctx)
	workers.SetLimit(movers)
	for i, f := range files {
		workers.Go(func() error {
			if err := going.Err(); err != nil {
				return err
			}
			bucket, key, err := r.tiered(f.object.Key)
			if err != nil {
				return err
			}
			f.object.Key, f.object.Storage = key, f.Storage
			if err := work(i, bucket, f.object); !errors.Is(err, fs.ErrNotExist) {
				return err
			}
			return nil
		})
	}
	return workers.Wait()
}

// recordMoves has the ledger say of each file what is known of it, with a change.
func (s *Snapshot) recordMoves(ctx context.Context, files []StoredFile, change func(i int, m *move)) error {
	if len(files) == 0 {
		return nil
	}
	r := s.records()
	return r.moves.amend(ctx, func(recorded map[string]move) (amendment[move], error) {
		put := map[string]move{}
		for i, f := range files {
			name := r.nameOf(f.object.Key)
			old, m := recorded[name], move{Size: f.object.Size, Origin: f.origin, ETag: f.object.Stamp, Written: f.Written}
			if old.Origin == m.Origin && old.Size == m.Size {
				// If another has moved the file since it was listed, that record must stand.
				if m = old; f.unrecorded && old.Token != "" {
					m.ETag = f.object.Stamp
				}
			}
			if change(i, &m); m.ETag != old.ETag || m.Origin != old.Origin || m.Token != old.Token || !m.Held.Equal(old.Held) {
				put[name] = m
			}
		}
		return amendment[move]{put: put}, nil
	})
}
