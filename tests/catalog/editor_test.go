package catalog

import (
	"strconv"
	"sync"
	"testing"

	defined "github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/session/define"
	"github.com/dowser/dowser/types"
)

var tableT = defined.Name{Schema: "public", Name: "t"}

func TestRacingAlterationsAreAllKept(t *testing.T) {
	l := scriptLake(t)
	l.Exec("CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location '_raw/a')")
	editor := l.Server.Editor(defined.Actor{Role: defined.Administrator, Door: defined.MetastoreDoor})
	var racers sync.WaitGroup
	for range 4 {
		racers.Go(func() {
			for range 5 {
				err := editor.AlterTable(t.Context(), tableT, func(table *defined.Table) error {
					n, _ := strconv.Atoi(table.Properties["n"])
					table.Properties = map[string]string{"n": strconv.Itoa(n + 1)}
					return nil
				})
				if err != nil {
					t.Error(err)
				}
			}
		})
	}
	racers.Wait()
	expect(t, l, "SELECT properties->>'n' FROM dowser.tables", "20")
}

func TestAWriterKeepsOnlyStatistics(t *testing.T) {
	l := scriptLake(t)
	l.Exec("CREATE ROLE writer", "CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location '_raw/a')", "GRANT INSERT ON t TO writer")
	editor := l.Server.Editor(defined.Actor{Role: "writer", Door: defined.MetastoreDoor})
	for want, changes := range map[types.Code][]func(*defined.Table){
		types.Success: {func(*defined.Table) {}},
		types.InsufficientPrivilege: {
			func(table *defined.Table) { table.Options["location"] = "_raw/b" },
			func(table *defined.Table) { table.Properties["metadata_location"] = "elsewhere" },
			func(table *defined.Table) { table.Grants[0].Privilege = defined.Select },
			func(table *defined.Table) { table.Owner = "writer" },
		},
	} {
		for i, change := range changes {
			err := editor.AlterTable(t.Context(), tableT, func(table *defined.Table) error {
				table.Properties = define.WithProperty(table.Properties, "numRows", new(string(want)))
				change(table)
				return nil
			})
			if types.CodeOf(err) != want {
				t.Errorf("change %d: got %v, want %s", i, err, want)
			}
		}
	}
}

func TestOnlySQLNeedsATableToBeReadable(t *testing.T) {
	l := scriptLake(t)
	table := &defined.Table{Schema: "public", Name: "t", Options: map[string]string{"location": "_later"}}
	if err := l.Server.Editor(defined.Actor{Role: defined.Administrator, Door: defined.SQLDoor}).CreateTable(t.Context(), table); types.CodeOf(err) != types.UndefinedFile {
		t.Errorf("through SQL: %v", err)
	}
	l.Check(l.Server.Editor(defined.Actor{Role: defined.Administrator, Door: defined.ImportDoor}).CreateTable(t.Context(), table))
	if _, err := l.Query("TABLE t"); code(err) != string(types.UndefinedFile) {
		t.Errorf("a query: %v", err)
	}
	l.Exec("COMMENT ON TABLE t IS 'soon'", "ALTER TABLE t RENAME TO u", "ALTER FOREIGN TABLE u OPTIONS (SET location '_raw/b')")
	expect(t, l, "SELECT count(*) FROM u", "3")
}

func TestIndexesOfAVanishedTableLeaveItsNamesakeAlone(t *testing.T) {
	l := scriptLake(t)
	l.Write("t.parquet", "SELECT 1 AS id")
	l.Exec("CREATE INDEX old ON t (id)")
	l.Remove("t.parquet")
	l.Exec("CREATE FOREIGN TABLE t () SERVER lake OPTIONS (location '_raw/b')")
	expect(t, l, "SELECT state FROM dowser.indexes", "DELETED")
}
