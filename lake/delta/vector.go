package delta

import (
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"path"
	"strings"

	"github.com/RoaringBitmap/roaring/v2"
	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/dowser/dowser/lake/format"
)

// vector says where a deletion vector is. Other engines take an offset of 0 and a missing one for two vectors,
// so a remove action must repeat what the add action had.
type vector struct {
	Storage     string `json:"storageType"`
	Place       string `json:"pathOrInlineDv"`
	Offset      *int64 `json:"offset,omitempty"`
	Size        int64  `json:"sizeInBytes"`
	Cardinality int64  `json:"cardinality"`
}

const (
	vectorFileVersion = 1
	// portableMagic starts a 64-bit Roaring bitmap, and arrayMagic the older array of 32-bit ones.
	portableMagic = 1681511377
	arrayMagic    = 1681511376
	// uuidLength is that of a UUID in Z85.
	uuidLength = 20
	z85Digits  = "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ.-:+=^!/*?&<>()[]{}@%$#"
)

// vectorID tells a vector from the file's other ones, and from none.
type vectorID struct {
	storage, place string
	offset         int64
}

func (v *vector) id() vectorID {
	if v == nil {
		return vectorID{}
	}
	id := vectorID{storage: v.Storage, place: v.Place}
	if v.Offset != nil {
		id.offset = *v.Offset
	}
	return id
}

// read returns the deleted rows of a file that has so many, or nil if there are none.
func (v *vector) read(ctx context.Context, folder format.Folder, rows int64) (*roaring64.Bitmap, error) {
	data, err := v.bytes(ctx, folder)
	if err != nil {
		return nil, err
	}
	deleted, err := decodeBitmap(data)
	switch {
	case err != nil:
		return nil, damaged("its deletion vector is damaged: %v", err)
	case int64(deleted.GetCardinality()) != v.Cardinality:
		return nil, damaged("its deletion vector has %d rows, but the log says %d", deleted.GetCardinality(), v.Cardinality)
	case deleted.IsEmpty():
		return nil, nil
	case rows != format.UnknownRows && deleted.Maximum() >= uint64(rows):
		return nil, damaged("its deletion vector names row %d, but it has %d rows", deleted.Maximum(), rows)
	}
	return deleted, nil
}

func (v *vector) bytes(ctx context.Context, folder format.Folder) ([]byte, error) {
	if v.Storage == "i" {
		data, ok := decodeZ85(v.Place)
		if !ok || v.Size < 0 || v.Size > int64(len(data)) {
			return nil, damaged("its inline deletion vector is not %d bytes in Z85", v.Size)
		}
		return data[:v.Size], nil
	}
	name, err := v.file(folder)
	if err != nil {
		return nil, err
	}
	return v.readStored(ctx, folder, name)
}

// file returns the path of a vector that is not inline.
func (v *vector) file(folder format.Folder) (string, error) {
	uri := v.Place
	switch v.Storage {
	case "u":
		split := max(0, len(v.Place)-uuidLength)
		id, ok := decodeZ85(v.Place[split:])
		if !ok || len(v.Place) < uuidLength {
			return "", damaged("%q does not name a deletion vector", v.Place)
		}
		uri = path.Join(strings.ReplaceAll(v.Place[:split], "%", "%25"),
			fmt.Sprintf("deletion_vector_%x-%x-%x-%x-%x.bin", id[:4], id[4:6], id[6:8], id[8:10], id[10:]))
	case "p":
	default:
		return "", unsupported("deletion vectors of storage type %q are not supported", v.Storage)
	}
	return resolvePath(uri, folder.Location())
}

// readStored returns the vector from a file, which holds a version and then vectors, each between its size and its checksum.
func (v *vector) readStored(ctx context.Context, folder format.Folder, name string) ([]byte, error) {
	const what, word = "deletion vector file", 4
	file, err := folder.Open(ctx, name)
	if err != nil {
		return nil, unreadable(what, name, err)
	}
	defer file.Close()
	offset := max(v.id().offset, 1)
	if v.Size < 0 || v.Size > file.Size() || offset > file.Size()-v.Size-2*word {
		return nil, damaged("%s %q is too short for %d bytes at offset %d", what, name, v.Size, offset)
	}
	// The first vector comes with the file's version. The others are told from a newer layout by their checksums.
	start := offset
	if offset == 1 {
		start = 0
	}
	data := make([]byte, offset-start+v.Size+2*word)
	if _, err := io.ReadFull(io.NewSectionReader(file, start, int64(len(data))), data); err != nil {
		return nil, unreadable(what, name, err)
	}
	if start == 0 && data[0] != vectorFileVersion {
		return nil, unsupported("%s %q has format version %d, which is not supported", what, name, data[0])
	}
	data = data[offset-start:]
	size, bitmap, checksum := data[:word], data[word:word+v.Size], data[word+v.Size:]
	if int64(binary.BigEndian.Uint32(size)) != v.Size || binary.BigEndian.Uint32(checksum) != crc32.ChecksumIEEE(bitmap) {
		return nil, damaged("%s %q fails its checksum at offset %d", what, name, offset)
	}
	return bitmap, nil
}

func decodeBitmap(data []byte) (*roaring64.Bitmap, error) {
	switch {
	case len(data) < 8:
		return nil, io.ErrUnexpectedEOF
	case binary.LittleEndian.Uint32(data) == arrayMagic:
		return decodeBitmapArray(data[4:], binary.LittleEndian)
	case binary.BigEndian.Uint32(data) == arrayMagic: // As in the protocol's own example.
		return decodeBitmapArray(data[4:], binary.BigEndian)
	case binary.LittleEndian.Uint32(data) != portableMagic:
		return nil, errors.New("it has an unknown magic number")
	}
	bitmap := roaring64.New()
	if _, err := bitmap.ReadFrom(bytes.NewReader(data[4:])); err != nil {
		return nil, err
	}
	return bitmap, nil
}

// decodeBitmapArray reads a count, and then a size and a bitmap for each 2^32 rows.
func decodeBitmapArray(data []byte, order binary.ByteOrder) (*roaring64.Bitmap, error) {
	all, rest := roaring64.New(), bytes.NewBuffer(data[4:])
	for high := range uint64(order.Uint32(data)) {
		rest.Next(4)
		low := roaring.New()
		if _, err := low.ReadFrom(rest); err != nil {
			return nil, err
		}
		for row := range roaring.Values(low) {
			all.Add(high<<32 | uint64(row))
		}
	}
	return all, nil
}

func decodeZ85(text string) (data []byte, ok bool) {
	const group = 5
	for ; len(text) >= group; text = text[group:] {
		var word uint64
		for i := range group {
			digit := strings.IndexByte(z85Digits, text[i])
			if digit < 0 {
				return nil, false
			}
			word = word*uint64(len(z85Digits)) + uint64(digit)
		}
		if word > math.MaxUint32 {
			return nil, false
		}
		data = binary.BigEndian.AppendUint32(data, uint32(word))
	}
	return data, text == ""
}
