package delta

import (
	"net/url"
	"path"
	"regexp"
	"strings"
)

// origin matches what comes before the path in a URL. Hadoop writes file:/x for file:///x.
var origin = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.-]*):(//[^/]*)?(/|$)`)

// resolvePath turns a URI of the log into a path as format.Folder takes it, so that each file has one spelling.
func resolvePath(uri, location string) (string, error) {
	name, err := url.PathUnescape(uri)
	if err != nil || name == "" || strings.ContainsRune(name, 0) {
		return "", damaged("%q is not a valid path", uri)
	}
	ownStore, folder := splitStore(location)
	store := ownStore
	if origin.MatchString(uri) {
		store, name = splitStore(name)
	}
	if name = path.Clean(name); !path.IsAbs(name) && !strings.HasPrefix(name, "../") {
		return name, nil
	}
	if !path.IsAbs(name) {
		name = path.Join(folder, name)
	}
	if inside, ok := strings.CutPrefix(name, strings.TrimSuffix(folder, "/")+"/"); ok && store == ownStore {
		return inside, nil
	}
	return store + name, nil
}

// splitStore divides a location into its store, which is empty for the local disk, and an absolute path.
func splitStore(location string) (store, name string) {
	m := origin.FindStringSubmatch(location)
	if m == nil {
		return "", location
	}
	scheme, host, name := strings.ToLower(m[1]), m[2], "/"+location[len(m[0]):]
	switch {
	case scheme == "file" && (len(host) <= len("//") || host == "//localhost"):
		return "", name
	case scheme == "s3a" || scheme == "s3n":
		scheme = "s3"
	}
	return scheme + "://" + strings.TrimPrefix(host, "//"), name
}
