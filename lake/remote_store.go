package lake

import (
	"context"
	"strings"
)

// Bucket is a Store that is reached over a network, where each call takes a round trip or more.
// Its Path is a URL, which the engine cannot read. The requests of a Reader or a Writer end with
// the context that it was made with. A Reader keeps to one version of its object: once that has
// been replaced or removed, it fails with fs.ErrNotExist.
type Bucket interface {
	Store
	// Scan lists as much of a folder as reach says.
	Scan(ctx context.Context, folder string, reach Reach) (Scanned, error)
	// Reopen opens an object whose Key, Size and Stamp are known, and sends no request.
	// With no Stamp, any version of that size will do.
	Reopen(ctx context.Context, object Object) Reader
}

// Stamped is a Reader of a Bucket, which knows the Stamp of its version.
type Stamped interface {
	Reader
	Stamp() string
}

// Reach says how much of a folder to list. Its zero value is all that lies directly inside.
type Reach struct {
	// Deep asks for the objects at any depth, and no folders.
	Deep bool
	// After leaves out the paths in the folder that sort up to it.
	After string
	// OnePage asks for no more than a single request gives.
	OnePage bool
}

// Scanned is what a folder was found to hold.
type Scanned struct {
	// Objects are sorted by key, and Folders, which are names, likewise.
	Objects []Object
	Folders []string
	// Partial is set if there is more than the one page that was asked for.
	Partial bool
}

// IsURL reports whether a location is a URL rather than a path.
func IsURL(location string) bool {
	scheme, _, found := strings.Cut(location, "://")
	return found && scheme != "" && !strings.Contains(scheme, "/")
}

// ProbePrefix starts the keys of the empty objects with which a Bucket tries out its store. Anyone may remove them.
const ProbePrefix = ".probe-"
