// Package delta reads Delta Lake tables.
package delta

import (
	"context"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

type reader struct{ folder format.Folder }

// New returns a reader of the table in a folder.
func New(folder format.Folder) format.Reader { return &reader{folder: folder} }

func (r *reader) Read(context.Context, format.At) (*format.Version, error) {
	return nil, types.Errorf(types.FeatureNotSupported, "the Delta log of %s is not read", r.folder.Location())
}
