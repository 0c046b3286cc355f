package wire

import (
	"bufio"
	"errors"
	"os"
	"sync"
	"time"
)

// watchAfter is how long a statement runs, or up to twice that, before the server looks out for its client's leaving.
const watchAfter = 250 * time.Millisecond

var errClientLeft = errors.New("the client closed the connection")

// lookout ends the session's work if the client leaves in the middle of a long statement.
// Setting a timer may wake another thread, so quick statements share one that is left running.
type lookout struct {
	conn *conn

	mu    sync.Mutex
	timer *time.Timer
	// statements counts those that have begun. The timer was set during number timed, or is idle if that is zero.
	statements, timed uint64
	running           bool
	// watching is closed when the reading of the socket has ended. It is nil if none has begun.
	watching chan struct{}
}

// begin is called before a statement runs. Until end, nothing else may read from the client.
func (l *lookout) begin() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.statements++
	if l.running = true; l.timed == 0 {
		l.setTimer()
	}
}

func (l *lookout) end() {
	l.mu.Lock()
	watching := l.watching
	l.running, l.watching = false, nil
	l.mu.Unlock()
	if watching != nil {
		l.conn.wake()
		<-watching
		_ = l.conn.socket.SetReadDeadline(time.Time{})
	}
}

func (l *lookout) setTimer() {
	if l.timed = l.statements; l.timer == nil {
		l.timer = time.AfterFunc(watchAfter, l.watch)
	} else {
		l.timer.Reset(watchAfter)
	}
}

// due returns the channel to close after watching, or nil if no statement has been running for long.
func (l *lookout) due() chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	switch {
	case !l.running:
		l.timed = 0
	case l.timed != l.statements:
		l.setTimer()
	default:
		l.timed, l.watching = 0, make(chan struct{})
	}
	return l.watching
}

func (l *lookout) watch() {
	watching := l.due()
	if watching == nil {
		return
	}
	defer close(watching)
	var err error
	for reader := l.conn.reader; err == nil; {
		_, err = reader.Peek(reader.Buffered() + 1)
	}
	if !errors.Is(err, os.ErrDeadlineExceeded) && !errors.Is(err, bufio.ErrBufferFull) {
		l.conn.end(errClientLeft)
	}
}
