package session

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"sync"

	"github.com/dowser/dowser/types"
)

// registry holds a server's open sessions by process ID. Its zero value is empty.
type registry struct {
	mu       sync.Mutex
	sessions map[uint32]*Session
	lastID   uint32
}

// process is a session as other sessions see it.
type process struct {
	id        uint32
	terminate context.CancelCauseFunc
}

// ProcessID returns the number that pg_backend_pid gives. No other open session has it.
func (s *Session) ProcessID() uint32 { return s.process.id }

// Context ends when the server stops, the session is closed, or pg_terminate_backend
// names it. In the last case its cause is the error that the client should be left with.
func (s *Session) Context() context.Context { return s.lifetime }

// register makes a new session known to the others.
func (s *Session) register() *Session {
	s.lifetime, s.process.terminate = context.WithCancelCause(s.lifetime)
	r := &s.services.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sessions == nil {
		r.sessions = map[uint32]*Session{}
	}
	for s.process.id == 0 || r.sessions[s.process.id] != nil {
		r.lastID = r.lastID%math.MaxInt32 + 1
		s.process.id = r.lastID
	}
	r.sessions[s.process.id] = s
	return s
}

func (s *Session) unregister() {
	s.process.terminate(nil)
	r := &s.services.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, s.process.id)
}

func (r *registry) list() []*Session {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.SortedFunc(maps.Values(r.sessions), func(a, b *Session) int { return cmp.Compare(a.process.id, b.process.id) })
}

// signal cancels a session's statement or ends the session, and reports whether there is one with that ID.
func (r *registry) signal(id uint32, terminate bool) bool {
	r.mu.Lock()
	s := r.sessions[id]
	r.mu.Unlock()
	switch {
	case s == nil:
		return false
	case terminate:
		s.process.terminate(types.Errorf(types.AdminShutdown, "terminating connection due to administrator command"))
	default:
		s.Cancel()
	}
	return true
}
