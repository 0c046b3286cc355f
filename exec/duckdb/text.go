package duckdb

import "github.com/dowser/dowser/types"

var _ types.TextBatch = (*stream)(nil)

// AppendPlain implements types.TextBatch, for text, dates, and exact numbers of up to 64 bits.
func (s *stream) AppendPlain(buf []byte, row, column int) ([]byte, bool) {
	if uint(row) >= uint(s.length) {
		panic("duckdb: row is outside the batch")
	}
	v := &s.columns[column]
	if v.isNull(row) {
		return buf, false
	}
	var n int64
	switch v.storage {
	case storedString:
		if v.kind != types.Text && v.kind != types.Varchar {
			return buf, false
		}
		return append(buf, entry[stringEntry](v.data, row).text()...), true
	case storedInt16:
		n = int64(*entry[int16](v.data, row))
	case storedInt32:
		n = int64(*entry[int32](v.data, row))
	case storedInt64:
		n = *entry[int64](v.data, row)
	default:
		return buf, false
	}
	switch v.kind {
	case types.Int2, types.Int4, types.Int8:
		return types.AppendScaled(buf, n, 0), true
	case types.Numeric:
		return types.AppendScaled(buf, n, v.scale), true
	case types.Date:
		return types.AppendPlainDate(buf, n)
	}
	return buf, false
}
