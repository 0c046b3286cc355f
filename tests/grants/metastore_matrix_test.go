package grants

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/metastore"
)

// Each call is made with each set of privileges, on a table of its own with the columns id, name and pay, and the key day.
func TestMetastoreMatrix(t *testing.T) {
	t.Parallel()
	l := lakeWithMetastore(t, "engine")
	l.Exec("CREATE ROLE engine", "GRANT CREATE ON SCHEMA public TO engine")
	client, ctx := dialMetastore(t, l), t.Context()
	admin := metastore.NewHandler(l.Server.Editor(catalog.Actor{Role: catalog.Administrator, Door: catalog.MetastoreDoor}), metastore.Options{})
	const db = "default"
	var name string
	first, both := []string{"1"}, []string{"id", "pay"}
	figures := func(partition, column string) *hive.ColumnStatistics {
		about := &hive.ColumnStatisticsDesc{IsTblLevel: partition == "", DbName: db, TableName: name, PartName: &partition}
		data := &hive.ColumnStatisticsData{LongStats: &hive.LongColumnStatsData{NumDVs: 3}}
		return &hive.ColumnStatistics{StatsDesc: about, StatsObj: []*hive.ColumnStatisticsObj{{ColName: column, ColType: "int", StatsData: data}}}
	}
	ofPartitions := func() *hive.PartitionsStatsRequest {
		return &hive.PartitionsStatsRequest{DbName: db, TblName: name, ColNames: both, PartNames: []string{"day=1"}}
	}
	partition := func(day string) *hive.Partition {
		return &hive.Partition{DbName: db, TableName: name, Values: []string{day}, Parameters: map[string]string{"numRows": "7"}}
	}
	lock := func(kind hive.LockType) (any, error) {
		return client.Lock(ctx, &hive.LockRequest{Component: []*hive.LockComponent{{Type: kind, Level: hive.LockLevel_TABLE, Dbname: db, Tablename: &name}}})
	}
	alter := func(change func(*hive.Table)) error {
		table, err := client.GetTable(ctx, db, name)
		if err != nil {
			return err
		}
		change(table)
		return client.AlterTable(ctx, db, name, table)
	}

	grants := []string{
		"", "GRANT INSERT, DELETE ON @ TO engine", "GRANT SELECT (id, name), INSERT, DELETE ON @ TO engine",
		"GRANT SELECT (id, day) ON @ TO engine", "GRANT SELECT (id, day), INSERT ON @ TO engine", "GRANT SELECT (id, day), DELETE ON @ TO engine",
		"GRANT SELECT ON @ TO engine", "GRANT SELECT, INSERT, DELETE ON @ TO engine", "ALTER TABLE @ OWNER TO engine",
	}
	const firstWhole = 6
	// These have a y for each of the grants that allows a call.
	const read, readPay, write, writePay, remove, own = "...yyyyyy", "......yyy", "....y..yy", ".......yy", ".....y.yy", "........y"
	calls := []struct {
		what, allowed string
		tellsOfPay    bool
		call          func() (any, error)
	}{
		{"table", read, true, func() (any, error) { return client.GetTable(ctx, db, name) }},
		{"fields", read, true, func() (any, error) { return client.GetFields(ctx, db, name) }},
		{"partitions", read, true, func() (any, error) { return client.GetPartitions(ctx, db, name, -1) }},
		{"partition", read, true, func() (any, error) { return client.GetPartitionByName(ctx, db, name, "day=1") }},
		{"names", read, false, func() (any, error) { return client.GetPartitionNamesPs(ctx, db, name, first, -1) }},
		{"filter", read, true, func() (any, error) { return client.GetPartitionsByFilter(ctx, db, name, "day < 2", -1) }},
		{"count", read, false, func() (any, error) { return client.GetNumPartitionsByFilter(ctx, db, name, "day = 1") }},
		{"statistics", read, true, func() (any, error) {
			return client.GetTableStatisticsReq(ctx, &hive.TableStatsRequest{DbName: db, TblName: name, ColNames: both})
		}},
		{"statistics of partitions", read, true, func() (any, error) { return client.GetPartitionsStatisticsReq(ctx, ofPartitions()) }},
		{"summed statistics", read, true, func() (any, error) { return client.GetAggrStatsFor(ctx, ofPartitions()) }},
		{"statistics of a column", readPay, true, func() (any, error) { return client.GetPartitionColumnStatistics(ctx, db, name, "day=1", "pay") }},
		{"storing statistics", write, false, func() (any, error) { return client.UpdateTableColumnStatistics(ctx, figures("", "id")) }},
		{"storing those of a column", writePay, false, func() (any, error) { return client.UpdatePartitionColumnStatistics(ctx, figures("day=1", "pay")) }},
		{"deleting those of a column", writePay, false, func() (any, error) {
			return client.DeletePartitionColumnStatistics(ctx, db, name, "day=1", "pay", "")
		}},
		{"adding a partition", write, true, func() (any, error) { return client.AddPartition(ctx, partition("2")) }},
		{"altering a partition", write, false, func() (any, error) { return nil, client.AlterPartition(ctx, db, name, partition("1")) }},
		{"renaming a partition", write, false, func() (any, error) { return nil, client.RenamePartition(ctx, db, name, []string{"3"}, partition("4")) }},
		{"dropping a partition", remove, false, func() (any, error) { return client.DropPartition(ctx, db, name, first, true) }},
		{"a read lock", "yyyyyyyyy", false, func() (any, error) { return lock(hive.LockType_SHARED_READ) }},
		{"an exclusive lock", ".yy.y..yy", false, func() (any, error) { return lock(hive.LockType_EXCLUSIVE) }},
		{"storing a count of rows", write, false, func() (any, error) { return nil, alter(func(t *hive.Table) { t.Parameters["numRows"] = "7" }) }},
		{"setting a property", own, false, func() (any, error) { return nil, alter(func(t *hive.Table) { t.Parameters["tier"] = "gold" }) }},
		{"moving", own, false, func() (any, error) { return nil, alter(func(t *hive.Table) { t.Sd.Location += "/inner" }) }},
		{"adding a column", own, false, func() (any, error) {
			return nil, alter(func(t *hive.Table) { t.Sd.Cols = append(t.Sd.Cols, &hive.FieldSchema{Name: "more", Type: "int"}) })
		}},
		{"dropping", own, false, func() (any, error) { return nil, client.DropTable(ctx, db, name, true) }},
	}
	for i, grant := range grants {
		name = fmt.Sprint("t", i)
		table := parquetTable(name, l.Root+"/_"+name)
		table.PartitionKeys = []*hive.FieldSchema{{Name: "day", Type: "int"}}
		l.Check(admin.CreateTable(ctx, table))
		_, err := admin.AddPartitions(ctx, []*hive.Partition{partition("1"), partition("3")})
		l.Check(err)
		_, err = admin.SetAggrStatsFor(ctx, &hive.SetPartitionsStatsRequest{ColStats: []*hive.ColumnStatistics{figures("", "pay"), figures("day=1", "pay")}})
		l.Check(err)
		l.Exec(strings.ReplaceAll(grant, "@", name))
		for _, c := range calls {
			reply, err := c.call()
			text, _ := json.Marshal(reply)
			if (err == nil) != (c.allowed[i] == 'y') || strings.Contains(string(text), `"pay"`) != (err == nil && c.tellsOfPay && i >= firstWhole) {
				t.Errorf("%s after %q: got %s, %v", c.what, grant, text, err)
			}
		}
	}
}
