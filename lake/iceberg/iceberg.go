// Package iceberg reads Apache Iceberg tables of format versions 1 to 3, and compacts and expires them (edit.go).
//
//	folder | file | catalog ─▶ metadata ─▶ snapshot ─▶ manifests ─▶ data files
//	                                                            └─▶ delete files ─▶ File.Deleted
//
// Manifests, data files and delete files never change once written, so each
// version starts from what an earlier one worked out, and reads only the rest.
//
// iceberg-go reads and writes manifests, and decodes partition specs, name mappings
// and deletion vectors. Its table and catalog packages are left out: the first rounds large
// default values and brings Substrait and gRPC into the binary, and the second
// lets a catalog choose where credentials are sent.
package iceberg

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

const (
	// keptPast is how many past versions a reader remembers.
	keptPast = 4
	// parallelReads is how many files are read at once.
	parallelReads = 16
)

// Options says where a table's current metadata is. With none set, the folder's listing decides.
type Options struct {
	// MetadataFile fixes the table at one metadata file, given as the Folder takes it.
	MetadataFile string
	// Catalog is the URI of a REST catalog, and Table is the name there, as namespace.name.
	Catalog, Table string
	// Warehouse is for a catalog that serves several.
	Warehouse string
}

// source finds a table's current metadata, and returns the same pointer until that changes.
type source interface {
	current(ctx context.Context) (*metadata, error)
}

type reader struct {
	folder  format.Folder
	source  source
	present *state
	// past has the most recently used first.
	past []*state
}

// New returns a reader of the table in a folder, or of the one that the options name.
func New(folder format.Folder, options Options) format.Reader {
	r := &reader{folder: folder}
	switch {
	case options.Catalog != "":
		r.source = &catalogSource{options: options, timeout: catalogTimeout}
	case options.MetadataFile != "":
		r.source = &fileSource{folder: folder, path: options.MetadataFile}
	default:
		r.source = &folderSource{folder: folder}
	}
	return r
}

// Read implements format.Reader.
func (r *reader) Read(ctx context.Context, at format.At) (*format.Version, error) {
	meta, err := r.source.current(ctx)
	if err != nil {
		return nil, err
	}
	chosen, err := meta.choose(at)
	if err != nil {
		return nil, err
	}
	kept := r.past
	if r.present != nil {
		kept = append([]*state{r.present}, kept...)
	}
	var found *state
	if i := slices.IndexFunc(kept, func(s *state) bool { return s.key == chosen.key() }); i >= 0 {
		found = kept[i]
	} else if found, err = build(ctx, r.folder, chosen, kept); err != nil {
		return nil, err
	} else if slices.ContainsFunc(found.version.Files, func(f *format.File) bool { return f.Unresolved }) {
		return found.version, nil // It is not kept, since a restore would change it.
	}
	if at.Version == "" && at.Time.IsZero() {
		r.present = found
	} else if found != r.present {
		others := slices.DeleteFunc(r.past, func(s *state) bool { return s == found })
		r.past = append([]*state{found}, others[:min(len(others), keptPast-1)]...)
	}
	return found.version, nil
}

// each does some work on every item, several at once. A decoder's panic on a damaged file becomes an error.
func each[T any](ctx context.Context, items []T, work func(context.Context, T) error) error {
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(parallelReads)
	for _, item := range items {
		group.Go(func() error {
			if err := ctx.Err(); err != nil {
				return err
			}
			return types.Guard(func() error { return work(ctx, item) })
		})
	}
	return group.Wait()
}

func damaged(format string, args ...any) *types.Error {
	return types.Errorf(types.DataCorrupted, format, args...)
}

func unsupported(format string, args ...any) *types.Error {
	return types.Errorf(types.FeatureNotSupported, format, args...)
}

// unreadable names the file that a Folder failed to read.
func unreadable(kind, path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return types.Errorf(types.UndefinedFile, "Iceberg %s %q is missing", kind, path)
	}
	code := types.CodeOf(err)
	if code == types.InternalError {
		code = types.IOError
	}
	failure := types.Errorf(code, "cannot read Iceberg %s %q: %w", kind, path, err)
	return failure.WithHint(types.AsError(err).Hint)
}
