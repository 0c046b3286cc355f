package lake

import (
	"bytes"
	"encoding/binary"
	"errors"
	"path"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

const watchedEvents = unix.IN_CREATE | unix.IN_DELETE | unix.IN_MODIFY | unix.IN_CLOSE_WRITE | unix.IN_ATTRIB |
	unix.IN_MOVED_FROM | unix.IN_MOVED_TO | unix.IN_DELETE_SELF | unix.IN_MOVE_SELF | unix.IN_ONLYDIR

// watcher reports changes through inotify. It reads the queue only when asked:
// the kernel queues an event before the call that caused it returns, so no
// finished write is missed, which a goroutine in between could not promise.
// A nil watcher watches nothing.
type watcher struct {
	fd atomic.Int32 // negative once closed
	mu sync.Mutex
	// folders gives each watch's paths in the lake. Links can give it several.
	folders map[int32][]string
	buffer  []byte
}

func newWatcher() *watcher {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	w := &watcher{folders: map[int32][]string{}, buffer: make([]byte, 64<<10)}
	w.fd.Store(int32(fd))
	return w
}

// add watches a folder, and reports whether its changes will be seen, and whether only from now on.
func (w *watcher) add(abs, relative string) (watched, anew bool) {
	if w == nil || !isLocal(abs) {
		return false, false
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	id, err := unix.InotifyAddWatch(int(w.fd.Load()), abs, watchedEvents)
	if err != nil {
		return false, false
	}
	paths := w.folders[int32(id)]
	if !slices.Contains(paths, relative) {
		w.folders[int32(id)] = append(paths, relative)
	}
	return true, paths == nil
}

// quiet reports whether the queue is empty. It takes no lock, and nothing off the queue.
func (w *watcher) quiet() bool {
	if w == nil {
		return true
	}
	var queued uint32 // The call is unannounced, as in statLocal.
	_, _, errno := syscall.RawSyscall(unix.SYS_IOCTL, uintptr(w.fd.Load()), unix.TIOCINQ, uintptr(unsafe.Pointer(&queued)))
	return errno == 0 && queued == 0
}

// drain marks every path that changed since the last call.
func (w *watcher) drain(into *changes) {
	if w == nil {
		return
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	for {
		n, err := unix.Read(int(w.fd.Load()), w.buffer)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case errors.Is(err, unix.EAGAIN):
			return
		case err != nil:
			into.mark(".")
			return
		}
		for events := w.buffer[:n]; len(events) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			w.note(into, id, mask, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")))
			events = events[end:]
		}
		// With room left for another event the queue was empty. Stopping here
		// keeps a busy writer from holding the caller for ever.
		if len(w.buffer)-n > unix.SizeofInotifyEvent+unix.PathMax {
			return
		}
	}
}

func (w *watcher) note(into *changes, id int32, mask uint32, name string) {
	if mask&unix.IN_Q_OVERFLOW != 0 {
		into.mark(".")
	}
	if name != "" && ignored(name) {
		return
	}
	for _, folder := range w.folders[id] {
		into.mark(path.Join(folder, name))
	}
	if mask&(unix.IN_MOVE_SELF|unix.IN_IGNORED) != 0 {
		// If the folder is still in the lake, listing it watches it again.
		_, _ = unix.InotifyRmWatch(int(w.fd.Load()), uint32(id))
		delete(w.folders, id)
	}
}

func (w *watcher) close() error {
	if w == nil {
		return nil
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if fd := w.fd.Swap(-1); fd >= 0 {
		return unix.Close(int(fd))
	}
	return nil
}
