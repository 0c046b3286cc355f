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

	"github.com/dowser/dowser/lake/format/formattest"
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
