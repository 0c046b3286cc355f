package clients

import (
	_ "embed"
	"flag"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/tests/harness"
)

var clients = flag.String("clients", "", "run the real clients that are installed in this folder")

//go:embed scripts/fixture.sql
var fixture string

// jdbcDriver is where Debian's libpostgresql-jdbc-java puts it.
const jdbcDriver = "/usr/share/java/postgresql.jar"

func TestMain(m *testing.M) { harness.Main(m) }

func TestRealClients(t *testing.T) {
	if *clients == "" {
		t.Skip("needs -clients")
	}
	tools, err := filepath.Abs(*clients)
	check(t, err)
	program := func(folder, name string) string { return filepath.Join(tools, folder, "bin", name) }
	python := program("drivers", "python")
	server := harness.Serve(t, fixtureLake(t))
	defer server.Stop()
	login := []string{"PGHOST=127.0.0.1", "PGPORT=" + server.Port, "PGUSER=dowser", "PGPASSWORD=" + server.Password, "PGDATABASE=lake"}
	for _, client := range []struct {
		name    string
		checks  int
		setting string
		command []string
	}{
		{"psql15", 30, "PSQL=" + program("postgres15", "psql"), []string{"bash", "psql.sh"}},
		{"psql18", 30, "PSQL=" + program("postgres", "psql"), []string{"bash", "psql.sh"}},
		{"pgbench", 3, "PATH=" + program("postgres", "") + ":" + os.Getenv("PATH"), []string{"bash", "pgbench.sh"}},
		{"jdbc", 15, "", []string{"java", "-cp", jdbcDriver, "Jdbc.java"}},
		{"odbc", 8, "", []string{python, "odbc.py"}},
		{"psycopg3", 10, "", []string{python, "psycopg3.py"}},
		{"psycopg2", 4, "", []string{python, "psycopg2_check.py"}},
		{"sqlalchemy_psycopg2", 6, "SA_DRIVER=psycopg2", []string{python, "sqlalchemy_pandas.py"}},
		{"sqlalchemy_psycopg3", 6, "SA_DRIVER=psycopg", []string{python, "sqlalchemy_pandas.py"}},
		{"asyncpg", 8, "", []string{python, "asyncpg_check.py"}},
		{"adbc", 3, "", []string{program("adbc", "python"), "adbc_check.py"}},
		{"node", 8, "NODE_PATH=" + filepath.Join(tools, "node", "node_modules"), []string{"node", "node_pg.js"}},
		{"superset", 5, "SUPERSET_PORT=" + freePort(t), []string{program("superset", "python"), "superset_check.py"}},
	} {
		t.Run(client.name, func(t *testing.T) {
			script := exec.CommandContext(t.Context(), client.command[0], client.command[1:]...)
			script.Dir = "scripts"
			script.Env = append(append(script.Environ(), login...), "PYTHONDONTWRITEBYTECODE=1")
			if client.setting != "" {
				script.Env = append(script.Env, client.setting)
			}
			output, err := script.CombinedOutput()
			if want := fmt.Sprintf(": %d passed, 0 failed", client.checks); err != nil || !strings.Contains(string(output), want) {
				t.Fatalf("%v\n%s", err, output)
			}
			t.Logf("%s", output)
		})
	}
}

// describeCommands are all of psql's commands that list objects.
const describeCommands = "d da dA dAc dAf dAo dAp db dc dconfig dC dd dD ddp dE des det deu dew df dfa dfn dfp dft dfw dF dFd dFp dFt dg di" +
	" dl dL dm dn do dO dp dP dPi dPt drds dRp dRs ds dt dT du dv dx dX dy l"

func TestEveryDescribeCommandOfPsql(t *testing.T) {
	if *clients == "" {
		t.Skip("needs -clients")
	}
	l := harness.NewLake(t)
	l.Write("t.parquet", "SELECT 1 AS id")
	args := []string{"-X", "postgres://postgres@" + l.Server.Addr() + "/lake"}
	for command := range strings.FieldsSeq(describeCommands) {
		args = append(args, `-c\`+command, `-c\`+command+"+")
	}
	for _, version := range []string{"postgres15", "postgres"} {
		output, _ := exec.CommandContext(t.Context(), filepath.Join(*clients, version, "bin", "psql"), args...).CombinedOutput()
		if strings.Contains(string(output), "ERROR:") || !strings.Contains(string(output), "List of languages") {
			t.Errorf("%s:\n%s", version, output)
		}
	}
}

func fixtureLake(t *testing.T) string {
	engine, err := duckdb.Open(duckdb.Options{Threads: 1})
	check(t, err)
	defer engine.Close()
	lake := t.TempDir()
	check(t, engine.Exec(t.Context(), fixture))
	check(t, engine.Exec(t.Context(), fmt.Sprintf("COPY orders TO '%s/orders.parquet'", lake)))
	return lake
}

func freePort(t *testing.T) string {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
