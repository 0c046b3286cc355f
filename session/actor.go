package session

import (
	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

// actor is who the session's statements run as.
func (s *Session) actor() catalog.Actor { return s.settings.named(s.settings.current) }

// login is who opened the session.
func (s *Session) login() catalog.Actor { return s.settings.named(s.settings.login) }

func (s *Session) editor() define.Editor {
	editor := s.services.Editor(s.actor())
	editor.Notify = func(message *types.Error) {
		if message.Code == types.Success {
			s.notify(Notice, message)
		} else {
			s.warn(message)
		}
	}
	return editor
}

// Editor returns the means to change the database's definitions as an actor. Its messages go nowhere.
func (s *Services) Editor(actor catalog.Actor) define.Editor {
	return define.Editor{
		Database: s.Database, Actor: actor, Catalog: s.Catalog, Lake: s.Lake, Indexes: s.Indexes, Jobs: s.Jobs,
		Service: s.Service, Server: s, Notify: func(*types.Error) {},
	}
}
