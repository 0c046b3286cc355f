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

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/system/model"
	"github.com/dowser/dowser/types"
)

// registry holds a server's open sessions by process ID. Its zero value is empty.
type registry struct {
	mu       sync.Mutex
	sessions map[uint32]*Session
	lastID   uint32
	counters [len(sessionDoors)]counters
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
	s.counters().open.Add(1)
	s.counters().opened.Add(1)
	return s
}

func (s *Session) unregister() {
	s.process.terminate(nil)
	r := &s.services.server().registry
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.sessions[s.process.id] == s {
		delete(r.sessions, s.process.id)
		s.counters().open.Add(-1)
	}
}

// tracked runs a statement in sight of the other sessions, and then takes over what it gave set_config.
func (s *Session) tracked(st *Statement, work func() error) error {
	p := &s.process
	p.mu.Lock()
	a := &p.activity
	a.State, a.Query = "active", strings.ToValidUTF8(st.Source[:min(len(st.Source), maxShownQuery)], "")
	began := time.Now()
	a.QueryBegan = began
	a.StateChanged, a.TransactionBegan = a.QueryBegan, cmp.Or(a.TransactionBegan, a.QueryBegan)
	p.mu.Unlock()
	defer s.publishIdle()

	err := work()
	s.counters().ran(time.Since(began))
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

// onlooker is a session as it looks at the others. As in Postgres, it sees into and may signal those whose user's privileges it has.
type onlooker struct {
	registry *registry
	state    *catalog.State
	rights   catalog.Rights
	id       uint32
}

// userOf returns the rights of the role that opened a session.
func (o onlooker) userOf(s *Session) catalog.Rights {
	return o.state.Rights(newIdentity(s.services, s.client).login)
}

// activity lists the sessions by process ID.
func (o onlooker) activity() []model.Activity {
	r := o.registry
	r.mu.Lock()
	defer r.mu.Unlock()
	var all []model.Activity
	for _, id := range slices.Sorted(maps.Keys(r.sessions)) {
		p := &r.sessions[id].process
		p.mu.Lock()
		a := p.activity
		p.mu.Unlock()
		if a.Query = redact(a.Query); r.sessions[id].client.RoleID != 0 {
			a.User = cmp.Or(o.userOf(r.sessions[id]).Role(), a.User)
		}
		if id != o.id && !o.rights.Has(o.userOf(r.sessions[id]).Role()) {
			a = model.Activity{Database: a.Database, User: a.User, Application: a.Application, Query: model.Withheld}
		}
		a.ProcessID = id
		all = append(all, a)
	}
	return all
}

// signal cancels a session's statement or ends the session, and reports whether there is one with that ID.
func (o onlooker) signal(id uint32, terminate bool) (bool, error) {
	o.registry.mu.Lock()
	s := o.registry.sessions[id]
	o.registry.mu.Unlock()
	if s == nil {
		return false, nil
	}
	switch user := o.userOf(s); {
	case !o.rights.Superuser() && (user.Superuser() || !o.rights.Has(user.Role())):
		return false, types.Errorf(types.InsufficientPrivilege, "permission denied to signal process %d", id).
			WithDetail("That takes the privileges of the session's user, and only a superuser may signal a superuser's.")
	case terminate:
		s.process.terminate(types.Errorf(types.AdminShutdown, "terminating connection due to administrator command"))
	default:
		s.Cancel()
	}
	return true, nil
}
