package types

// Hashes computes the Hash of many rows at once, one key column after another.
type Hashes []uint32

// NewHashes returns the hashes of so many rows, before their first key.
func NewHashes(rows int) Hashes {
	h := make(Hashes, rows)
	for i := range h {
		h[i] = hashSeed
	}
	return h
}

// Add takes in one row's next key.
func (h Hashes) Add(row int, key Value, t *Type) {
	if !key.IsNull() {
		h[row] = hashValue(&key, t, h[row])
	}
}

// AddWords takes in every row's next key, given as the integer that holds it
// in type t. It does nothing and reports false if t is not hashed as an integer.
func (h Hashes) AddWords(keys []int64, t *Type) bool {
	switch {
	case t.Kind == Int2 || t.Kind == Int4 || t.Kind == Date:
		for row, key := range keys {
			h[row] = hashInt(uint32(key), h[row])
		}
	case t.Kind == Int8 || t.Kind == Time || t.Kind == Timestamp || t.Kind == TimestampTZ || t.Kind == Numeric && t.Precision <= maxLongDecimal:
		for row, key := range keys {
			h[row] = hashLong(uint64(key), h[row])
		}
	default:
		return false
	}
	return true
}

// Bucket is the function Bucket of the keys that a row has been given.
func (h Hashes) Bucket(row, buckets int) int {
	b := int32(h[row]) % int32(buckets)
	if b < 0 {
		b += int32(buckets)
	}
	return int(b)
}
