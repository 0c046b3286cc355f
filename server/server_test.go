package server

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/jackc/pgx/v5"
	"github.com/parquet-go/parquet-go"
)

func TestOnlyLoopbackAddressesPassWithoutAPassword(t *testing.T) {
	for listen, want := range map[string]bool{"127.0.0.1:5433": true, "[::1]:0": true, ":5433": false, "0.0.0.0:5433": false, "5433": false} {
		if _, err := (Config{Listen: listen}).listenAddr(); (err == nil) != want {
			t.Errorf("%s: %v", listen, err)
		}
		if _, err := (Config{Listen: listen, Password: "secret"}).listenAddr(); (err == nil) != strings.Contains(listen, ":") {
			t.Errorf("%s with a password: %v", listen, err)
		}
	}
}

func TestIndexesOutsideTheLakeSurviveARestart(t *testing.T) {
	cfg := Config{Lake: t.TempDir(), State: t.TempDir(), Indexes: filepath.Join(t.TempDir(), "new")}
	if err := parquet.WriteFile(filepath.Join(cfg.Lake, "t.parquet"), []struct{ K int64 }{{1}, {2}}); err != nil {
		t.Fatal(err)
	}
	run := func(sql string) string {
		srv, err := Start(cfg)
		if err != nil {
			t.Fatal(err)
		}
		defer func() { _ = srv.Close() }()
		conn, err := pgx.Connect(t.Context(), "postgres://tester@"+srv.Addr()+"?dowser.indexes=force")
		if err != nil {
			t.Fatal(err)
		}
		rows, _ := conn.Query(t.Context(), sql)
		lines, err := pgx.CollectRows(rows, pgx.RowTo[string])
		if err != nil {
			t.Fatal(err)
		}
		return strings.Join(lines, "\n")
	}
	run("CREATE INDEX ix ON t (k)")
	if plan := run("EXPLAIN ANALYZE SELECT k FROM t WHERE k = 2"); !strings.Contains(plan, "using ix") {
		t.Errorf("the index is not used:\n%s", plan)
	}
	// The lake holds only its table, and the state folder only the catalog's two files.
	for folder, want := range map[string]int{cfg.Lake: 1, cfg.State: 2} {
		if entries, _ := os.ReadDir(folder); len(entries) != want {
			t.Errorf("%s holds %v", folder, entries)
		}
	}
}
