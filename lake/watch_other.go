//go:build !linux

package lake

// watcher watches nothing on this system, so folders are listed for every call.
type watcher struct{}

func newWatcher() *watcher { return nil }

func (*watcher) add(_, _ string) (watched, anew bool) { return false, false }

func (*watcher) quiet() bool { return true }

func (*watcher) drain(*changes) {}

func (*watcher) close() error { return nil }
