package lake

import (
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/dowser/dowser/lake/cache"
	"github.com/dowser/dowser/types"
)

// roots says which addresses tables may read, and on which volume each lies.
type roots struct {
	local *localVolume
	// remote serves s3:// URLs. It is nil if the lake was opened without the means.
	remote volume
	// lake is the lake's address. Links in it are resolved at each use, since they may be replaced.
	lake string
	// allowed and private hold no links.
	allowed, private []string
	// cache keeps the footers of remote files.
	cache *cache.Cache
	// ledgers holds the records, which are by the address of their table.
	ledgers Store
	records sync.Map
}

func newRoots(lake string, opts Options, newWatcher func() *watcher) (*roots, error) {
	r := &roots{cache: opts.Cache, ledgers: opts.Ledgers}
	r.local = &localVolume{roots: r, newWatcher: newWatcher}
	if opts.OpenBucket != nil {
		r.remote = &remoteVolume{roots: r, openBucket: opts.OpenBucket}
	}
	cwd, err := os.Getwd()
	if err != nil {
		return nil, accessError(".", err)
	}
	r.lake = addressOf(cwd, lake)
	for _, folder := range opts.Allow {
		address := addressOf(cwd, folder)
		if !IsURL(address) {
			if address, err = filepath.EvalSymlinks(address); err != nil {
				return nil, accessError(folder, err)
			}
		}
		r.allowed = append(r.allowed, address)
	}
	for _, folder := range opts.Private {
		if folder != "" {
			r.private = append(r.private, realAddress(addressOf(cwd, folder)))
		}
	}
	return r, nil
}

var (
	// Hadoop writes file:/tmp/a, and has schemes of its own for S3.
	fileScheme = regexp.MustCompile(`(?i)^file:(//(localhost)?)?/`)
	s3Scheme   = regexp.MustCompile(`(?i)^s3[an]?://`)
)

// addressOf returns the address of a location: a path from a folder, an absolute one, or a URL.
func addressOf(folder, location string) string {
	location = s3Scheme.ReplaceAllLiteralString(fileScheme.ReplaceAllLiteralString(location, "/"), "s3://")
	if !IsURL(location) && !path.IsAbs(location) {
		location = folder + "/" + location
	}
	if !IsURL(location) {
		return filepath.Clean(location)
	}
	scheme, rest, _ := strings.Cut(location, "://")
	bucket, key, _ := strings.Cut(rest, "/")
	return scheme + "://" + bucket + strings.TrimSuffix(path.Clean("/"+key), "/")
}

// realAddress resolves the links in as much of an address as exists.
func realAddress(address string) string {
	if IsURL(address) {
		return address
	}
	resolved, err := filepath.EvalSymlinks(address)
	if parent := filepath.Dir(address); err != nil && parent != address {
		return filepath.Join(realAddress(parent), filepath.Base(address))
	}
	return resolved
}

// volumeOf returns the volume on which an address lies, whether or not it may be read.
func (r *roots) volumeOf(address string) (volume, error) {
	switch {
	case !IsURL(address):
		return r.local, nil
	case r.remote != nil && strings.HasPrefix(address, "s3://"):
		return r.remote, nil
	}
	scheme, _, _ := strings.Cut(address, "://")
	return nil, types.Errorf(types.FeatureNotSupported, "could not read %q: %s:// locations are not supported", address, scheme)
}

// reach returns the volume of an address that may be read.
func (r *roots) reach(address string) (volume, error) {
	v, err := r.volumeOf(address)
	if err != nil {
		return nil, err
	}
	if fault := r.check(address); fault != nil {
		return nil, fault
	}
	return v, nil
}

// check returns why an address may not be read, or nil.
func (r *roots) check(address string) *types.Error {
	target := realAddress(address)
	root := max(innermost(target, r.allowed...), innermost(target, realAddress(r.lake)))
	switch {
	case innermost(target, r.private...) > max(root, 0):
		return types.Errorf(types.InsufficientPrivilege, "%q lies in the server's state or index folder", address)
	case root < 0:
		return types.Errorf(types.InsufficientPrivilege, "%q leads outside the lake", address).
			WithHint("Name the folder that it leads to with --allow.")
	}
	return nil
}

// hides reports whether listings leave out a folder, whose address holds no link.
func (r *roots) hides(folder string) bool { return slices.Contains(r.private, folder) }

// innermost returns the length of the longest of the folders that holds an address, or -1.
func innermost(address string, folders ...string) int {
	length := -1
	for _, folder := range folders {
		if within(address, folder) {
			length = max(length, len(folder))
		}
	}
	return length
}

// within reports whether an address is root or lies below it.
func within(address, root string) bool {
	_, below := pathFrom(root, address)
	return below || address == root
}

// pathFrom returns the path of an address that lies below a folder.
func pathFrom(folder, address string) (string, bool) {
	return strings.CutPrefix(address, strings.TrimSuffix(folder, "/")+"/")
}
