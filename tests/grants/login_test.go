package grants

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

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

func TestLogin(t *testing.T) {
	l := harness.NewGuardedLake(t)
	l.AddUsers("ann")
	l.Write("t.parquet", "SELECT 1 AS a, 2 AS b")
	l.Exec("GRANT SELECT (a) ON t TO ann", "GRANT USAGE ON FOREIGN SERVER lake TO ann", "GRANT EXECUTE ON PROCEDURE dowser.reset_queries TO ann", "REVOKE ALL ON t FROM ann")
	gives(t, l.As("ann"), "SELECT current_user, session_user, current_setting('is_superuser')", "ann|ann|off")
}
