package compact

import (
	"context"
	"encoding/binary"
	"errors"
	"path"
	"slices"

	"github.com/google/uuid"
	"github.com/parquet-go/parquet-go"
	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

const (
	// mergedPrefix starts the name of a merged file, so that one which a killed job left can be told from another writer's.
	mergedPrefix = "part-dowser-"
	// parallelOpens bounds the files that are opened at once.
	parallelOpens = 8
)

// fingerprint sums up a sequence of rows: every value's bits, with its place in a nested column.
type fingerprint struct {
	hash   xxh3.Hasher
	rows   int64
	buffer []byte
}

func (f *fingerprint) add(rows []parquet.Row) {
	f.rows += int64(len(rows))
	b := f.buffer[:0]
	for _, row := range rows {
		for _, v := range row {
			start := len(b)
			b = v.AppendBytes(append(b, byte(v.RepetitionLevel()), byte(v.DefinitionLevel())))
			b = binary.LittleEndian.AppendUint32(b, uint32(len(b)-start))
		}
	}
	_, _ = f.hash.Write(b) // It cannot fail.
	f.buffer = b
}

// merger copies the rows of a group's files, in order.
type merger struct {
	group  group
	file   lake.Writer
	out    *output
	copied fingerprint
	kept   []parquet.Row
}

// merge writes the rows of a group as a new file, and reads that back. If no row is left it writes nothing.
func merge(ctx context.Context, door *lake.Door, g group) (written *format.Written, err error) {
	if g.rows == 0 {
		return nil, nil
	}
	name := path.Join(g.files[0].Folder, mergedPrefix+g.files[0].Mark+uuid.NewString()+".parquet")
	m := &merger{group: g}
	if m.file, err = door.Create(ctx, name); err != nil {
		return nil, err
	}
	defer m.file.Abort()
	for files := range slices.Chunk(g.files, parallelOpens) {
		if err := m.copyFiles(ctx, door, files); err != nil {
			return nil, err
		}
	}
	if written, err = m.out.finish(); err != nil {
		return nil, err
	}
	written.Path = name
	if err = m.file.Commit(); err == nil {
		err = m.readBack(ctx, door, written)
	}
	if err != nil {
		return nil, errors.Join(err, door.Delete(context.WithoutCancel(ctx), name))
	}
	return written, nil
}

func (m *merger) copyFiles(ctx context.Context, folder format.Folder, files []format.Candidate) error {
	sources, errs := make([]*source, len(files)), make([]error, len(files))
	var openers errgroup.Group
	for i, f := range files {
		openers.Go(func() error {
			errs[i] = types.Guard(func() (err error) {
				sources[i], err = openSource(ctx, folder, f.Path, f.Size, true)
				return err
			})
			return nil
		})
	}
	_ = openers.Wait() // The errors are in errs.
	for i, s := range sources {
		if errs[i] == nil {
			defer s.close()
		}
	}
	for i, f := range files {
		if errs[i] == nil {
			errs[i] = m.copyFile(ctx, f, sources[i])
		}
		if errs[i] != nil {
			return inFile(f.Path, errs[i])
		}
	}
	return nil
}

func (m *merger) copyFile(ctx context.Context, f format.Candidate, s *source) error {
	if now, err := s.shape(); err != nil || now != m.group.shape {
		return damaged("it has been written again")
	}
	if m.out == nil {
		m.out = newOutput(m.file, s)
	}
	return s.eachBatch(ctx, func(first int64, rows []parquet.Row) error {
		m.kept = m.kept[:0]
		for i, row := range rows {
			if f.Deleted == nil || !f.Deleted.Contains(uint64(first)+uint64(i)) {
				m.kept = append(m.kept, row)
			}
		}
		m.copied.add(m.kept)
		return m.out.write(m.kept)
	})
}

// readBack checks that storage now has just the rows that were copied, and that those are as many as the table had.
func (m *merger) readBack(ctx context.Context, folder format.Folder, written *format.Written) error {
	s, err := openSource(ctx, folder, written.Path, written.Size, true)
	if err != nil {
		return inFile(written.Path, err)
	}
	defer s.close()
	var found fingerprint
	err = s.eachBatch(ctx, func(_ int64, rows []parquet.Row) error {
		found.add(rows)
		return nil
	})
	if err != nil {
		return inFile(written.Path, err)
	}
	if found.rows != m.group.rows || written.Rows != m.group.rows {
		return damaged("the merged file has %d rows instead of %d, so it was not committed", found.rows, m.group.rows)
	}
	if now, err := s.shape(); err != nil || now != m.group.shape || found.hash.Sum128() != m.copied.hash.Sum128() {
		return damaged("the merged file does not read back as it was written, so it was not committed")
	}
	return nil
}
