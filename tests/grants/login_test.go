package grants

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

// stateOf returns the SQLSTATE of an error, and nothing for none.
func stateOf(err error) string {
	if failure, ok := errors.AsType[*pgconn.PgError](err); ok {
		return failure.Code
	} else if err != nil {
		return fmt.Sprint(err)
	}
	return ""
}

// gives checks a statement's rows, divided by spaces, or its SQLSTATE.
func gives(t *testing.T, l *harness.Lake, sql, want string) {
	t.Helper()
	rows, err := l.Query(sql)
	if got := strings.Join(rows, " ") + stateOf(err); got != want {
		t.Errorf("%s\n got %s (%v)\nwant %s", sql, got, err, want)
	}
}

// pencilVerifier is what PostgreSQL 18 stored for the password "pencil".
const pencilVerifier = "SCRAM-SHA-256$4096:u4terzAPh4FsUX6c2kXBgA==$1Tzfvp5TWMNHvHd8sZLoobi++aFmw7v5dMS+uAgOq6I=:0BZc0847MX9brrxCz/b0F0yaLQDOJfBLLHoj+auBD/E="

func TestPasswordsOfRoles(t *testing.T) {
	l := harness.NewGuardedLake(t)
	for i, c := range []struct{ options, password, want string }{
		{"LOGIN PASSWORD 'pencil'", "pencil", ""},
		{"LOGIN PASSWORD 'pencil'", harness.Password, "28P01"},
		{"LOGIN PASSWORD '" + pencilVerifier + "'", "pencil", ""},
		{"LOGIN PASSWORD '" + pencilVerifier + "'", pencilVerifier, "28P01"},
		{"LOGIN PASSWORD NULL", "pencil", "28P01"},
		{"LOGIN PASSWORD ''", "", "28P01"},
		{"LOGIN PASSWORD 'pencil' VALID UNTIL 'yesterday'", "pencil", "28P01"},
		{"LOGIN PASSWORD 'pencil' VALID UNTIL 'infinity'", "pencil", ""},
		{"NOLOGIN PASSWORD 'pencil'", "pencil", "28000"},
		{"NOLOGIN PASSWORD 'pencil'", "pen", "28P01"},
		{"LOGIN PASSWORD 'pencil' CONNECTION LIMIT 0", "pencil", "53300"},
	} {
		name := fmt.Sprint("r", i)
		l.Exec("CREATE ROLE "+name+" PASSWORD 'old'", "ALTER ROLE "+name+" "+c.options)
		if _, err := l.LogIn(name, c.password, "lake"); stateOf(err) != c.want {
			t.Errorf("%s, with %q: got %v, want %q", c.options, c.password, err, c.want)
		}
	}
	l.Exec("ALTER ROLE r0 RENAME TO renamed", "DROP ROLE r1", "CREATE USER r1")
	for user, want := range map[string]string{"renamed": "", "r0": "28P01", "r1": "28P01"} {
		if _, err := l.LogIn(user, "pencil", "lake"); stateOf(err) != want {
			t.Errorf("%s: got %v, want %q", user, err, want)
		}
	}
	gives(t, l, "CREATE ROLE x PASSWORD 'md5"+strings.Repeat("0", 32)+"'", "0A000")
	gives(t, l, "CREATE ROLE x PASSWORD '"+pencilVerifier[:70]+"'", "22023")
	gives(t, l, "CREATE ROLE x VALID UNTIL '-infinity'", "22008")
	gives(t, l, "CREATE ROLE x REPLICATION", "0A000")
	gives(t, l, "CREATE ROLE dowser", "42710")
	gives(t, l, "ALTER ROLE dowser PASSWORD 'x'", "42939")
}

// serveOn returns a further server on a state folder, as its administrator sees it.
func serveOn(t *testing.T, l *harness.Lake, state, password string) (*harness.Lake, error) {
	srv, err := server.Start(server.Config{Lake: l.Root, State: state, Password: password})
	if err != nil {
		return nil, err
	}
	t.Cleanup(func() { l.Check(srv.Close()) })
	other := *l
	other.Server = srv
	other.Conn, err = other.LogIn(server.Administrator, password, "lake")
	return &other, err
}

func TestRolesNeedAPassword(t *testing.T) {
	l, state := harness.NewLake(t), t.TempDir()
	l.Write("t.parquet", "SELECT 1 AS a")
	open, err := serveOn(t, l, state, "")
	l.Check(err)
	guarded, err := serveOn(t, l, state, harness.Password)
	l.Check(err)
	gives(t, open, "CREATE ROLE ann", "55000")
	gives(t, open, "TABLE t", "1")

	guarded.AddUsers("ann")
	for _, sql := range []string{"TABLE t", "SELECT relname FROM pg_class", "CREATE VIEW v AS SELECT 1", "DROP ROLE ann"} {
		gives(t, open, sql, "28000")
	}
	if _, err := open.LogIn("ann", harness.Password, "lake"); stateOf(err) != "28000" {
		t.Errorf("a login without a password gave %v", err)
	}
	if _, err := serveOn(t, l, state, ""); err == nil || !strings.Contains(err.Error(), "DOWSER_PASSWORD") {
		t.Errorf("a start without a password gave %v", err)
	}
	later, err := serveOn(t, l, state, "another")
	l.Check(err)
	gives(t, later.As("ann"), "SELECT session_user", "ann")
}

func TestPasswordsAreShownNowhere(t *testing.T) {
	const secret = "hunter2hunter2"
	l, state := harness.NewLake(t), t.TempDir()
	l, err := serveOn(t, l, state, harness.Password)
	l.Check(err)
	watcher := l.As(server.Administrator)
	for sql, shown := range map[string]string{
		"CREATE USER a PASSWORD '" + secret + "'":                        "CREATE USER a PASSWORD ********",
		"SELECT 1; create/**/role b password $$" + secret + "$$; COMMIT": "SELECT 1; create/**/role b password ********",
		"SELECT 1 AS user, 2 AS password":                                "SELECT 1 AS user, 2 AS password",
	} {
		l.Exec(sql)
		gives(t, watcher, "SELECT query FROM pg_stat_activity WHERE pid <> pg_backend_pid()", shown)
	}
	_, err = l.Conn.Prepare(t.Context(), "p", "ALTER ROLE a PASSWORD '"+secret+"'")
	l.Check(err)
	gives(t, l, "SELECT statement FROM pg_prepared_statements WHERE name = 'p'", "ALTER ROLE a PASSWORD ********")
	for _, mistake := range []string{`"` + secret + `"`, secret, "'" + secret, "'a' '" + secret + "'", "'a' " + secret} {
		_, err := l.Conn.Exec(t.Context(), "ALTER ROLE a PASSWORD "+mistake, pgx.QueryExecModeExec)
		if stateOf(err) != "42601" || strings.Contains(err.Error(), secret) {
			t.Errorf("%s: got %v", mistake, err)
		}
	}
	gives(t, l, "SELECT count(*) FROM pg_authid WHERE rolpassword IS NOT NULL", "0")
	gives(t, l, "SELECT count(*), count(*) FILTER (WHERE after::text ~ 'SCRAM|"+secret+"') FROM dowser.history WHERE kind = 'role'", "2|0")
	files, err := filepath.Glob(filepath.Join(state, "catalog.db*"))
	l.Check(err)
	var stored []byte
	for _, path := range files {
		data, err := os.ReadFile(path)
		l.Check(err)
		stored = append(stored, data...)
	}
	if bytes.Contains(stored, []byte(secret)) || !bytes.Contains(stored, []byte("SCRAM-SHA-256$4096:")) {
		t.Error("the catalog must have verifiers, and no password")
	}
}

func TestOpenSessionsLoseWhatIsTakenAway(t *testing.T) {
	l := harness.NewGuardedLake(t)
	l.Write("t.parquet", "SELECT 1 AS a")
	l.AddUsers("ann")
	l.Exec("CREATE ROLE staff ROLE ann", "GRANT SELECT ON t TO PUBLIC")
	ann := l.As("ann")
	ann.Exec("SET ROLE staff")
	l.Exec("REVOKE staff FROM ann")
	gives(t, ann, "TABLE t", "42501")
	ann.Exec("RESET ROLE")
	gives(t, ann, "TABLE t", "1")

	l.Exec("REVOKE CONNECT ON DATABASE lake FROM PUBLIC")
	gives(t, ann, "TABLE t", "42501")
	l.Exec("GRANT CONNECT ON DATABASE lake TO PUBLIC", "DROP ROLE ann", "CREATE ROLE ann SUPERUSER")
	for _, sql := range []string{"TABLE t", "SELECT 't'::regclass", "ALTER ROLE ann PASSWORD 'mine'", "CREATE ROLE x"} {
		gives(t, ann, sql, "28000")
	}
	gives(t, ann, "SET ROLE ann", "42501")
}
