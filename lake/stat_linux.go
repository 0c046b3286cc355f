package lake

import (
	"path/filepath"
	"slices"
	"syscall"
	"time"
	"unsafe"

	"golang.org/x/sys/unix"
)

func changeTime(stat *syscall.Stat_t) int64 { return stat.Ctim.Nano() }

// zfsMagic is missing from package unix.
const zfsMagic = 0x2fc12fc1

// localFileSystems are those that change only through this kernel. On others,
// network mounts above all, inotify accepts a watch and misses changes.
var localFileSystems = []uint32{
	unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC,
	unix.BCACHEFS_SUPER_MAGIC, unix.TMPFS_MAGIC, unix.OVERLAYFS_SUPER_MAGIC, zfsMagic,
}

// isLocal reports whether a path is on such a file system, or would be if it were made.
func isLocal(abs string) bool {
	var mount unix.Statfs_t
	err := unix.Statfs(abs, &mount)
	if parent := filepath.Dir(abs); isMissing(err) && parent != abs {
		return isLocal(parent)
	}
	return err == nil && slices.Contains(localFileSystems, uint32(mount.Type))
}

// statLocal is os.Stat for a path that isLocal, and so keeps no thread waiting for long. It does not
// announce the call to Go's scheduler, which would wake a thread at greater cost than the call's own.
// If ok is false, os.Stat has the answer.
func statLocal(path string) (v version, isFolder, ok bool) {
	const wanted = unix.STATX_TYPE | unix.STATX_INO | unix.STATX_SIZE | unix.STATX_MTIME | unix.STATX_CTIME
	name, err := unix.BytePtrFromString(path)
	if err != nil {
		return v, false, false
	}
	var stat unix.Statx_t
	from := unix.AT_FDCWD
	_, _, errno := syscall.RawSyscall6(unix.SYS_STATX, uintptr(from), uintptr(unsafe.Pointer(name)), 0, wanted, uintptr(unsafe.Pointer(&stat)), 0)
	nanos := func(t unix.StatxTimestamp) int64 { return t.Sec*int64(time.Second) + int64(t.Nsec) }
	v = version{inode: stat.Ino, size: int64(stat.Size), modified: nanos(stat.Mtime), changed: nanos(stat.Ctime)}
	return v, stat.Mode&unix.S_IFMT == unix.S_IFDIR, errno == 0 && stat.Mask&wanted == wanted
}
