package server_test

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/server"
)

type row struct {
	K    int64
	Name string
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// serveTable serves a lake with the table t.
func serveTable(t *testing.T, lake string) *pgx.Conn {
	check(t, parquet.WriteFile(filepath.Join(lake, "t.parquet"), []row{{1, "a"}, {2, "b"}}))
	srv, err := server.Start(server.Config{Lake: lake, State: t.TempDir()})
	check(t, err)
	t.Cleanup(func() { _ = srv.Close() })
	conn, err := pgx.Connect(t.Context(), "postgres://tester@"+srv.Addr())
	check(t, err)
	return conn
}

func codeOf(err error) string {
	if told, ok := errors.AsType[*pgconn.PgError](err); ok {
		return told.Code
	}
	return ""
}

// TestSQLReachesNoFile aims at files inside the lake too, which the engine's own lock-down would allow.
func TestSQLReachesNoFile(t *testing.T) {
	lake, outside := t.TempDir(), t.TempDir()
	for _, folder := range []string{lake, outside} {
		check(t, parquet.WriteFile(filepath.Join(folder, "_private.parquet"), []row{{7, "private"}}))
	}
	check(t, os.Symlink(filepath.Join(outside, "_private.parquet"), filepath.Join(lake, "link.parquet")))
	conn := serveTable(t, lake)
	for _, folder := range []string{lake, outside} {
		paths := strings.NewReplacer("OLD", folder+"/_private.parquet", "NEW", folder+"/new", "FOLDER", folder)
		for _, sql := range []string{
			"SELECT * FROM 'OLD'", `SELECT * FROM "OLD"`, `SELECT * FROM _private`, `SELECT * FROM _private.parquet`, "SELECT * FROM link",
			`SELECT * FROM "../` + filepath.Base(folder) + `/_private"`, `COPY "OLD" TO STDOUT`,
			"SELECT * FROM read_parquet('OLD')", "SELECT * FROM read_csv('OLD')", "SELECT * FROM read_blob('OLD')", "SELECT * FROM read_text('OLD')",
			"SELECT * FROM parquet_metadata('OLD')", "SELECT * FROM glob('FOLDER/*')", "SELECT * FROM query('FROM ''OLD''')",
			"SELECT * FROM query_table('OLD')", "SELECT * FROM histogram('OLD', 1)", "SELECT json_serialize_plan('FROM ''OLD''')",
			"SELECT pg_read_file('OLD')", "SELECT pg_ls_dir('FOLDER')", "SELECT lo_import('OLD')", "SELECT getenv('HOME')",
			"COPY t TO 'NEW'", "COPY (SELECT 1) TO 'NEW'", "COPY t TO PROGRAM 'touch NEW'", "COPY t FROM 'OLD'", "COPY t FROM PROGRAM 'touch NEW'",
			"ATTACH 'NEW'", "LOAD 'OLD'", "SET temp_directory = 'NEW'", "SET enable_external_access = true", "CALL read_parquet('OLD')",
			"SET TIME ZONE 'OLD'", "SET TIME ZONE '../../../..OLD'",
		} {
			if _, err := conn.Exec(t.Context(), paths.Replace(sql)); codeOf(err) == "" || codeOf(err) == "XX000" {
				t.Errorf("%s: got %v", sql, err)
			}
		}
		// Text that looks like SQL stays text, in a value and in a name.
		text := paths.Replace(`x') FROM 'OLD'; COPY (SELECT 1) TO 'NEW'; --"`)
		var got string
		literal, name := "'"+strings.ReplaceAll(text, "'", "''")+"'", pgx.Identifier{text}.Sanitize()
		check(t, conn.QueryRow(t.Context(), "SELECT "+literal+" AS "+name+" FROM t "+name+" WHERE $1 = "+literal, text).Scan(&got))
		if _, err := os.Stat(folder + "/new"); err == nil || got != text {
			t.Errorf("a file was written, or %q came back as %q", text, got)
		}
	}
}

func TestCopyOfATable(t *testing.T) {
	conn := serveTable(t, t.TempDir())
	for sql, want := range map[string]string{
		"COPY t TO STDOUT": "1\ta\n2\tb\nCOPY 2",
		`COPY public.t ("Name", "K") TO STDOUT CSV HEADER`: "Name,K\na,1\nb,2\nCOPY 2",
		"COPY t (nope) TO STDOUT":                          "42703",
		"COPY t (k, k) TO STDOUT":                          "42701",
		"COPY nope TO STDOUT":                              "42P01",
		"COPY t FROM STDIN":                                "25006",
		"COPY (DELETE FROM t RETURNING k) TO STDOUT":       "25006",
	} {
		var data strings.Builder
		tag, err := conn.PgConn().CopyTo(t.Context(), &data, sql)
		if got := data.String() + tag.String() + codeOf(err); got != want {
			t.Errorf("%s: got %q, want %q", sql, got, want)
		}
	}
}

// The file is pyarrow's: a decimal(20, 1) in the encoding BYTE_STREAM_SPLIT.
func TestAnEncodingThatTheEngineLacksNamesItsFile(t *testing.T) {
	lake := t.TempDir()
	check(t, os.CopyFS(lake, os.DirFS("testdata")))
	conn := serveTable(t, lake)
	for _, sql := range []string{"SELECT * FROM split_decimal", "CREATE INDEX ON split_decimal (x)"} {
		if _, err := conn.Exec(t.Context(), sql); codeOf(err) != "0A000" || !strings.Contains(err.Error(), "split_decimal.parquet") {
			t.Errorf("%s: got %v", sql, err)
		}
	}
}
