package assemble

import (
	"encoding/binary"
	"errors"
	"io"
	"slices"

	"github.com/parquet-go/parquet-go/format"
)

// stubField names the one field of a stub.
const stubField = "omitted"

// writer writes one copy.
type writer struct {
	in *stream
	// pending is what is left of the last piece, and unread counts the bytes of the chunk that are still to come.
	pending []byte
	unread  int64

	out    io.Writer
	offset int64
	// err is the first failure to write.
	err error
}

func (w *writer) write(data []byte) {
	if w.err == nil {
		_, w.err = w.out.Write(data)
		w.offset += int64(len(data))
	}
}

func (w *writer) file(p *Part) error {
	w.write([]byte(magic))
	var groups [][]byte
	for _, g := range p.Groups {
		group, err := w.group(p, &p.Footer.Groups[g])
		if err != nil {
			return err
		}
		groups = append(groups, group.encode())
	}
	meta := p.Footer.meta.without(fileKeyValues, fileOrders).with(schemaOf(p)...)
	footer := meta.with(i64(fileRows, p.Rows()), list(fileGroups, kindStruct, groups...)).encode()
	w.write(append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...))
	return w.err
}

// schemaOf returns a copy's schema and, if the original has them, the orders of its columns.
func schemaOf(p *Part) []field {
	f := p.Footer
	elements, orders := [][]byte{f.root.encode()}, [][]byte{}
	known := f.meta.list(fileOrders)
	ordered := len(known) == f.columns[len(f.columns)-1].endLeaf
	for place, c := range f.columns {
		switch {
		case !p.has(place):
			optional := i32(elementRepetition, int(format.Optional))
			elements = append(elements,
				record{optional, text(elementName, c.name()), i32(elementChildren, 1)}.encode(),
				record{i32(elementType, int(format.Int32)), optional, text(elementName, []byte(stubField))}.encode())
			orders = append(orders, record{nested(1, nil)}.encode()) // The order of its type.
		case ordered:
			elements, orders = append(elements, c.elements...), append(orders, known[c.firstLeaf:c.endLeaf]...)
		default:
			elements = append(elements, c.elements...)
		}
	}
	if !ordered {
		return []field{list(fileSchema, kindStruct, elements...)}
	}
	return []field{list(fileSchema, kindStruct, elements...), list(fileOrders, kindStruct, orders...)}
}

func (c *column) name() []byte { return recordOf(c.elements[0]).bytes(elementName) }

func (w *writer) group(p *Part, g *Group) (record, error) {
	var chunks [][]byte
	var plainBytes int64
	add := func(meta record) {
		chunks = append(chunks, record{i64(chunkOffset, 0), nested(chunkMeta, meta)}.encode())
		plainBytes += meta.int(metaPlainBytes)
	}
	for place, c := range p.Footer.columns {
		if !p.has(place) {
			add(w.stub(c.name(), g.Rows))
			continue
		}
		for _, source := range g.chunks[c.firstLeaf:c.endLeaf] {
			meta, err := w.chunk(source, g.Rows)
			if errors.Is(err, errTruncated) || errors.Is(err, errMalformed) {
				return nil, damaged("a page of column %q is damaged: %w", c.name(), err)
			} else if err != nil {
				return nil, err
			}
			add(meta)
		}
	}
	return record{list(groupChunks, kindStruct, chunks...), i64(groupBytes, plainBytes), i64(groupRows, g.Rows)}, w.err
}

// stub writes a page of NULLs, and returns its chunk's metadata.
func (w *writer) stub(name []byte, rows int64) record {
	run := append(binary.AppendUvarint(nil, uint64(rows)<<1), 0)
	levels := append(binary.LittleEndian.AppendUint32(nil, uint32(len(run))), run...)
	header := record{
		i32(pageType, int(format.DataPage)), i32(pagePlainBytes, len(levels)), i32(pageBytes, len(levels)),
		nested(pageData, record{
			i32(dataValues, int(rows)), i32(dataEncoding, int(format.Plain)), i32(dataDefinitions, int(format.RLE)), i32(dataRepetitions, int(format.RLE)),
		}),
	}
	start := w.offset
	w.write(append(header.encode(), levels...))
	return record{
		i32(metaType, int(format.Int32)),
		list(metaEncodings, kindI32, binary.AppendVarint(nil, int64(format.Plain)), binary.AppendVarint(nil, int64(format.RLE))),
		list(metaPath, kindBinary, encodeBinary(name), encodeBinary([]byte(stubField))),
		i32(metaCodec, int(format.Uncompressed)), i64(metaValues, rows),
		i64(metaPlainBytes, w.offset-start), i64(metaBytes, w.offset-start), i64(metaDataPage, start),
	}
}

// chunk copies pages until it has all of a chunk's values, and returns the chunk's new metadata.
// The engine too goes by values and not by the stated size, and must not run on into another chunk.
func (w *writer) chunk(c chunk, rows int64) (record, error) {
	meta, start := recordOf(c.meta), w.offset
	firstData := start
	w.pending, w.unread = nil, c.size()
	for values := int64(0); values < max(meta.int(metaValues), rows); {
		first := w.offset == start
		header, err := w.page()
		if err != nil {
			return nil, err
		}
		if first && header.get(pageDictionary, kindStruct) != nil {
			firstData = w.offset
		}
		values += header.record(pageData).int(dataValues) + header.record(pageDataV2).int(dataValues)
	}
	for w.unread > 0 {
		if err := w.more(); err != nil {
			return nil, err
		}
	}
	meta = meta.without(metaIndexPage, metaDictionaryPage, metaBloomOffset, metaBloomLength).with(i64(metaBytes, w.offset-start), i64(metaDataPage, firstData))
	if firstData > start {
		meta = meta.with(i64(metaDictionaryPage, start))
	}
	return meta, nil
}

// page copies one page, and returns its header.
func (w *writer) page() (record, error) {
	header, length, err := decode(w.pending)
	for errors.Is(err, errTruncated) && w.unread > 0 {
		begun := w.pending
		if err := w.more(); err != nil {
			return nil, err
		}
		if len(begun) > 0 {
			w.pending = slices.Concat(begun, w.pending)
		}
		header, length, err = decode(w.pending)
	}
	if err != nil {
		return nil, err
	}
	if header.get(pageBytes, kindI32) == nil || header.int(pageBytes) < 0 {
		return nil, errMalformed
	}
	for left := int64(length) + header.int(pageBytes); ; {
		n := min(left, int64(len(w.pending)))
		w.write(w.pending[:n])
		if w.pending, left = w.pending[n:], left-n; left == 0 || w.err != nil {
			return header, w.err
		}
		if err := w.more(); err != nil {
			return nil, err
		}
	}
}

// more makes the chunk's next piece pending.
func (w *writer) more() (err error) {
	if w.unread == 0 {
		return errTruncated
	}
	w.pending, err = w.in.next()
	w.unread -= int64(len(w.pending))
	return err
}
