package lake

import (
	"context"
	"strings"

	"github.com/dowser/dowser/lake/format"
)

// remoteVolume is the volume of S3's buckets.
type remoteVolume struct {
	roots      *roots
	openBucket func(url string) (Bucket, error)
}

// locate returns the bucket of an address, and its key there.
func (v *remoteVolume) locate(address string) (Bucket, string, error) {
	scheme, rest, _ := strings.Cut(address, "://")
	name, key, _ := strings.Cut(rest, "/")
	bucket, err := v.openBucket(scheme + "://" + name)
	return bucket, key, err
}

func (v *remoteVolume) list(ctx context.Context, folder string, deep bool) ([]format.Entry, error) {
	bucket, err := v.openBucket(folder)
	if err != nil {
		return nil, err
	}
	found, err := bucket.Scan(ctx, "", Reach{Deep: deep})
	var entries []format.Entry
	for _, o := range found.Objects {
		entries = append(entries, format.Entry{Path: o.Key, Size: o.Size, Modified: o.Modified, Stamp: o.Stamp, Class: o.Storage.Class.String()})
	}
	return entries, err
}

func (v *remoteVolume) readFile(ctx context.Context, address string) ([]byte, error) {
	file, err := v.open(ctx, address, version{})
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data := make([]byte, file.Size())
	if n, err := file.ReadAt(data, 0); n < len(data) {
		return nil, err
	}
	return data, nil
}

func (v *remoteVolume) open(ctx context.Context, address string, known version) (object, error) {
	bucket, key, err := v.locate(address)
	if err != nil {
		return nil, err
	}
	if known.storage.Archived() {
		return archivedObject{known}, nil
	}
	if known != (version{}) {
		return remoteFile{Reader: bucket.Reopen(ctx, Object{Key: key, Size: known.size, Stamp: known.etag}), opened: known}, nil
	}
	r, err := bucket.Open(ctx, key)
	if err != nil {
		return nil, err
	}
	return remoteFile{Reader: r, opened: version{size: r.Size()}}, nil
}

// versionOfObject leaves the change time zero, so a footerless object is an error at once: none is seen half written.
func versionOfObject(o Object) version {
	return version{size: o.Size, modified: o.Modified.UnixNano(), etag: o.Stamp, storage: o.Storage}
}

type remoteFile struct {
	Reader
	opened version
}

func (f remoteFile) version() version { return f.opened }
