package lake

import (
	"errors"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/dowser/dowser/lake/footer"
	"github.com/dowser/dowser/types"
)

type entryKind uint8

const (
	// otherFile is nothing to read: notes, checksums, a file of zero bytes.
	otherFile entryKind = iota
	parquetFile
	// foreignFile holds data, but under an extension that is not read.
	foreignFile
	// marker is a hidden name that tells what its folder is.
	marker
	folder
	// unreadable might be data, but could not be looked at.
	unreadable
)

// entry is a file or folder of the listing. Apart from its cached footer it
// never changes.
type entry struct {
	kind entryKind
	// path is relative to the lake, with forward slashes, and "." for the lake itself.
	path    string
	abs     string
	version version
	// children are a folder's entries, sorted by name.
	children []*entry
	// real is a folder's path with no symbolic link in it.
	real string
	// err says why the entry is unreadable.
	err *types.Error

	// watched is set on a folder whose changes are reported.
	watched bool
	// polled is set when the entry, or one below it, may change unreported.
	polled bool
	// recent is set on a file listed so soon after a write that another
	// write might leave its version alone.
	recent bool

	contents atomic.Pointer[contents]
}

// contents is a file's footer, or the fault in it, at one version.
type contents struct {
	version version
	footer  *footer.Footer
	err     *types.Error
}

func (e *entry) name() string { return path.Base(e.path) }

func (e *entry) child(name string) *entry {
	i, ok := slices.BinarySearchFunc(e.children, name, func(c *entry, name string) int {
		return strings.Compare(c.name(), name)
	})
	if !ok {
		return nil
	}
	return e.children[i]
}

// walk yields the entry and all below it, parents first.
func (e *entry) walk(yield func(*entry) bool) { e.visit(yield) }

func (e *entry) visit(yield func(*entry) bool) bool {
	return yield(e) && !slices.ContainsFunc(e.children, func(c *entry) bool { return !c.visit(yield) })
}

// read returns a Parquet file's contents. A failure to read it is returned,
// and not kept, since the next attempt may succeed.
func (e *entry) read() (*contents, error) {
	if known := e.contents.Load(); known != nil {
		return known, nil
	}
	file, err := os.Open(e.abs)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	c := &contents{version: versionOf(info)}
	if c.footer, err = footer.Read(file, info.Size()); err != nil {
		fault, ok := errors.AsType[*types.Error](err)
		if !ok {
			// The file may have been cut short under us, to be written anew.
			if now, statErr := file.Stat(); statErr == nil && now.Size() < info.Size() {
				return &contents{version: versionOf(now), err: types.Errorf(types.DataCorrupted, "%w", footer.ErrMissing)}, nil
			}
			return nil, err
		}
		c.err = fault
	}
	e.contents.Store(c)
	return c, nil
}

var (
	parquetExtension = regexp.MustCompile(`(?i)\.(parquet|parq|pq)$`)
	foreignExtension = regexp.MustCompile(`(?i)\.(csv|tsv|json|jsonl|ndjson|orc|avro|arrow|feather|xlsx|parquet)(\.(gz|bz2|zst|zip))?$`)
	// bareName matches names without an extension. Spark ends its Hive files in a counter.
	bareName = regexp.MustCompile(`^[^.]*(\.c\d+)?$`)
	// pieceName matches what writers call the pieces of a table: numbers,
	// dates, counters, random ids, and key=value.
	pieceName = regexp.MustCompile(`(?i)^\d[\d_.:t -]*$|^\d{5}|^(part|data|chunk|batch|file)[-_.]?\d|[\da-f]{8}(-?[\da-f]{4}){3}|.=`)
)

// hidden reports whether a name is kept out of every table.
func hidden(name string) bool { return name[0] == '_' || name[0] == '.' }

// ignored reports whether a name is kept out of the listing.
func ignored(name string) bool { return hidden(name) && name != jobMarker && formatMarkers[name] == "" }

// tableNameOf returns the name of the table in a file or folder.
func tableNameOf(name string) string {
	if ext := path.Ext(name); ext != "" && parquetExtension.MatchString(ext) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

// kindOfFile tells what a regular file holds by its name, and without an
// extension by its first bytes.
func kindOfFile(name, abs string, size int64) entryKind {
	switch {
	case size == 0:
		return otherFile
	case parquetExtension.MatchString(name):
		return parquetFile
	case foreignExtension.MatchString(name):
		return foreignFile
	case bareName.MatchString(name) && (pieceName.MatchString(name) || mayBeParquet(abs)):
		return parquetFile
	case !bareName.MatchString(name) && mayBeParquet(abs):
		return foreignFile
	}
	return otherFile
}

// mayBeParquet is true of a file that cannot be opened, so that reading it reports why.
func mayBeParquet(abs string) bool {
	file, err := os.Open(abs)
	if err != nil {
		return true
	}
	defer file.Close()
	var head [len(footer.Magic)]byte
	n, _ := file.ReadAt(head[:], 0)
	return strings.HasPrefix(footer.Magic, string(head[:n]))
}
