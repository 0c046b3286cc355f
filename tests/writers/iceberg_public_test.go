//go:build integration

package writers

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake/format/formattest"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/tests/harness"
)

// TestPublicIcebergTablesAreCompactedOrRefused takes each table as it is, and then as a file-system table, which no catalog owns.
func TestPublicIcebergTablesAreCompactedOrRefused(t *testing.T) {
	l, root := harness.NewLake(t), formattest.Unpack(t, "iceberg")
	var expected struct {
		Tables map[string]struct {
			Metadata  string
			Snapshots []struct{ ID, Unreadable string }
		}
	}
	raw, err := os.ReadFile(formattest.Shared(t, "expected.json"))
	l.Check(err)
	l.Check(json.Unmarshal(raw, &expected))
	folders, err := os.ReadDir(root)
	l.Check(err)
	outcomes := map[string]int{}
	for _, folder := range folders {
		name, table := folder.Name(), expected.Tables["iceberg/"+folder.Name()]
		l.Check(os.CopyFS(filepath.Join(l.Root, name), os.DirFS(filepath.Join(root, name))))
		rows := func(asOf string) []string {
			rows, err := l.Query(fmt.Sprintf(`SELECT * FROM %q %s`, name, asOf))
			l.Check(err)
			slices.Sort(rows)
			return rows
		}
		want := map[string][]string{"": rows("")}
		for _, s := range table.Snapshots {
			if s.Unreadable == "" {
				want["VERSION AS OF "+s.ID] = rows("VERSION AS OF " + s.ID)
			}
		}
		run := func(action, options string) string {
			_, err := l.Query(fmt.Sprintf(`CALL dowser.create_rule('%s %s', '%[2]q', '%[1]s' %[3]s)`, action, name, options))
			var steps []string
			if err == nil {
				steps, err = l.Query(fmt.Sprintf("CALL dowser.run_rule('%s %s')", action, name))
			}
			if err == nil {
				return map[bool]string{true: "nothing to do", false: "done"}[len(steps) == 0]
			}
			for _, cause := range []string{"row lineage", "catalog that Dowser does not know", "has no manifest list", "gc.enabled"} {
				if strings.Contains(err.Error(), cause) {
					return cause
				}
			}
			t.Errorf("%s of %s: %v", action, name, err)
			return "failed"
		}
		outcome := run("compact", "")
		if strings.HasPrefix(outcome, "catalog") {
			outcomes["as it is: "+outcome]++
			asFileSystemTable(l, filepath.Join(l.Root, name), table.Metadata)
			outcome = run("compact", "")
		}
		for asOf, before := range want {
			if !slices.Equal(rows(asOf), before) {
				t.Errorf("compaction has changed the rows of %s %s", name, asOf)
			}
		}
		outcomes["compact: "+outcome]++
		outcomes["expire: "+run("expire", ", retain => '0 seconds', force => true")]++
		if !slices.Equal(rows(""), want[""]) {
			t.Errorf("expiry has changed the rows of %s", name)
		}
	}
	if t.Logf("%d tables: %v", len(folders), outcomes); outcomes["compact: done"] == 0 || outcomes["expire: done"] == 0 {
		t.Error("no table was changed")
	}
}

// asFileSystemTable leaves a table only its current metadata file, under the first name.
func asFileSystemTable(l *harness.Lake, folder, current string) {
	raw, err := os.ReadFile(filepath.Join(folder, current))
	l.Check(err)
	others, err := filepath.Glob(filepath.Join(folder, "metadata/*.metadata.json*"))
	l.Check(err)
	for _, path := range append(others, filepath.Join(folder, "metadata/version-hint.text")) {
		l.Check(os.RemoveAll(path))
	}
	l.Check(os.WriteFile(filepath.Join(folder, "metadata/v1.metadata.json"), raw, 0o644))
}

func TestIcebergThatAnotherMayOwnIsRefused(t *testing.T) {
	needTools(t)
	l := harness.NewLake(t)
	writer := startScript(t, "pyiceberg", "iceberg.py", l.Root, t.TempDir())
	commit := func(number int) string {
		writer.do("append", arguments{"first": number, "count": 1})
		files, err := filepath.Glob(fmt.Sprintf("%s/t/metadata/%05d-*.metadata.json", l.Root, number))
		l.Check(err)
		return "file://" + files[0]
	}
	editor := func(door catalog.Door) define.Editor {
		return l.Server.Editor(catalog.Actor{Role: catalog.Administrator, Door: door})
	}
	register := func(door catalog.Door, name, file string) {
		table := &catalog.Table{Schema: "public", Name: name, Hive: &catalog.HiveTable{Type: catalog.HiveExternal}, Options: map[string]string{"location": l.Root + "/t"}}
		table.Properties = map[string]string{"table_type": "ICEBERG", "metadata_location": file}
		l.Check(editor(door).CreateTable(t.Context(), table))
	}
	refused := func(sql, cause string) {
		t.Helper()
		if _, err := l.Query(sql); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s\ngot %v, want %q", sql, err, cause)
		}
	}
	const create = "CALL dowser.create_rule('merge', 't', 'compact')"
	writer.do("create", arguments{"columns": []string{"k int"}, "format_version": "2"})
	first := commit(1)
	refused(create, "catalog that Dowser does not know")
	l.Exec("CREATE FOREIGN TABLE fixed () SERVER lake OPTIONS (location '" + strings.TrimPrefix(first, "file://") + "')")
	refused("CALL dowser.create_rule('merge', 'fixed', 'compact')", "one fixed metadata file")
	l.Exec("DROP FOREIGN TABLE fixed")
	register(catalog.ImportDoor, "t", first)
	refused(create, "imported from another metastore")

	second := commit(2)
	l.Check(editor(catalog.MetastoreDoor).AlterTable(t.Context(), catalog.Name{Schema: "public", Name: "t"}, func(table *catalog.Table) error {
		table.Properties["metadata_location"] = second
		return nil
	}))
	l.Exec(create, "CALL dowser.run_rule('merge')")
	l.Expect("SELECT sum(k) FROM t", []string{"3"})
	register(catalog.MetastoreDoor, "twin", second)
	refused("CALL dowser.run_rule('merge')", "same metadata folder")
}
