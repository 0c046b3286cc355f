package footer

import (
	"io"

	"github.com/parquet-go/parquet-go/encoding/thrift"
)

// Condense returns as much of a file's footer as Read has a use for.
func Condense(r io.ReaderAt, size int64) ([]byte, error) {
	meta, _, err := readMetadata(r, size)
	if err != nil {
		return nil, err
	}
	return thrift.Marshal(new(thrift.CompactProtocol), &meta)
}

// ReadCondensed is Read for what Condense made of a file of the given size. Only the Checksum differs.
func ReadCondensed(condensed []byte, size int64) (*Footer, error) {
	meta, err := decodeMetadata(condensed)
	if err != nil {
		return nil, err
	}
	return meta.footer(condensed, size)
}
