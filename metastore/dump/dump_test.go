package dump

import (
	"bytes"
	"compress/gzip"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strings"
	"testing"

	hive "github.com/beltran/gohive/hive_metastore"
	"golang.org/x/text/encoding/charmap"
	"golang.org/x/text/encoding/unicode"
)

//go:embed testdata/hive3.sql
var sample string

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func open(t *testing.T, text string) *Dump {
	t.Helper()
	d, err := Read(t.Context(), strings.NewReader(text))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = d.Close() })
	return d
}

// edited replaces texts in the sample, each of which must be there.
func edited(t *testing.T, pairs ...string) string {
	t.Helper()
	text := sample
	for pair := range slices.Chunk(pairs, 2) {
		if !strings.Contains(text, pair[0]) {
			t.Fatalf("the sample lacks %q", pair[0])
		}
		text = strings.ReplaceAll(text, pair[0], pair[1])
	}
	return text
}

func gzipped(text string) string {
	var packed bytes.Buffer
	w := gzip.NewWriter(&packed)
	must(w.Write([]byte(text)))
	must(0, w.Close())
	return packed.String()
}

func orderNames(t *testing.T, d *Dump) (names []string) {
	for name, err := range d.PartitionNames(t.Context(), "sales", "orders") {
		names = append(names, must(name, err))
	}
	return names
}

func extras(t *testing.T, d *Dump) (lines []string) {
	must(0, d.Extras(t.Context(), func(string, string) bool { return true }, func(database, table, what string) {
		lines = append(lines, database+"."+table+": "+what)
	}))
	return lines
}

func partitionStatistics(t *testing.T, d *Dump) map[string][]*hive.ColumnStatisticsObj {
	return must(d.GetPartitionsStatisticsReq(t.Context(), &hive.PartitionsStatsRequest{
		DbName: "sales", TblName: "orders", PartNames: orderNames(t, d), ColNames: []string{"id", "amount", "weight"},
	})).PartStats
}

// everything is all that the sample says.
func everything(t *testing.T, d *Dump) string {
	ctx := t.Context()
	return string(must(json.Marshal([]any{
		must(d.GetAllDatabases(ctx)), must(d.GetDatabase(ctx, "sales")), must(d.GetTable(ctx, "sales", "orders")), must(d.GetTable(ctx, "sales", "ids")),
		must(d.GetPartitionsByNames(ctx, "sales", "orders", orderNames(t, d))), must(d.GetFunction(ctx, "sales", "mask")), partitionStatistics(t, d), extras(t, d),
	})))
}

func TestObjectsArePutTogether(t *testing.T) {
	ctx, d := t.Context(), open(t, sample)
	sales, orders, view := must(d.GetDatabase(ctx, "sales")), must(d.GetTable(ctx, "sales", "orders")), must(d.GetTable(ctx, "sales", "ids"))
	names := orderNames(t, d)
	partitions, statistics := must(d.GetPartitionsByNames(ctx, "sales", "orders", append(names, "day=1/shop=none"))), partitionStatistics(t, d)
	for i, c := range []struct {
		got  any
		want string
	}{
		{must(d.GetAllDatabases(ctx)), `["default","sales"]`},
		{must(d.GetAllTables(ctx, "sales")), `["ids","orders"]`},
		{must(d.GetFunctions(ctx, "sales", "*")), `["mask"]`},
		{[]any{sales.LocationUri, sales.Description, sales.Parameters}, `["hdfs://nn/warehouse/sales.db","What was sold",{"team":"retail"}]`},
		{[]any{orders.Owner, orders.OwnerType, orders.CreateTime, orders.TableType}, `["analysts","ROLE",1600000000,"MANAGED_TABLE"]`},
		{orders.Sd.Cols[0], `{"name":"id","type":"bigint","comment":"it's a \"key\"; -- not /* a comment\n\\ café €"}`},
		{orders.PartitionKeys, `[{"name":"day","type":"date","comment":"of the sale"},{"name":"shop","type":"string","comment":""}]`},
		{[]any{orders.Sd.Compressed, orders.Sd.StoredAsSubDirectories, orders.Sd.NumBuckets, orders.Sd.BucketCols, orders.Sd.SortCols}, `[true,false,4,["id"],[{"col":"id","order":1}]]`},
		{orders.Sd.SkewedInfo, `{"skewedColNames":["id"],"skewedColValues":[["9"],["7"]]}`},
		{[]any{view.ViewOriginalText, view.Sd.Location, view.Sd.NumBuckets}, `["SELECT id FROM orders","",-1]`},
		{[]any{len(partitions), partitions[0].Values, partitions[0].Parameters["numRows"], partitions[1].Sd.Location}, `[2,["2024-01-01","a/b"],"10","hdfs://nn/elsewhere"]`},
		{must(d.GetFunction(ctx, "sales", "mask")).ResourceUris, `[{"resourceType":"JAR","uri":"hdfs://nn/udf/mask.jar"}]`},
		{statistics[names[0]][0].StatsData.LongStats, `{"lowValue":-5,"highValue":9223372036854775807,"numNulls":0,"numDVs":10,"bitVectors":"SExM/wA="}`},
		{fmt.Sprintf("%x", []hive.Decimal{*statistics[names[0]][1].StatsData.DecimalStats.LowValue, *statistics[names[0]][1].StatsData.DecimalStats.HighValue}), `"[{ff7f 2} {0080 2}]"`},
		{statistics[names[1]][0].StatsData.DoubleStats, `{"lowValue":-0.5,"highValue":1e+21,"numNulls":2,"numDVs":8}`},
		{extras(t, d), `[".: the catalog spark",".: the role analysts","sales.orders: the privilege SELECT of role analysts","sales.orders: the constraint orders_key"]`},
	} {
		if got := string(must(json.Marshal(c.got))); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestEverySpellingReadsAlike(t *testing.T) {
	want := everything(t, open(t, sample))
	complete := regexp.MustCompile("(?s)CREATE TABLE (`\\w+`) \\((.*?)(,\n.*?)?\\) ENGINE.*?;\n(LOCK.*?;\nINSERT INTO `\\w+`)?").ReplaceAllStringFunc(sample, func(s string) string {
		definition, _, _ := strings.Cut(s, "\n")
		names := regexp.MustCompile("`\\w+`").FindAllString(definition, -1)
		if !strings.Contains(s, "INSERT") {
			return "LOCK TABLES " + names[0] + " WRITE;"
		}
		return "INSERT INTO " + names[0] + " (" + strings.Join(names[1:], ", ") + ")"
	})
	identifier := regexp.MustCompile("`([A-Z_0-9]+)`")
	for name, text := range map[string]string{
		"gzip":             gzipped(sample),
		"CRLF":             edited(t, "\n", "\r\n"),
		"CR":               edited(t, "\n", "\r"),
		"BOM":              "\ufeff" + sample,
		"UTF-16":           must(unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample)),
		"latin1":           must(charmap.Windows1252.NewEncoder().String(edited(t, "NAMES utf8mb4", "NAMES latin1"))),
		"sandbox line":     "/*M!999999\\- enable the sandbox mode */ \n" + sample,
		"old sandbox line": "/*!999999\\- enable the sandbox mode */ \n" + sample,
		"warning":          "mysqldump: [Warning] Using a password on the command line interface can be insecure.\n" + sample,
		"raw bits":         edited(t, `_binary '\0'`, `'\0'`, "0x01,", "'\x01',"),
		"bit literals":     edited(t, `_binary '\0'`, `b'0'`, "0x01,", "b'1',"),
		"raw blob":         edited(t, "0x484C4CFF00", "_binary 'HLL\xff\\0'"),
		"doubled quote":    edited(t, `it\'s`, `it''s`),
		"replace":          edited(t, "\nINSERT INTO", "\nREPLACE INTO"),
		"delayed":          edited(t, "\nINSERT INTO", "\nINSERT  DELAYED IGNORE INTO"),
		"only inserts":     complete,
		"lower case":       identifier.ReplaceAllStringFunc(sample, strings.ToLower),
		"ANSI quotes":      identifier.ReplaceAllString(sample, `"$1"`),
		"no quotes":        identifier.ReplaceAllString(sample, `$1`),
		"compact":          regexp.MustCompile(`(?m)^(--|/\*|LOCK|UNLOCK).*\n`).ReplaceAllString(sample, ""),
		"other database":   "CREATE DATABASE /*!32312 IF NOT EXISTS*/ `a`;\nUSE `a`;\nINSERT INTO t VALUES (now());\nUSE `hive`;\n" + sample,
		"routine":          sample + "DELIMITER ;;\nCREATE PROCEDURE p() BEGIN SELECT 1; INSERT INTO DBS VALUES (9); END ;;\nDELIMITER ;\n",
	} {
		t.Run(name, func(t *testing.T) {
			if got := everything(t, open(t, text)); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

func TestBadDumpsAreRefused(t *testing.T) {
	packed := gzipped(sample)
	for _, c := range []struct{ text, want string }{
		{"", "no dump of a Hive metastore"},
		{"name,age\nann,3\n", "is no mysqldump"},
		{"BZh91AY&SY\x00\x01", "only plain and gzipped"},
		{"COPY \"DBS\" FROM stdin;\n", "line 1: mysqldump writes no statement like"},
		{packed[:len(packed)-4], "cut short"},
		{packed[:len(packed)-8] + "12345678", "invalid checksum"},
		{sample + sample, "BUCKETING_COLS is defined twice"},
		{"USE a;\n" + sample + "USE b;\n" + sample, "the databases a and b"},
		{edited(t, "NAMES utf8mb4", "NAMES gbk"), "character set gbk"},
		{edited(t, "café", "caf\xe9"), "column COMMENT"},
		{edited(t, "'3.1.0'", "'4.0.0'"), "schema 4.0.0"},
		{edited(t, "`SD_PARAMS`", "`OTHER`"), "lacks the tables SD_PARAMS"},
		{edited(t, "CREATE TABLE `DBS`", "CREATE TABLE `OTHER`"), "--complete-insert"},
		{edited(t, "INSERT INTO `DBS` VALUES (1", "INSERT INTO `OTHER` VALUES (1"), "--no-data"},
		{edited(t, "`TBL_NAME` varchar", "`TITLE` varchar"), "lacks the column TBL_NAME"},
		{edited(t, "(1,'id',0);", "(1,'id');"), "line 12: INSERT INTO BUCKETING_COLS: a row has 2 values for 3 columns"},
		{edited(t, "(1,'id',0);", "(1,'id','first');"), `"first" is no integer`},
		{edited(t, "(1,'id',0);", "(1,upper('id'),0);"), "not a constant"},
		{edited(t, "(1,'id',0);", "(1,'id' 0);"), "rows cannot be read"},
		{edited(t, "(1,'id',0);", "(1,'id',"+strings.Repeat("(", 1e5)+"0);"), "rows cannot be read"},
		{edited(t, "0x01,", "0x02,"), "is no bit"},
		{edited(t, "VALUES (1),\n(2)", "VALUES (1),(1)"), "CDS by CD_ID"},
	} {
		if _, err := Read(t.Context(), strings.NewReader(c.text)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func TestADumpThatIsCutAnywhereIsRefused(t *testing.T) {
	withoutComments := regexp.MustCompile(`(?m)^--.*\n`).ReplaceAllString(sample, "")
	for text, end := range map[string]string{sample: "-- Dump completed", withoutComments: "/*!40101 SET SQL_MODE"} {
		for cut := strings.Index(text, "CREATE TABLE"); cut <= strings.LastIndex(text, end); cut++ {
			if text[cut-1] != '\n' && cut%211 != 0 {
				continue
			}
			if _, err := Read(t.Context(), strings.NewReader(text[:cut])); !errors.Is(err, errTruncated) {
				t.Fatalf("cut at %d: %v", cut, err)
			}
		}
	}
}

func TestDanglingReferencesAreReported(t *testing.T) {
	ctx := t.Context()
	d := open(t, edited(t, "(2,1600000200,2,", "(2,1600000200,77,", "__',4,1)", "__',44,1)", "`FUNC_RU`", "`OTHER`"))
	for _, want := range []string{
		`.: rows of TBLS whose DB_ID is not in DBS: 1 in all, the first with "77"`, ".: the rows of FUNC_RU, a table that the dump lacks",
	} {
		if got := extras(t, d); !slices.Contains(got, want) {
			t.Errorf("%q lacks %q", got, want)
		}
	}
	names := orderNames(t, d)
	must(d.GetPartitionsByNames(ctx, "sales", "orders", names[:1]))
	_, err := d.GetPartitionsByNames(ctx, "sales", "orders", names[1:])
	if e, ok := errors.AsType[*hive.MetaException](err); !ok || !strings.Contains(e.Message, "SDS has no row with SD_ID 44") {
		t.Errorf("got %v", err)
	}
}

func TestALongInsertIsReadInPieces(t *testing.T) {
	var rows strings.Builder
	const more = namesPage + 1
	for i := range more {
		fmt.Fprintf(&rows, "(%d,0,0,'day=%d/shop=),(''',NULL,1),", 10+i, i)
	}
	text := edited(t, "INSERT INTO `PARTITIONS` VALUES ", "INSERT INTO `PARTITIONS` VALUES "+rows.String())
	longest := 0
	must(0, split(strings.NewReader(text), func(p piece) error {
		longest = max(longest, len(p.text))
		return nil
	}))
	if got := len(orderNames(t, open(t, text))); got != more+2 || rows.Len() < pieceSize+1000 || longest > pieceSize+100 {
		t.Errorf("%d partitions, and a piece of %d bytes from %d", got, longest, rows.Len())
	}
}

func TestNumbersAreEncodedAsInJava(t *testing.T) {
	for n, want := range map[int64]string{0: "00", 127: "7f", 128: "0080", -1: "ff", -128: "80", -129: "ff7f", 65536: "010000"} {
		if got := fmt.Sprintf("%x", twosComplement(big.NewInt(n))); got != want {
			t.Errorf("%d is %s, want %s", n, got, want)
		}
	}
}
