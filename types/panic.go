package types

import (
	"log/slog"
	"runtime/debug"
)

// Guard calls work, and returns its panic as an error. A goroutine that works for a
// statement needs it: a connection can recover only from a panic in its own.
func Guard(work func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("statement ended by a panic", "panic", cause, "stack", string(debug.Stack()))
			err = Errorf(InternalError, "internal error: %v", cause)
		}
	}()
	return work()
}
