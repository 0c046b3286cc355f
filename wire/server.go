// Package wire speaks the PostgreSQL protocol, versions 3.0 and 3.2.
//
// Each connection has one goroutine, which reads a message, calls on its
// session.Session, and appends the replies to one buffer. The buffer is written
// out when it fills, when the client waits for it, and after each notice, so a
// result of any size streams in bounded memory.
//
//	startup.go ─▶ tls.go ─▶ auth.go ─▶ conn.go ─▶ query.go ─▶ rows.go, copy.go
//
// The package knows messages and the encodings of values. It never looks inside
// SQL: prepared statements and portals belong to the session, where SQL
// commands can reach them too.
package wire

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/session/login"
	"github.com/dowser/dowser/types"
)

// The limits that hold where Limits has a zero.
const (
	DefaultConnections  = 500
	DefaultLoginTimeout = time.Minute
	DefaultSendTimeout  = 10 * time.Minute
)

// acceptPause is the wait after a failed accept, as when file descriptors run out.
const acceptPause = 100 * time.Millisecond

// Limits bound what clients can hold.
type Limits struct {
	// Connections is how many sessions may be open at once.
	Connections int
	// LoginTimeout is how long a client has from connecting until it is logged in.
	LoginTimeout time.Duration
	// SendTimeout is how long a client may leave what it is sent unread.
	SendTimeout time.Duration
	// DrainTimeout is how long Close lets running statements go on. Zero cancels them at once.
	DrainTimeout time.Duration
}

// Options says who may connect, and how.
type Options struct {
	Limits
	// Certificate, if not nil, offers TLS, and requires it of clients on other machines.
	Certificate *tls.Certificate
	// Gate decides who may log in. With none, anyone may.
	Gate *login.Gate
}

// Server serves the connections of one listener.
type Server struct {
	options  Options
	services *session.Services
	listener net.Listener

	// draining ends when Close is called, and stopped when statements have had their time.
	draining, stopped context.Context
	drain, stop       context.CancelCauseFunc
	running           sync.WaitGroup

	lobby    lobby
	backends backends
}

// Serve accepts connections in the background until Close is called.
func Serve(listener net.Listener, services *session.Services, options Options) *Server {
	options.Connections = cmp.Or(options.Connections, DefaultConnections)
	options.LoginTimeout = cmp.Or(options.LoginTimeout, DefaultLoginTimeout)
	options.SendTimeout = cmp.Or(options.SendTimeout, DefaultSendTimeout)
	s := &Server{options: options, services: services, listener: listener}
	s.lobby.capacity = max(options.Connections, minLobby)
	s.backends = backends{capacity: options.Connections, byID: map[uint32]backend{}}
	s.draining, s.drain = context.WithCancelCause(context.Background())
	s.stopped, s.stop = context.WithCancelCause(context.Background())
	s.running.Go(s.accept)
	return s
}

// Close stops listening, and ends each connection as soon as it is idle. It
// cancels what still runs after the DrainTimeout, and returns when all have ended.
func (s *Server) Close() error {
	err := s.listener.Close()
	shutdown := types.Errorf(types.AdminShutdown, "terminating connection due to administrator command")
	s.drain(shutdown)
	defer time.AfterFunc(s.options.DrainTimeout, func() { s.stop(shutdown) }).Stop()
	s.running.Wait()
	return err
}

func (s *Server) accept() {
	for {
		socket, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			slog.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
		default:
			s.running.Go(newConn(s, quicken(socket)).serve)
		}
	}
}
