package login

import (
	"context"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// Pass is a login that a door remembers. It is good for as long as the same password would be.
type Pass struct {
	Actor       catalog.Actor
	passwordSet time.Time
}

// Issue is Check for a door that will not be given the password again.
func (g *Gate) Issue(ctx context.Context, address, user, password string) (Pass, error) {
	// This is read first, so that a password which changes meanwhile voids the pass.
	state, err := g.catalog.State(ctx)
	if err != nil {
		return Pass{}, err
	}
	var pass Pass
	if role := state.Role(user); role != nil {
		pass.passwordSet = role.PasswordSet
	}
	pass.Actor, err = g.Check(ctx, address, user, password)
	return pass, err
}

// Honor returns the actor of a pass, under the name that its role now has.
func (g *Gate) Honor(ctx context.Context, pass Pass) (catalog.Actor, error) {
	state, err := g.catalog.State(ctx)
	if err != nil {
		return catalog.Actor{}, err
	}
	role := state.Role(pass.Actor.Role)
	if pass.Actor.ID != 0 {
		role, _ = state.ByID(pass.Actor.ID).(*catalog.Role)
	}
	switch {
	case role == nil && pass.Actor.ID == 0: // The administrator needs no record.
		return pass.Actor, nil
	case role != nil && role.Login && role.PasswordSet.Equal(pass.passwordSet) && (role.ValidUntil.IsZero() || time.Now().Before(role.ValidUntil)):
		return catalog.Actor{Role: role.Name, ID: role.ID}, nil
	}
	return catalog.Actor{}, types.Errorf(types.InvalidAuthorization, "the login has ended, because its role or its password has changed")
}
