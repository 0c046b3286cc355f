// Package metastore tests the Hive Metastore door with gohive's client and, given -tools, with real engines.
package metastore

import (
	"context"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/tests/hivetest"
)

var tools = flag.String("tools", "", "the folder that holds spark, trino, pyiceberg and minio")

func TestMain(m *testing.M) { harness.Main(m) }

// served is a lake with a metastore, and a client of that.
type served struct {
	*harness.Lake
	t   *testing.T
	ctx context.Context
	hms *hivetest.Client
}

func serve(t *testing.T) served { return serveWith(t, harness.NewFolder(t), server.Config{}) }

func serveWith(t *testing.T, site *harness.Site, cfg server.Config) served {
	cfg.Settle, cfg.Metastore.Listen = time.Hour, "127.0.0.1:0"
	s := served{Lake: harness.NewLakeAt(t, site, cfg), t: t, ctx: t.Context()}
	s.hms = dial(t, s.Server.MetastoreAddr())
	return s
}

func dial(t *testing.T, addr string) *hivetest.Client {
	client := got(hivetest.Dial(addr))
	t.Cleanup(func() { _ = client.Close() })
	return client
}

// got is for a call that must succeed.
func got[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func errorOf[T any](_ T, err error) error { return err }

// shows compares a value, as it prints, with what is wanted.
func shows[T any](t *testing.T, value T, want string) {
	t.Helper()
	if text := fmt.Sprint(value); text != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

// throws requires an exception, such as NoSuchObject, with some words.
func throws(t *testing.T, err error, exception, words string) {
	t.Helper()
	if fmt.Sprintf("%T", err) != "*hive_metastore."+exception+"Exception" || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want %sException with %q", err, exception, words)
	}
}

func (s served) rows(query string, want ...string) {
	s.t.Helper()
	if rows, err := s.Query(query); err != nil || !slices.Equal(rows, want) {
		s.t.Errorf("%s: got %q, %v; want %q", query, rows, err, want)
	}
}

func (s served) exists(path string) bool {
	_, err := os.Stat(filepath.Join(s.Root, path))
	return err == nil
}

func (s served) uri(path string) string { return "file:" + filepath.Join(s.Root, path) }

// fields reads columns such as "id int; name string".
func fields(spelled string) (columns []*hive.FieldSchema) {
	for column := range strings.SplitSeq(spelled, "; ") {
		if name, kind, ok := strings.Cut(column, " "); ok {
			columns = append(columns, &hive.FieldSchema{Name: name, Type: kind})
		}
	}
	return columns
}

func spelled(columns []*hive.FieldSchema) string {
	var parts []string
	for _, c := range columns {
		parts = append(parts, c.Name+" "+c.Type)
	}
	return strings.Join(parts, "; ")
}

// managed returns a managed Parquet table of the database default.
func managed(name, columns, keys string) *hive.Table {
	const classes = "org.apache.hadoop.hive.ql.io.parquet."
	t := hive.NewTable()
	t.DbName, t.TableName, t.TableType, t.PartitionKeys, t.Parameters = "default", name, "MANAGED_TABLE", fields(keys), map[string]string{}
	t.Sd = &hive.StorageDescriptor{
		Cols: fields(columns), InputFormat: classes + "MapredParquetInputFormat", OutputFormat: classes + "MapredParquetOutputFormat",
		SerdeInfo: &hive.SerDeInfo{SerializationLib: classes + "serde.ParquetHiveSerDe", Parameters: map[string]string{}},
	}
	return t
}

func asText(sd *hive.StorageDescriptor) {
	sd.InputFormat, sd.OutputFormat = "org.apache.hadoop.mapred.TextInputFormat", "org.apache.hadoop.hive.ql.io.HiveIgnoreKeyTextOutputFormat"
	sd.SerdeInfo = &hive.SerDeInfo{SerializationLib: "org.apache.hadoop.hive.serde2.lazy.LazySimpleSerDe", Parameters: map[string]string{"field.delim": ","}}
}

func (s served) create(tables ...*hive.Table) {
	s.t.Helper()
	for _, t := range tables {
		s.Check(s.hms.CreateTable(s.ctx, t))
	}
}

func (s served) table(name string) *hive.Table {
	s.t.Helper()
	t, err := s.hms.GetTable(s.ctx, "default", name)
	s.Check(err)
	return t
}

// addParts registers partitions, each given as its values with | between them.
func (s served) addParts(table string, partitions ...string) {
	s.t.Helper()
	var parts []*hive.Partition
	for _, values := range partitions {
		parts = append(parts, &hive.Partition{DbName: "default", TableName: table, Values: strings.Split(values, "|"), Sd: &hive.StorageDescriptor{}})
	}
	s.Check(errorOf(s.hms.AddPartitions(s.ctx, parts)))
}

func valuesOf(parts []*hive.Partition) string {
	var all []string
	for _, p := range parts {
		all = append(all, strings.Join(p.Values, "|"))
	}
	slices.Sort(all)
	return strings.Join(all, " ")
}
