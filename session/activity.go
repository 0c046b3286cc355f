package session

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dowser/dowser/session/system/model"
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

	mu       sync.Mutex
	activity model.Activity
	// requests are the values that set_config has given, and the session has yet to take over.
	requests map[assignment]string
}

// maxShownQuery is how many bytes of a query pg_stat_activity keeps.
const maxShownQuery = 1024

var idleStates = map[Status]string{Idle: "idle", InBlock: "idle in transaction", Failed: "idle in transaction (aborted)"}

// ProcessID returns the number that pg_backend_pid gives. No other open session has it.
func (s *Session) ProcessID() uint32 { return s.process.id }

// Context ends when the server stops, the session is closed, or pg_terminate_backend
// names it. In the last case its cause is the error that the client should be left with.
func (s *Session) Context() context.Context { return s.lifetime }

// register makes a new session known to the others.
func (s *Session) register() *Session {
	s.lifetime, s.process.terminate = context.WithCancelCause(s.lifetime)
	s.process.activity = model.Activity{Database: s.databaseName(), User: s.client.User, Connected: time.Now()}
	s.publishIdle()
	r := &s.services.server().registry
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
	r := &s.services.server().registry
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.sessions, s.process.id)
}

// tracked runs a statement in sight of the other sessions, and then takes over what it gave set_config.
func (s *Session) tracked(st *Statement, work func() error) error {
	p := &s.process
	p.mu.Lock()
	a := &p.activity
	a.State, a.Query = "active", strings.ToValidUTF8(st.Source[:min(len(st.Source), maxShownQuery)], "")
	a.QueryBegan = time.Now()
	a.StateChanged, a.TransactionBegan = a.QueryBegan, cmp.Or(a.TransactionBegan, a.QueryBegan)
	p.mu.Unlock()
	defer s.publishIdle()

	err := work()
	p.mu.Lock()
	requests := p.requests
	p.requests = nil
	p.mu.Unlock()
	for _, local := range []bool{false, true} {
		for request, value := range requests {
			if err == nil && request.local == local {
				err = s.Assign(request.name, value, local)
			}
		}
	}
	return err
}

func (p *process) request(a assignment, value string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.requests == nil {
		p.requests = map[assignment]string{}
	}
	// A local value is applied last, so it must give way to a later one for the session.
	delete(p.requests, assignment{a.name, true})
	p.requests[a] = value
}

// publishIdle tells the other sessions that this one waits for its client.
func (s *Session) publishIdle() {
	p := &s.process
	p.mu.Lock()
	defer p.mu.Unlock()
	a := &p.activity
	a.State, a.StateChanged, a.Application = idleStates[s.status], time.Now(), s.settings.text["application_name"]
	if s.status == Idle {
		a.TransactionBegan = time.Time{}
	}
}

// activity lists the sessions by process ID.
func (r *registry) activity() []model.Activity {
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []model.Activity
	for _, id := range slices.Sorted(maps.Keys(r.sessions)) {
		p := &r.sessions[id].process
		p.mu.Lock()
		all = append(all, p.activity)
		p.mu.Unlock()
		all[len(all)-1].ProcessID = id
	}
	return all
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
