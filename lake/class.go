package lake

import (
	"context"
	"time"

	"github.com/dowser/dowser/lake/format"
)

// Class is a storage class. A greater one is cheaper to keep, and dearer to read.
type Class uint8

// The classes. A file on a disk is Standard.
const (
	Standard Class = iota
	Infrequent
	Archive
	Cold
)

func (c Class) String() string { return [...]string{"standard", "infrequent", "archive", "cold"}[c] }

// Storage says how an object is kept.
type Storage struct {
	Class Class
	// Restoring is set while a copy is being brought out of the archive, and Restored until that copy expires.
	Restoring, Restored bool
	// Automatic is set if the store moves the object by its use. Only Stat then tells whether it is archived.
	Automatic bool
}

// Archived reports whether the object cannot be read until it has been restored.
func (s Storage) Archived() bool { return s.Class >= Archive && !s.Restored }

// ErrArchived is the cause when an object cannot be read until it has been restored.
var ErrArchived = format.ErrArchived

// Tiered is a Bucket with storage classes.
type Tiered interface {
	Bucket
	// Move writes an object over itself in another class, and marks the copy with a token. The copy may have another Stamp.
	// It fails with fs.ErrNotExist if the object has been replaced or removed.
	Move(ctx context.Context, object Object, to Class, token string) (Object, error)
	// Token returns the one that Move gave to the present version of an object, if any.
	Token(ctx context.Context, key string) (token string, _ Object, _ error)
	// Restore asks for a readable copy of an archived object, or for a longer life of the one that it has.
	Restore(ctx context.Context, object Object, how Retrieval) error
	// Versioned reports whether the bucket keeps an object that is written over.
	Versioned(ctx context.Context) (bool, error)
}

// Retrieval says how an archived object is restored.
type Retrieval struct {
	// Speed is expedited, standard or bulk.
	Speed string
	// Days is how long the copy lasts.
	Days int32
}

// StoredFile is a data file as its store has it now.
type StoredFile struct {
	*File
	Storage Storage
	// Written is when the file's bytes were, however often they have moved since.
	Written time.Time
	// Held is the time until which no rule may move it.
	Held time.Time
	// Borrowed is set if a log names the file, and it lies outside the table's folder.
	Borrowed bool

	// object has the file's address as its Key, and origin is the Stamp that it had before any move.
	object Object
	origin string
	// unrecorded is set if it has been moved by a job that did not live to say so.
	unrecorded bool
}
