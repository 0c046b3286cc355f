package lake

import (
	"context"
	"strings"

	"github.com/dowser/dowser/lake/orc"
	"github.com/dowser/dowser/types"
)

// orcFormat has no extension, so that no listing takes an ORC file for data: only a crawl or a declaration makes such a table.
var orcFormat = &tableFormat{name: "orc", columns: orcColumns}

func refuseORC(table TableName) *types.Error {
	return types.Errorf(types.FeatureNotSupported, "table %q is in the ORC format, whose data cannot be read", table.Name).
		WithHint("Only its columns are known. Query it with another engine, or write it again as Parquet.")
}

func readORC(ctx context.Context, e *entry) (*orc.Footer, error) {
	file, err := e.volume.open(ctx, e.abs, e.version)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return orc.Read(file, file.Size())
}

func orcColumns(ctx context.Context, file *entry) (names []string) {
	if footer, err := readORC(ctx, file); err == nil {
		for _, field := range footer.Fields {
			names = append(names, field.Name)
		}
	}
	return names
}

// withORC returns a copy of a listing in which ORC files are data. Those without
// an extension pass for Parquet until then, and the first of a folder speaks for the rest.
func withORC(ctx context.Context, e *entry) *entry {
	copied := &entry{kind: folder, path: e.path, abs: e.abs, real: e.real, volume: e.volume, version: e.version}
	if e.kind != folder {
		if e.kind == foreignFile && strings.HasSuffix(strings.ToLower(e.path), ".orc") {
			return asORC(e)
		}
		return e
	}
	if e.inLog || isGoverned(e) {
		return e
	}
	looked, bareIsORC := false, false
	for _, child := range e.children {
		if child.kind == dataFile && bareName.MatchString(child.name()) {
			if !looked {
				looked, bareIsORC = true, startsAsORC(ctx, child)
			}
			if bareIsORC {
				child = asORC(child)
			}
		}
		copied.children = append(copied.children, withORC(ctx, child))
	}
	return copied
}

func asORC(e *entry) *entry {
	return &entry{kind: dataFile, format: orcFormat, path: e.path, abs: e.abs, volume: e.volume, version: e.version}
}

func startsAsORC(ctx context.Context, e *entry) bool {
	file, err := e.volume.open(ctx, e.abs, e.version)
	if err != nil {
		return false
	}
	defer file.Close()
	var start [len(orc.Magic)]byte
	return readFull(file, start[:], 0) == nil && string(start[:]) == orc.Magic
}
