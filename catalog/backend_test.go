package catalog

import (
	"database/sql"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
)

func TestEarlierSQLiteFormatsMigrate(t *testing.T) {
	rows := []string{
		`INSERT INTO views VALUES ('public', 'v', 'ann', 'TABLE t', '["a"]',
			'[{"written":{"schema":"","name":"t"},"meant":{"schema":"public","name":"t"},"columns":["a"]}]')`,
		`INSERT INTO foreign_tables VALUES ('public', 't', 'bob', '[{"name":"a","type":"integer"}]', '{"location":"/x"}')`,
	}
	for format := 1; format <= len(rows); format++ {
		p := place{t: t, folder: t.TempDir()}
		old, err := sql.Open("sqlite3", filepath.Join(p.folder, fileName))
		check(t, err)
		for i := range format {
			_, err := old.Exec(fmt.Sprintf("%s; %s; PRAGMA user_version = %d", sqliteBase[i], rows[i], i+1))
			check(t, err)
		}
		check(t, old.Close())
		s := p.open()
		put(t, s, tableNamed("new"))
		state := stateOf(t, p.open())
		view, table := state.View(DefaultDatabase, Name{"public", "v"}), state.Table(DefaultDatabase, Name{"public", "t"})
		if view == nil || view.Owner != "ann" || view.Definition != "TABLE t" || view.Sources[0].Meant != (Name{"public", "t"}) {
			t.Errorf("format %d: got %+v", format, view)
		}
		if format == 2 && (table == nil || table.Options["location"] != "/x" || !reflect.DeepEqual(table.Columns, []Column{{Name: "a", Type: "integer"}})) {
			t.Errorf("got %+v", table)
		}
		if n := len(state.Objects("")); n != 3+format {
			t.Errorf("format %d: got %d objects", format, n)
		}
	}
}

func TestSQLiteFilesArePrivate(t *testing.T) {
	p := place{t: t, folder: t.TempDir()}
	put(t, p.open(), &Role{Name: "r"})
	files, err := os.ReadDir(p.folder)
	if err != nil || len(files) != 4 {
		t.Fatalf("got %v, %v", files, err)
	}
	for _, file := range files {
		if info, err := file.Info(); err != nil || info.Mode().Perm() != 0o600 {
			t.Errorf("%s: got %v, %v", file.Name(), info.Mode(), err)
		}
	}
}

func TestSQLiteStateAsksNothingUntilAChange(t *testing.T) {
	p := place{t: t, folder: t.TempDir()}
	s := p.open()
	// A writer died between announcing and committing, and was started again.
	s.backend.announce(s.Known().Revision + 1)
	known := stateOf(t, s)
	p.open()
	check(t, s.watcher.Close())
	if stateOf(t, s) != known {
		t.Error("the state changed")
	}
}

func TestPostgresErrorsHideThePassword(t *testing.T) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	check(t, err)
	defer listener.Close()
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			_ = conn.Close()
		}
	}()
	for _, form := range []string{
		"postgres://u:sesame@%s/d", "postgres://u@%s/d?password=sesame", "postgres://u:sesame%%zz@%s/d", "postgres://u:sesame@%s/d?sslmode=odd",
		"mysql://u:sesame@%s/d", "password=sesame host=%s",
	} {
		_, err := OpenPostgres(t.Context(), fmt.Sprintf(form, listener.Addr()))
		if err == nil || strings.Contains(err.Error(), "sesame") {
			t.Errorf("%s: got %v", form, err)
		}
	}
}

func TestPostgresConnectionsComeBack(t *testing.T) {
	if *postgresURL == "" {
		t.Skip("it needs -postgres")
	}
	p := newPlace(t)
	other := p.open()
	name := fmt.Sprint("dowser_test_", os.Getpid())
	p.url += "&application_name=" + name
	s := p.open()
	table := partitioned(t, s, "integer")
	for i := range 3 {
		add(t, s, table, []string{fmt.Sprint(i)})
		if got := listed(t, s, table, nil); len(got) != i+1 {
			t.Errorf("got %q", got)
		}
		// It is what a restart does to them.
		if n := count(t, other, "(SELECT pg_terminate_backend(pid, 5000) FROM pg_stat_activity WHERE application_name = '"+name+"') AS ended"); n != 3 {
			t.Errorf("ended %d connections", n)
		}
		role := &Role{Name: fmt.Sprint("r", i)}
		if put(t, other, role); stateOf(t, s).Role(role.Name) == nil {
			t.Error("a change was missed")
		}
	}
}
