package delta

import (
	"context"
	"fmt"
	"hash/fnv"
	"maps"
	"slices"
	"strconv"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// describe turns a state into a version. Only the files that are new to its schema cost anything.
func (r *reader) describe(ctx context.Context, log *listing, s *state) (*format.Version, error) {
	if err := s.gate(); err != nil {
		return nil, err
	}
	current, err := schemaOf(s)
	if err != nil {
		return nil, err
	}
	s.schema = current
	committed, err := r.commitTime(ctx, log, s, s.version)
	if err != nil {
		return nil, err
	}
	names := slices.Sorted(maps.Keys(s.files))
	fresh := slices.DeleteFunc(slices.Clone(names), func(name string) bool { return s.files[name].describedBy == current })
	err = inParallel(ctx, len(fresh), func(i int) error {
		add := s.files[fresh[i]]
		file, err := r.describeFile(ctx, fresh[i], add, current)
		if err != nil {
			return fmt.Errorf("data file %q: %w", fresh[i], err)
		}
		add.described, add.describedBy = file, current
		return nil
	})
	if err != nil {
		return nil, err
	}
	version := &format.Version{Name: strconv.FormatInt(s.version, 10), Committed: committed, Columns: current.fields}
	version.Tally = format.Tally{Table: s.metadata.ID, Counted: true, Mark: s.version}
	for _, name := range names {
		version.Files = append(version.Files, s.files[name].described)
		if v := s.files[name].Vector; v != nil && v.Storage != "i" {
			stored, _ := v.file(r.folder) // It has been read.
			version.DeleteFiles = append(version.DeleteFiles, stored)
		}
	}
	return version, nil
}

func (r *reader) describeFile(ctx context.Context, name string, add *dataFile, s *schema) (*format.File, error) {
	if add.Size <= 0 {
		return nil, damaged("the Delta log does not give its size")
	}
	file := &format.File{Path: name, Size: add.Size}
	file.Rows, file.Bounds = readStatistics(add.Stats, s.columns)
	// The partition values are part of the file's rows, although only the log holds them.
	stamp := fnv.New64a()
	fmt.Fprintf(stamp, "%s %d %q", s.source.tableID, add.ModificationTime, add.PartitionValues)
	file.Stamp = strconv.FormatUint(stamp.Sum64(), 16)
	for i, c := range s.columns {
		if !c.partition {
			continue
		}
		v, err := partitionValue(add.PartitionValues, c)
		if err != nil {
			return nil, damaged("its value of partition column %q is not valid: %v", s.fields[i].Name, err)
		}
		if file.Constants == nil {
			file.Constants = map[int]types.Value{}
		}
		file.Constants[i] = v
	}
	var err error
	switch {
	case add.Vector == nil:
	case add.described != nil:
		file.Deleted = add.described.Deleted
	default:
		file.Deleted, err = add.Vector.read(ctx, r.folder, file.Rows)
	}
	return file, err
}
