package assemble

import (
	"io"
	"sync"
	"unsafe"

	"github.com/dowser/dowser/lake/footer"
)

// maxOutlineBytes bounds the memory of the outlines that an Assembler remembers.
const maxOutlineBytes = 64 << 20

// Outline is all that a file's footer tells. It never changes.
type Outline struct {
	*Footer
	End       End
	Described *footer.Footer
	// Stats has, for each row group, an entry for each top-level column.
	Stats [][]footer.Stats
}

// End is the last bytes of a file of some size. It reads as that file, as far as it goes.
type End struct {
	Bytes []byte
	Size  int64
}

// Start returns the offset of the first of the bytes.
func (e End) Start() int64 { return e.Size - int64(len(e.Bytes)) }

// ReadAt implements io.ReaderAt.
func (e End) ReadAt(p []byte, offset int64) (int, error) {
	if offset < e.Start() || offset+int64(len(p)) > e.Size {
		return 0, io.ErrUnexpectedEOF
	}
	return copy(p, e.Bytes[offset-e.Start():]), nil
}

// Outline returns that of the object with a key. Unless it is remembered, it is made from what read returns.
func (a *Assembler) Outline(key string, read func() (End, error)) (*Outline, error) {
	if o := a.outlines.get(key); o != nil {
		return o, nil
	}
	end, err := read()
	if err != nil {
		return nil, err
	}
	o := &Outline{End: end}
	if o.Described, err = footer.Read(end, end.Size); err != nil {
		return nil, err
	}
	if o.Stats, err = o.Described.ReadGroups(end, end.Size); err != nil {
		return nil, err
	}
	if o.Footer, err = parseFooter(end); err != nil {
		return nil, err
	}
	if len(o.Groups) != len(o.Stats) || len(o.columns) != len(o.Described.Fields) {
		return nil, damaged("its footer cannot be decoded")
	}
	a.outlines.put(key, o)
	return o, nil
}

func (o *Outline) bytes() int {
	const perChunk = int(unsafe.Sizeof(chunk{}) + unsafe.Sizeof(footer.Stats{}))
	return 2*len(o.End.Bytes) + (len(o.Groups)+2)*o.columns[len(o.columns)-1].endLeaf*perChunk
}

// outlines forgets at random, which serves a scan of more files than it holds better than any order would.
type outlines struct {
	mu    sync.Mutex
	known map[string]*Outline
	bytes int
}

func (m *outlines) get(key string) *Outline {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.known[key]
}

func (m *outlines) put(key string, o *Outline) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.known[key] != nil {
		return
	}
	m.bytes += o.bytes()
	for other, old := range m.known {
		if m.bytes <= maxOutlineBytes {
			break
		}
		delete(m.known, other)
		m.bytes -= old.bytes()
	}
	m.known[key] = o
}
