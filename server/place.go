package server

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"golang.org/x/sys/unix"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/s3"
)

// defaultIndexes is the folder, in the lake's, that holds its indexes.
const defaultIndexes = "_indexes"

// places opens folders and URLs alike. The AWS settings are read only if there is a URL.
type places struct{ buckets s3.Client }

func (p *places) openBucket(url string) (lake.Bucket, error) {
	store, err := p.buckets.Open(url)
	if err != nil {
		return nil, err
	}
	return store, nil
}

// folderOf returns the lake, or the folder that holds it if it is a single file.
func (p *places) folderOf(root string) (string, error) {
	if !lake.IsURL(root) {
		if info, err := os.Stat(root); err == nil && !info.IsDir() {
			return filepath.Dir(root), nil
		}
		return root, nil
	}
	store, err := p.buckets.Open(root)
	if err != nil {
		return "", err
	}
	root = store.Path("")
	// The lake's own listing gives a better reason for a refusal than a HEAD request can.
	switch object, err := store.Stat(context.Background(), ""); {
	case err == nil && object.Size > 0:
		return root[:strings.LastIndexByte(root, '/')], nil
	case err == nil, errors.Is(err, fs.ErrNotExist), errors.Is(err, fs.ErrPermission):
		return root, nil
	default:
		return "", err
	}
}

// indexPlace is where the indexes are kept.
type indexPlace struct {
	// Store has the place's absolute path or URL as the Path of its root.
	lake.Store
	writable func() bool
}

// openIndexes opens the given place, or else the default one in the lake's folder.
func (p *places) openIndexes(given, folder string) (indexPlace, error) {
	if given == "" {
		given = folder + "/" + defaultIndexes
	}
	if !lake.IsURL(given) {
		disk := lake.NewDisk(given)
		return indexPlace{disk, func() bool { return unix.Access(disk.Path(""), unix.W_OK) == nil }}, nil
	}
	store, err := p.buckets.Open(given)
	if err != nil {
		return indexPlace{}, err
	}
	return indexPlace{store, store.Writable}, nil
}
