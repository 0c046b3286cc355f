package lake

import (
	"context"
	"path/filepath"
	"strings"

	"github.com/dowser/dowser/lake/format"
)

// volume is where listings and bytes come from. An address is a clean absolute path, or a URL
// that is not escaped. A volume checks no rights: roots does. A missing file is fs.ErrNotExist.
type volume interface {
	// track begins to follow a folder or a single file. Each new listing goes through find.
	track(address string, find finder) (tracker, error)
	// list returns the files directly inside a folder, or all below it if deep, sorted by
	// their paths, which start from that folder. A missing folder is empty.
	list(ctx context.Context, folder string, deep bool) ([]format.Entry, error)
	// readFile returns a whole file.
	readFile(ctx context.Context, address string) ([]byte, error)
	// open opens a file. What is known of its version, be it only the size, may spare a request.
	open(ctx context.Context, address string, known version) (object, error)
}

// object is an open file, at the version that was opened.
type object interface {
	format.Object
	version() version
}

// tracker keeps the listing of one address up to date. An entry keeps its pointer for as long as
// nothing at or below it changes, the logs of table formats included. It is safe for concurrent use.
type tracker interface {
	// mark names the present moment.
	mark() uint64
	// survey returns a survey which, within the scope, has all that was there at a mark.
	survey(ctx context.Context, since uint64, within scope) (*survey, error)
	// doubt has the path of an entry looked at again by the next survey.
	doubt(path string)
	close() error
}

// finder returns the tables in a listing. It keeps those of known that did not change.
type finder func(ctx context.Context, root *entry, known map[TableName]*table) map[TableName]*table

// survey is a listing with its tables. It never changes.
type survey struct {
	root   *entry
	tables map[TableName]*table
	// polled are the top-level names below which something may change unreported.
	polled []string
	// loose is set if a change anywhere may turn the lake from many tables into one, or back.
	loose bool
	// unsure is set if a folder was taken for a table or a schema while its store was failing.
	unsure bool
}

func newSurvey(ctx context.Context, root *entry, find finder, known map[TableName]*table) *survey {
	// The survey outlasts the statement that asks for it, so it must not be cut short.
	s := &survey{root: root, tables: find(context.WithoutCancel(ctx), root, known)}
	for _, top := range root.children {
		if top.polled {
			s.polled = append(s.polled, top.name())
		}
		s.loose = s.loose || shapesLake(top.name())
		s.unsure = s.unsure || top.unsampled.Load()
	}
	return s
}

// shapesLake reports whether a top-level name has a say in whether the lake is one table.
func shapesLake(top string) bool {
	return hidden(top) || top == "metadata" || pieceName.MatchString(tableNameOf(top))
}

// scope is the part of a listing that bears on one table. Its zero value is the whole listing.
type scope struct{ table TableName }

// covers reports whether a top-level name is within the scope.
func (s scope) covers(top string) bool {
	return s == scope{} || top == s.table.Schema || tableNameOf(top) == s.table.Name
}

// join returns the address of a path below a folder.
func join(folder, path string) string {
	switch {
	case !IsURL(folder):
		return filepath.Join(folder, path)
	case path == ".":
		return folder
	}
	return folder + "/" + path
}

// parentOf returns the address of the folder that holds a file.
func parentOf(address string) string {
	if IsURL(address) {
		return address[:strings.LastIndexByte(address, '/')]
	}
	return filepath.Dir(address)
}
