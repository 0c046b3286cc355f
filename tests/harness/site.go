package harness

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/s3test"
)

// sitePrefix has a space in it, which every request must escape.
const sitePrefix = "my data/"

// Site is where a test's lake lies: a folder, or a prefix on MinIO. Its methods take
// paths from there, change the lake in one step, and end the test when they fail.
type Site struct {
	t testing.TB
	// Root is the folder or the URL.
	Root string
	// Bucket is nil for a folder.
	Bucket *s3test.Bucket
}

// NewFolder returns an empty site on disk.
func NewFolder(t testing.TB) *Site { return &Site{t: t, Root: t.TempDir()} }

// NewSite returns an empty site. If onS3 is set it is on MinIO, which must be in the folder of tools.
func NewSite(t testing.TB, onS3 bool, tools string) *Site {
	t.Helper()
	if !onS3 {
		return NewFolder(t)
	}
	if tools == "" {
		t.Fatal("-s3 needs -tools")
	}
	return NewPrefix(t, s3test.Start(t, tools))
}

// NewPrefix returns the site in a bucket.
func NewPrefix(t testing.TB, bucket *s3test.Bucket) *Site {
	return &Site{t: t, Root: bucket.URL(sitePrefix), Bucket: bucket}
}

// Put adds or replaces a file.
func (s *Site) Put(path string, data []byte) {
	s.t.Helper()
	if s.Bucket != nil {
		s.Bucket.Put(sitePrefix+path, data)
		return
	}
	const draft = "_draft"
	check(s.t, os.WriteFile(filepath.Join(s.Root, draft), data, 0o644))
	s.Move(draft, path)
}

// Get returns a file's bytes, or none if it has gone.
func (s *Site) Get(path string) []byte {
	s.t.Helper()
	read := func() ([]byte, error) { return os.ReadFile(filepath.Join(s.Root, path)) }
	if s.Bucket != nil {
		read = func() ([]byte, error) { return s.Bucket.Get(sitePrefix + path) }
	}
	data, err := read()
	if !errors.Is(err, fs.ErrNotExist) {
		check(s.t, err)
	}
	return data
}

// Move renames a file or a folder.
func (s *Site) Move(from, to string) {
	s.t.Helper()
	if s.Bucket == nil {
		check(s.t, os.MkdirAll(filepath.Dir(filepath.Join(s.Root, to)), 0o755))
		check(s.t, os.Rename(filepath.Join(s.Root, from), filepath.Join(s.Root, to)))
		return
	}
	s.Bucket.Proxy.BetweenRequests(func() {
		for _, path := range s.Files(from) {
			data, err := s.Bucket.Get(sitePrefix + path)
			check(s.t, err)
			s.Put(to+strings.TrimPrefix(path, from), data)
			s.Remove(path)
		}
	})
}

// Remove deletes a file.
func (s *Site) Remove(path string) {
	s.t.Helper()
	if s.Bucket != nil {
		s.Bucket.Remove(sitePrefix + path)
		return
	}
	check(s.t, os.Remove(filepath.Join(s.Root, path)))
}

// Files returns those at or below a path. A server may be changing them meanwhile.
func (s *Site) Files(path string) (files []string) {
	s.t.Helper()
	if s.Bucket == nil {
		_ = fs.WalkDir(os.DirFS(s.Root), path, func(name string, entry fs.DirEntry, err error) error {
			if err == nil && !entry.IsDir() {
				files = append(files, name)
			}
			return nil
		})
		return files
	}
	for _, key := range s.Bucket.Keys(sitePrefix + path) {
		if name := strings.TrimPrefix(key, sitePrefix); name == path || strings.HasPrefix(name, path+"/") {
			files = append(files, name)
		}
	}
	return files
}

// Local returns a folder on disk that holds what a folder of the site does: itself, or a copy.
func (s *Site) Local(folder string) string {
	s.t.Helper()
	if s.Bucket == nil {
		return filepath.Join(s.Root, folder)
	}
	local := NewFolder(s.t)
	for _, path := range s.Files(folder) {
		if data, err := s.Bucket.Get(sitePrefix + path); !errors.Is(err, fs.ErrNotExist) {
			check(s.t, err)
			local.Put(path, data)
		}
	}
	return local.Local(folder)
}
