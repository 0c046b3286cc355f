package orc

import (
	"bytes"
	"compress/flate"
	"io"

	"github.com/anchore/go-lzo"
	"github.com/andybalholm/brotli"
	"github.com/klauspost/compress/snappy"
	"github.com/klauspost/compress/zstd"
	"github.com/pierrec/lz4/v4"

	"github.com/dowser/dowser/types"
)

// A chunk's header has 23 bits for its length, so no block is larger than maxBlock.
const headerBytes, defaultBlock, maxBlock = 3, 256 << 10, 1 << 23

// codecs are by CompressionKind. Each decompresses a chunk into a block, and returns how much that took.
var codecs = map[uint64]func(chunk, block []byte) (int, error){
	1: func(chunk, block []byte) (int, error) { return fill(block, flate.NewReader(bytes.NewReader(chunk))) },
	2: unsnappy,
	3: lzo.Decompress,
	4: lz4.UncompressBlock,
	5: unzstd,
	6: func(chunk, block []byte) (int, error) { return fill(block, brotli.NewReader(bytes.NewReader(chunk))) },
}

// decompress joins a stream's chunks, each of which is either compressed or as it was.
func decompress(stream []byte, kind, blockSize uint64) ([]byte, error) {
	codec := codecs[kind]
	if kind == 0 {
		return stream, nil
	} else if codec == nil {
		return nil, types.Errorf(types.FeatureNotSupported, "ORC compression %d is not supported", kind)
	}
	if blockSize == 0 {
		blockSize = defaultBlock
	}
	var joined []byte
	block := make([]byte, min(blockSize, maxBlock))
	for len(stream) > 0 {
		if len(stream) < headerBytes {
			return nil, damaged("a chunk is cut short")
		}
		header := int(stream[0]) | int(stream[1])<<8 | int(stream[2])<<16
		if stream = stream[headerBytes:]; header>>1 > len(stream) {
			return nil, damaged("a chunk is cut short")
		}
		chunk := stream[:header>>1]
		if stream = stream[len(chunk):]; header&1 == 0 {
			var n int
			if types.Guard(func() (err error) { n, err = codec(chunk, block); return err }) != nil {
				return nil, damaged("a chunk cannot be decompressed")
			}
			chunk = block[:n]
		}
		if joined = append(joined, chunk...); len(joined) > maxFooterBytes {
			return nil, errTooLarge()
		}
	}
	return joined, nil
}

func fill(block []byte, from io.Reader) (int, error) {
	data, err := io.ReadAll(io.LimitReader(from, int64(len(block))+1))
	if len(data) > len(block) {
		err = io.ErrShortBuffer
	}
	return copy(block, data), err
}

func unsnappy(chunk, block []byte) (int, error) {
	if n, err := snappy.DecodedLen(chunk); err != nil || n > len(block) {
		return 0, snappy.ErrCorrupt
	}
	data, err := snappy.Decode(block, chunk)
	return len(data), err
}

func unzstd(chunk, block []byte) (int, error) {
	decoder, err := zstd.NewReader(bytes.NewReader(chunk), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxMemory(maxFooterBytes))
	if err != nil {
		return 0, err
	}
	defer decoder.Close()
	return fill(block, decoder)
}
