package lake

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"sync"

	"github.com/dowser/dowser/lake/assemble"
)

// remoteObject describes a version of a remote file. The stamp, which is what its table tells it by, stands in for a missing ETag.
func remoteObject(v volume, address string, known version, stamp string) assemble.Object {
	read := func(ctx context.Context, p []byte, offset int64) error {
		in, err := v.open(ctx, address, known)
		if err != nil {
			return err
		}
		defer in.Close()
		return readFull(in, p, offset)
	}
	return assemble.Object{Key: fmt.Sprint(address, "\x00", known.size, "\x00", cmp.Or(known.etag, stamp)), Size: known.size, Read: read}
}

func readFull(in io.ReaderAt, p []byte, offset int64) error {
	if n, err := in.ReadAt(p, offset); n < len(p) {
		return err
	}
	return nil
}

// footerSource returns what to read the footer of an open file from. That of a remote one goes through the disk cache.
func footerSource(ctx context.Context, v volume, address string, file object, stamp string) io.ReaderAt {
	remote, ok := v.(*remoteVolume)
	if !ok || remote.roots.cache == nil || stamp == "" {
		return file
	}
	return lazyEnd(sync.OnceValues(func() (assemble.End, error) {
		known := file.version()
		if known.etag == "" {
			if pinned, err := remote.pin(ctx, loggedObject{address, stamp, known.size}); err != nil {
				return assemble.End{}, err
			} else if pinned.size == known.size {
				known = pinned
			}
		}
		return assemble.ReadEnd(ctx, remote.roots.cache, remoteObject(v, address, known, stamp))
	}))
}

type lazyEnd func() (assemble.End, error)

func (load lazyEnd) ReadAt(p []byte, offset int64) (int, error) {
	end, err := load()
	if err != nil {
		return 0, err
	}
	return end.ReadAt(p, offset)
}
