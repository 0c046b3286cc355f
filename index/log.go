package index

import (
	"bytes"
	"context"
	"errors"
	"io/fs"
	"slices"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// Trimming frees numbers, so a put that succeeds does not prove that nobody
// else has used the number. Three rules make the log safe all the same:
//
//   - Entry 1 is the anchor. It is written once and never trimmed, and a log
//     without it is dead for good, whatever else lies in it.
//   - The newest entries, logWindow of them, are never trimmed. So a writer who
//     finds its new entry among them, and the anchor too, was the first to use
//     the number. Any other entry is a stray, and never the newest.
//   - An entry is trimmed only after the one before it, unless that one begins
//     an operation. So a reader who finds no successor to any other entry, and
//     then finds that entry still there, has the newest.
const (
	anchor    = 1
	logWindow = 32
	// logHistory is how many older entries are kept, not counting renewals, which are not.
	logHistory = 96
	// logLimit is the length at which a log is trimmed.
	logLimit = 160
)

var (
	// errTaken says that an entry was certainly not appended, since another came first.
	errTaken = errors.New("another entry has the number")
	// errOvertaken says that the log has moved on, or is gone. If the entry ever was the newest, it is not now.
	errOvertaken = errors.New("the log has moved on")
)

func lostRace(err error) bool { return errors.Is(err, errTaken) || errors.Is(err, errOvertaken) }

// listing is the entries of one log, oldest first.
type listing struct {
	numbers []int64
	newest  lake.Object
}

// listLog returns a log's entries. A dead log has none.
func listLog(ctx context.Context, store lake.Store, id string) (listing, error) {
	objects, err := store.List(ctx, id+"/log")
	if err != nil {
		return listing{}, types.Errorf(types.IOError, "could not list %s/log: %w", id, err)
	}
	var l listing
	for _, o := range objects {
		if number, ok := entryNumber(id, o.Key); ok {
			l.numbers, l.newest = append(l.numbers, number), o
		}
	}
	if len(l.numbers) == 0 || l.numbers[0] != anchor {
		return listing{}, nil
	}
	return l, nil
}

func (l listing) last() int64 { return l.numbers[len(l.numbers)-1] }

func readEntry(ctx context.Context, store lake.Store, id string, number int64) (*entry, error) {
	e, err := readDocument[entry](ctx, store, entryKey(id, number))
	if err == nil && e.Number != number {
		return nil, damaged(entryKey(id, number), errors.New("it holds another entry"))
	}
	return e, err
}

// appendEntry adds e to a log. After any error but errTaken, it may have been added all the same.
func appendEntry(ctx context.Context, store lake.Store, id string, e *entry) error {
	if err := putEntry(ctx, store, id, e); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	l, err := listLog(ctx, store, id)
	if err != nil {
		// To give up now would leave the index locked until the lease runs out.
		if l, err = listLog(ctx, store, id); err != nil {
			return err
		}
	}
	if len(l.numbers) == 0 {
		_, _ = removeRemains(ctx, store, id) // Or else Sweep will.
		return errOvertaken
	}
	overtaken := l.last()-e.Number >= logWindow
	if overtaken || len(l.numbers) > logLimit {
		_ = l.trim(ctx, store, id) // Or else the next append will.
	}
	if overtaken {
		return errOvertaken
	}
	return nil
}

func putEntry(ctx context.Context, store lake.Store, id string, e *entry) error {
	data, err := encodeDocument(e)
	if err != nil {
		return err
	}
	key, put := entryKey(id, e.Number), putObject
	if e.Number == anchor {
		put = putOnce
	}
	if err = put(ctx, store, key, data); err == nil {
		return nil
	}
	// A write can land and still report failure.
	stored, readErr := readObject(context.WithoutCancel(ctx), store, key)
	switch {
	case bytes.Equal(stored, data):
		return nil
	case errors.Is(err, fs.ErrExist) && readErr == nil:
		return errTaken
	case errors.Is(err, fs.ErrExist), errors.Is(err, fs.ErrNotExist) && e.Number == anchor:
		return errOvertaken
	}
	return err
}

// trim deletes the entries before the window that are not worth keeping, oldest first.
func (l listing) trim(ctx context.Context, store lake.Store, id string) error {
	var unwanted []int64
	kept := 0
	for _, number := range slices.Backward(l.numbers[1:]) {
		if l.last()-number < logWindow {
			continue
		}
		if kept < logHistory {
			e, err := readEntry(ctx, store, id, number)
			if err != nil && types.CodeOf(err) != types.IndexCorrupted {
				return err
			}
			if err != nil || !e.isRenewal() {
				kept++
				continue
			}
		}
		unwanted = append(unwanted, number)
	}
	for _, number := range slices.Backward(unwanted) {
		if err := store.Delete(ctx, entryKey(id, number)); err != nil {
			return err
		}
	}
	return nil
}
