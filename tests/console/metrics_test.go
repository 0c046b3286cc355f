package console

import (
	"net"
	"strings"
	"testing"

	"github.com/prometheus/common/expfmt"
	"github.com/prometheus/common/model"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/console"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/session"
	"github.com/dowser/dowser/tests/harness"
)

// scrape returns each sample by its name and then its labels' values, in the order of their names. A histogram gives its count.
func (c *caller) scrape() map[string]float64 {
	parser := expfmt.NewTextParser(model.LegacyValidation)
	families, err := parser.TextToMetricFamilies(strings.NewReader(c.get("/metrics").is(200).body))
	c.site.Check(err)
	samples := map[string]float64{}
	for name, family := range families {
		for _, m := range family.Metric {
			key := name
			for _, label := range m.Label {
				key += " " + label.GetValue()
			}
			samples[key] = m.GetCounter().GetValue() + m.GetGauge().GetValue() + float64(m.GetHistogram().GetSampleCount())
		}
	}
	return samples
}

func TestMetrics(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{Password: harness.Password})
	const index = `by "id"\`
	s.writeOrders()
	s.Put("sheet.csv", []byte("a\n1\n"))
	s.AddUsers("ann")
	s.Exec(`CREATE INDEX "by ""id""\" ON orders (id)`, `DROP INDEX "by ""id""\"`, `CREATE INDEX "by ""id""\" ON orders (id) INCLUDE (note)`,
		"CREATE FOREIGN TABLE sheet (a int) SERVER lake OPTIONS (location 'sheet.csv')", "SELECT * FROM sheet")
	c := s.as("dowser")
	before := c.scrape()
	s.Exec("SELECT note FROM orders WHERE id = 15838", "SELECT note FROM orders WHERE id = 2", "SELECT * FROM sheet")
	if _, err := s.Query("SELEC"); err == nil {
		t.Fatal("nonsense ran")
	}
	s.Write("orders/day=2026-01-02/b.parquet", "SELECT -1 AS id, 'late' AS note")
	s.Connect()
	after, labels := c.scrape(), " lake "+index+" public orders"
	for key, want := range map[string]float64{
		"dowser_statements_total sql": 3, "dowser_statement_duration_seconds sql": 3, "dowser_statement_errors_total sql": 1, "dowser_lookups_total sql": 2,
		"dowser_connections sql": 1, "dowser_connections_total sql": 1, "dowser_connections http": 0, "dowser_http_requests_total 200 get /metrics": 1,
		"dowser_index_uses_total" + labels: 2, "dowser_index_stale_files" + labels: 1, "dowser_index_problem" + labels: 0,
	} {
		if now, known := after[key]; !known || now-before[key] != want {
			t.Errorf("%s went from %v to %v (%v), want a rise of %v", key, before[key], now, known, want)
		}
	}
	for _, key := range []string{
		"go_goroutines", "dowser_database_up lake", "dowser_jobs create lake done", "dowser_cache_bytes lookup", "dowser_cache_bytes disk", "dowser_cache_limit_bytes disk",
		"dowser_disk_cache_hits_total", "dowser_disk_cache_fills_total",
		"dowser_index_bytes" + labels, "dowser_index_stale_bytes" + labels, "dowser_index_last_use_timestamp_seconds" + labels,
	} {
		if after[key] <= 0 {
			t.Errorf("%s is %v", key, after[key])
		}
	}
	if body := s.as("ann").get("/metrics").is(200).body; strings.Contains(body, "orders") || strings.Contains(body, "dowser_jobs") || !strings.Contains(body, "dowser_lookups_total") {
		t.Errorf("a role without grants gets:\n%s", body)
	}
}

func TestHealthFollowsTheCatalog(t *testing.T) {
	t.Parallel()
	s := newSite(t, server.Config{})
	store, err := catalog.Open(t.Context(), t.TempDir())
	s.Check(err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	s.Check(err)
	door := console.Serve(listener, &session.Services{Catalog: store, Engine: s.Writer}, console.Options{})
	defer func() { s.Check(door.Close()) }()
	s.url = "http://" + listener.Addr().String()
	c := s.as("")
	c.get("/healthz").is(200, "status", "ok")
	s.Check(store.Close())
	c.get("/healthz").is(503, "status", "failing", "catalog", "failing", "engine", "ok")
}
