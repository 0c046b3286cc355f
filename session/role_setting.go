package session

import (
	"context"

	pg "github.com/pganalyze/pg_query_go/v6"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// noRole is the setting role when a session acts as the user that logged in.
const noRole = "none"

// identity is the part of the settings that says who a session is.
type identity struct {
	login, current catalog.Actor
	// catalog is nil in tests that need none.
	catalog *catalog.Store
}

func newIdentity(services *Services, client Client) identity {
	login := catalog.Actor{Role: client.User, ID: client.RoleID, Door: client.door(), Trusted: services.Open}
	return identity{login: login, current: login, catalog: services.Catalog}
}

// named returns an actor under the name that its role now has.
func (id identity) named(actor catalog.Actor) catalog.Actor {
	if actor.ID != 0 {
		if role := id.catalog.Known().ByID(actor.ID); role != nil {
			actor.Role = role.Key().Name
		}
	}
	return actor
}

// withRole returns a copy of the settings after SET ROLE.
func (s *settings) withRole(name string) (*settings, error) {
	changed, superuser := s.clone(), true
	changed.current = s.login
	if s.login.Trusted || s.catalog == nil {
		if name != noRole && name != s.login.Role {
			return nil, types.Errorf(types.InvalidParameterValue, `role "%s" does not exist`, name)
		}
	} else {
		state, err := s.catalog.State(context.Background())
		if err != nil {
			return nil, err
		}
		if name != noRole {
			if changed.current, err = become(state, s.login, name); err != nil {
				return nil, err
			}
		}
		superuser = state.Rights(changed.current).Superuser()
	}
	changed.text["role"], changed.text["is_superuser"] = name, map[bool]string{true: "on", false: "off"}[superuser]
	return changed, nil
}

// withRoleOf returns s with the current role of other.
func (s *settings) withRoleOf(other *settings) *settings {
	s = s.clone()
	s.current, s.text["role"], s.text["is_superuser"] = other.current, other.text["role"], other.text["is_superuser"]
	return s
}

func become(state *catalog.State, login catalog.Actor, name string) (catalog.Actor, error) {
	actor := catalog.Actor{Role: name, Door: login.Door, LoginID: login.ID}
	if err := state.RequireRole(name); err != nil {
		return actor, types.Errorf(types.InvalidParameterValue, "%w", err)
	}
	if !state.Rights(login).CanBecome(name) {
		return actor, types.Errorf(types.InsufficientPrivilege, `permission denied to set role "%s"`, name)
	}
	if role := state.Role(name); role != nil {
		actor.ID = role.ID
	}
	return actor, nil
}

// checkConnectionLimit fails if a registered session is one too many for its role.
func (s *Session) checkConnectionLimit() error {
	if s.client.RoleID == 0 {
		return nil
	}
	role, _ := s.services.Catalog.Known().ByID(s.client.RoleID).(*catalog.Role)
	if role == nil || role.Superuser || role.ConnectionLimit == nil {
		return nil
	}
	r, count := &s.services.server().registry, 0
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, other := range r.sessions {
		if other.client.RoleID == role.ID {
			count++
		}
	}
	if count > *role.ConnectionLimit {
		return types.Errorf(types.TooManyConnections, `too many connections for role "%s"`, role.Name)
	}
	return nil
}

// checkStanding fails once what let the session in, or let it take its role, has been taken away.
func (s *Session) checkStanding(state *catalog.State) error {
	if s.client.RoleID == 0 && !s.settings.login.Trusted {
		return nil
	}
	login, current := s.settings.login, s.settings.current
	switch rights, database := state.Rights(login), state.Database(s.services.Database); {
	case rights.Role() == "" && login.Trusted:
		return types.Errorf(types.InvalidAuthorization, "the catalog now has roles, so a server without a password trusts nobody").
			WithHint("Start it again with DOWSER_PASSWORD set.")
	case rights.Role() == "":
		return types.Errorf(types.InvalidAuthorization, `role "%s" has been dropped`, login.Role)
	case database != nil && !rights.Can(catalog.Connect, database):
		return catalog.Denied(database.Key()).WithDetail("User no longer has CONNECT privilege.")
	case current != login && state.Rights(current).Role() == "":
		return types.Errorf(types.InsufficientPrivilege, `permission denied to act as role "%s"`, current.Role).WithHint("Use RESET ROLE.")
	}
	return nil
}

// admitCommand is checkStanding for a statement that is no query. Those that touch only the session are always allowed.
func (s *Session) admitCommand(ctx context.Context, st *Statement) error {
	switch st.syntax.Tree.GetNode().(type) {
	case nil, *pg.Node_TransactionStmt, *pg.Node_VariableSetStmt, *pg.Node_VariableShowStmt, *pg.Node_DiscardStmt, *pg.Node_DeallocateStmt, *pg.Node_ClosePortalStmt:
		return nil
	}
	state, err := s.services.Catalog.State(ctx)
	if err != nil {
		return err
	}
	return s.checkStanding(state)
}
