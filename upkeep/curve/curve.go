// Package curve orders rows so that those which are near in the order are near in every key.
//
// Each key's value becomes its rank in a sample of the rows, which spreads any distribution evenly
// over one axis of a cube. A row's position is how far along a Hilbert curve its cell of the cube lies.
// That curve never jumps, as the Z curve does, so every run of rows has tight bounds wherever it is cut.
package curve

import (
	"math"
	"slices"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/types"
)

const (
	// MaxKeys is the most keys that a curve has.
	MaxKeys = 8
	// SampleRows is how many rows are enough to scale a curve by.
	SampleRows = 1 << 14

	positionBits = 32
	// finestAxis is the most bits of one coordinate. The sample could not tell more apart.
	finestAxis = 14
	// comparedBytes is how much of a string is compared.
	comparedBytes = 256
)

// Curve gives rows their positions. It never changes.
type Curve struct {
	axes []axis
	// bits is the width of each coordinate.
	bits int
}

// axis maps a key's values to coordinates.
type axis struct {
	// steps are the distinct values of the sample, in order, which puts NULL last.
	steps []types.Value
	// words are the steps other than NULL as integers in the same order, which are quicker to search, if each has one.
	words []int64
	// coordinates has those of the values below the first step, of the first step, of those between it and the next, and so on.
	coordinates []uint32
}

// New returns the curve for a sample of rows, which have a value for each of keys.
func New(sample types.Table, keys int) *Curve {
	c := &Curve{bits: min(finestAxis, positionBits/keys)}
	for key := range keys {
		values := make([]types.Value, len(sample))
		for i, row := range sample {
			values[i] = shortened(row[key]).Clone()
		}
		c.axes = append(c.axes, newAxis(values, c.bits))
	}
	return c
}

// newAxis puts a value in the middle of the ranks that it takes up. So a very common one lies
// far from its neighbours, and a range of those does not have to read its rows.
func newAxis(values []types.Value, width int) (a axis) {
	slices.SortFunc(values, types.Compare)
	scaled := func(halfRanks int) uint32 { return uint32(int64(halfRanks) << width / int64(2*len(values)+1)) }
	for first, end := 0, 0; first < len(values); first = end {
		v := values[first]
		for end < len(values) && types.Compare(values[end], v) == 0 {
			end++
		}
		a.steps, a.coordinates = append(a.steps, v), append(a.coordinates, scaled(2*first), scaled(first+end))
	}
	for _, v := range a.steps {
		if word, ok := wordOf(v); ok {
			a.words = append(a.words, word)
		} else if !v.IsNull() {
			a.words = nil
			break
		}
	}
	a.coordinates = append(a.coordinates, scaled(2*len(values)))
	return a
}

func wordOf(v types.Value) (int64, bool) {
	switch k := v.Kind(); {
	case k == types.Numeric:
		unscaled, _ := v.Numeric()
		return unscaled.Int64()
	case k.IsFloat() && math.IsNaN(v.Float()):
		return math.MaxInt64, true
	case k.IsFloat() && v.Float() < 0:
		return -int64(math.Float64bits(-v.Float())), true
	case k.IsFloat():
		return int64(math.Float64bits(math.Abs(v.Float()))), true
	case k.IsInteger(), k == types.Date, k == types.Time, k == types.Timestamp, k == types.TimestampTZ:
		return v.Int(), true
	}
	return 0, false
}

func shortened(v types.Value) types.Value {
	if len(v.Str()) > comparedBytes {
		return types.NewString(v.Kind(), v.Str()[:comparedBytes])
	}
	return v
}

func (a *axis) at(step int, equal bool) uint32 {
	if equal {
		return a.coordinates[2*step+1]
	}
	return a.coordinates[2*step]
}

func (a *axis) coordinate(v types.Value) uint32 {
	if word, ok := wordOf(v); ok && a.words != nil {
		return a.at(slices.BinarySearch(a.words, word))
	}
	return a.at(slices.BinarySearchFunc(a.steps, shortened(v), types.Compare))
}

// Place sets the position of each row of a batch, whose keys start at the column first.
func (c *Curve) Place(batch types.Batch, first int, positions []int32) {
	cells := make([][MaxKeys]uint32, len(positions))
	var words []int64
	for key := range c.axes {
		a := &c.axes[key]
		var whole bool
		words, whole = duckdb.AppendWords(words[:0], batch, first+key, 0, len(cells))
		for row := range cells {
			if whole && a.words != nil {
				cells[row][key] = a.at(slices.BinarySearch(a.words, words[row]))
			} else {
				cells[row][key] = a.coordinate(batch.Value(row, first+key))
			}
		}
	}
	for row := range cells {
		positions[row] = int32(hilbert(cells[row][:len(c.axes)], c.bits) ^ 1<<31) // Signed, in the same order.
	}
}

// hilbert returns how far along the curve a cell lies, by John Skilling's method. It spoils the cell.
//
// From the coarsest level down, it turns and mirrors the finer bits into the frame of the sub-cube
// that they lie in. The bits of all the coordinates, interleaved, are then the position's Gray code.
func hilbert(cell []uint32, width int) (position uint32) {
	for level := width - 1; level >= 0; level-- {
		finer := uint32(1)<<level - 1
		for i := range cell {
			bit := cell[i] >> level & 1
			position = position<<1 | (position^bit)&1
			swapped := (cell[0] ^ cell[i]) & finer & (bit - 1)
			cell[i] ^= swapped
			cell[0] ^= swapped | finer&-bit
		}
	}
	return position
}
