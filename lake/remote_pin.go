package lake

import (
	"context"
	"fmt"

	"github.com/dowser/dowser/lake/assemble"
)

// A table's log names no ETags, and nobody lists its data files. So each is pinned to the version that the
// store first sends, which also has the true size: some logs misstate it. The cache knows the file by
// that version, and every read names it, so an object that is written over is never mixed with its former self.

// loggedObject is a remote file as a log describes it.
type loggedObject struct {
	address, stamp string
	size           int64
}

func (o loggedObject) noteKey() string {
	return fmt.Sprint("pin ", o.size, " ", o.stamp, "\x00", o.address)
}

const pinForm = "%d %q"

func (v *remoteVolume) pinned(o loggedObject) (pinned version, known bool) {
	_, err := fmt.Sscanf(string(v.roots.cache.Note(o.noteKey())), pinForm, &pinned.size, &pinned.etag)
	return pinned, err == nil
}

// unpinUnless drops a file's pin, unless that has an ETag.
func (v *remoteVolume) unpinUnless(o loggedObject, etag string) {
	if v.roots.cache == nil {
		return
	}
	if pinned, known := v.pinned(o); known && pinned.etag != etag {
		_ = v.roots.cache.DeleteNote(o.noteKey()) // If it stays, a read will meet it.
	}
}

// pin returns the version of a file. The first call takes the request that its footer would.
func (v *remoteVolume) pin(ctx context.Context, o loggedObject) (pinned version, _ error) {
	cache := v.roots.cache
	if pinned, known := v.pinned(o); known {
		return pinned, nil
	}
	bucket, key, err := v.locate(o.address)
	if err != nil {
		return pinned, err
	}
	in, err := bucket.Open(ctx, key)
	if err != nil {
		return pinned, err
	}
	defer in.Close()
	pinned = version{size: in.Size()}
	if stamped, ok := in.(Stamped); ok {
		pinned.etag = stamped.Stamp()
	}
	object := remoteObject(v, o.address, pinned, o.stamp)
	object.Read = func(_ context.Context, p []byte, offset int64) error { return readFull(in, p, offset) }
	if _, err := assemble.ReadEnd(ctx, cache, object); err != nil {
		return pinned, err
	}
	_ = cache.SetNote(o.noteKey(), fmt.Appendf(nil, pinForm, pinned.size, pinned.etag)) // Without it the store is asked again.
	return pinned, nil
}

func (s *Snapshot) logged(f *File) loggedObject {
	return loggedObject{s.Path(f), f.Stamp, f.version.size}
}
