package metastore

import (
	"encoding/json"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/tests/hivetest"
)

// oddText has what a dump must escape. It keeps to latin1, as Hive's columns do.
const oddText = "it's \"odd\"; -- /* a\\b\n\t\x01 100% café €"

// oddValues are those of a partition column.
var oddValues = []string{"plain", "a/b=c", "50% & more", "é:#?*", "Mixed Case", "__HIVE_DEFAULT_PARTITION__"}

// bulkPartitions is more than two batches.
const bulkPartitions = 1100

// realHive is a real metastore and a connection to it.
type realHive struct {
	*hivetest.Metastore
	*hivetest.Client
	t *testing.T
}

func startRealHive(t *testing.T, maria *hivetest.MariaDB) realHive {
	m, err := hivetest.Start(t.Context(), hivetest.Config{Tools: *tools, Folder: t.TempDir(), MariaDB: maria})
	succeed(t, err)
	t.Cleanup(m.Close)
	client, err := hivetest.Dial(m.Addr)
	succeed(t, err)
	return realHive{m, client, t}
}

func succeed(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func hiveColumns(spelled ...string) (columns []*hive.FieldSchema) {
	for _, c := range spelled {
		name, hiveType, _ := strings.Cut(c, " ")
		columns = append(columns, &hive.FieldSchema{Name: name, Type: hiveType})
	}
	return columns
}

func (h realHive) storage(folder, input, output, serde string, columns ...string) *hive.StorageDescriptor {
	const prefix = "org.apache.hadoop."
	return &hive.StorageDescriptor{
		Location: "file:" + filepath.Join(h.Warehouse, folder), Cols: hiveColumns(columns...), NumBuckets: -1,
		InputFormat: prefix + input, OutputFormat: prefix + output, SerdeInfo: &hive.SerDeInfo{SerializationLib: prefix + serde},
	}
}

func (h realHive) parquet(folder string, columns ...string) *hive.StorageDescriptor {
	const p = "hive.ql.io.parquet."
	return h.storage(folder, p+"MapredParquetInputFormat", p+"MapredParquetOutputFormat", p+"serde.ParquetHiveSerDe", columns...)
}

func (h realHive) orc(folder string, columns ...string) *hive.StorageDescriptor {
	const p = "hive.ql.io.orc."
	return h.storage(folder, p+"OrcInputFormat", p+"OrcOutputFormat", p+"OrcSerde", columns...)
}

func (h realHive) create(database, name string, sd *hive.StorageDescriptor, adjust func(*hive.Table)) {
	t := hive.NewTable()
	t.DbName, t.TableName, t.Owner, t.TableType, t.Sd, t.Parameters = database, name, "etl", "MANAGED_TABLE", sd, map[string]string{}
	adjust(t)
	succeed(h.t, h.CreateTable(h.t.Context(), t))
}

func (h realHive) add(table string, partitions map[*hive.StorageDescriptor][]string) {
	var list []*hive.Partition
	for sd, values := range partitions {
		list = append(list, &hive.Partition{DbName: "sales", TableName: table, Values: values, Sd: sd, Parameters: map[string]string{"source": values[0]}})
	}
	got(h.AddPartitions(h.t.Context(), list))
}

// fill makes objects of every sort.
func (h realHive) fill() {
	ctx := h.t.Context()
	for _, name := range []string{"sales", "public"} {
		succeed(h.t, h.CreateDatabase(ctx, &hive.Database{
			Name: name, Description: oddText, LocationUri: "file:" + filepath.Join(h.Warehouse, name+".db"),
			OwnerName: new("analysts"), OwnerType: new(hive.PrincipalType_ROLE), Parameters: map[string]string{oddText: oddText, "empty": ""},
		}))
	}
	h.create("default", "plain", h.parquet("plain", "id int"), func(*hive.Table) {})
	h.create("public", "plain", h.parquet("public.db/plain", "other string"), func(*hive.Table) {})
	h.create("sales", "typed", h.parquet("sales.db/typed", typedColumns...), func(t *hive.Table) {
		t.Sd.Cols[0].Comment, t.Parameters["comment"], t.Parameters["long"], t.Retention = oddText, oddText, strings.Repeat("x", 3000), 7
	})
	h.create("sales", "skewed", h.orc("sales.db/skewed", "id int", "city string", "u uniontype<int,string>"), func(t *hive.Table) {
		t.Sd.NumBuckets, t.Sd.BucketCols, t.Sd.SortCols = 8, []string{"id"}, []*hive.Order{{Col: "city", Order: 0}, {Col: "id", Order: 1}}
		t.Sd.SkewedInfo = &hive.SkewedInfo{SkewedColNames: []string{"id", "city"}, SkewedColValues: [][]string{{"1", "Oslo"}, {"2", "it's"}}}
		t.Sd.StoredAsSubDirectories, t.Sd.Compressed, t.Sd.Parameters, t.Sd.SerdeInfo.Name = new(true), true, map[string]string{"k": "v"}, "named"
	})
	h.create("sales", "acid", h.orc("sales.db/acid", "id int"), func(t *hive.Table) {
		t.Sd.NumBuckets, t.Sd.BucketCols, t.Parameters["transactional"] = 2, []string{"id"}, "true"
	})
	text := h.storage("outside/text", "mapred.TextInputFormat", "hive.ql.io.HiveIgnoreKeyTextOutputFormat", "hive.serde2.lazy.LazySimpleSerDe", "a string")
	h.create("sales", "text", text, func(t *hive.Table) {
		t.TableType, t.Parameters["EXTERNAL"], t.Sd.SerdeInfo.Parameters = "EXTERNAL_TABLE", "TRUE", map[string]string{"field.delim": "\x01", "line.delim": "\n"}
	})
	h.create("sales", "ids", &hive.StorageDescriptor{Cols: hiveColumns("id bigint"), SerdeInfo: &hive.SerDeInfo{}, NumBuckets: -1}, func(t *hive.Table) {
		t.TableType, t.ViewOriginalText, t.ViewExpandedText = "VIRTUAL_VIEW", "SELECT id FROM orders -- "+oddText, "SELECT `orders`.`id` FROM `sales`.`orders`"
	})
	h.fillPartitions()
	h.fillStatistics()
	succeed(h.t, h.CreateFunction(ctx, &hive.Function{
		DbName: "sales", FunctionName: "mask", ClassName: "com.example.Mask", OwnerName: "etl", OwnerType: hive.PrincipalType_USER,
		FunctionType: hive.FunctionType_JAVA,
		ResourceUris: []*hive.ResourceUri{{ResourceType: hive.ResourceType_JAR, URI: "file:/udf/b.jar"}, {ResourceType: hive.ResourceType_ARCHIVE, URI: "file:/udf/a.zip"}},
	}))
	h.fillExtras()
}

var typedColumns = []string{
	"id bigint", "flag boolean", "ratio double", "name varchar(20)", "raw binary", "price decimal(12,2)", "day date", "at timestamp",
	"tiny tinyint", "code char(3)", "nested map<string,array<struct<a:int,b:decimal(5,1)>>>",
}

func (h realHive) fillPartitions() {
	h.create("sales", "orders", h.parquet("sales.db/orders", "id bigint", "total double"), func(t *hive.Table) {
		t.PartitionKeys = hiveColumns("day date", "shop string")
		t.PartitionKeys[1].Comment = oddText
	})
	orders := map[*hive.StorageDescriptor][]string{
		h.orc("outside/old orders", "id bigint"): {"1999-12-31", "old"},
	}
	for i, value := range oddValues {
		orders[h.parquet(fmt.Sprint("sales.db/orders/", i), "id bigint", "total double")] = []string{"2024-01-01", value}
	}
	h.add("orders", orders)

	h.create("sales", "bulk", h.parquet("sales.db/bulk", "id int"), func(t *hive.Table) { t.PartitionKeys = hiveColumns("n int") })
	bulk := map[*hive.StorageDescriptor][]string{}
	for n := range bulkPartitions {
		bulk[h.parquet(fmt.Sprint("sales.db/bulk/n=", n), "id int")] = []string{fmt.Sprint(n)}
	}
	h.add("bulk", bulk)
}

func idStatistics(high int64) *hive.ColumnStatisticsObj {
	return &hive.ColumnStatisticsObj{ColName: "id", ColType: "bigint", StatsData: &hive.ColumnStatisticsData{
		LongStats: &hive.LongColumnStatsData{LowValue: new(int64(-3)), HighValue: &high, NumNulls: 1, NumDVs: 5},
	}}
}

func (h realHive) fillStatistics() {
	list := []*hive.ColumnStatisticsObj{idStatistics(1 << 60)}
	for i, data := range []*hive.ColumnStatisticsData{
		{BooleanStats: &hive.BooleanColumnStatsData{NumTrues: 3, NumFalses: 4, NumNulls: 5}},
		{DoubleStats: &hive.DoubleColumnStatsData{LowValue: new(-0.25), HighValue: new(1e21), NumDVs: 2}},
		{StringStats: &hive.StringColumnStatsData{MaxColLen: 20, AvgColLen: 7.5, NumNulls: 1, NumDVs: 9}},
		{BinaryStats: &hive.BinaryColumnStatsData{MaxColLen: 8, AvgColLen: 2.25}},
		{DecimalStats: &hive.DecimalColumnStatsData{
			LowValue: &hive.Decimal{Unscaled: []byte{0xff, 0x7f}, Scale: 2}, HighValue: &hive.Decimal{Unscaled: []byte{0, 0x80}, Scale: 1}, NumDVs: 2,
		}},
		{DateStats: &hive.DateColumnStatsData{LowValue: &hive.Date{DaysSinceEpoch: -1}, HighValue: &hive.Date{DaysSinceEpoch: 19000}, NumDVs: 2}},
		{LongStats: &hive.LongColumnStatsData{NumNulls: 12}},
	} {
		column := hiveColumns(typedColumns[i+1])[0]
		list = append(list, &hive.ColumnStatisticsObj{ColName: column.Name, ColType: column.Type, StatsData: data})
	}
	got(h.UpdateTableColumnStatistics(h.t.Context(), &hive.ColumnStatistics{
		StatsDesc: &hive.ColumnStatisticsDesc{IsTblLevel: true, DbName: "sales", TableName: "typed"}, StatsObj: list,
	}))
	for i, name := range got(h.GetPartitionNames(h.t.Context(), "sales", "orders", -1)) {
		h.analyze(name, int64(i))
	}
}

func (h realHive) analyze(partition string, high int64) {
	got(h.UpdatePartitionColumnStatistics(h.t.Context(), &hive.ColumnStatistics{
		StatsDesc: &hive.ColumnStatisticsDesc{DbName: "sales", TableName: "orders", PartName: &partition}, StatsObj: []*hive.ColumnStatisticsObj{idStatistics(high)},
	}))
}

// fillExtras makes what an import cannot carry.
func (h realHive) fillExtras() {
	ctx := h.t.Context()
	got(h.CreateRole(ctx, &hive.Role{RoleName: "analysts", OwnerName: "etl"}))
	for _, on := range []*hive.HiveObjectRef{
		{ObjectType: hive.HiveObjectType_DATABASE, DbName: "sales"},
		{ObjectType: hive.HiveObjectType_TABLE, DbName: "sales", ObjectName: "orders"},
		{ObjectType: hive.HiveObjectType_COLUMN, DbName: "sales", ObjectName: "orders", PartValues: []string{"2024-01-01", "plain"}, ColumnName: "id"},
	} {
		got(h.GrantPrivileges(ctx, &hive.PrivilegeBag{Privileges: []*hive.HiveObjectPrivilege{{
			HiveObject: on, PrincipalName: "analysts", PrincipalType: hive.PrincipalType_ROLE,
			GrantInfo: &hive.PrivilegeGrantInfo{Privilege: "SELECT", Grantor: "etl", GrantorType: hive.PrincipalType_USER},
		}}}))
	}
	succeed(h.t, h.AddPrimaryKey(ctx, &hive.AddPrimaryKeyRequest{PrimaryKeyCols: []*hive.SQLPrimaryKey{
		{TableDb: "sales", TableName: "text", ColumnName: "a", KeySeq: 1, PkName: "text_key"},
	}}))
}

// contents reads all that Hive holds as JSON by name, less what it stamps. It shares no code with diff.
func (h realHive) contents() map[string]string {
	ctx, found := h.t.Context(), map[string]string{}
	keep := func(name string, object any) { found[name] = string(got(json.Marshal(object))) }
	unstamp := func(properties map[string]string) {
		for _, key := range []string{"COLUMN_STATS_ACCURATE", "numFiles", "totalSize", "transient_lastDdlTime"} {
			delete(properties, key)
		}
	}
	for _, database := range got(h.GetAllDatabases(ctx)) {
		if database != "default" {
			keep(database, got(h.GetDatabase(ctx, database)))
		}
		for _, name := range got(h.GetFunctions(ctx, database, "*")) {
			f := got(h.GetFunction(ctx, database, name))
			f.CreateTime = 0
			keep(database+"."+name+"()", f)
		}
		for _, name := range got(h.GetAllTables(ctx, database)) {
			path, t := database+"."+name, got(h.GetTable(ctx, database, name))
			t.CreateTime = 0
			unstamp(t.Parameters)
			keep(path, t)
			var columns []string
			for _, c := range t.Sd.Cols {
				columns = append(columns, c.Name)
			}
			for _, s := range got(h.GetTableStatisticsReq(ctx, &hive.TableStatsRequest{DbName: database, TblName: name, ColNames: columns})).TableStats {
				keep(path+" "+s.ColName, s)
			}
			if len(t.PartitionKeys) == 0 {
				continue
			}
			for _, p := range got(h.GetPartitions(ctx, database, name, -1)) {
				p.CreateTime = 0
				unstamp(p.Parameters)
				keep(fmt.Sprintf("%s %q", path, p.Values), p)
			}
			keep(path+" statistics", got(h.GetPartitionsStatisticsReq(ctx, &hive.PartitionsStatsRequest{
				DbName: database, TblName: name, ColNames: columns, PartNames: got(h.GetPartitionNames(ctx, database, name, -1)),
			})))
		}
	}
	return found
}

func (h realHive) mustHoldTheSameAs(other realHive) {
	h.t.Helper()
	have, want := h.contents(), other.contents()
	if len(want) < bulkPartitions {
		h.t.Fatalf("the source has only %d objects", len(want))
	}
	all := maps.Clone(have)
	maps.Copy(all, want)
	wrong := slices.DeleteFunc(slices.Sorted(maps.Keys(all)), func(name string) bool { return have[name] == want[name] })
	for _, name := range wrong[:min(len(wrong), 10)] {
		h.t.Errorf("%s is\n%s\nand should be\n%s", name, have[name], want[name])
	}
}
