// Package wire speaks the PostgreSQL protocol, versions 3.0 and 3.2.
//
// Each connection has one goroutine, which reads a message, calls on its
// session.Session, and appends the replies to one buffer. The buffer is written
// out when it fills, when the client waits for it, and after each notice, so a
// result of any size streams in bounded memory.
//
// The package knows messages and the encodings of values. It never looks inside
// SQL: prepared statements and portals belong to the session, where SQL
// commands can reach them too.
package wire

import (
	"context"
	"crypto/rand"
	"crypto/subtle"
	"errors"
	"log/slog"
	"net"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgproto3"

	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/types"
)

// acceptPause is the wait after a failed accept, as when file descriptors run out.
const acceptPause = 100 * time.Millisecond

// Server serves the connections of one listener.
type Server struct {
	services *session.Services
	listener net.Listener
	stop     context.CancelCauseFunc
	running  sync.WaitGroup

	mu       sync.Mutex
	lastID   uint32
	backends map[uint32]backend
}

// backend is what a cancel request can reach.
type backend struct {
	secret  []byte
	session *session.Session
}

// Serve accepts connections in the background until Close is called.
func Serve(listener net.Listener, services *session.Services) *Server {
	ctx, stop := context.WithCancelCause(context.Background())
	s := &Server{services: services, listener: listener, stop: stop, backends: map[uint32]backend{}}
	s.running.Go(func() { s.accept(ctx) })
	return s
}

// Close stops listening, cancels running statements, and waits for every connection to end.
func (s *Server) Close() error {
	s.stop(types.Errorf(types.AdminShutdown, "terminating connection due to administrator command"))
	err := s.listener.Close()
	s.running.Wait()
	return err
}

func (s *Server) accept(ctx context.Context) {
	for {
		socket, err := s.listener.Accept()
		switch {
		case errors.Is(err, net.ErrClosed):
			return
		case err != nil:
			slog.Warn("cannot accept a connection", "error", err)
			time.Sleep(acceptPause)
		default:
			s.running.Go(func() { newConn(s, socket).serve(ctx) })
		}
	}
}

// register makes a session reachable by cancel requests that quote the returned key.
func (s *Server) register(target *session.Session, secretLength int) *pgproto3.BackendKeyData {
	secret := make([]byte, secretLength)
	_, _ = rand.Read(secret) // It never fails.
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastID++
	s.backends[s.lastID] = backend{secret: secret, session: target}
	return &pgproto3.BackendKeyData{ProcessID: s.lastID, SecretKey: secret}
}

func (s *Server) unregister(id uint32) {
	s.mu.Lock()
	defer s.mu.Unlock()
	delete(s.backends, id)
}

func (s *Server) cancel(request *pgproto3.CancelRequest) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if b, ok := s.backends[request.ProcessID]; ok && subtle.ConstantTimeCompare(b.secret, request.SecretKey) == 1 {
		b.session.Cancel()
	}
}
