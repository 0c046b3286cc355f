// Package login decides who may come in. A door that speaks SCRAM calls Begin
// and then Conclude, and one that is given the password itself calls Check.
package login

import (
	"context"
	"crypto/hmac"
	"fmt"
	"log/slog"
	"net"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/types"
)

// Gate is shared by all doors of a server.
type Gate struct {
	catalog *catalog.Store
	// administrator is nil on a server without a password.
	administrator *Verifier
	// secret makes up a salt for each user that has no verifier. Like a real one, it outlasts a restart.
	secret   string
	failures throttle
}

// NewGate takes the administrator's password. There must be one if the catalog has roles.
func NewGate(ctx context.Context, store *catalog.Store, password string) (*Gate, error) {
	g := &Gate{catalog: store}
	if password == "" {
		return g, g.RequireNoRoles(ctx)
	}
	verifier, err := newVerifier(password)
	if err != nil {
		return nil, fmt.Errorf("cannot use the password: %w", err)
	}
	g.administrator = &verifier
	g.secret, err = store.DecoySecret(ctx)
	return g, err
}

// Open reports whether the server has no password. A door then lets anyone in as a Trusted actor, after RequireNoRoles.
func (g *Gate) Open() bool { return g.administrator == nil }

// RequireNoRoles fails if the catalog has roles, which another server may have made since this one started.
func (g *Gate) RequireNoRoles(ctx context.Context) error {
	state, err := g.catalog.State(ctx)
	if err == nil && state.HasRoles() {
		return types.Errorf(types.InvalidAuthorization, "the catalog has roles, so the server needs a password: start it with DOWSER_PASSWORD set")
	}
	return err
}

// Attempt is a login that has begun.
type Attempt struct {
	// Verifier is a decoy for an unknown user, so that the exchange does not tell which users exist.
	Verifier Verifier

	gate *Gate
	user string
	// role is as it was at the start. It is nil for the administrator, and for an unknown user.
	role *catalog.Role
}

// Begin finds what a user's proof must be checked against.
func (g *Gate) Begin(ctx context.Context, user string) (*Attempt, error) {
	state, err := g.catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	a := &Attempt{Verifier: decoy(g.secret, user), gate: g, user: user, role: state.Role(user)}
	if user == catalog.Administrator && !g.Open() {
		a.Verifier = *g.administrator
	}
	text, err := g.catalog.Verifier(ctx, a.roleID())
	if text != "" {
		a.Verifier, err = parseVerifier(text)
	}
	return a, err
}

func (a *Attempt) roleID() int64 {
	if a.role == nil {
		return 0
	}
	return a.role.ID
}

// Conclude is told whether the client at an address proved that it knows the password. After
// repeated failures it takes its time, whatever the outcome. The caller gives the actor its Door.
func (a *Attempt) Conclude(ctx context.Context, address string, proved bool) (catalog.Actor, error) {
	state, err := a.gate.catalog.State(ctx)
	if err != nil {
		return catalog.Actor{}, err
	}
	role := state.Role(a.user)
	if a.role != nil {
		unchanged := role != nil && role.ID == a.role.ID && role.PasswordSet.Equal(a.role.PasswordSet)
		proved = proved && unchanged && (role.ValidUntil.IsZero() || time.Now().Before(role.ValidUntil))
	}
	if host, _, err := net.SplitHostPort(address); err == nil {
		address = host
	}
	switch err := a.gate.failures.await(ctx, address, a.user, proved); {
	case err != nil:
		return catalog.Actor{}, err
	case !proved:
		slog.Warn("login failed", "user", a.user, "client", address)
		return catalog.Actor{}, types.Errorf(types.InvalidPassword, `password authentication failed for user "%s"`, a.user)
	case role != nil && !role.Login:
		return catalog.Actor{}, types.Errorf(types.InvalidAuthorization, `role "%s" is not permitted to log in`, a.user)
	}
	return catalog.Actor{Role: a.user, ID: a.roleID()}, nil
}

// Check is a whole login with a plain password.
func (g *Gate) Check(ctx context.Context, address, user, password string) (catalog.Actor, error) {
	a, err := g.Begin(ctx, user)
	if err != nil {
		return catalog.Actor{}, err
	}
	given, err := derive(password, a.Verifier.KeyFactors)
	return a.Conclude(ctx, address, err == nil && hmac.Equal(given.StoredKey, a.Verifier.StoredKey))
}
