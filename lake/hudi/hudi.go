// Package hudi reads Apache Hudi tables.
package hudi

import (
	"context"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// Options choose how a table is read.
type Options struct {
	// ReadOptimized leaves out the changes that wait in log files, instead of refusing the table.
	ReadOptimized bool
}

type reader struct {
	folder  format.Folder
	options Options
}

// New returns a reader of the table in a folder.
func New(folder format.Folder, options Options) format.Reader {
	return &reader{folder: folder, options: options}
}

func (r *reader) Read(context.Context, format.At) (*format.Version, error) {
	return nil, types.Errorf(types.FeatureNotSupported, "the Hudi timeline of %s is not read", r.folder.Location())
}
