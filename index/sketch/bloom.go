package sketch

import (
	"encoding/binary"
	"math"
	"math/big"
	"slices"

	"github.com/parquet-go/parquet-go/bloom"
	"github.com/parquet-go/parquet-go/bloom/xxhash"

	"github.com/dowser/dowser/types"
)

// Filter is Parquet's split-block bloom filter, over the Hash of each value. An empty one admits every value.
type Filter bloom.SplitBlockFilter

const (
	blockBytes = bloom.BlockSize
	// A filter is stored in pieces, because a Parquet footer repeats the least and the greatest value of each column chunk.
	pieceBytes = 4096
	// mostHashed is the count of distinct values beyond which a filter grows no more.
	mostHashed = 8 << 20
)

// Admits reports whether the file may have a value with this hash.
func (f Filter) Admits(hash uint64) bool { return len(f) == 0 || bloom.SplitBlockFilter(f).Check(hash) }

func (f Filter) insert(hashes []uint64) { bloom.SplitBlockFilter(f).InsertBulk(hashes) }

// stored copies the filter, in pieces. Its words are little-endian on every machine that the engine runs on.
func (f Filter) stored() types.Value {
	var pieces []types.Value
	for piece := range slices.Chunk(bloom.SplitBlockFilter(f).Bytes(), pieceBytes) {
		pieces = append(pieces, types.NewString(types.Bytea, string(piece)))
	}
	return types.NewNested(types.Array, pieces)
}

func loadFilter(pieces []types.Value) (Filter, bool) {
	var size int
	for _, piece := range pieces {
		size += len(piece.Str())
	}
	f := make(bloom.SplitBlockFilter, size/blockBytes)
	rest := f.Bytes()
	for _, piece := range pieces {
		rest = rest[copy(rest, piece.Str()):]
	}
	return Filter(f), size%blockBytes == 0
}

// FilterBytes returns the size of the filter for so many distinct values.
func (s Spec) FilterBytes(distinct int64) int64 {
	return int64(blocksFor(int(min(distinct, mostHashed)), valuesPerBlock(s.Rate))) * blockBytes
}

func blocksFor(distinct int, perBlock float64) int {
	return int(math.Ceil(float64(distinct) / perBlock))
}

// valuesPerBlock returns the greatest mean load, in quarters, at which a filter keeps to a rate of false positives.
func valuesPerBlock(rate float64) float64 {
	const step = 0.25
	load := step
	for falsePositives(load+step) <= rate {
		load += step
	}
	return load
}

// falsePositives sums over the Poisson count of values in a block. Each has set one of 32 bits in each of 8 words.
func falsePositives(load float64) (rate float64) {
	chance, unset := math.Exp(-load), 1.0
	for n := 1.0; n < 3*load+32; n++ {
		chance, unset = chance*load/n, unset*31/32
		rate += chance * math.Pow(1-unset, 8)
	}
	return rate
}

// Hash is XXH64 of a form of v that is the same for all equal values of its kind. It is part of the stored format.
func Hash(v types.Value) uint64 {
	var buf [17]byte
	words := func(low, high uint64) []byte {
		return binary.LittleEndian.AppendUint64(binary.LittleEndian.AppendUint64(buf[:0], low), high)
	}
	switch k := v.Kind(); {
	case k == types.Numeric:
		unscaled, scale := trimmed(v.Numeric())
		return xxhash.Sum64(append(words(unscaled.Lo, uint64(unscaled.Hi)), byte(scale)))
	case k.IsFloat():
		return xxhash.Sum64Uint64(floatBits(v.Float()))
	case k == types.Interval:
		days, micros := v.Interval().Length()
		return xxhash.Sum64(words(uint64(days), uint64(micros)))
	case k.IsString() || k == types.Bytea || k == types.UUID:
		return xxhash.Sum64([]byte(v.Str()))
	}
	return xxhash.Sum64Uint64(uint64(v.Int()))
}

func floatBits(f float64) uint64 {
	const quietNaN = 0x7ff8 << 48
	switch {
	case f == 0:
		return 0
	case math.IsNaN(f):
		return quietNaN
	}
	return math.Float64bits(f)
}

// trimmed returns a decimal without the zeros that end its fraction.
func trimmed(unscaled types.Int128, scale int) (types.Int128, int) {
	if n, small := unscaled.Int64(); small {
		for ; scale > 0 && n%10 == 0; scale-- {
			n /= 10
		}
		return types.Int128Of(n), scale
	}
	for ten := big.NewInt(10); scale > 0; scale-- {
		tenth, digit := new(big.Int).QuoRem(unscaled.Big(), ten, new(big.Int))
		if digit.Sign() != 0 {
			break
		}
		unscaled, _ = types.Int128FromBig(tenth)
	}
	return unscaled, scale
}
