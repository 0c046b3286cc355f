package wire

import (
	"io"
	"net"
	"os"
	"syscall"
	"unsafe"
)

// maxQuickWrite is the longest reply that is worth writing unannounced.
const maxQuickWrite = 16 << 10

// quickSocket makes its short calls without announcing them to Go's scheduler, as it may because
// they never block. The first announced call after a pause wakes the runtime's monitor thread,
// which costs a client that sends one lookup at a time a fifth of the server's work.
type quickSocket struct {
	net.Conn
	raw syscall.RawConn
}

func quicken(socket net.Conn) net.Conn {
	if tcp, ok := socket.(*net.TCPConn); ok {
		if raw, err := tcp.SyscallConn(); err == nil {
			return quickSocket{socket, raw}
		}
	}
	return socket
}

func transfer(call, fd uintptr, p []byte) (int, syscall.Errno) {
	for {
		n, _, errno := syscall.RawSyscall(call, fd, uintptr(unsafe.Pointer(unsafe.SliceData(p))), uintptr(len(p)))
		if errno != syscall.EINTR {
			return max(int(n), 0), errno
		}
	}
}

func (s quickSocket) Read(p []byte) (int, error) {
	var n int
	var errno syscall.Errno
	err := s.raw.Read(func(fd uintptr) bool {
		n, errno = transfer(syscall.SYS_READ, fd, p)
		return errno != syscall.EAGAIN
	})
	switch {
	case err != nil:
		return 0, err
	case errno != 0:
		return 0, &net.OpError{Op: "read", Net: "tcp", Addr: s.RemoteAddr(), Err: os.NewSyscallError("read", errno)}
	case n == 0 && len(p) > 0:
		return 0, io.EOF
	}
	return n, nil
}

// Write leaves waiting, and the wording of errors, to an ordinary write of whatever is left.
func (s quickSocket) Write(p []byte) (int, error) {
	sent := 0
	if len(p) <= maxQuickWrite {
		_ = s.raw.Write(func(fd uintptr) bool {
			sent, _ = transfer(syscall.SYS_WRITE, fd, p)
			return true
		})
	}
	if sent == len(p) {
		return sent, nil
	}
	rest, err := s.Conn.Write(p[sent:])
	return sent + rest, err
}
