package footer

import "io"

// ReadGroups returns, for each row group of the file that f was read from, what f.Stats is for them all.
func (f *Footer) ReadGroups(r io.ReaderAt, size int64) ([][]Stats, error) {
	meta, _, err := readMetadata(r, size)
	if err != nil {
		return nil, err
	}
	columns, _, err := parseSchema(meta.Schema)
	if err != nil {
		return nil, err
	}
	groups := make([][]Stats, len(meta.RowGroups))
	for g := range groups {
		alone := meta
		alone.RowGroups = meta.RowGroups[g : g+1]
		groups[g] = make([]Stats, len(columns))
		for i, column := range columns {
			groups[g][i] = alone.stats(column, f.Fields[i].Type)
		}
	}
	return groups, nil
}
