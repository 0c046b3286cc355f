package metastore

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/metastore/dump"
	"github.com/dowser/dowser/metastore/transfer"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

// sampleDump returns a small dump of Hive 3, in which texts have been replaced.
func sampleDump(t *testing.T, replacements ...string) string {
	t.Helper()
	text := string(got(os.ReadFile("../../metastore/dump/testdata/hive3.sql")))
	for pair := range slices.Chunk(replacements, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("the sample lacks %q", pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

// morePartitions are the replacements that give the sample's table more partitions, which share one's storage.
func morePartitions(n int) []string {
	var partitions, values strings.Builder
	for id := 10; id < 10+n; id++ {
		fmt.Fprintf(&partitions, "(%d,1600000100,0,'day=2023-01-01/shop=s%[1]d',4,1),", id)
		fmt.Fprintf(&values, "(%d,'2023-01-01',0),(%[1]d,'s%[1]d',1),", id)
	}
	const first, second = "INTO `PARTITIONS` VALUES ", "INTO `PARTITION_KEY_VALS` VALUES "
	return []string{first, first + partitions.String(), second, second + values.String()}
}

func readSample(t *testing.T, replacements ...string) *dump.Dump {
	t.Helper()
	d := got(dump.Read(t.Context(), strings.NewReader(sampleDump(t, replacements...))))
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// migration is a running server, and its catalog as a command opens it meanwhile.
type migration struct {
	*harness.Lake
	t      *testing.T
	opened *server.Server
}

func newMigration(t *testing.T) migration {
	state := t.TempDir()
	l := harness.NewLakeWith(t, server.Config{State: state, Settle: time.Hour, Password: harness.Password})
	opened := got(server.Open(server.Config{Lake: l.Root, State: state, Catalog: harness.Catalog(t, state)}))
	t.Cleanup(func() { succeed(t, opened.Close()) })
	return migration{l, t, opened}
}

func (m migration) side(database string) *transfer.Dowser {
	return transfer.NewDowser(got(m.opened.Editor(transfer.Actor).In(m.t.Context(), database)))
}

// load imports, and requires a number of failures and some phrases in the report.
func (m migration) load(from transfer.Source, options transfer.Options, failures int, phrases ...string) string {
	m.t.Helper()
	var report strings.Builder
	to := m.side("lake")
	options.Unreadable = to.Unreadable
	if have, err := transfer.Copy(m.t.Context(), from, to, options, &report); have != failures || err != nil {
		m.t.Fatalf("%d failures and %v, after\n%s", have, err, &report)
	}
	mustSay(m.t, report.String(), phrases...)
	return report.String()
}

// differs requires that diff prints just these lines.
func (m migration) differs(from transfer.Source, lines ...string) {
	m.t.Helper()
	var report strings.Builder
	n, err := transfer.Diff(m.t.Context(), from, m.side("lake"), transfer.Filter{}, &report)
	if have := strings.TrimSuffix(report.String(), "\n"); err != nil || n != len(lines) || have != strings.Join(lines, "\n") {
		m.t.Errorf("%d differences and %v:\n%s\nwant\n%s", n, err, have, strings.Join(lines, "\n"))
	}
}

func (m migration) answers(query string, want ...string) {
	m.t.Helper()
	if have, err := m.Query(query); err != nil || !slices.Equal(have, want) {
		m.t.Errorf("%s gave %q and %v, want %q", query, have, err, want)
	}
}

func (m migration) historyLength() string {
	return got(m.Query("SELECT count(*) FROM dowser.history"))[0]
}

func mustSay(t *testing.T, report string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(report, phrase) {
			t.Errorf("the report lacks %q:\n%s", phrase, report)
		}
	}
}

const (
	wholeSample    = "1 database, 1 table, 1 view, 2 partitions, 1 function, 3 column statistics\n"
	nothingWritten = "in all, created: nothing\nin all, updated: nothing\n"
)

func TestImportCarriesADumpOnce(t *testing.T) {
	m, sample := newMigration(t), readSample(t)
	before := m.historyLength()
	m.load(sample, transfer.Options{DryRun: true}, 0, "would create: table sales.orders\n", "in all, would create: "+wholeSample)
	m.answers("SELECT count(*) FROM dowser.history", before)

	m.load(sample, transfer.Options{}, 0, "in all, created: "+wholeSample,
		"cannot query: table sales.orders: ", "cannot query: view sales.ids: ",
		"not carried: the role analysts\n", "not carried: sales.orders: the constraint orders_key\n")
	m.differs(sample)
	m.answers("SELECT DISTINCT door FROM dowser.history WHERE schema_name = 'sales'", "import")
	after := m.historyLength()
	m.load(sample, transfer.Options{}, 0, nothingWritten)
	m.answers("SELECT count(*) FROM dowser.history", after)

	t.Run("diff notices each change, and import applies it", func(t *testing.T) {
		m.t = t
		for _, c := range []struct{ old, changed, line string }{
			{"'What was sold'", "'Sold'", `database sales: comment: "Sold" in Hive, "What was sold" in Dowser`},
			{"(2,'team','retail'),", "", `database sales: property team: none in Hive, "retail" in Dowser`},
			{"'analysts','ROLE',0", "'analysts','USER',0", `table sales.orders: owner's type: none in Hive, "ROLE" in Dowser`},
			{"sales.db/orders',4", "sales.db/moved',4", `table sales.orders: location: "hdfs://nn/warehouse/sales.db/moved" in Hive, "hdfs://nn/warehouse/sales.db/orders" in Dowser`},
			{"(1,'id',1,0)", "(1,'id',0,0)", `table sales.orders: sort columns: "[{\"col\":\"id\",\"order\":0}]" in Hive, "[{\"col\":\"id\",\"order\":1}]" in Dowser`},
			{"(2,NULL,'id','bigint'", "(2,NULL,'id','int'", `view sales.ids: type of column id: "int" in Hive, "bigint" in Dowser`},
			{"'SELECT id FROM orders'", `'SELECT\nid'`, `view sales.ids: query: "SELECT\nid" in Hive, "SELECT id FROM orders" in Dowser`},
			{"'numRows','10'", "'numRows','11'", `partition sales.orders/day=2024-01-01/shop=a%2Fb: property numRows: "11" in Hive, "10" in Dowser`},
			{"'hdfs://nn/elsewhere'", "'hdfs://nn/far'", `partition sales.orders/day=2024-01-02/shop=__HIVE_DEFAULT_PARTITION__: location: "hdfs://nn/far" in Hive, "hdfs://nn/elsewhere" in Dowser`},
			{"1,-5,", "1,-6,", `statistics of column id of sales.orders/day=2024-01-01/shop=a%2Fb: least value: "-6" in Hive, "-5" in Dowser`},
			{"example.Mask", "example.Hide", `function sales.mask: class: "com.example.Hide" in Hive, "com.example.Mask" in Dowser`},
		} {
			changed := readSample(t, c.old, c.changed)
			m.differs(changed, "differs: "+c.line)
			m.load(changed, transfer.Options{}, 0, "in all, created: nothing\nin all, updated: 1 ")
			m.differs(changed)
			m.load(sample, transfer.Options{}, 0)
		}
	})

	t.Run("import never deletes", func(t *testing.T) {
		m.t = t
		renamed := readSample(t, "'ids'", "'keys'", "'mask'", "'hide'", "2024-01-02", "2024-01-03")
		m.load(renamed, transfer.Options{}, 0)
		m.differs(renamed, "only in Dowser: table sales.ids",
			"only in Dowser: partition sales.orders/day=2024-01-02/shop=__HIVE_DEFAULT_PARTITION__", "only in Dowser: function sales.mask")
	})
}

func TestImportKeepsWhatItDidNotMake(t *testing.T) {
	m, sample := newMigration(t), readSample(t)
	m.Write("sales/orders/a.parquet", "SELECT 1 AS mine")
	m.load(sample, transfer.Options{}, 1, "failed: table sales.orders: the target has a different table of this name", "created: view sales.ids")
	m.answers("SELECT mine FROM sales.orders", "1")

	later := readSample(t, "'orders'", "'sold'", "'1600000000'", "'1700000000'", "'1600000100'", "'1700000100'", "Every order", "Newer", "'10'", "'12'")
	earlier := readSample(t, "'orders'", "'sold'")
	m.load(later, transfer.Options{}, 0)
	m.load(earlier, transfer.Options{}, 1, "failed: table sales.sold: the target's was changed later")
	m.load(readSample(t, "'orders'", "'sold'", "Every order", "Newer"), transfer.Options{}, 1,
		"failed: partition sales.sold/day=2024-01-01/shop=a%2Fb: the target's was changed later")
	m.load(earlier, transfer.Options{Replace: true}, 0, "updated: table sales.sold: property comment\n", "updated: 1 partition of sales.sold\n")
	m.differs(earlier, "only in Dowser: table sales.orders")
}

func TestImportKeepsLaterEditsInSQL(t *testing.T) {
	m, sample := newMigration(t), readSample(t)
	m.load(sample, transfer.Options{}, 0)
	m.Exec("CALL dowser.alter_partition('sales.orders', 'day=2024-01-01/shop=a%2Fb', location => 'mine')")
	m.load(sample, transfer.Options{}, 1, "failed: partition sales.orders/day=2024-01-01/shop=a%2Fb: the target's was changed later")
	m.Exec("COMMENT ON TABLE sales.orders IS 'Mine'")
	m.load(sample, transfer.Options{}, 1, "failed: table sales.orders: the target's was changed later")
	m.answers("SELECT comment FROM dowser.tables WHERE comment = 'Mine'", "Mine")
	m.load(sample, transfer.Options{Replace: true}, 0)
	m.differs(sample)
}

func TestImportGoesOnAfterAnObjectFails(t *testing.T) {
	m := newMigration(t)
	sample := readSample(t, append(morePartitions(20), "shop=s17',4,", "shop=s17',44,", "'default','public'", "'pg_catalog','public'")...)
	m.load(sample, transfer.Options{}, 2, "failed: database pg_catalog: ", "created: 21 partitions of sales.orders\n",
		"failed: partition sales.orders/day=2023-01-01/shop=s17: the dump is inconsistent: SDS has no row with SD_ID 44\n")
}

func TestImportTakesOnlyWhatIsNamed(t *testing.T) {
	m, sample := newMigration(t), readSample(t)
	m.load(sample, transfer.Options{Only: got(transfer.NewFilter([]string{"SALES.i*"}))}, 0, "in all, created: 1 database, 1 view\n")
	m.differs(sample, "only in Hive: table sales.orders", "only in Hive: function sales.mask")
	_, err := transfer.Diff(t.Context(), sample, m.side("lake"), got(transfer.NewFilter([]string{"sales.order"})), t.Output())
	if err == nil || !strings.Contains(err.Error(), `nothing is named like "sales.order"`) {
		t.Errorf("a misspelled pattern gave %v", err)
	}
}

// brokenSource loses its connection at one reading of partitions.
type brokenSource struct {
	transfer.Source
	left *int
}

func (b brokenSource) GetPartitionsByNames(ctx context.Context, database, table string, names []string) ([]*hive.Partition, error) {
	if *b.left--; *b.left < 0 {
		return nil, os.ErrDeadlineExceeded
	}
	return b.Source.GetPartitionsByNames(ctx, database, table, names)
}

func TestImportResumes(t *testing.T) {
	m, sample := newMigration(t), readSample(t, morePartitions(600)...)
	if _, err := transfer.Copy(t.Context(), brokenSource{sample, new(1)}, m.side("lake"), transfer.Options{}, t.Output()); !errors.Is(err, os.ErrDeadlineExceeded) {
		t.Fatal(err)
	}
	m.load(sample, transfer.Options{}, 0, "created: 102 partitions of sales.orders\n")
	m.differs(sample)
}

func TestImportedFilesAreReadAndNeverDeleted(t *testing.T) {
	m := newMigration(t)
	const file = "sales.db/orders/day=2024-01-01/shop=a%2Fb/a.parquet"
	m.Write(file, "SELECT 7::bigint AS id")
	m.Write("sales.db/orders/elsewhere/a.parquet", "SELECT 8::bigint AS id")
	sample := readSample(t, "hdfs://nn/elsewhere", "hdfs://nn/warehouse/sales.db/orders/elsewhere", "hdfs://nn/warehouse", "file:"+m.Root)
	if report := m.load(sample, transfer.Options{}, 0); strings.Contains(report, "cannot query: table") {
		t.Error(report)
	}
	m.answers("SELECT concat(id, ' ', day, ' ', shop) FROM sales.orders ORDER BY id", "7 2024-01-01 a/b", "8 2024-01-02 ")
	// The folder sales.db is not taken for a table of its own.
	m.differs(sample)

	editor := m.opened.Editor(transfer.Actor)
	editor.Actor.Door = catalog.MetastoreDoor
	engine := transfer.NewDowser(editor)
	got(engine.DropPartition(t.Context(), "sales", "orders", []string{"2024-01-01", "a/b"}, true))
	succeed(t, engine.DropTable(t.Context(), "sales", "orders", true))
	succeed(t, engine.DropDatabase(t.Context(), "sales", true, true))
	got(os.Stat(filepath.Join(m.Root, file)))
}

func TestImportRegistersATableThatWasFoundAtItsLocation(t *testing.T) {
	m := newMigration(t)
	m.Write("sales/orders/day=2020-01-01/shop=unregistered/a.parquet", "SELECT 7::bigint AS id")
	m.answers("SELECT count(*) FROM sales.orders", "1")
	sample := readSample(t, "hdfs://nn/elsewhere", "hdfs://nn/warehouse/sales.db/elsewhere", "hdfs://nn/warehouse/sales.db", "file:"+m.Root+"/sales")
	m.load(sample, transfer.Options{}, 0, "updated: table sales.orders: ", "created: 2 partitions of sales.orders\n")
	m.answers("SELECT count(*) FROM sales.orders", "0")
	m.differs(sample)
}

func TestExportReportsWhatHiveCannotHold(t *testing.T) {
	m := newMigration(t)
	m.Write("events/a.parquet", "SELECT 1 AS id, 'x' AS note")
	m.Exec("CREATE VIEW notes AS SELECT note FROM events", "CREATE INDEX by_id ON events (id)", "CREATE ROLE ann",
		"GRANT SELECT (id) ON events TO ann", "CREATE FUNCTION twice(n int) RETURNS int LANGUAGE sql RETURN 2 * n", "CREATE DATABASE other")
	var report strings.Builder
	if failures, err := transfer.Copy(t.Context(), m.side("lake"), m.side("other"), transfer.Options{}, &report); failures > 0 || err != nil {
		t.Errorf("%d failures and %v", failures, err)
	}
	mustSay(t, report.String(), "in all, created: 1 table\n", "not carried: default.notes: the view", "not carried: default.events: the index by_id\n",
		"not carried: the role ann\n", "not carried: default.events: the privilege SELECT of role ann on the column id\n", "not carried: default.twice: the function")
}
