package state

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dowser/dowser/tests/harness"
)

var postgres = flag.String("postgres", "", "record the answers of the PostgreSQL database at this URL, which must be for scratch")

const numbers = "SELECT i::int AS id, 'n' || i AS name FROM generate_series(1, 10) AS g(i)"

func TestScripts(t *testing.T) {
	lake := harness.NewLake(t)
	lake.Write("numbers/a.parquet", numbers)
	scripts, err := filepath.Glob("testdata/*.sql")
	lake.Check(err)
	for _, path := range scripts {
		t.Run(filepath.Base(path), func(t *testing.T) {
			script, err := os.ReadFile(path)
			check(t, err)
			recorded := strings.TrimSuffix(path, ".sql") + ".out"
			if *postgres != "" {
				setup := "DROP TABLE IF EXISTS numbers CASCADE; CREATE TABLE numbers AS " + numbers
				check(t, os.WriteFile(recorded, []byte(strings.Join(play(t, *postgres, setup, string(script)), "\n")), 0o644))
			}
			data, err := os.ReadFile(recorded)
			check(t, err)
			want, got := strings.Split(string(data), "\n"), play(t, "postgres://postgres@"+lake.Server.Addr()+"/lake", "", string(script))
			if len(got) != len(want) {
				t.Fatalf("got %d answers, want %d", len(got), len(want))
			}
			for i := range want {
				if got[i] != want[i] {
					t.Errorf("line %d\ngot  %s\nwant %s", i+1, got[i], want[i])
				}
			}
		})
	}
}

// play returns a line for each query: its warnings, columns, rows, tags, SQLSTATE and the transaction's status.
func play(t *testing.T, url, setup, script string) []string {
	config, err := pgconn.ParseConfig(url)
	check(t, err)
	var heard []string
	config.OnNotice = func(_ *pgconn.PgConn, n *pgconn.Notice) {
		if n.Severity == "WARNING" {
			heard = append(heard, "WARNING "+n.Code)
		}
	}
	conn, err := pgconn.ConnectConfig(t.Context(), config)
	check(t, err)
	defer conn.Close(t.Context())
	check(t, conn.Exec(t.Context(), setup).Close())
	var answers []string
	for sql := range strings.Lines(script) {
		heard = nil
		results, err := conn.Exec(t.Context(), sql).ReadAll()
		for _, result := range results {
			if result.Err != nil {
				continue
			}
			for _, field := range result.FieldDescriptions {
				heard = append(heard, fmt.Sprintf("%s:%d", field.Name, field.DataTypeOID))
			}
			for _, row := range result.Rows {
				heard = append(heard, fmt.Sprintf("%q", row))
			}
			heard = append(heard, result.CommandTag.String())
		}
		if err != nil {
			heard = append(heard, "ERROR "+code(err))
		}
		answers = append(answers, fmt.Sprintf("%s => %s (%c)", strings.TrimSpace(sql), strings.Join(heard, " "), conn.TxStatus()))
	}
	return answers
}

func code(err error) string {
	if told, ok := errors.AsType[*pgconn.PgError](err); ok {
		return told.Code
	}
	return fmt.Sprint(err)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
