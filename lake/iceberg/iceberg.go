// Package iceberg reads Apache Iceberg tables.
package iceberg

import (
	"context"
	"errors"

	"github.com/dowser/dowser/lake/format"
)

// Options says where a table's current metadata is, if not by its folder.
type Options struct {
	MetadataFile, Catalog, Table, Warehouse string
}

type reader struct{}

// New returns a reader of the table in a folder.
func New(format.Folder, Options) format.Reader { return reader{} }

func (reader) Read(context.Context, format.At) (*format.Version, error) {
	return nil, errors.ErrUnsupported
}
