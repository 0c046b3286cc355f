package types

import (
	"encoding/binary"
	"math"
	"math/bits"
)

// HashName is what stored formats call the function that Hash computes.
const HashName = "spark-murmur3"

const (
	hashSeed = 42
	// maxLongDecimal is the greatest precision that Spark holds in a long.
	maxLongDecimal = 18
	// The bits of Java's canonical NaNs.
	nan32, nan64 = 0x7fc00000, 0x7ff8000000000000
)

// Hash is Spark's hash(keys...): 32-bit Murmur3, each key seeded by the hash
// of those before it, with NULLs skipped. Keys are scalars, and each is hashed
// as a value of its type in keyTypes, so values that Compare equal hash equal.
//
// Of the kinds that Spark lacks, a time is hashed as a bigint of microseconds,
// a uuid as its 16 bytes, and an interval as the two bigints of its Length.
func Hash(keys []Value, keyTypes []Type) int32 {
	h := uint32(hashSeed)
	for i := range keys {
		if !keys[i].IsNull() {
			h = hashValue(&keys[i], &keyTypes[i], h)
		}
	}
	return int32(h)
}

// Bucket is Spark's pmod(hash(keys...), buckets).
func Bucket(keys []Value, keyTypes []Type, buckets int) int {
	b := int(Hash(keys, keyTypes)) % buckets
	if b < 0 {
		return b + buckets
	}
	return b
}

func hashValue(v *Value, t *Type, seed uint32) uint32 {
	switch t.Kind {
	case Bool, Int2, Int4:
		return hashInt(uint32(unscaledAt(v, 0).Lo), seed)
	case Int8, Time:
		return hashLong(unscaledAt(v, 0).Lo, seed)
	case Numeric:
		if t.Precision <= maxLongDecimal {
			return hashLong(unscaledAt(v, t.Scale).Lo, seed)
		}
		return hashWideDecimal(unscaledAt(v, t.Scale), seed)
	case Float4:
		if math.IsNaN(v.Float()) {
			return hashInt(nan32, seed)
		}
		return hashInt(math.Float32bits(float32(withoutNegativeZero(v.Float()))), seed)
	case Float8, Quotient:
		if math.IsNaN(v.Float()) {
			return hashLong(nan64, seed)
		}
		return hashLong(math.Float64bits(withoutNegativeZero(v.Float())), seed)
	case Date:
		return hashInt(uint32(daysOf(v)), seed)
	case Timestamp, TimestampTZ:
		return hashLong(uint64(microsOf(v)), seed)
	case Interval:
		days, micros := v.Interval().Length()
		return hashLong(uint64(micros), hashLong(uint64(days), seed))
	default:
		return hashBytes(v.bytes, seed)
	}
}

func withoutNegativeZero(f float64) float64 {
	if f == 0 {
		return 0
	}
	return f
}

// unscaledAt returns an exact number times 10^scale.
func unscaledAt(v *Value, scale int) Int128 {
	n, own := v.Numeric()
	if own == scale {
		return n
	}
	b := n.Big()
	n, _ = Int128FromBig(b.Quo(b.Mul(b, Pow10(scale)), Pow10(own))) // What does not fit equals no key.
	return n
}

// daysOf returns a date or timestamp as a date.
func daysOf(v *Value) int64 {
	switch {
	case v.kind == Date:
		return v.lo
	case v.lo == TimestampInfinity || v.lo == -TimestampInfinity:
		return v.lo / TimestampInfinity * DateInfinity
	}
	return v.lo / MicrosPerDay
}

// microsOf returns a date or timestamp as a timestamp.
func microsOf(v *Value) int64 {
	switch {
	case v.kind != Date:
		return v.lo
	case v.lo == DateInfinity || v.lo == -DateInfinity:
		return v.lo / DateInfinity * TimestampInfinity
	}
	return v.lo * MicrosPerDay
}

// hashWideDecimal hashes the shortest big-endian two's complement form of n.
func hashWideDecimal(n Int128, seed uint32) uint32 {
	var full [16]byte
	binary.BigEndian.PutUint64(full[:], uint64(n.Hi))
	binary.BigEndian.PutUint64(full[8:], n.Lo)
	b := full[:]
	for len(b) > 1 && int8(b[0]) == int8(b[1])>>7 {
		b = b[1:]
	}
	return hashBytes(string(b), seed)
}

func hashInt(n, seed uint32) uint32 { return murmurFinish(murmurMix(seed, n), 4) }

func hashLong(n uint64, seed uint32) uint32 {
	return murmurFinish(murmurMix(murmurMix(seed, uint32(n)), uint32(n>>32)), 8)
}

// hashBytes departs from standard Murmur3 as Spark does: each byte of the
// tail is sign-extended and mixed as a whole word.
func hashBytes(s string, h uint32) uint32 {
	length := uint32(len(s))
	for ; len(s) >= 4; s = s[4:] {
		h = murmurMix(h, uint32(s[0])|uint32(s[1])<<8|uint32(s[2])<<16|uint32(s[3])<<24)
	}
	for i := range len(s) {
		h = murmurMix(h, uint32(int8(s[i])))
	}
	return murmurFinish(h, length)
}

func murmurMix(h, word uint32) uint32 {
	h ^= bits.RotateLeft32(word*0xcc9e2d51, 15) * 0x1b873593
	return bits.RotateLeft32(h, 13)*5 + 0xe6546b64
}

func murmurFinish(h, length uint32) uint32 {
	h ^= length
	h = (h ^ h>>16) * 0x85ebca6b
	h = (h ^ h>>13) * 0xc2b2ae35
	return h ^ h>>16
}
