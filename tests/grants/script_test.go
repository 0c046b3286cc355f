package grants

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

var postgres = flag.String("postgres", "", "record the answers of the PostgreSQL server at this URL, which must trust every user")

// The scripts' roles start with rolePrefix. While recording, they and scratchDatabase are made and dropped on the server.
const (
	rolePrefix      = "roles_"
	scratchDatabase = "roles_scratch"
)

var scriptTables = map[string]string{"t": "SELECT 1 AS a, 2 AS b, 3 AS c", "u": "SELECT 1 AS a"}

// A script has a statement on each line. "ann> " in front has it run by that user, and "ann>> " in a new session.
// In a statement, @ stands for rolePrefix, $DB for the database and $PW for the password clause.
func TestStatementsMatchPostgres(t *testing.T) {
	scripts, err := filepath.Glob("testdata/*.sql")
	if err != nil || len(scripts) == 0 {
		t.Fatal("no scripts", err)
	}
	for _, path := range scripts {
		t.Run(filepath.Base(path), func(t *testing.T) {
			l := harness.NewGuardedLake(t)
			for name, rows := range scriptTables {
				l.Write(name+".parquet", rows)
			}
			script, err := os.ReadFile(path)
			l.Check(err)
			recorded := strings.TrimSuffix(path, ".sql") + ".out"
			if *postgres != "" {
				l.Check(os.WriteFile(recorded, []byte(strings.Join(record(t, l, string(script)), "\n")+"\n"), 0o644))
			}
			data, err := os.ReadFile(recorded)
			l.Check(err)
			config, err := pgconn.ParseConfig("postgres://" + server.Administrator + "@" + l.Server.Addr() + "/lake?sslmode=disable")
			l.Check(err)
			config.Password = harness.Password
			want, got := strings.Split(strings.TrimSuffix(string(data), "\n"), "\n"), play(t, config, string(script))
			if len(got) != len(want) {
				t.Fatalf("got %d answers, want %d; run with -postgres", len(got), len(want))
			}
			for i := range want {
				if got[i] != want[i] {
					t.Errorf("line %d\ngot  %s\nwant %s", i+1, got[i], want[i])
				}
			}
		})
	}
}

func record(t *testing.T, l *harness.Lake, script string) []string {
	config, err := pgconn.ParseConfig(*postgres)
	l.Check(err)
	run := func(config *pgconn.Config, sql string) {
		conn, err := pgconn.ConnectConfig(t.Context(), config)
		l.Check(err)
		l.Check(conn.Exec(t.Context(), sql).Close())
		l.Check(conn.Close(t.Context()))
	}
	run(config, "CREATE DATABASE "+scratchDatabase)
	defer run(config, `DO $$ BEGIN EXECUTE (SELECT 'DROP ROLE ' || string_agg(quote_ident(rolname), ', ') FROM pg_roles
		WHERE starts_with(rolname, '`+rolePrefix+`')); END $$`)
	defer run(config, "DROP DATABASE "+scratchDatabase+" (FORCE)")
	scratch := config.Copy()
	scratch.Database = scratchDatabase
	for name, rows := range scriptTables {
		run(scratch, "CREATE TABLE "+name+" AS "+rows)
	}
	run(scratch, "CREATE FOREIGN DATA WRAPPER dowser; CREATE SERVER lake FOREIGN DATA WRAPPER dowser")
	return play(t, scratch, script)
}

// play returns a line for each statement: its notices, warnings, rows, tags and SQLSTATE.
func play(t *testing.T, admin *pgconn.Config, script string) (answers []string) {
	var heard []string
	sessions := map[string]*pgconn.PgConn{}
	connect := func(user string) (*pgconn.PgConn, error) {
		config := admin.Copy()
		if user != "" {
			config.User = rolePrefix + user
		}
		config.RuntimeParams["timezone"] = "UTC"
		config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
			heard = slices.Compact(append(heard, n.Severity+" "+n.Code)) // PostgreSQL repeats a warning for each column.
		}
		conn, err := pgconn.ConnectConfig(t.Context(), config)
		if err == nil {
			t.Cleanup(func() { _ = conn.Close(context.WithoutCancel(t.Context())) })
		}
		return conn, err
	}
	expand := strings.NewReplacer("@", rolePrefix, "$DB", admin.Database, "$PW", "PASSWORD '"+harness.Password+"'")
	shorten := strings.NewReplacer(admin.Database, "lake", rolePrefix, "@", admin.User, server.Administrator)
	for line := range strings.Lines(script) {
		user, sql, _ := strings.Cut(line, "> ")
		if strings.Contains(user, " ") {
			user, sql = "", line
		}
		var results []*pgconn.Result
		var err error
		heard = nil
		if user, anew := strings.CutSuffix(user, ">"); anew || sessions[user] == nil {
			sessions[user], err = connect(user)
		}
		if err == nil {
			results, err = sessions[strings.TrimSuffix(user, ">")].Exec(t.Context(), expand.Replace(sql)).ReadAll()
		}
		for _, result := range results {
			for _, row := range result.Rows {
				heard = append(heard, shorten.Replace(fmt.Sprintf("%s", row)))
			}
			if result.Err == nil && !result.CommandTag.Select() {
				heard = append(heard, result.CommandTag.String())
			}
		}
		if err != nil {
			heard = append(heard, "ERROR "+stateOf(err))
		}
		answers = append(answers, strings.TrimSpace(strings.TrimSpace(line)+" => "+strings.Join(heard, " ")))
	}
	return answers
}
