package assemble

import (
	"encoding/binary"

	"github.com/dowser/dowser/types"
)

// The IDs of fields in parquet.thrift, by struct.
const (
	fileSchema, fileRows, fileGroups, fileKeyValues, fileOrders, fileEncryption = 2, 3, 4, 5, 7, 8

	pairKey, pairValue = 1, 2

	elementType, elementRepetition, elementName, elementChildren = 1, 3, 4, 5

	groupChunks, groupBytes, groupRows = 1, 2, 3

	chunkPath, chunkOffset, chunkMeta = 1, 2, 3

	metaType, metaEncodings, metaPath, metaCodec, metaValues, metaPlainBytes, metaBytes = 1, 2, 3, 4, 5, 6, 7
	metaDataPage, metaIndexPage, metaDictionaryPage, metaBloomOffset, metaBloomLength   = 9, 10, 11, 14, 15

	pageType, pagePlainBytes, pageBytes, pageData, pageDictionary, pageDataV2 = 1, 2, 3, 5, 7, 8

	dataValues, dataEncoding, dataDefinitions, dataRepetitions = 1, 2, 3, 4
)

const (
	magic = "PAR1"
	// trailerSize covers the footer's length and the closing magic.
	trailerSize = 8
	// slack is read past a chunk's stated end, unless another chunk begins there. Old
	// versions of parquet-mr leave the header of the dictionary page out of the size.
	slack = 100
)

// Footer says where the column chunks of a file lie.
type Footer struct {
	Groups []Group

	meta    record
	root    record
	columns []column
}

// Group is a row group.
type Group struct {
	FirstRow, Rows int64

	chunks []chunk
}

// column is a top-level column, with the chunks from firstLeaf up to endLeaf.
type column struct {
	elements           [][]byte
	firstLeaf, endLeaf int
}

type chunk struct {
	// meta is its ColumnMetaData.
	meta []byte
	extent
}

// extent is the bytes from start up to end.
type extent struct{ start, end int64 }

func (e extent) size() int64 { return e.end - e.start }

// footerSize returns the bytes that a footer and its trailer take, given the end of a file. It is zero if there is none.
func footerSize(end []byte) int64 {
	if len(end) < trailerSize || string(end[len(end)-len(magic):]) != magic {
		return 0
	}
	return int64(binary.LittleEndian.Uint32(end[len(end)-trailerSize:])) + trailerSize
}

func parseFooter(file End) (*Footer, error) {
	end, size := file.Bytes, file.Size
	length := footerSize(end)
	if length == 0 || length > int64(len(end)) {
		return nil, damaged("it has no Parquet footer")
	}
	meta, _, err := decode(end[int64(len(end))-length : len(end)-trailerSize])
	if err != nil {
		return nil, damaged("its footer cannot be decoded")
	}
	if meta.get(fileEncryption, kindStruct) != nil {
		return nil, types.Errorf(types.FeatureNotSupported, "encrypted Parquet is not supported")
	}
	f := &Footer{meta: meta}
	if err := f.parseSchema(meta.list(fileSchema)); err != nil {
		return nil, err
	}
	return f, f.parseGroups(meta.list(fileGroups), size-length)
}

func (f *Footer) parseSchema(elements [][]byte) error {
	if len(elements) < 2 {
		return damaged("it has no columns")
	}
	f.root, elements = recordOf(elements[0]), elements[1:]
	leaves := 0
	for range f.root.int(elementChildren) {
		c, count := column{firstLeaf: leaves}, 0
		for unread := int64(1); unread > 0; count++ {
			if count == len(elements) {
				return damaged("its schema is cut short")
			}
			children := max(recordOf(elements[count]).int(elementChildren), 0)
			if unread += min(children, int64(len(elements))) - 1; children == 0 {
				leaves++
			}
		}
		c.elements, c.endLeaf, elements = elements[:count], leaves, elements[count:]
		f.columns = append(f.columns, c)
	}
	if len(f.columns) == 0 {
		return damaged("it has no columns")
	}
	return nil
}

// parseGroups leaves it to whoever reads a chunk to find that it lies outside the data, which ends at dataEnd.
func (f *Footer) parseGroups(groups [][]byte, dataEnd int64) error {
	var rows int64
	var before *chunk
	for _, raw := range groups {
		group := recordOf(raw)
		chunks := group.list(groupChunks)
		g := Group{FirstRow: rows, Rows: group.int(groupRows), chunks: make([]chunk, len(chunks))}
		if g.Rows < 0 || len(chunks) != f.columns[len(f.columns)-1].endLeaf {
			return damaged("a row group does not match its schema")
		}
		for i, raw := range chunks {
			stored, c := recordOf(raw), &g.chunks[i]
			if len(stored.bytes(chunkPath)) > 0 {
				return types.Errorf(types.FeatureNotSupported, "column chunks in other files are not supported")
			}
			c.meta = stored.get(chunkMeta, kindStruct)
			c.extent = extentOf(recordOf(c.meta), dataEnd)
			if before != nil && before.end > c.start && before.end-slack <= c.start {
				before.end = c.start
			}
			before = c
		}
		f.Groups, rows = append(f.Groups, g), rows+g.Rows
	}
	return nil
}

// extentOf returns an empty extent for a chunk that does not start within the data.
func extentOf(meta record, dataEnd int64) extent {
	const first = int64(len(magic))
	start := meta.int(metaDataPage)
	// Some writers give zero for a page that is missing.
	if dictionary := meta.int(metaDictionaryPage); dictionary >= first && (dictionary < start || start < first) {
		start = dictionary
	}
	if start < first || start > dataEnd {
		return extent{}
	}
	return extent{start, min(start+min(max(meta.int(metaBytes), 0), dataEnd)+slack, dataEnd)}
}

// Value returns what the writer stored under a key, or nil.
func (f *Footer) Value(key string) []byte {
	for _, raw := range f.meta.list(fileKeyValues) {
		if pair := recordOf(raw); string(pair.bytes(pairKey)) == key {
			return pair.bytes(pairValue)
		}
	}
	return nil
}

func damaged(format string, args ...any) error {
	return types.Errorf(types.DataCorrupted, format, args...)
}
