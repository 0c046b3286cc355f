package metastore

import (
	"encoding/json"
	"strings"
	"testing"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/metastore"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

// serveAsEngine returns a metastore that acts as the role engine, and a handler that acts as the administrator.
func serveAsEngine(t *testing.T) (served, *metastore.Handler) {
	s := serveWith(t, harness.NewFolder(t), server.Config{Password: harness.Password, Metastore: server.Metastore{Role: "engine"}})
	throws(t, errorOf(s.hms.GetAllDatabases(s.ctx)), "Meta", `role "engine", which does not exist`)
	s.Exec("CREATE ROLE engine")
	return s, metastore.NewHandler(s.Server.Editor(catalog.Actor{Role: server.Administrator, Door: catalog.MetastoreDoor}), metastore.Options{})
}

func TestNoReplyHasAnUngrantedColumn(t *testing.T) {
	t.Parallel()
	s, admin := serveAsEngine(t)
	table := managed("t", "id int; secret int", "day int")
	table.Parameters = map[string]string{
		"spark.sql.sources.provider": "parquet", "spark.sql.sources.schema.bucketCol.0": "secret", "spark.sql.statistics.colStats.secret.max": "9",
		"spark.sql.statistics.colStats.id.max": "1", "COLUMN_STATS_ACCURATE": `{"COLUMN_STATS":{"secret":"true"}}`, "note": "by secret",
		"spark.sql.sources.schema": `{"type":"struct","fields":[{"name":"id","type":"integer"},{"name":"secret","type":"integer"},{"name":"day","type":"integer"}]}`,
	}
	table.Sd.BucketCols, table.Sd.SortCols, table.Sd.SerdeInfo.Parameters["columns"] = []string{"secret"}, []*hive.Order{{Col: "secret"}}, "id,secret"
	text := managed("text", "secret int; id int", "")
	asText(text.Sd)
	s.Check(admin.CreateTable(s.ctx, table))
	s.Check(admin.CreateTable(s.ctx, text))
	s.Check(admin.CreateTable(s.ctx, managed("keyed", "id int", "secret int")))
	s.Check(admin.CreateTable(s.ctx, managed("unseen", "id int", "")))
	own := *table.Sd
	own.Cols = fields("secret int; id int")
	s.Check(errorOf(admin.AddPartition(s.ctx, &hive.Partition{DbName: "default", TableName: "t", Values: []string{"1"}, Sd: &own, Parameters: table.Parameters})))
	for _, column := range []string{"id", "secret"} {
		s.Check(errorOf(admin.UpdateTableColumnStatistics(s.ctx, longStatistics("t", "", column, 1, 9))))
		s.Check(errorOf(admin.UpdatePartitionColumnStatistics(s.ctx, longStatistics("t", "day=1", column, 1, 9))))
	}
	s.Write("found/a.parquet", "SELECT 1 AS id, 2 AS secret")
	s.Exec("GRANT SELECT (id, day) ON t TO engine", "GRANT SELECT (id) ON text, keyed, found TO engine")

	names := []string{"t", "text", "keyed", "found", "unseen"}
	asked := &hive.PartitionsStatsRequest{DbName: "default", TblName: "t", ColNames: []string{"id", "secret"}, PartNames: []string{"day=1"}}
	for i, reply := range []any{
		s.table("t"), s.table("found"), got(s.hms.GetTableObjectsByName(s.ctx, "default", names)), got(s.hms.GetSchema(s.ctx, "default", "t")),
		got(s.hms.GetPartitions(s.ctx, "default", "t", -1)), got(s.hms.GetPartition(s.ctx, "default", "t", []string{"1"})),
		got(s.hms.GetTableStatisticsReq(s.ctx, &hive.TableStatsRequest{DbName: "default", TblName: "t", ColNames: asked.ColNames})),
		got(s.hms.GetPartitionsStatisticsReq(s.ctx, asked)), got(s.hms.GetAggrStatsFor(s.ctx, asked)),
	} {
		if text := string(got(json.Marshal(reply))); strings.Contains(text, "secret") || !strings.Contains(text, `"id"`) {
			t.Errorf("reply %d is %s", i, text)
		}
	}
	// Nor does SQL show the role what Hive's record has.
	s.Exec("ALTER ROLE engine LOGIN PASSWORD '" + harness.Password + "'")
	inSQL := s.As("engine")
	for _, view := range []string{"dowser.properties", "dowser.history", "dowser.tables", "dowser.partitions", "dowser.search('secret')", "information_schema.columns"} {
		if rows := strings.Join(got(inSQL.Query("SELECT * FROM "+view)), "\n"); strings.Contains(rows, "secret") {
			t.Errorf("%s has %s", view, rows)
		}
	}
	shows(t, got(s.hms.GetAllTables(s.ctx, "default")), "[found keyed t text]")
	shows(t, got(s.hms.GetTableNamesByFilter(s.ctx, "default", `hive_filter_field_params__note like ".*"`, -1)), "[]")
	throws(t, errorOf(s.hms.GetTable(s.ctx, "default", "unseen")), "NoSuchObject", "default.unseen table not found")
	throws(t, errorOf(s.hms.GetTable(s.ctx, "default", "text")), "Meta", "SELECT on the whole of it")
	throws(t, errorOf(s.hms.GetPartitionNames(s.ctx, "default", "keyed", -1)), "Meta", "permission denied")
	throws(t, errorOf(s.hms.GetNumPartitionsByFilter(s.ctx, "default", "keyed", "secret = 1")), "Meta", "permission denied")

	// A writer's figures are kept, and the narrowed table that it sends with them is not.
	narrowed := s.table("t")
	narrowed.Parameters["numRows"] = "5"
	throws(t, s.hms.AlterTable(s.ctx, "default", "t", narrowed), "Meta", "must be owner")
	throws(t, errorOf(s.hms.AppendPartition(s.ctx, "default", "t", []string{"2"})), "Meta", "permission denied")
	s.Exec("GRANT INSERT ON t TO engine")
	s.Check(s.hms.AlterTable(s.ctx, "default", "t", narrowed))
	s.Check(s.hms.AlterTable(s.ctx, "default", "t", narrowed))
	s.Check(s.hms.AlterPartitions(s.ctx, "default", "t", got(s.hms.GetPartitions(s.ctx, "default", "t", -1))))
	whole, part := got(admin.GetTable(s.ctx, "default", "t")), got(admin.GetPartition(s.ctx, "default", "t", []string{"1"}))
	shows(t, []string{spelled(whole.Sd.Cols), whole.Parameters["numRows"], whole.Parameters["note"], spelled(part.Sd.Cols), part.Parameters["note"]},
		"[id int; secret int 5 by secret secret int; id int by secret]")
	for _, guess := range []string{"by secret", "wrong"} {
		expected := map[string]string{"expected_parameter_key": "note", "expected_parameter_value": guess}
		throws(t, s.hms.AlterTableWithEnvironmentContext(s.ctx, "default", "t", narrowed, &hive.EnvironmentContext{Properties: expected}), "Meta", "must be owner")
	}
	narrowed.Sd.Cols = fields("id int; secret int")
	throws(t, s.hms.AlterTable(s.ctx, "default", "t", narrowed), "Meta", "must be owner")
	throws(t, s.hms.DropTable(s.ctx, "default", "t", true), "Meta", "must be owner")
	throws(t, errorOf(s.hms.DropPartition(s.ctx, "default", "t", []string{"1"}, true)), "Meta", "permission denied")
	throws(t, s.hms.TruncateTable(s.ctx, "default", "t", nil), "Meta", "permission denied")
	s.Exec("REVOKE ALL ON t FROM engine")
	throws(t, errorOf(s.hms.GetTable(s.ctx, "default", "t")), "NoSuchObject", "not found")
}

func TestARoleCannotRegisterFilesThatItMayNotRead(t *testing.T) {
	t.Parallel()
	s, _ := serveAsEngine(t)
	s.Write("closed/a.parquet", "SELECT 1 AS secret")
	throws(t, s.hms.CreateTable(s.ctx, managed("mine", "id int", "")), "Meta", "permission denied")
	s.Exec("GRANT CREATE ON DATABASE lake TO engine", "GRANT USAGE ON FOREIGN SERVER lake TO engine")
	s.Check(s.hms.CreateDatabase(s.ctx, &hive.Database{Name: "own"}))
	for i, point := range []func(*hive.Table){
		func(t *hive.Table) { t.Sd.Location = s.uri("closed") },
		func(t *hive.Table) {
			t.Parameters["spark.sql.sources.provider"], t.Sd.SerdeInfo.Parameters["path"] = "parquet", s.uri("closed")
		},
		func(t *hive.Table) {
			t.Parameters["table_type"], t.Parameters["metadata_location"] = "ICEBERG", s.uri("closed/metadata/v1.metadata.json")
		},
	} {
		table := managed("t"+string(rune('a'+i)), "secret int", "")
		table.DbName = "own"
		pointed := managed(table.TableName, "secret int", "")
		pointed.DbName = "own"
		point(pointed)
		throws(t, s.hms.CreateTable(s.ctx, pointed), "Meta", "permission denied for location")
		s.create(table)
		throws(t, s.hms.AlterTable(s.ctx, "own", table.TableName, pointed), "Meta", "permission denied for location")
	}
	s.Exec("GRANT SELECT ON closed TO engine")
	if _, err := s.hms.Lock(s.ctx, lockOn(hive.LockType_EXCLUSIVE, "closed", "")); err == nil || !strings.Contains(err.Error(), "permission denied") {
		t.Errorf("a reader took an exclusive lock: %v", err)
	}
}
