package console

import (
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/getkin/kin-openapi/openapi3"

	"github.com/dowser/dowser/console"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/deltalog"
	"github.com/dowser/dowser/tests/harness"
)

func TestDocumentListsTheRoutes(t *testing.T) {
	t.Parallel()
	doc, _ := described()
	if err := doc.Validate(t.Context()); err != nil {
		t.Error(err)
	}
	var documented, served []string
	for path, item := range doc.Paths.Map() {
		for method, operation := range item.Operations() {
			var query []string
			for _, p := range operation.Parameters {
				if p.Value.In == openapi3.ParameterInQuery {
					query = append(query, p.Value.Name)
				}
			}
			documented = append(documented, fmt.Sprintln(method, path, slices.Sorted(slices.Values(query)), operation.Security != nil))
		}
	}
	for _, route := range console.Routes() {
		served = append(served, fmt.Sprintln(route.Method, route.Path, slices.Sorted(slices.Values(route.Query)), route.Public))
	}
	slices.Sort(documented)
	if slices.Sort(served); !slices.Equal(documented, served) {
		t.Errorf("documented:\n%s\nserved:\n%s", documented, served)
	}
}

// Every operation must answer well at least once, so that each shape in the document meets a real reply.
func TestEveryRoute(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{Password: harness.Password})
	s.writeOrders()
	c := s.as("")
	c.post(apiPath+"/session", `{"user": "dowser", "password": "open sesame"}`).is(200, "user", "dowser", "superuser", "true")
	c.get(apiPath+"/session").is(200, "user", "dowser")
	c.get("/healthz").is(200, "status", "ok")
	c.get("/metrics").is(200)
	if text, err := os.ReadFile("../../console/openapi.json"); c.get(apiPath+"/openapi.json").is(200).at("paths") != (reply{body: string(text)}).at("paths") {
		t.Error("another document is served", err)
	}
	askCatalog(s, c)
	askAdviceAndIndexes(s, c)
	askExplain(c)
	askRules(s, c)
	askEverySort(c)
	c.send("DELETE", apiPath+"/session", "").is(204)
	for _, route := range console.Routes() {
		if _, seen := s.succeeded.Load(route.Method + " " + route.Path); !seen {
			t.Errorf("%s %s has not answered", route.Method, route.Path)
		}
	}
}

func askCatalog(s *site, c *caller) {
	const odd = `<b>it's "a/b"; --`
	s.Exec("CREATE DATABASE other", "CREATE SCHEMA sales", "COMMENT ON TABLE orders IS 'What was sold'", "COMMENT ON COLUMN orders.note IS 'Free text'",
		`CREATE VIEW sales."<b>it's ""a/b""; --" AS SELECT id FROM orders`)
	s.Write("tiny.parquet", "SELECT 1 AS one")
	c.get(apiPath+"/databases").is(200, "items.*.name", "lake other")
	c.get(apiPath+"/databases?limit=1").is(200, "items.*.name", "lake", "next_offset", "1")
	c.get(apiPath+"/databases/other/tables").is(200, "total", "0")
	c.get(apiPath+"/databases/none/tables").fails(404, "3D000")
	c.get(lakePath+"/schemas").is(200, "items.*.name", "public sales")
	c.get(lakePath+"/tables?limit=1").is(200, "items.*.name", "orders", "items.0.rows", "100000", "total", "2", "next_offset", "1")
	c.get(lakePath+"/tables?limit=1&offset=1").is(200, "items.*.name", "tiny", "next_offset", "<nil>")
	c.get(lakePath+"/tables?offset=9").is(200, "items.*", "", "total", "2")
	c.get(lakePath+"/tables?sort=bytes").is(200, "items.*.name", "tiny orders")
	c.get(lakePath+"/tables?schema="+url.QueryEscape("x' OR 'a' = 'a")).is(200, "total", "0")
	c.get(lakePath+"/tables/public/orders").is(200,
		"comment", "What was sold", "columns.*.name", "id note day", "columns.0.type", "integer", "columns.1.comment", "Free text", "table.files", "2")
	c.get(lakePath+"/tables/sales/"+url.PathEscape(odd)).is(200, "name", odd, "kind", "view", "table", "<nil>", "columns.*.name", "id")
	c.get(lakePath+"/tables/public/orders/partitions").is(200, "items.*.name", "day=2026-01-01 day=2026-01-02", "items.0.keys.day", "2026-01-01")
	c.get(lakePath+"/tables/public/orders/partitions?filter="+url.QueryEscape("day > '2026-01-01'")).is(200, "total", "1")
	for _, part := range []string{"", "/partitions", "/profiles"} {
		c.get(lakePath+"/tables/public/ORDERS"+part).fails(404, "42P01")
	}
	c.get(lakePath+"/search?q=sold").is(200, "items.*.name", "orders", "items.0.matched", "comment")
	c.get(lakePath+"/history?schema=sales&kind=view").is(200, "items.*.name", odd, "items.0.door", "sql")
	c.get(lakePath+"/profiles?table=orders").is(200, "items.*.files", "2", "items.0.reads_1d", "1")
	c.get(lakePath+"/tables/public/orders/profiles").is(200, "items.*.partition", "day=2026-01-01 day=2026-01-02")
	c.get(lakePath+"/growth?table=orders&sort=-day&limit=1").is(200, "items.*.files", "2")
	c.get(lakePath+"/growth/total?sort=-day&limit=1").is(200, "items.*.files", "3")
}

func askAdviceAndIndexes(s *site, c *caller) {
	c.get(lakePath+"/queries").is(200, "items.*.calls", "1")
	advised := c.get(lakePath+"/advice?budget=1GB&views=false").is(200, "items.*.table_name", "orders")
	name := advised.at("items.0.name")
	c.post(lakePath+"/advice/accept", `{"ddl": "DROP DATABASE other"}`).fails(409, "55000")
	accept := `{"budget": "1GB", "views": false, "ddl": ` + asJSON(advised.at("items.0.ddl")) + `}`
	task := c.post(lakePath+"/advice/accept", accept).is(200, "state", "done").at("id")
	c.post(lakePath+"/advice/accept", accept).fails(409, "55000")
	c.get(apiPath+"/tasks/"+task).is(200, "state", "done")
	c.send("DELETE", apiPath+"/tasks/"+task, "").is(200, "state", "done")
	c.get(lakePath+"/history?kind=index").is(200, "items.*.name", name, "items.0.door", "http")

	s.Exec("SELECT note FROM orders WHERE id = 15838")
	s.Write("orders/day=2026-01-02/b.parquet", "SELECT -1 AS id, 'late' AS note")
	if got := c.get(lakePath+"/indexes?table=orders").is(200, "items.*.name", name, "items.0.uses", "1", "items.0.appended_files", "1"); got.at("items.0.last_use") == "<nil>" {
		s.t.Error("the last use is not told: ", got.body)
	}
	c.post(lakePath+"/indexes/public/"+name+"/refresh", `{}`).is(200, "state", "done")
	c.post(lakePath+"/indexes/public/none/refresh", `{}`).fails(404, "42704")
	c.get(lakePath+"/indexes").is(200, "items.*.appended_files", "0")
	c.get(lakePath+"/jobs?state=done").is(200, "items.*.action", "refresh create")
}

func askExplain(c *caller) {
	ask := func(sql, more string) reply {
		c.site.t.Helper()
		return c.post(lakePath+"/explain", `{"sql": `+asJSON(sql)+more+`}`)
	}
	ask("SELECT note FROM orders WHERE id = $1; -- why?", `, "params": ["15838"]`).is(200,
		"with_indexes.Plan.Node Type", "Lookup", "with_indexes.Plan.Actual Rows", "<nil>",
		"without_indexes.Plan.Node Type", "Seq Scan", "without_indexes.Tables.0.Unused Indexes.0.Detail", "dowser.indexes is off")
	joined := ask("SELECT a.day, count(*) FROM orders a JOIN orders b USING (day) WHERE a.note = 'late' AND b.id < 0 GROUP BY 1 ORDER BY 1", `, "analyze": true`)
	if joined.is(200, "with_indexes.Plan.Actual Rows", "1", "without_indexes.Plan.Actual Rows", "1").at("with_indexes.Tables.0.Unused Indexes.0.Remedy") == "" {
		c.site.t.Error("no reason is given: ", joined.body)
	}
	const failsWhenRun = "SELECT note::int FROM orders"
	ask(failsWhenRun, "").is(200)
	ask(failsWhenRun, `, "analyze": true`).fails(400, "22P02")
	ask("SELECT 'é', nothing FROM orders", "").is(400, "error.code", "42703", "error.position", "13")
	ask("SELECT 'é' FROM FROM", "").is(400, "error.code", "42601", "error.position", "17")
	for sql, code := range map[string]string{
		"": "42601", "SELECT 1; DROP DATABASE other": "42601", "ANALYZE SELECT 1": "42601", "DROP DATABASE other": "0A000", "EXPLAIN ANALYZE SELECT 1": "0A000",
		"SELECT $1::int": "08P01", "SELECT 1\x00; SELECT 2": "22021",
	} {
		ask(sql, "").fails(400, code)
	}
}

func askRules(s *site, c *caller) {
	table := deltalog.New(s.t, filepath.Join(s.Root, "events"), deltalog.Column{Name: "id", Stored: "id", Type: "integer"})
	for i := range 3 {
		name := fmt.Sprintf("%d.parquet", i)
		s.Write("events/"+name, fmt.Sprintf("SELECT %d AS id", i))
		table.Files[name] = deltalog.File{Rows: 1}
	}
	table.Commit()
	const name = "tidy'; /up"
	rule := lakePath + "/rules/" + url.PathEscape(name)
	create := func(options string) reply {
		return c.post(lakePath+"/rules", `{"name": "`+name+`", "schema": "public", "table": "events", "action": "compact", "options": {`+options+`}}`)
	}
	create(`"min_files": "few"`).fails(400, "22023")
	create(`"colour": "red"`).fails(400, "42883")
	create(`"min_files => 2) --": "2"`).fails(400, "42602")
	create(`"min_files": "2", "every_commits": "50"`).is(201)
	create("").fails(409, "42710")
	c.post(rule+"/pause", "").is(200)
	c.get(lakePath+"/rules?table=events").is(200, "items.*.name", name, "items.0.state", "paused", "items.0.trigger", "every 50 commits", "items.0.options.min_files", "2")
	c.post(rule+"/resume", "").is(200)
	c.post(rule+"/dry-run", `{}`).is(200, "items.*.files", "3")
	c.get(lakePath+"/tables/public/events").is(200, "table.files", "3")
	c.post(rule+"/run", `{}`).is(200, "state", "done", "steps.*.files", "3")
	c.get(lakePath+"/tables/public/events").is(200, "table.files", "1", "table.rows", "3")
	c.get(lakePath+"/jobs?table=events&limit=1").is(200, "items.*.rule_name", name, "items.0.dry_run", "false")
	c.get(lakePath+"/history?kind=job&limit=1").is(200, "items.*.door", "http")
	c.send("DELETE", rule, "").is(200)
	c.send("DELETE", rule, "").fails(404, "42704")
	c.get(lakePath+"/history?kind=rule&limit=1").is(200, "items.*.door", "http")
	c.post(lakePath+"/tables/public/orders/restore", `{"partition": "day=2026-01-01", "options": {"speed": "warp"}}`).fails(400, "22023")
	c.post(lakePath+"/tables/public/orders/restore", `{"partition": "day=2026-01-01", "options": {"dry_run": "true"}}`).is(200, "state", "done")
}

func askEverySort(c *caller) {
	doc, _ := described()
	fill := strings.NewReplacer("{database}", "lake", "{schema}", "public", "{table}", "orders")
	for path, item := range doc.Paths.Map() {
		if item.Get == nil {
			continue
		}
		if sort := item.Get.Parameters.GetByInAndName(openapi3.ParameterInQuery, "sort"); sort != nil {
			for _, by := range sort.Schema.Value.Enum {
				if by := fmt.Sprint(by); strings.HasPrefix(by, "-") {
					c.get(fill.Replace(path) + "?sort=" + by).is(200)
				}
			}
		}
	}
}

func TestBadRequests(t *testing.T) {
	t.Parallel()
	c := newSite(t, server.Config{}).as("")
	for _, query := range []string{"limit=0", "limit=1001", "limit=x", "offset=-1", "offset=99999999999999999999", "limt=5", "limit=1&limit=2", "sort=1;", "sort=owner", "schema=%zz"} {
		c.get(lakePath+"/tables?"+query).fails(400, "22023")
	}
	for _, path := range []string{lakePath + "/tables?schema=%00", lakePath + "/tables/public/%ff", apiPath + "/databases/%00/tables"} {
		c.get(path).fails(400, "22021")
	}
	c.get(lakePath+"/search").fails(400, "22004")
	c.get(lakePath+"/advice?views=perhaps").fails(400, "22P02")
	c.post(lakePath+"/rules", `{}`).fails(400, "22004")
	for _, body := range []string{`{`, `[]`, `{"sql": 1}`, `{"sql": "SELECT 1", "analyse": true}`, `{"sql": "SELECT 1"} {}`, " "} {
		c.post(lakePath+"/explain", body).fails(400, "22P02")
	}
	c.post(lakePath+"/explain", "{\"sql\": \"SELECT '\xff'\"}").fails(400, "22021")
	c.post(lakePath+"/explain", `{"sql": "`+strings.Repeat(" ", 1<<20)+`"}`).fails(413, "54000")
	c.post(apiPath+"/session", strings.Repeat(" ", 17<<10)).fails(413, "54000")
	c.send("POST", lakePath+"/explain", `{"sql": "SELECT 1"}`, "Content-Type", "text/plain").fails(415, "08P01")
	c.get(apiPath+"/nothing").fails(404, "42704")
	c.get(apiPath+"/tasks/none").fails(404, "42704")
	if got := c.send("PUT", lakePath+"/rules", "").fails(405, "0A000").header.Get("Allow"); got != "GET, POST" {
		t.Errorf("Allow is %q", got)
	}
}
