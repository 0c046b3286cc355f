package types

// Batch is a run of rows. It, and the values read from it, live until the
// next call on the Rows that gave it; see Value.Clone.
type Batch interface {
	Len() int
	Value(row, column int) Value
}

// Rows is a stream of batches, for one goroutine at a time.
type Rows interface {
	// Next returns the next batch, which is never empty, or nil at the end.
	Next() (Batch, error)
	// Close releases the stream, at its end or before. It may be called twice.
	Close()
}

// Table is a Batch held in memory, row by row.
type Table [][]Value

// Len implements Batch.
func (t Table) Len() int { return len(t) }

// Value implements Batch.
func (t Table) Value(row, column int) Value { return t[row][column] }

// Rows returns a stream of the table's rows.
func (t Table) Rows() Rows { return &tableRows{rest: t} }

type tableRows struct{ rest Table }

func (r *tableRows) Next() (Batch, error) {
	if len(r.rest) == 0 {
		return nil, nil
	}
	batch := r.rest
	r.rest = nil
	return batch, nil
}

func (r *tableRows) Close() { r.rest = nil }

// Collect reads a stream of the given width into memory, and closes it.
func Collect(rows Rows, columns int) (Table, error) {
	defer rows.Close()
	var table Table
	for {
		batch, err := rows.Next()
		if batch == nil {
			return table, err
		}
		for r := range batch.Len() {
			row := make([]Value, columns)
			for c := range row {
				row[c] = batch.Value(r, c).Clone()
			}
			table = append(table, row)
		}
	}
}
