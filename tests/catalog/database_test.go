package catalog

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

// visiting returns the same lake, with a role's new connection to a database.
func visiting(l *harness.Lake, role, database string) *harness.Lake {
	other := *l
	var err error
	other.Conn, err = l.LogIn(role, harness.Password, database)
	l.Check(err)
	return &other
}

func failsWith(t *testing.T, l *harness.Lake, sql, want string) {
	t.Helper()
	if _, err := l.Conn.Exec(t.Context(), sql); code(err) != want {
		t.Errorf("%s\n got %v\nwant %s", sql, err, want)
	}
}

func loginFails(t *testing.T, l *harness.Lake, role, database, want string) {
	t.Helper()
	if _, err := l.LogIn(role, harness.Password, database); code(err) != want {
		t.Errorf("%s in %s: got %v, want %s", role, database, err, want)
	}
}

func comesTrue(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(30 * time.Second); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("never happened: " + what)
		}
	}
}

func indexFolders(l *harness.Lake) []string {
	folders, err := filepath.Glob(filepath.Join(l.Root, "_indexes", "databases", "*"))
	l.Check(err)
	return folders
}

func TestDatabasesKeepTheirDefinitionsApart(t *testing.T) {
	t.Parallel()
	l := harness.NewLake(t)
	l.Write("orders/1.parquet", "SELECT i AS id FROM range(10) r(i)")
	l.Write("_other/1.parquet", "SELECT i AS id FROM range(5, 8) r(i)")
	l.Exec("CREATE DATABASE shop ENCODING 'UTF8' TEMPLATE template0", "CREATE INDEX by_id ON orders (id)", "CREATE FUNCTION one() RETURNS int RETURN 1")
	shop := visiting(l, "test", "shop")
	failsWith(t, shop, "TABLE orders", "42P01")
	failsWith(t, shop, "SELECT one()", "42883")
	shop.Exec("CREATE FOREIGN TABLE orders () SERVER lake OPTIONS (location '_other')", "CREATE INDEX by_id ON orders (id)",
		"CREATE VIEW v AS SELECT max(id) FROM shop.public.orders")
	for range 2 {
		l.Expect("SELECT id FROM orders WHERE id = 2", []string{"2"}, "by_id")
		shop.Expect("SELECT id FROM orders WHERE id = 2", []string{}, "by_id")
	}
	expect(t, shop, "SELECT current_database(), shop.public.orders.id FROM shop.public.orders WHERE id = 7", "shop|7")
	failsWith(t, shop, "TABLE lake.public.orders", "0A000")
	expect(t, l, "SELECT count(*) FROM dowser.indexes UNION ALL SELECT count(*) FROM dowser.problems", "1\n0")
	expect(t, shop, "SELECT count(*) FROM dowser.indexes UNION ALL SELECT count(*) FROM dowser.problems", "1\n0")
	expect(t, l, "SELECT count(*) FROM dowser.queries WHERE query LIKE '%current_database%'", "0")
	expect(t, l, "SELECT d.datname FROM pg_stat_activity a JOIN pg_database d ON d.oid = a.datid ORDER BY 1", "lake\nshop")

	failsWith(t, shop, "DROP DATABASE shop", "55006")
	failsWith(t, shop, "ALTER DATABASE shop RENAME TO store", "0A000")
	failsWith(t, shop, "DROP DATABASE lake", "0A000")
	failsWith(t, l, "DROP DATABASE shop", "55006")
	l.Check(shop.Conn.Close(t.Context()))
	l.Exec("ALTER DATABASE shop RENAME TO store")
	loginFails(t, l, "test", "shop", "3D000")
	store := visiting(l, "test", "store")
	expect(t, store, "TABLE v", "7")
	store.Expect("SELECT id FROM orders WHERE id = 6", []string{"6"}, "by_id")

	if len(indexFolders(l)) != 1 {
		t.Errorf("index folders: %q", indexFolders(l))
	}
	l.Exec("DROP DATABASE store WITH (FORCE)", "DROP DATABASE IF EXISTS store", "CREATE DATABASE store")
	if _, err := store.Query("TABLE v"); err == nil {
		t.Error("a session outlived its database")
	}
	comesTrue(t, "the indexes go", func() bool { return len(indexFolders(l)) == 0 })
	expect(t, visiting(l, "test", "store"), "SELECT count(*) FROM dowser.tables UNION ALL SELECT count(*) FROM dowser.indexes", "0\n0")
}

func TestDatabaseNamesAndOptions(t *testing.T) {
	t.Parallel()
	l := harness.NewLake(t)
	l.Exec("CREATE VIEW here AS SELECT 1")
	for _, name := range []string{"postgres", "ann", ""} {
		expect(t, visiting(l, "ann", name), "TABLE here", "1")
	}
	l.Exec("CREATE DATABASE postgres", "CREATE DATABASE ann", `CREATE DATABASE "../A b"`)
	for _, name := range []string{"postgres", "ann", "", "../A b"} {
		failsWith(t, visiting(l, "ann", name), "TABLE here", "42P01")
	}
	expect(t, l, "SELECT datname FROM pg_database ORDER BY 1", "../A b\nann\nlake\npostgres")
	for sql, want := range map[string]string{
		"CREATE DATABASE ann": "42P04", "CREATE DATABASE hive": "42939", "CREATE DATABASE d TEMPLATE ann": "0A000",
		"CREATE DATABASE d ENCODING 'LATIN1'": "0A000", "CREATE DATABASE d OWNER nobody": "42704", "DROP DATABASE d": "3D000",
		"ALTER DATABASE ann RENAME TO lake": "42P04", "ALTER DATABASE ann SET dowser.grants = maybe": "22023",
		"ALTER DATABASE ann SET search_path = x": "0A000",
	} {
		failsWith(t, l, sql, want)
	}
	failsWith(t, l, "BEGIN; CREATE DATABASE d", "25001")
}

func TestDatabasesObeyGrants(t *testing.T) {
	t.Parallel()
	l := harness.NewGuardedLake(t)
	l.Write("secret/1.parquet", "SELECT 1 AS pin")
	l.Write("_open/1.parquet", "SELECT 2 AS n")
	l.AddUsers("ann", "bob")
	ann := l.As("ann")
	failsWith(t, ann, "CREATE DATABASE own", "42501")
	l.Exec("ALTER ROLE ann CREATEDB")
	ann.Exec("CREATE DATABASE own", "REVOKE CONNECT ON DATABASE own FROM PUBLIC")
	loginFails(t, l, "bob", "own", "42501")
	expect(t, l.As("bob"), "SELECT datname FROM pg_database", "lake")
	failsWith(t, l.As("bob"), "DROP DATABASE own", "3D000")
	ann.Exec("GRANT CONNECT ON DATABASE own TO bob")
	failsWith(t, l.As("bob"), "DROP DATABASE own", "42501")

	visiting(l, server.Administrator, "own").Exec("CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location '_open')")
	bob := visiting(l, "bob", "own")
	failsWith(t, bob, "TABLE t", "42P01")
	failsWith(t, ann, "ALTER DATABASE own SET dowser.grants = off", "42501")
	l.Exec("ALTER DATABASE own SET dowser.grants = off")
	expect(t, bob, "TABLE t", "2")
	expect(t, bob, "SELECT setconfig FROM pg_db_role_setting", "{dowser.grants=off}")
	failsWith(t, l.As("bob"), "TABLE secret", "42P01")
	l.Exec("GRANT USAGE ON FOREIGN SERVER lake TO bob")
	failsWith(t, bob, "CREATE FOREIGN TABLE stolen () SERVER lake OPTIONS (location 'secret')", "42501")
	failsWith(t, bob, "DROP DATABASE lake", "42501")
	l.Exec("ALTER DATABASE own RESET dowser.grants", "ALTER DATABASE own OWNER TO bob")
	failsWith(t, bob, "TABLE t", "42P01")
	expect(t, l, "SELECT pg_get_userbyid(datdba) FROM pg_database WHERE datname = 'own'", "bob")
}

// The first server does no background work, and nobody connects to the second's database until it is dropped.
func TestAnotherProcessFollowsTheDatabases(t *testing.T) {
	t.Parallel()
	l, state := harness.NewLake(t), t.TempDir()
	l.Write("_t/1.parquet", "SELECT 1 AS id")
	serve := func(settle time.Duration) func(database string) *harness.Lake {
		s, err := server.Start(server.Config{Lake: l.Root, State: state, Catalog: harness.Catalog(t, state), Settle: settle})
		l.Check(err)
		t.Cleanup(func() { l.Check(s.Close()) })
		other := *l
		other.Server = s
		return func(database string) *harness.Lake { return visiting(&other, "test", database) }
	}
	first, second := serve(time.Hour), serve(20*time.Millisecond)
	first("lake").Exec("CREATE DATABASE d")
	d := first("d")
	d.Exec("CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location '_t')", "CREATE INDEX ON t (id)")
	l.Write("_t/2.parquet", "SELECT i::int AS id FROM range(1000) r(i)")
	comesTrue(t, "a refresh", func() bool {
		rows, _ := d.Query("SELECT appended_files, state FROM dowser.indexes")
		return strings.Join(rows, "") == "0|ACTIVE"
	})
	idle := second("d")
	first("lake").Exec("DROP DATABASE d (FORCE)")
	if _, err := idle.Conn.WaitForNotification(t.Context()); code(err) != "57P01" {
		t.Errorf("an idle session of the dropped database got %v", err)
	}
	comesTrue(t, "its folders go", func() bool {
		left, _ := os.ReadDir(filepath.Join(state, "databases"))
		return len(left)+len(indexFolders(l)) == 0
	})
}
