package grants

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/deltalog"
	"github.com/dowser/dowser/tests/harness"
)

const (
	denied  = "42501"
	missing = "42P01"
)

// reach is how much of a relation with the columns id, name and pay a role reads.
type reach int

const (
	unseen reach = iota
	// noColumn is a role with some other privilege.
	noColumn
	allButPay
	whole
)

// standings are the ways to have a reach, each in a role of its own. @ is the relation, and # its kind.
var standings = []struct {
	role        string
	reach       reach
	gain, cease string
}{
	{"dowser", whole, "", ""},
	{"nobody", unseen, "", ""},
	{"direct", whole, "GRANT SELECT ON @ TO direct", ""},
	{"partial", allButPay, "GRANT SELECT (id, name) ON @ TO partial", ""},
	{"member", allButPay, "GRANT SELECT (id) ON @ TO club; GRANT SELECT (name) ON @ TO member", ""},
	{"writer", noColumn, "GRANT INSERT, MAINTAIN ON @ TO writer", ""},
	{"outsider", unseen, "GRANT SELECT ON @ TO outsider", ""}, // It lacks USAGE on the schema.
	{"nobody", allButPay, "GRANT SELECT (id, name) ON @ TO PUBLIC", "REVOKE ALL ON @ FROM PUBLIC"},
	{"direct", allButPay, "REVOKE SELECT ON @ FROM direct; GRANT SELECT (id, name) ON @ TO direct", ""},
	{"direct", unseen, "REVOKE ALL ON @ FROM direct", ""},
	{"nobody", whole, "ALTER DATABASE lake SET dowser.grants = off", "ALTER DATABASE lake SET dowser.grants = on"},
	{"keeper", whole, "GRANT SELECT ON hr.found TO keeper; ALTER # @ OWNER TO keeper", "ALTER # @ OWNER TO dowser"},
}

// harmless queries need no more than id and name.
var harmless = []string{
	"SELECT id, name FROM @ ORDER BY id",
	"SELECT name FROM @ WHERE id = 2",
	"SELECT count(*) FROM @",
	"SELECT a.name FROM @ a JOIN @ b USING (id) ORDER BY id",
}

// prying queries need pay.
var prying = []string{
	"SELECT pay FROM @ ORDER BY id",
	"SELECT PAY FROM @ x WHERE x.id = 2",
	"SELECT * FROM @ ORDER BY id",
	"SELECT x.* FROM @ x ORDER BY id",
	"SELECT x::text FROM @ x ORDER BY id",
	"SELECT (x).id FROM @ x ORDER BY id",
	"SELECT id FROM @ WHERE pay = 200",
	"SELECT id FROM @ ORDER BY pay DESC",
	"SELECT count(*) FROM @ GROUP BY pay",
	"SELECT name FROM @ GROUP BY name HAVING max(pay) > 200",
	"SELECT count(*) FILTER (WHERE pay > 100) FROM @",
	"SELECT rank() OVER (ORDER BY pay) FROM @ ORDER BY 1",
	"SELECT count(*) FROM @ a JOIN @ b USING (pay)",
	"SELECT count(*) FROM @ a NATURAL JOIN (SELECT 200 AS pay) b",
	"SELECT count(*) FROM (@ a CROSS JOIN (SELECT 1 AS one) b) j (p, q, r)",
	"SELECT r FROM @ x (p, q, r) ORDER BY 1",
	"SELECT count(*) FROM (SELECT pay FROM @) unused",
	"WITH unused AS (SELECT pay FROM @) SELECT 1",
	"SELECT 1 WHERE EXISTS (SELECT * FROM @)",
	"SELECT y FROM @ x, LATERAL (SELECT x.pay AS y) l ORDER BY 1",
	"SELECT id FROM @ WHERE false AND pay > 0",
}

const people = "SELECT * FROM (VALUES (1, 'ann', 100), (2, 'bob', 200), (3, 'cy', 300)) t(id, name, pay)"

func matrixLake(t *testing.T) (_ *harness.Lake, relations []string) {
	l := lakeWithMetastore(t, "engine")
	l.Write("hr/found.parquet", people)
	l.Write("hr/logged/a.parquet", people)
	logged := deltalog.New(t, filepath.Join(l.Root, "hr/logged"),
		deltalog.Column{Name: "id", Stored: "id", Type: "integer"}, deltalog.Column{Name: "name", Stored: "name", Type: "string"},
		deltalog.Column{Name: "pay", Stored: "pay", Type: "integer"})
	logged.Files["a.parquet"] = deltalog.File{Rows: 3}
	logged.Commit()
	l.Put("hr/declared.csv", []byte("id,name,pay\n1,ann,100\n2,bob,200\n3,cy,300\n"))
	l.AddUsers("nobody", "direct", "partial", "member", "writer", "outsider", "keeper")
	l.Exec("CREATE ROLE engine", "CREATE ROLE club ROLE member", "GRANT USAGE ON SCHEMA hr TO nobody, direct, partial, club, writer, keeper",
		"CREATE FOREIGN TABLE hr.declared (id int, name text, pay int) SERVER lake OPTIONS (location 'hr/declared.csv')",
		"CREATE VIEW hr.viewed AS SELECT * FROM hr.found WHERE pay > 0",
		"CREATE MATERIALIZED VIEW hr.summed AS SELECT id, name, max(pay) AS pay FROM hr.found GROUP BY id, name",
		"CREATE INDEX ON hr.found (id) INCLUDE (name, pay)")
	return l, []string{"hr.viewed", "hr.summed", "hr.found", "hr.declared", "hr.logged", "hr.logged VERSION AS OF 0"}
}

// Each role keeps one connection, so the plans that it has cached meet every later change to its grants.
func TestMatrix(t *testing.T) {
	t.Parallel()
	l, relations := matrixLake(t)
	client := dialMetastore(t, l)
	witnesses := map[string]*witness{}
	for _, s := range standings {
		if witnesses[s.role] == nil {
			witnesses[s.role] = newWitness(t, l, s.role)
		}
	}
	queries, turn := slices.Concat(harmless, prying), 0
	want := map[string]string{}
	for _, sql := range queries {
		a := witnesses["dowser"].simple(strings.ReplaceAll(sql, "@", "("+people+")"))
		if want[sql] = a.rows; a.code != "" {
			t.Fatal(sql, a)
		}
	}
	for _, relation := range relations {
		name, _, _ := strings.Cut(relation, " ")
		fill := strings.NewReplacer("@", name, "#", cmp.Or(map[string]string{"hr.viewed": "VIEW", "hr.summed": "MATERIALIZED VIEW"}[name], "TABLE"))
		l.Exec(fill.Replace("REVOKE ALL ON @ FROM direct, partial, member, club, writer, outsider, keeper"))
		for _, s := range standings {
			l.Exec(fill.Replace(s.gain))
			turn++
			for i, template := range queries {
				sql, code := strings.ReplaceAll(template, "@", relation), ""
				switch {
				case s.reach == unseen:
					code = missing
				case s.reach == noColumn, s.reach == allButPay && i >= len(harmless):
					code = denied
				case s.reach == whole && !*full && (i+turn)%4 != 0: // Those that run take the time.
					continue
				}
				for _, d := range doorsFor(turn + i) {
					if got := d.send(witnesses[s.role], sql); got.code != code || code == "" && got.rows != want[template] || code != "" && got.rows != "" {
						t.Errorf("%s after %q, by %s: %s\n got %s\nwant %s%s", s.role, s.gain, d.name, sql, got, code, want[template])
					}
				}
			}
			if *full || turn%5 == 0 { // The step shares no factor with the number of standings, so each has its turn.
				if got := httpReach(t, l, s.role, relation); got != s.reach {
					t.Errorf("%s after %q, by HTTP: %s has reach %d, want %d", s.role, s.gain, relation, got, s.reach)
				}
			}
			if (name == "hr.found" || name == "hr.declared") && s.role != "dowser" {
				l.Exec("GRANT " + s.role + " TO engine")
				if got := metastoreReach(t, client, name); got != s.reach && (got != noColumn || s.reach != allButPay || name != "hr.declared") { // Text is read by position.
					t.Errorf("%s after %q, by the metastore: %s has reach %d, want %d", s.role, s.gain, name, got, s.reach)
				}
				l.Exec("REVOKE " + s.role + " FROM engine")
			}
			l.Exec(fill.Replace(s.cease))
		}
	}
}

func TestCommandMatrix(t *testing.T) {
	l := harness.NewGuardedLake(t)
	l.Write("t.parquet", people)
	roles := []string{"nobody", "reader", "partial", "keeper"}
	l.AddUsers(roles...)
	l.Exec("GRANT SELECT ON t TO reader", "GRANT SELECT (id, name), MAINTAIN ON t TO partial", "GRANT SELECT, MAINTAIN ON t TO keeper",
		"GRANT CREATE ON SCHEMA public TO partial", "CREATE INDEX plain ON t (id)", "CREATE INDEX rich ON t (id) WHERE pay > 100",
		"CREATE MATERIALIZED VIEW totals AS SELECT name, count(*) FROM t GROUP BY 1")
	var sessions []*harness.Lake
	for _, role := range roles {
		sessions = append(sessions, l.As(role))
	}
	const noIndex, ok = "42704", ""
	for _, c := range []struct {
		sql  string
		want [4]string
	}{
		{"CREATE INDEX ON t (name)", [4]string{missing, denied, ok, ok}},
		{"CREATE INDEX ON t (pay)", [4]string{missing, denied, denied, ok}},
		{"CREATE INDEX ON t (id) INCLUDE (pay)", [4]string{missing, denied, denied, ok}},
		{"CREATE INDEX ON t ((id + pay))", [4]string{missing, denied, denied, ok}},
		{"CALL dowser.what_if('CREATE INDEX ON t (id) WHERE pay > 5')", [4]string{missing, denied, denied, ok}},
		{"CALL dowser.what_if('CREATE INDEX ON t (name, id)')", [4]string{missing, denied, ok, ok}},
		{"CREATE MATERIALIZED VIEW m AS SELECT sum(pay) FROM t", [4]string{missing, denied, denied, denied}},
		{"CREATE MATERIALIZED VIEW m AS SELECT sum(id) FROM t", [4]string{missing, denied, ok, denied}},
		{"SELECT FROM m WHERE false", [4]string{missing, missing, ok, missing}},
		{"DROP MATERIALIZED VIEW totals", [4]string{missing, denied, denied, denied}},
		{"REFRESH MATERIALIZED VIEW totals", [4]string{missing, denied, ok, ok}},
		{"REINDEX INDEX plain", [4]string{noIndex, denied, ok, ok}},
		{"REINDEX INDEX rich", [4]string{noIndex, denied, noIndex, ok}},
		{"ALTER INDEX rich SET (refresh = manual)", [4]string{noIndex, denied, noIndex, ok}},
		{"CALL dowser.verify_index('rich')", [4]string{noIndex, denied, noIndex, ok}},
		{"CALL dowser.purge_index('plain')", [4]string{noIndex, denied, ok, ok}},
		{"DROP INDEX rich", [4]string{noIndex, denied, noIndex, ok}},
		{"CALL dowser.restore_index('rich')", [4]string{noIndex, denied, noIndex, ok}},
		{"CALL dowser.reset_queries()", [4]string{denied, denied, denied, denied}},
	} {
		for i, s := range sessions {
			if _, err := s.Query(c.sql); stateOf(err) != c.want[i] {
				t.Errorf("%s: %s: got %v, want %q", roles[i], c.sql, err, c.want[i])
			}
		}
	}
	l.Exec("REVOKE EXECUTE ON FUNCTION dowser.recommend FROM PUBLIC", "REVOKE EXECUTE ON PROCEDURE dowser.refresh_index FROM PUBLIC")
	gives(t, sessions[3], "SELECT * FROM dowser.recommend()", denied)
	gives(t, sessions[3], "CALL dowser.refresh_index('plain')", denied)
}
