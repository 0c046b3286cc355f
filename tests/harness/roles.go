package harness

import (
	"context"
	"net/url"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/server"
)

// Password is that of the administrator of a guarded lake, and of the roles that AddUsers makes.
const Password = "open sesame"

// NewGuardedLake is NewLake with a password, so that roles can be made. Its Conn is the administrator's.
func NewGuardedLake(t testing.TB) *Lake {
	return NewLakeWith(t, server.Config{Settle: time.Hour, Password: Password})
}

// AddUsers makes roles that can log in.
func (l *Lake) AddUsers(names ...string) {
	l.t.Helper()
	for _, name := range names {
		l.Exec("CREATE USER " + pgx.Identifier{name}.Sanitize() + " PASSWORD '" + Password + "'")
	}
}

// ConnectAs logs in as a role that has the Password.
func (l *Lake) ConnectAs(role string) *pgx.Conn {
	l.t.Helper()
	conn, err := l.LogIn(role, Password, "lake")
	l.Check(err)
	return conn
}

// As returns the same lake, with a new connection of a role as its Conn.
func (l *Lake) As(role string) *Lake {
	l.t.Helper()
	other := *l
	other.Conn = l.ConnectAs(role)
	return &other
}

// LogIn opens a connection that lasts until the test ends.
func (l *Lake) LogIn(role, password, database string) (*pgx.Conn, error) {
	address := url.URL{Scheme: "postgres", User: url.UserPassword(role, password), Host: l.Server.Addr(), Path: database, RawQuery: "sslmode=disable"}
	conn, err := pgx.Connect(l.t.Context(), address.String())
	if err == nil {
		l.t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(l.t.Context())) })
	}
	return conn, err
}
