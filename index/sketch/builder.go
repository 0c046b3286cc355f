package sketch

import (
	"math"
	"slices"
	"unicode/utf8"

	"github.com/dowser/dowser/types"
)

const (
	// MostListed and mostListedBytes bound the distinct values of a file that has a list.
	MostListed      = 1000
	mostListedBytes = 64 << 10
	// mostBoundBytes is the longest Min or Max.
	mostBoundBytes = 1024
	// leastPending is how many hashes gather before their repeats are first dropped.
	leastPending = 64 << 10
)

// Builder makes the sketches of a column, one file after another.
type Builder struct {
	method   Method
	perBlock float64
	sketch   Sketch
	// hashes are not in the filter yet. The first distinct of them are sorted and all differ.
	hashes   []uint64
	distinct int
	// listedBytes is above mostListedBytes once the list is given up.
	listedBytes int
}

// NewBuilder returns a builder that is at the start of a file.
func (s Spec) NewBuilder() *Builder {
	b := &Builder{method: s.Method}
	if s.Method == Bloom {
		b.perBlock = valuesPerBlock(s.Rate)
	}
	return b
}

// Add takes in a row's value, and copies what it keeps.
func (b *Builder) Add(v types.Value) {
	if v.IsNull() {
		b.sketch.Nulls++
		return
	}
	switch b.sketch.Values++; b.method {
	case MinMax:
		b.enclose(v)
	case Bloom:
		if b.hashes = append(b.hashes, Hash(v)); len(b.hashes) >= max(leastPending, 2*b.distinct) {
			b.settleHashes()
		}
	case ValueList:
		b.list(v)
	}
}

func (b *Builder) enclose(v types.Value) {
	switch k := &b.sketch; {
	case v.Kind().IsFloat() && math.IsNaN(v.Float()):
		k.NaNs++
	case k.Min.IsNull():
		k.Min, k.Max = v.Clone(), v.Clone()
	case types.Compare(v, k.Max) > 0:
		k.Max = v.Clone()
	case types.Compare(v, k.Min) < 0:
		k.Min = v.Clone()
	}
}

// settleHashes drops repeats. Once the filter's size is known to be the greatest, hashes go straight into it.
func (b *Builder) settleHashes() {
	k := &b.sketch
	if k.Filter == nil {
		slices.Sort(b.hashes)
		b.hashes = slices.Compact(b.hashes)
		if b.distinct = len(b.hashes); b.distinct < mostHashed {
			return
		}
		k.Filter = make(Filter, blocksFor(mostHashed, b.perBlock))
	}
	k.Filter.insert(b.hashes)
	b.hashes, b.distinct = b.hashes[:0], 0
}

func (b *Builder) list(v types.Value) {
	k := &b.sketch
	if b.listedBytes > mostListedBytes {
		return
	}
	at, found := slices.BinarySearchFunc(k.List, v, types.Compare)
	if found {
		return
	}
	if b.listedBytes += len(v.Str()); b.listedBytes > mostListedBytes || len(k.List) == MostListed {
		k.List, b.listedBytes = nil, mostListedBytes+1
		return
	}
	k.List = slices.Insert(k.List, at, v.Clone())
}

// Finish returns the file's sketch, and starts another.
func (b *Builder) Finish() Sketch {
	k := &b.sketch
	if b.settleHashes(); len(b.hashes) > 0 {
		k.Filter = make(Filter, blocksFor(len(b.hashes), b.perBlock))
		k.Filter.insert(b.hashes)
	}
	if least := k.Min.Str(); len(least) > mostBoundBytes {
		end := mostBoundBytes
		for end > 0 && !utf8.RuneStart(least[end]) {
			end--
		}
		k.Min = types.NewString(k.Min.Kind(), least[:end]).Clone()
	}
	if len(k.Max.Str()) > mostBoundBytes {
		k.Max = types.Null
	}
	finished := *k
	*b = Builder{method: b.method, perBlock: b.perBlock, hashes: b.hashes[:0]}
	return finished
}
