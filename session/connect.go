package session

import (
	"cmp"
	"context"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// connect gives a new session the Services of the database that its client asked for.
func (s *Session) connect() error {
	name := cmp.Or(s.client.Database, s.client.User)
	services, leave, err := s.services.visit(s.lifetime, name)
	if types.CodeOf(err) == types.InvalidCatalogName {
		if name != "postgres" && name != s.client.User {
			return types.AsError(err).WithHint(`The default database is named "` + catalog.DefaultDatabase + `".`)
		}
		services, leave, err = s.services.visit(s.lifetime, catalog.DefaultDatabase)
	}
	if err != nil {
		return err
	}
	s.services, s.leave = services, leave
	if err := s.checkConnect(); err != nil {
		leave()
		return err
	}
	return nil
}

func (s *Session) checkConnect() error {
	if s.services.Catalog == nil {
		return nil
	}
	state, err := s.services.Catalog.State(s.lifetime)
	if err != nil {
		return err
	}
	if d := state.Database(s.services.Database); d == nil || !state.Rights(s.actor()).Can(catalog.Connect, d) {
		return types.Errorf(types.InsufficientPrivilege, `permission denied for database "%s"`, s.services.Database).
			WithDetail("User does not have CONNECT privilege.")
	}
	return nil
}

// endWithDatabase has a registered session terminated when its database is dropped or renamed.
func (s *Session) endWithDatabase() *Session {
	if lifetime, leave := s.services.lifetime, s.leave; lifetime != nil {
		stop := context.AfterFunc(lifetime, func() { s.process.terminate(s.services.gone()) })
		s.leave = func() { stop(); leave() }
	}
	return s
}

// gone returns an error once the database has been dropped or renamed.
func (s *Services) gone() error {
	if s.lifetime == nil || s.lifetime.Err() == nil {
		return nil
	}
	return types.Errorf(types.AdminShutdown, `terminating connection because database "%s" was dropped or renamed`, s.Database)
}
