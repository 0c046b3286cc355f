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

// maxReported bounds the paths that wait for a watcher that nobody asks. Past it, everything counts as changed.
const maxReported = 4096

// inotify is an instance of the kernel's. Its queue is read only when a watcher is asked:
// the kernel queues an event before the call that caused it returns, so no
// finished write is missed, which a goroutine in between could not promise.
type inotify struct {
	fd int
	// mu guards the watchers too. draining is set from taking events off the queue until they have them.
	mu       sync.Mutex
	draining atomic.Bool
	// watches gives the paths that each has among the watchers. Links can give it several in one.
	watches map[int32]map[*watcher][]string
	buffer  []byte
}

// sharedInotify serves the whole process, since a user's programs have 128 instances among them by default. It is nil if there was none left.
var sharedInotify = sync.OnceValue(func() *inotify {
	fd, err := unix.InotifyInit1(unix.IN_NONBLOCK | unix.IN_CLOEXEC)
	if err != nil {
		return nil
	}
	return &inotify{fd: fd, watches: map[int32]map[*watcher][]string{}, buffer: make([]byte, 64<<10)}
})

// watcher reports the changes in some folders. A nil watcher watches nothing, and a closed one reports everything.
type watcher struct {
	inotify *inotify
	watches map[int32]bool
	// reported has the paths that changed since the last drain. stirred is set if there are any.
	reported map[string]bool
	stirred  atomic.Bool
	closed   bool
}

func newWatcher() *watcher {
	if sharedInotify() == nil {
		return nil
	}
	return &watcher{inotify: sharedInotify(), watches: map[int32]bool{}, reported: map[string]bool{}}
}

// add watches a folder, and reports whether its changes will be seen, and whether only from now on.
func (w *watcher) add(abs, relative string) (watched, anew bool) {
	if w == nil || !isLocal(abs) {
		return false, false
	}
	in := w.inotify
	in.mu.Lock()
	defer in.mu.Unlock()
	if w.closed {
		return false, false
	}
	// With IN_MASK_ADD the kernel does not clear, even for an instant, the mask of a watch that others rely on.
	added, err := unix.InotifyAddWatch(in.fd, abs, watchedEvents|unix.IN_MASK_ADD)
	if err != nil {
		return false, false
	}
	id := int32(added)
	if in.watches[id] == nil {
		in.watches[id] = map[*watcher][]string{}
	} else if !w.watches[id] {
		// What is queued for it happened before now.
		if in.drain(); in.watches[id] == nil {
			return false, false
		}
	}
	paths := in.watches[id][w]
	if w.watches[id] = true; !slices.Contains(paths, relative) {
		in.watches[id][w] = append(paths, relative)
	}
	return true, paths == nil
}

// quiet reports whether drain would mark nothing. It takes no lock, and nothing off the queue.
func (w *watcher) quiet() bool {
	if w == nil {
		return true
	}
	var queued uint32 // The call is unannounced, as in statLocal.
	_, _, errno := syscall.RawSyscall(unix.SYS_IOCTL, uintptr(w.inotify.fd), unix.TIOCINQ, uintptr(unsafe.Pointer(&queued)))
	// An event moves through these three in order, so it cannot slip past.
	return errno == 0 && queued == 0 && !w.inotify.draining.Load() && !w.stirred.Load()
}

// drain marks every path that changed since the last call.
func (w *watcher) drain(into *changes) {
	if w == nil {
		return
	}
	w.inotify.mu.Lock()
	defer w.inotify.mu.Unlock()
	w.inotify.drain()
	for relative := range w.reported {
		into.mark(relative)
	}
	if !w.closed {
		clear(w.reported)
		w.stirred.Store(false)
	}
}

func (w *watcher) report(relative string) {
	if len(w.reported) >= maxReported {
		relative = "."
	}
	w.reported[relative] = true
	w.stirred.Store(true)
}

func (w *watcher) close() error {
	if w == nil {
		return nil
	}
	in := w.inotify
	in.mu.Lock()
	defer in.mu.Unlock()
	for id := range w.watches {
		if delete(in.watches[id], w); len(in.watches[id]) == 0 {
			in.remove(id)
		}
	}
	w.closed, w.watches = true, nil
	w.report(".")
	return nil
}

// drain hands the queued events to their watchers.
func (in *inotify) drain() {
	in.draining.Store(true)
	defer in.draining.Store(false)
	for {
		n, err := unix.Read(in.fd, in.buffer)
		switch {
		case errors.Is(err, unix.EINTR):
			continue
		case errors.Is(err, unix.EAGAIN):
			return
		case err != nil:
			in.reportAll()
			return
		}
		for events := in.buffer[:n]; len(events) > 0; {
			id, mask := int32(binary.NativeEndian.Uint32(events)), binary.NativeEndian.Uint32(events[4:])
			end := unix.SizeofInotifyEvent + int(binary.NativeEndian.Uint32(events[12:]))
			in.note(id, mask, string(bytes.TrimRight(events[unix.SizeofInotifyEvent:end], "\x00")))
			events = events[end:]
		}
		// With room left for another event the queue was empty. Stopping here
		// keeps a busy writer from holding the caller for ever.
		if len(in.buffer)-n > unix.SizeofInotifyEvent+unix.PathMax {
			return
		}
	}
}

func (in *inotify) note(id int32, mask uint32, name string) {
	if mask&unix.IN_Q_OVERFLOW != 0 {
		in.reportAll()
	}
	if name != "" && ignored(name) || in.watches[id] == nil {
		return
	}
	for w, folders := range in.watches[id] {
		for _, folder := range folders {
			w.report(path.Join(folder, name))
		}
	}
	if mask&(unix.IN_MOVE_SELF|unix.IN_IGNORED) != 0 {
		in.remove(id) // If the folder is still in a listing, listing it watches it again.
	}
}

func (in *inotify) reportAll() {
	for _, watchers := range in.watches {
		for w := range watchers {
			w.report(".")
		}
	}
}

func (in *inotify) remove(id int32) {
	_, _ = unix.InotifyRmWatch(in.fd, uint32(id)) // It fails if the folder has taken the watch with it.
	for w := range in.watches[id] {
		delete(w.watches, id)
	}
	delete(in.watches, id)
}
