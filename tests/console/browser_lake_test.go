package console

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
)

// Names that would run or load something if a page took them for markup.
const (
	markupTable     = `<script>alert("table")</script>`
	markupColumn    = `<script>alert('column')</script>`
	markupComment   = `<script>alert('comment')</script><img src=x>`
	markupPartition = `<script>alert(1)</script>`
	markupIndex     = `<script>alert('index')</script>`
	markupRule      = `<script>alert('rule')</script>`
)

func identifier(name string) string { return pgx.Identifier{name}.Sanitize() }

func literal(text string) string { return "'" + strings.ReplaceAll(text, "'", "''") + "'" }

// browsedLake has orders, with an index that is one file behind; customers; and a Delta table of small files that is all markup.
func browsedLake(t *testing.T) *harness.Lake {
	needBrowser(t)
	s := harness.NewLakeWith(t, server.Config{Settle: time.Hour, Password: harness.Password, HTTP: server.HTTP{Listen: "127.0.0.1:0"}})
	orders := func(part int) {
		path := fmt.Sprintf("orders/part-%d.parquet", part)
		s.Write(path, fmt.Sprintf(`SELECT i AS id, (hash(i) %% 20000)::int AS customer_id, DATE '2024-01-01' + (i %% 365)::int AS day,
			(hash(i + 1) %% 50000 / 100)::decimal(10, 2) AS total FROM range(%d, %d) t(i)`, part*50_000, (part+1)*50_000))
		written := time.Now().AddDate(0, 0, 4*(part-6))
		s.Check(os.Chtimes(filepath.Join(s.Root, path), written, written))
	}
	for part := range 6 {
		orders(part)
	}
	s.Write("customers/all.parquet", `SELECT i::int AS id, 'Customer ' || i AS name, md5(i::text) AS email FROM range(20000) t(i)`)
	writeMarkupDelta(s, "_markup")
	table := identifier(markupTable)
	s.Exec("CREATE FOREIGN TABLE "+table+" () SERVER lake OPTIONS (location '_markup', format 'delta')",
		"COMMENT ON TABLE "+table+" IS 'A first comment'",
		"COMMENT ON TABLE "+table+" IS "+literal(markupComment),
		"COMMENT ON COLUMN "+table+"."+identifier(markupColumn)+" IS "+literal(markupComment),
		"COMMENT ON TABLE orders IS 'One row for each sale'",
		"CREATE INDEX "+identifier(markupIndex)+" ON "+table+" ("+identifier(markupColumn)+")",
		"CREATE INDEX orders_by_customer ON orders (customer_id) INCLUDE (total)",
		"CREATE INDEX orders_by_day ON orders (day)")
	orders(6)
	return s
}

// writeMarkupDelta writes six commits of a file each, in two partitions.
func writeMarkupDelta(s *harness.Lake, folder string) {
	text := func(value any) string {
		data, err := json.Marshal(value)
		s.Check(err)
		return string(data)
	}
	schema := `{"type":"struct","fields":[{"name":` + text(markupColumn) + `,"type":"long","nullable":true,"metadata":{}},` +
		`{"name":"code","type":"string","nullable":true,"metadata":{}},{"name":"shop","type":"string","nullable":true,"metadata":{}}]}`
	commit := `{"protocol":{"minReaderVersion":1,"minWriterVersion":2}}` + "\n" + `{"metaData":{"id":"6f1c1f0e-4a53-4d0b-9a57-0c3a8f5d2b11",` +
		`"format":{"provider":"parquet","options":{}},"schemaString":` + text(schema) + `,"partitionColumns":["shop"],"configuration":{}}}` + "\n"
	for version := range 6 {
		file := fmt.Sprintf("part-%d.parquet", version)
		s.Write(folder+"/"+file, fmt.Sprintf("SELECT i AS %s, md5(i::text) AS code FROM range(%d, %d) t(i)", identifier(markupColumn), version*40_000, (version+1)*40_000))
		commit += fmt.Sprintf(`{"add":{"path":%q,"partitionValues":{"shop":%s},"size":%d,"modificationTime":%d,"dataChange":true}}`+"\n",
			file, text([]string{markupPartition, "north"}[version%2]), len(s.Get(folder+"/"+file)), time.Now().UnixMilli())
		s.Put(fmt.Sprintf("%s/_delta_log/%020d.json", folder, version), []byte(commit))
		commit = ""
	}
}

func (b *browser) logIn(role, password string) {
	b.t.Helper()
	b.write("Role", role)
	b.write("Password", password+"\r")
}

// seeInSQL checks that a query gives one row.
func (b *browser) seeInSQL(s *harness.Lake, sql, want string) {
	b.t.Helper()
	if got, err := s.Query(sql); err != nil || len(got) != 1 || got[0] != want {
		b.t.Errorf("%s: got %q, %v; want %q", sql, got, err, want)
	}
}
