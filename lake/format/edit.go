package format

import (
	"context"
	"errors"
	"time"

	"github.com/dowser/dowser/types"
)

// Door is a Folder that takes new files.
type Door interface {
	Folder
	// Put writes a whole file inside the folder, if its path is free. Of all who race for a path one wins,
	// and the others get fs.ErrExist. After any other error the file may be there or not.
	Put(ctx context.Context, path string, data []byte) error
	// Delete removes a file inside the folder. A missing one is no error.
	Delete(ctx context.Context, path string) error
}

// ErrYielded is the cause when a change is certain not to have been committed, since another writer came first.
var ErrYielded = errors.New("yielded to another writer")

// Editor changes one table through its format's protocol, and never changes its rows.
// It is made for one job, by a function that refuses the tables that it cannot safely write.
type Editor interface {
	// Candidates returns the files of the version at which the editor was made, oldest first.
	Candidates(ctx context.Context) ([]Candidate, error)
	// Replace commits rewrites as one version. It may be called again, for other files.
	Replace(ctx context.Context, rewrites []Rewrite) error
	// Expire drops the versions from before the retention period, and returns the files to delete, in a safe order.
	Expire(ctx context.Context, e Expiry) ([]Garbage, error)
}

// Candidate is a file that may be merged with others.
type Candidate struct {
	*File
	// Kin is equal for files that the format lets one file replace, such as those of a partition.
	Kin string
	// Folder is where that file goes, within the table's folder.
	Folder string
	// Mark is to be in that file's name, so that the editor knows it if it is never committed.
	Mark string
}

// Rewrite is a file that holds the rows of some others, less their deleted ones.
type Rewrite struct {
	Inputs []Candidate
	// Output is nil if no row is left.
	Output *Written
}

// Written is a new Parquet file, with the physical schema of those that it replaces.
type Written struct {
	// Path starts from the table's folder.
	Path       string
	Size, Rows int64
	// Offsets are where its row groups start.
	Offsets []int64
	Leaves  []Leaf
}

// Leaf describes the values of one of a file's physical columns.
type Leaf struct {
	Path []string
	// ID is its field ID, or zero.
	ID int32
	// Repeated is set within a list or a map.
	Repeated bool
	// Values includes Nulls and NaNs. Bytes is the compressed size.
	Values, Nulls, NaNs, Bytes int64
	// RawMin and RawMax are its least and greatest values but for NaN, whole, as Parquet's statistics
	// spell them. They are nil if it has no values, or its type no order.
	RawMin, RawMax []byte
	// Min and Max are the same in the file's own SQL type, for a top-level column. Either is NULL when unknown.
	Min, Max types.Value
}

// DefaultRetention is how long versions are kept if neither a rule nor the table says.
const DefaultRetention = 7 * 24 * time.Hour

// Expiry says which versions to keep: those that were the present one at any time in the retention period.
type Expiry struct {
	Now time.Time
	// Retain is the rule's period. The table's own setting wins if it is longer, unless Force is set.
	Retain time.Duration
	Force  bool
	// DryRun forbids any commit.
	DryRun bool
	// Files are all that belong to the table, listed before the editor was made. Nothing else is ever deleted.
	Files []Entry
	// Abandoned reports whether a file that no version names is too old for a writer to commit it yet.
	Abandoned func(Entry) bool
	// Removed is told what a commit has taken out of the table's metadata, or in a dry run would.
	Removed func(what string)
}

// Garbage is a file that no kept version needs.
type Garbage struct {
	Entry
	// Kind says what such files are, in the plural: "data files".
	Kind string
}

// Abandoned is the Kind of the files that no version names.
const Abandoned = "files that were never committed"

// Retainer is an Editor whose table has a retention period of its own.
type Retainer interface {
	Retention() (time.Duration, error)
}
