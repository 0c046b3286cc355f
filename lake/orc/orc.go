// Package orc reads the tail of an ORC file: its columns and its number of rows. It reads no data.
//
//	"ORC" │ stripes │ metadata │ footer, compressed │ postscript │ one byte: the postscript's length
package orc

import (
	"io"

	"github.com/dowser/dowser/types"
)

// Magic begins every file.
const Magic = "ORC"

// maxFooterBytes bounds a footer, both as it is stored and once it is decompressed.
const maxFooterBytes = 64 << 20

// The numbers of the fields that are read, as in orc_proto.proto.
const (
	postscriptFooterLength, postscriptCompression, postscriptBlockSize, postscriptMagic = 1, 2, 3, 8000
	footerTypes, footerRows                                                             = 4, 6
)

// Footer describes a file.
type Footer struct {
	Fields []types.Field
	Rows   int64
}

// Read reads the footer of a file of the given size. A fault in the file's
// contents is a *types.Error; any other error comes from r.
func Read(r io.ReaderAt, size int64) (*Footer, error) {
	const longestEnd = 1 + 255
	if size <= int64(len(Magic)) {
		return nil, errNotORC()
	}
	end, err := readBefore(r, size, min(size, longestEnd))
	if err != nil {
		return nil, err
	}
	length := int(end[len(end)-1])
	if length >= len(end) {
		return nil, errNotORC()
	}
	postscript, err := parseMessage(end[len(end)-1-length : len(end)-1])
	if err != nil || !isORC(r, postscript) {
		return nil, errNotORC()
	}
	footerEnd, stored := size-1-int64(length), postscript.number(postscriptFooterLength)
	if stored > uint64(footerEnd) {
		return nil, damaged("it is longer than the file")
	} else if stored > maxFooterBytes {
		return nil, errTooLarge()
	}
	data, err := readBefore(r, footerEnd, int64(stored))
	if err != nil {
		return nil, err
	}
	if data, err = decompress(data, postscript.number(postscriptCompression), postscript.number(postscriptBlockSize)); err != nil {
		return nil, err
	}
	return parseFooter(data)
}

// isORC looks at the start of the file only if the postscript has no magic, as in those of Hive 0.11.
func isORC(r io.ReaderAt, postscript message) bool {
	if magic := postscript.strings[postscriptMagic]; magic != nil {
		return string(magic[0]) == Magic
	}
	start, _ := readBefore(r, int64(len(Magic)), int64(len(Magic)))
	return string(start) == Magic
}

func parseFooter(data []byte) (*Footer, error) {
	footer, err := parseMessage(data)
	if err != nil {
		return nil, err
	}
	rows := int64(footer.number(footerRows))
	if rows < 0 {
		return nil, damaged("its number of rows is out of range")
	}
	root, err := (&typeList{encoded: footer.strings[footerTypes]}).read(0, 0)
	if err != nil {
		return nil, err
	}
	if root.Kind != types.Struct {
		root.Fields = []types.Field{{Name: "_col0", Type: root}}
	}
	return &Footer{Fields: root.Fields, Rows: rows}, nil
}

func readBefore(r io.ReaderAt, end, length int64) ([]byte, error) {
	data := make([]byte, length)
	if n, err := r.ReadAt(data, end-length); n < len(data) {
		return nil, err
	}
	return data, nil
}

func errNotORC() error {
	return types.Errorf(types.DataCorrupted, "it does not end as an ORC file does")
}

func errTooLarge() error {
	return types.Errorf(types.ProgramLimitExceeded, "its ORC footer is larger than %d MiB", maxFooterBytes>>20)
}

func damaged(how string) error {
	return types.Errorf(types.DataCorrupted, "its ORC footer is damaged: %s", how)
}
