package build

import (
	"bufio"
	"cmp"
	"context"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/parquet-go/parquet-go"
	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/index"
	"github.com/dowser/dowser/types"
)

// pageBoundBytes is the length to which the page index cuts strings.
const pageBoundBytes = 128

// greatestBound starts the strings that cannot be cut, since no shorter one
// is above them. A file that holds one keeps its bounds whole.
var greatestBound = strings.Repeat("\xff", pageBoundBytes)

func holdsUncuttable(g *rowGroup) bool {
	return slices.ContainsFunc(g.leaves, func(l *leaf) bool { return l.uncuttable })
}

// fileWriter writes row groups as one Parquet file.
type fileWriter struct {
	out     *index.FileWriter
	buffer  *bufio.Writer
	parquet *parquet.GenericWriter[any]
	// encodings has an entry for each leaf; extents and leafCounts have one for each column.
	encodings  []encoding
	extents    []extent
	leafCounts []int
	// boundBytes is pageBoundBytes, or zero for no limit.
	boundBytes int
	// ordered is set if the first column ascends.
	ordered bool
}

// newFileWriter begins a file with the encodings that fit its first row group.
func newFileWriter(op *index.Operation, first *rowGroup) (*fileWriter, error) {
	out, err := op.CreateFile(first.bucket)
	if err != nil {
		return nil, err
	}
	w := &fileWriter{out: out, buffer: bufio.NewWriterSize(out, 256<<10), extents: make([]extent, len(first.columns))}
	w.ordered = first.sorted && first.keys > 0
	if !holdsUncuttable(first) {
		w.boundBytes = pageBoundBytes
	}
	for _, l := range first.leaves {
		w.encodings = append(w.encodings, chooseEncoding(l))
	}
	for _, c := range first.columns {
		w.leafCounts = append(w.leafCounts, len(c.appendLeaves(nil)))
	}
	w.parquet = parquet.NewGenericWriter[any](w.buffer,
		schemaOf(first.columns, w.encodings),
		parquet.SortingWriterConfig(parquet.SortingColumns(sortingColumns(first)...)),
		parquet.KeyValueMetadata("dowser.format", strconv.Itoa(index.Format)),
		parquet.ColumnIndexSizeLimit(func([]string) int { return w.boundBytes }),
		parquet.DataPageStatistics(false),     // The page index has them.
		parquet.PageBufferSize(16*pageValues), // Large, so that writeLeaf decides where pages end.
		parquet.WriteBufferSize(-1))           // Its own buffer could not be flushed before the tail.
	return w, nil
}

// sortingColumns returns the keys, as far as Parquet's order is ours: it has
// none for NaN or for the parts of an interval.
func sortingColumns(g *rowGroup) []parquet.SortingColumn {
	var sorting []parquet.SortingColumn
	for _, key := range g.columns[:g.keys] {
		if !g.sorted || key.leaf == nil || key.kind.IsFloat() {
			break
		}
		sorting = append(sorting, parquet.Ascending(key.name))
	}
	return sorting
}

// suits reports whether the file's encodings and bounds can hold g.
func (w *fileWriter) suits(g *rowGroup) bool {
	for i, l := range g.leaves {
		if !w.encodings[i].suits(l) {
			return false
		}
	}
	return w.boundBytes == 0 || !holdsUncuttable(g)
}

func (w *fileWriter) write(ctx context.Context, g *rowGroup) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var workers errgroup.Group
	workers.SetLimit(runtime.GOMAXPROCS(0))
	for i, out := range w.parquet.ColumnWriters() {
		workers.Go(func() error {
			return types.Guard(func() error { return writeLeaf(out, g.leaves[i], w.encodings[i]) })
		})
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	for i := range w.extents {
		w.extents[i].merge(g.extents[i])
	}
	return w.parquet.Flush()
}

// writeLeaf encodes a column chunk, page by page.
func writeLeaf(out *parquet.ColumnWriter, l *leaf, e encoding) error {
	var page []parquet.Value
	for start, present := 0, 0; start < len(l.levels); {
		end, presentEnd := pageEnd(l, e, start, present)
		page = slices.Grow(page[:0], end-start)[:end-start]
		l.fill(page[:presentEnd-present], present)
		if l.defined > 0 {
			spread(page, l.levels[start:end], l.defined, presentEnd-present)
		}
		if _, err := out.WriteRowValues(page); err != nil {
			return err
		}
		if err := out.Flush(); err != nil {
			return err
		}
		start, present = end, presentEnd
	}
	return nil
}

// pageEnd returns where a page ends, given where it starts, both among all of
// the leaf's values and among those present. No row spans two pages.
func pageEnd(l *leaf, e encoding, start, present int) (end, presentEnd int) {
	const lengthBytes = 4
	bits := 0
	for end = start; end < len(l.levels); end++ {
		at := l.levels[end]
		if (bits >= 8*pageBytes || end-start >= pageValues) && at.repetition == 0 {
			break
		}
		if at.definition == l.defined {
			if bits += e.bits; e.bits == 0 {
				bits += 8 * (lengthBytes + len(l.bytesAt(present)))
			}
			present++
		}
	}
	return end, present
}

// spread moves the present values, which start the page, to their places among
// the absent ones, and gives each its levels.
func spread(page []parquet.Value, places []levels, defined uint8, present int) {
	for i, at := range slices.Backward(places) {
		var v parquet.Value
		if at.definition == defined {
			present--
			v = page[present]
		}
		page[i] = v.Level(int(at.repetition), int(at.definition), 0) // A ColumnWriter knows its own column.
	}
}

// finish stores the file and describes it for the manifest.
func (w *fileWriter) finish() (*index.File, error) {
	defer w.out.Abort()
	if err := w.buffer.Flush(); err != nil {
		return nil, err
	}
	w.parquet.SetKeyValueMetadata(index.BlocksKey, w.out.BeginTail())
	if err := cmp.Or(w.parquet.Close(), w.buffer.Flush()); err != nil { // Close writes the page index and the footer.
		return nil, err
	}
	f, err := w.out.Finish()
	if err != nil {
		return nil, err
	}
	footer := w.parquet.File().Metadata()
	f.Rows, f.RowGroups = footer.NumRows, len(footer.RowGroups)
	firstLeaf := 0
	for i, leaves := range w.leafCounts {
		stats := w.extents[i].stats(f.Rows)
		stats.Ordered = i == 0 && w.ordered
		for _, g := range footer.RowGroups {
			for _, chunk := range g.Columns[firstLeaf : firstLeaf+leaves] {
				stats.Bytes += chunk.MetaData.TotalCompressedSize
			}
		}
		f.Stats = append(f.Stats, stats)
		firstLeaf += leaves
	}
	return f, nil
}
