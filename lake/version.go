package lake

import (
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"syscall"
	"time"
)

// version tells one state of a file from another. A local file's change time
// cannot be set by a writer, so it also moves when size and time are kept.
type version struct {
	inode             uint64
	size              int64
	modified, changed int64 // nanoseconds since 1970
	// etag and storage are set in a remote file's.
	etag    string
	storage Storage
}

// stamp returns the Identity.Stamp of a file with a checksum. It has no inode
// and no change time, so that a copy that keeps times keeps its indexes.
func (v version) stamp(checksum uint64) string {
	if v.etag != "" {
		return v.etag
	}
	return fmt.Sprintf("%x-%016x", v.modified, checksum)
}

// settles returns when a file that looks unfinished no longer counts as still being written.
func (v version) settles() time.Time {
	// The change time caps a modification time that lies in the future.
	return time.Unix(0, min(v.modified, v.changed)).Add(writingGrace)
}

// grewInto reports whether a local file may only have been appended to.
func (v version) grewInto(later version) bool { return later.inode == v.inode && later.size > v.size }

func versionOf(info fs.FileInfo) version {
	v := version{size: info.Size(), modified: info.ModTime().UnixNano()}
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		v.inode, v.changed = stat.Ino, changeTime(stat)
	}
	return v
}

func (v version) String() string {
	text := strconv.AppendUint(make([]byte, 0, 72), v.inode, 16)
	for _, n := range [...]int64{v.size, v.modified, v.changed} {
		text = strconv.AppendInt(append(text, '-'), n, 16)
	}
	return string(text)
}

// versionAt follows links. local says that the path isLocal.
func versionAt(path string, local bool) (v version, isFolder bool, err error) {
	if local {
		if v, isFolder, ok := statLocal(path); ok {
			return v, isFolder, nil
		}
	}
	info, err := os.Stat(path)
	if err != nil {
		return v, false, err
	}
	return versionOf(info), info.IsDir(), nil
}

// inodeOf returns the inode at a path, or zero if it cannot be had.
func inodeOf(path string, local bool) uint64 {
	v, _, _ := versionAt(path, local)
	return v.inode
}

func linkCount(info fs.FileInfo) int {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int(stat.Nlink)
	}
	return 1
}
