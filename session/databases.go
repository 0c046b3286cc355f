package session

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

// leavingTime is how long a database's sessions are given to end before it is found to be in use.
// A client that has disconnected may not have been noticed yet.
const leavingTime = time.Second

// OpenDatabase makes the Services of a database other than the default one, which last until ctx ends.
// Release then frees them. It also removes what the database has stored, if that was dropped.
type OpenDatabase func(ctx context.Context, d *catalog.Database) (_ *Services, release func(dropped bool) error, _ error)

// databases are those that a process serves besides the default one, by ID. The zero value serves none.
type databases struct {
	mu     sync.Mutex
	open   OpenDatabase
	served map[int64]*served
	// retiring counts those that have gone, and are not yet released.
	retiring sync.WaitGroup
}

// served is a database under one name. A renamed one is opened anew.
type served struct {
	*Services
	end     context.CancelFunc
	release func(dropped bool) error
	// visits counts the sessions, which must have left before release is called.
	visits sync.WaitGroup
}

// server returns the Services of the default database, which hold what all databases share.
func (s *Services) server() *Services { return cmp.Or(s.home, s) }

// ServeDatabases serves the catalog's other databases beside that of s, and looks for changes at an interval. The closer closes them.
func (s *Services) ServeDatabases(open OpenDatabase, interval time.Duration) (closer func() error) {
	s.others.open, s.others.served = open, map[int64]*served{}
	ctx, stop := context.WithCancel(context.Background())
	var following sync.WaitGroup
	following.Go(func() {
		var complaint string
		for ticks := time.Tick(interval); ctx.Err() == nil; {
			if err := s.FollowDatabases(ctx); err != nil && ctx.Err() == nil && err.Error() != complaint {
				complaint = err.Error()
				slog.Warn("cannot follow the catalog's databases", "error", err)
			}
			select {
			case <-ticks:
			case <-ctx.Done():
			}
		}
	})
	return func() (err error) {
		stop()
		following.Wait()
		defer s.others.retiring.Wait()
		s.others.mu.Lock()
		defer s.others.mu.Unlock()
		for _, d := range s.others.served {
			d.end()
			err = errors.Join(err, d.release(false))
		}
		s.others.open, s.others.served = nil, nil
		return err
	}
}

// FollowDatabases implements define.Server.
func (s *Services) FollowDatabases(ctx context.Context) error {
	home := s.server()
	home.others.mu.Lock()
	defer home.others.mu.Unlock()
	state, err := home.Catalog.State(ctx)
	if err != nil {
		return err
	}
	for id := range home.others.served {
		home.retireIfGone(id)
	}
	for _, d := range state.Databases() {
		if d.Name != home.Database {
			_, failure := home.serve(d)
			err = errors.Join(err, failure)
		}
	}
	return err
}

// ForDatabase returns the Services of the database with a name. It checks no privilege.
func (s *Services) ForDatabase(ctx context.Context, name string) (*Services, error) {
	services, leave, err := s.visit(ctx, name)
	if err == nil {
		leave()
	}
	return services, err
}

// visit is ForDatabase for a caller that keeps the Services open until it leaves, which it must when their lifetime ends.
func (s *Services) visit(ctx context.Context, name string) (_ *Services, leave func(), _ error) {
	home := s.server()
	if name == cmp.Or(home.Database, catalog.DefaultDatabase) {
		return home, func() {}, nil
	}
	home.others.mu.Lock()
	defer home.others.mu.Unlock()
	if home.others.open == nil {
		return nil, nil, define.NoDatabase(name)
	}
	state, err := home.Catalog.State(ctx)
	if err != nil {
		return nil, nil, err
	}
	d := state.Database(name)
	if d == nil {
		return nil, nil, define.NoDatabase(name)
	}
	found, err := home.serve(d)
	if err != nil {
		return nil, nil, err
	}
	found.visits.Add(1)
	return found.Services, sync.OnceFunc(found.visits.Done), nil
}

// serve opens a database unless it is open. It needs others.mu.
func (s *Services) serve(d *catalog.Database) (*served, error) {
	s.retireIfGone(d.ID)
	if known := s.others.served[d.ID]; known != nil {
		return known, nil
	}
	if s.others.open == nil {
		return nil, define.NoDatabase(d.Name)
	}
	lifetime, end := context.WithCancel(context.Background())
	// Another database may take the name at once. No statement that could see that one may go on.
	err := s.Catalog.Follow(lifetime, func(now *catalog.State) {
		if same := now.Database(d.Name); same == nil || same.ID != d.ID {
			end()
		}
	})
	opened := &served{end: end}
	if err == nil {
		opened.Services, opened.release, err = s.others.open(lifetime, d)
	}
	if err != nil {
		end()
		return nil, types.Errorf(types.IOError, `could not open database "%s": %w`, d.Name, err)
	}
	opened.lifetime = lifetime
	s.others.served[d.ID] = opened
	return opened, nil
}

// retireIfGone closes a database that has been dropped or renamed. It needs others.mu.
func (s *Services) retireIfGone(id int64) {
	d := s.others.served[id]
	if d == nil || d.lifetime.Err() == nil {
		return
	}
	delete(s.others.served, id)
	release := func() {
		state, err := s.Catalog.State(context.Background())
		if err := errors.Join(err, d.release(err == nil && state.ByID(id) == nil)); err != nil {
			slog.Warn("cannot clear up after a database", "database", d.Database, "error", err)
		}
	}
	released := make(chan struct{})
	s.others.retiring.Go(func() { d.visits.Wait(); release(); close(released) })
	select {
	case <-released:
	case <-time.After(leavingTime): // One of its sessions may be waiting for others.mu.
	}
}

// EditorOf implements define.Server.
func (s *Services) EditorOf(ctx context.Context, database string, actor catalog.Actor) (define.Editor, error) {
	services, err := s.ForDatabase(ctx, database)
	if err != nil {
		return define.Editor{}, err
	}
	return services.Editor(actor), nil
}

// AwaitUnused implements define.Server.
func (s *Services) AwaitUnused(ctx context.Context, database string) error {
	services, err := s.ForDatabase(ctx, database)
	if err != nil {
		return err
	}
	for deadline := time.Now().Add(leavingTime); s.server().registry.count(services) > 0; time.Sleep(leavingTime / 100) {
		if ctx.Err() != nil || time.Now().After(deadline) {
			return types.Errorf(types.ObjectInUse, `database "%s" is being accessed by other users`, database)
		}
	}
	return nil
}

// count returns how many sessions are connected to a database.
func (r *registry) count(database *Services) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		if s.services == database {
			n++
		}
	}
	return n
}
