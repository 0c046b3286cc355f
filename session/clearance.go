package session

import (
	"weak"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/planner/bind"
	"github.com/dowser/dowser/session/access"
)

// maxSights bounds the names that a session remembers.
const maxSights = 256

// clearance is what a session has worked out from one state of the catalog, in which its standing is good.
// All of it follows from that state and the two actors, so it holds for as long as those are the same.
type clearance struct {
	login, current catalog.Actor
	own            access.Guard
	// owners has the rights of the roles whose views it has read.
	owners map[string]catalog.Rights
	sights map[roleName]*sight
}

type roleName struct {
	role string
	name lake.TableName
}

// sight is what the catalog says of a name to a role.
type sight struct {
	// view is nil unless the name is that of one which the role sees.
	view *bind.Relation
	// seesTable is set if the role would see a table of the name, and declared is as in tableAt.
	seesTable bool
	declared  int64
	// limits are the role's on the snapshot that was last pinned.
	pinned weak.Pointer[lake.Snapshot]
	limits bind.Limits
}

// clear checks the session's standing in a state.
func (s *Session) clear(state *catalog.State) (*clearance, error) {
	login, current := s.settings.login, s.settings.current
	if c := s.cleared; c != nil && c.own.State == state && c.login == login && c.current == current {
		return c, nil
	}
	if err := s.checkStanding(state); err != nil {
		return nil, err
	}
	s.cleared = &clearance{
		login: login, current: current, own: access.Guard{State: state, Rights: state.Rights(s.actor()), Database: s.services.Database},
		owners: map[string]catalog.Rights{}, sights: map[roleName]*sight{},
	}
	return s.cleared, nil
}

func (c *clearance) rightsOf(role string) catalog.Rights {
	rights, known := c.owners[role]
	if !known {
		rights = c.own.State.RightsOf(role)
		c.owners[role] = rights
	}
	return rights
}

// sight returns what a name is to a guard, which must be one of the resolver's.
func (r *resolver) sight(g access.Guard, name lake.TableName) *sight {
	key, known := roleName{g.Rights.Role(), name}, r.cleared.sights
	if seen := known[key]; seen != nil {
		return seen
	}
	seen := &sight{seesTable: g.Sees(name), declared: declaredID(g.State, g.Database, name)}
	if view := g.State.View(g.Database, catalog.Name(name)); view != nil && g.Rights.Sees(view) {
		seen.view = new(r.viewFor(g, view, view))
	}
	if len(known) >= maxSights {
		clear(known)
	}
	if key.role != "" { // Otherwise the name does not say whose rights these are.
		known[key] = seen
	}
	return seen
}

// limitsIn is tableLimits, once for each snapshot. Those of a past version depend on the present one too, and are not kept.
func (r *resolver) limitsIn(g access.Guard, seen *sight, table *lake.Snapshot) (bind.Limits, error) {
	if seen.pinned.Value() == table {
		return seen.limits, nil
	}
	limits, err := r.tableLimits(g, table)
	if err == nil && table.At == (format.At{}) {
		seen.pinned, seen.limits = weak.Make(table), limits
	}
	return limits, err
}
