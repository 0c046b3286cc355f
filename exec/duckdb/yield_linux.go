package duckdb

import (
	"runtime"
	"time"

	"golang.org/x/sys/unix"
)

// engineSlice is the time slice that the engine's threads ask for. Since Linux 6.12 a thread that
// wakes takes the core at once from one with a longer slice, so a short statement need not wait
// for a long one's turn to end. Unlike a nice value, a slice costs no share of the processor,
// and needs no privilege to undo. Older kernels ignore it.
const engineSlice = 20 * time.Millisecond

// yielding does work on a thread that gives way to those that wake. Threads that work starts in C do so for life.
func yielding(work func()) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	if attr, err := unix.SchedGetAttr(0, 0); err == nil && attr.Policy == unix.SCHED_NORMAL {
		longer := *attr
		longer.Runtime = uint64(engineSlice)
		if unix.SchedSetAttr(0, &longer, 0) == nil {
			defer func() { _ = unix.SchedSetAttr(0, attr, 0) }()
		}
	}
	work()
}
