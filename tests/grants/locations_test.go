package grants

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/tests/harness"
)

// putIceberg writes a table without rows, and returns the path of its metadata file.
func putIceberg(l *harness.Lake, folder, column string) string {
	file := folder + "/metadata/v1.metadata.json"
	l.Put(file, fmt.Appendf(nil, `{"format-version":2,"table-uuid":"9c12d441-03fe-4693-9a96-a0705ddf69c1","location":"/ice","last-sequence-number":0,
		"last-updated-ms":1,"last-column-id":1,"current-schema-id":0,"default-spec-id":0,"partition-specs":[{"spec-id":0,"fields":[]}],"last-partition-id":999,
		"schemas":[{"type":"struct","schema-id":0,"fields":[{"id":1,"name":%q,"type":"int","required":false}]}]}`, column))
	return file
}

func TestAPropertyIsNoWayToAnotherTable(t *testing.T) {
	t.Parallel()
	l := lakeWithMetastore(t, "ann")
	l.AddUsers("ann")
	l.Exec("GRANT CREATE ON SCHEMA public TO ann", "GRANT USAGE ON FOREIGN SERVER lake TO ann")
	ann, table := l.As("ann"), parquetTable("mine", l.Root+"/_mine")
	table.Parameters = map[string]string{"table_type": "ICEBERG", "metadata_location": putIceberg(l, "_mine", "own")}
	l.Check(dialMetastore(t, l).CreateTable(t.Context(), table))
	closed, free := putIceberg(l, "closed", "pay"), putIceberg(l, "_free", "other")
	gives(t, ann, "SELECT count(own) FROM mine", "0")
	gives(t, ann, "ALTER TABLE mine SET (metadata_location = '"+closed+"')", denied)
	gives(t, ann, "CALL dowser.set_property('table', 'mine', 'metadata_location', '"+closed+"')", denied)
	gives(t, ann, "SELECT count(pay) FROM mine", "42703")
	ann.Exec("ALTER TABLE mine SET (metadata_location = '" + free + "')")
	gives(t, ann, "SELECT count(other) FROM mine", "0")

	// The table now lies where the property says.
	l.Exec("ALTER TABLE mine OWNER TO dowser")
	gives(t, ann, "CREATE FOREIGN TABLE again () SERVER lake OPTIONS (location '_free')", denied)
}

func TestAnIcebergCatalogIsNoWayToAnotherTable(t *testing.T) {
	t.Parallel()
	l, ann := lakeOfPeople(t)
	empty := httptest.NewServer(http.NotFoundHandler())
	defer empty.Close()
	declare := func(role, name string) {
		options := map[string]string{"catalog": empty.URL, "table": "hr." + name}
		editor := l.Server.Editor(catalog.Actor{Role: role, Door: catalog.MetastoreDoor})
		l.Check(editor.CreateTable(t.Context(), &catalog.Table{Schema: "public", Name: name, Options: options}))
	}
	l.Exec("GRANT CREATE ON SCHEMA public TO ann", "GRANT USAGE ON FOREIGN SERVER lake TO ann")
	declare("dowser", "pay")
	declare("ann", "mine")
	gives(t, ann, "CREATE FOREIGN TABLE again () SERVER lake OPTIONS (catalog '"+empty.URL+"/', table 'hr.pay')", denied)
	gives(t, ann, "ALTER TABLE mine OPTIONS (SET table 'hr.pay')", denied)
	l.Exec("REVOKE USAGE ON FOREIGN SERVER lake FROM ann")
	gives(t, ann, "ALTER TABLE mine OPTIONS (SET table 'hr.any')", denied)
}

func TestDefaultsDoNotOpenTheFilesOfAManagedTable(t *testing.T) {
	t.Parallel()
	l, ann := lakeOfPeople(t)
	l.Write("sales.db/orders/a.parquet", people)
	l.Exec("CREATE FOREIGN TABLE orders () SERVER lake OPTIONS (location 'sales.db/orders')", "GRANT SELECT (id) ON orders TO ann",
		"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO ann", "ALTER DEFAULT PRIVILEGES GRANT USAGE ON SCHEMAS TO ann")
	for _, name := range []string{`"sales.db"`, `"sales.db".orders`} {
		gives(t, ann, "SELECT sum(pay) FROM "+name, missing)
		gives(t, l, "SELECT sum(pay) FROM "+name, missing)
	}
	l.Exec("DROP TABLE orders")
	gives(t, l, `SELECT count(*) FROM dowser.tables WHERE location LIKE 'sales.db%'`, "1")
}

func TestAReaderCannotReplaceAFoundTable(t *testing.T) {
	t.Parallel()
	l, ann := lakeOfPeople(t)
	l.Exec("ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO ann, bob", "GRANT CREATE ON SCHEMA public TO ann",
		"GRANT USAGE ON FOREIGN SERVER lake TO ann", "GRANT CREATE ON DATABASE lake TO ann", "GRANT EXECUTE ON PROCEDURE dowser.discover TO ann")
	l.Write("shared/a.parquet", people)
	const taken = "42P07"
	gives(t, ann, "CREATE FOREIGN TABLE shared () SERVER lake OPTIONS (location 'shared')", taken)
	ann.Exec("CALL dowser.discover('shared')", "CREATE FOREIGN TABLE copied () SERVER lake OPTIONS (location 'shared')")
	gives(t, ann, "ALTER TABLE copied RENAME TO shared", taken)
	gives(t, l.As("bob"), "SELECT owner, (SELECT count(*) FROM shared) FROM dowser.tables WHERE name = 'shared'", "dowser|3")

	// An engine writes a table's files before it registers them.
	ann.Exec("CREATE SCHEMA own", "CALL dowser.set_schema_location('own', 'own')")
	l.Write("own/a/1.parquet", people)
	l.Write("own/b/1.parquet", "SELECT 1 AS other")
	ann.Exec("CREATE FOREIGN TABLE own.a () SERVER lake OPTIONS (location 'own/a')")
}

func TestANamesakeLearnsNothingOfDroppedIndexes(t *testing.T) {
	t.Parallel()
	l, ann := lakeOfPeople(t)
	l.Write("_free/a.parquet", "SELECT 1 AS id")
	l.Exec("CREATE FOREIGN TABLE vault () SERVER lake OPTIONS (location 't.parquet')", "CREATE INDEX rich ON vault (id) WHERE pay > 100", "DROP INDEX rich",
		"GRANT SELECT ON vault TO bob", "GRANT CREATE ON SCHEMA public TO ann", "GRANT USAGE ON FOREIGN SERVER lake TO ann")
	const traces = `SELECT EXISTS (SELECT FROM dowser.indexes), EXISTS (SELECT FROM dowser.index_log), EXISTS (SELECT FROM dowser.history WHERE name = 'rich')`
	gives(t, l.As("bob"), traces, "t|t|t")
	l.Exec("ALTER TABLE vault RENAME TO safe")
	ann.Exec("CREATE FOREIGN TABLE vault () SERVER lake OPTIONS (location '_free')")
	gives(t, ann, traces, "f|f|f")
	gives(t, ann, "CALL dowser.restore_index('rich')", "42704")
}

func TestDeclarationsInTheCatalogs(t *testing.T) {
	t.Parallel()
	l, ann := lakeOfPeople(t)
	l.Exec(`CREATE TABLE p (id int, pay int, "Day" date, site text) PARTITION BY LIST ("Day", site) WITH (location = '_p')`, `GRANT SELECT (id, "Day") ON p TO ann`)
	const keys = "SELECT partrelid::regclass, partattrs, pg_get_partkeydef(partrelid) FROM pg_partitioned_table"
	const options = "SELECT ftrelid::regclass, ftoptions, pg_get_partkeydef(ftrelid) IS NULL FROM pg_foreign_table"
	gives(t, l, keys, `p|3 4|LIST ("Day", site)`)
	gives(t, l, options, "p|{location=_p}|f")
	gives(t, ann, keys, "")
	gives(t, ann, options, "p|NULL|t")
	l.Exec("GRANT SELECT (site) ON p TO ann")
	gives(t, ann, keys, `p|2 3|LIST ("Day", site)`)
}

// parquetTable returns an external table with the columns id, name and pay.
func parquetTable(name, location string) *hive.Table {
	const classes = "org.apache.hadoop.hive.ql.io.parquet."
	t := hive.NewTable()
	t.DbName, t.TableName, t.TableType = "default", name, "EXTERNAL_TABLE"
	t.Sd = &hive.StorageDescriptor{
		Cols:     []*hive.FieldSchema{{Name: "id", Type: "int"}, {Name: "name", Type: "string"}, {Name: "pay", Type: "int"}},
		Location: location, InputFormat: classes + "MapredParquetInputFormat", OutputFormat: classes + "MapredParquetOutputFormat",
		SerdeInfo: &hive.SerDeInfo{SerializationLib: classes + "serde.ParquetHiveSerDe"},
	}
	return t
}
