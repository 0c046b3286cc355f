package rewrite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

// salesRows are some of the table s. Shop 4 has no price, and the floats add up exactly in any order.
func salesRows(from, to int) string {
	return fmt.Sprintf(`SELECT (i %% 5)::int AS shop, nullif(['a', 'b', 'Ab', 'x'][i %% 4 + 1], 'x') AS tag, DATE '2024-01-20' + (i %% 45)::int AS day,
		TIMESTAMPTZ '2024-03-08 00:00:00+00' + to_hours(i * 7 %% 700) AS at, nullif(i %% 7, 3)::int AS n, i * 1000000007 AS big,
		CASE WHEN i %% 5 <> 4 THEN (i %% 97) * 1.01 END::decimal(15,2) AS price, (i %% 11 / 100)::decimal(15,2) AS off,
		['-0', '0', 'NaN', '1.5', NULL, '0'][i %% 6 + 1]::double AS f, (i %% 9 / 4)::float AS r,
		[INTERVAL 1 DAY, INTERVAL 24 HOUR, INTERVAL 1 MONTH][i %% 3 + 1] AS span FROM range(%d, %d) t(i)`, from, to)
}

// viewCase is a view of s, the queries that it must serve, and those that it must not, each after the reason.
type viewCase struct {
	view            string
	served, refused []string
}

var viewCases = []viewCase{{
	view: `SELECT shop, tag, day, sum(price) AS total, avg(n), sum(big) AS bigs, min(price), max(at), sum(price * (1 - off)) AS net, sum(r) AS rs,
		sum(span) AS spans, count(*) FILTER (WHERE n > 2) AS many, sum(price) FILTER (WHERE off > 0.05) AS sale, min(f) + 0 AS least FROM s GROUP BY 1, tag, day`,
	served: []string{
		"SELECT * FROM v",
		"SELECT tag, sum(total), max(avg) FROM v WHERE shop > 1 GROUP BY 1",
		"SELECT shop, count(*), count(n), count(price), sum(price), avg(price), avg(n), avg(big), sum(n), sum(big), min(price), max(at) FROM s GROUP BY 1",
		"SELECT sum(price * (1 - off)), sum(r), avg(r), sum(span), avg(span), min(f) = 0 FROM s",
		"SELECT count(*), count(n), sum(price), avg(n), min(price) FROM s WHERE shop = 9",
		"SELECT count(*), sum(price) FROM s WHERE shop + 0 = 9",
		"SELECT tag, count(*) FROM s WHERE shop + 0 = 9 GROUP BY 1",
		"SELECT count(*) FILTER (WHERE n > 2), sum(price) FILTER (WHERE off > 0.05), avg(price) FILTER (WHERE off > 0.05) FROM s GROUP BY tag",
		"SELECT count(*) FILTER (WHERE tag = 'a'), sum(price) FILTER (WHERE shop = 1), min(price) FILTER (WHERE tag IS NULL), count(n) FILTER (WHERE false) FROM s",
		"SELECT sum(CASE WHEN tag = 'a' THEN n ELSE 0 END), sum(CASE WHEN shop = 1 THEN price END), sum(CASE WHEN shop < 2 THEN 1 ELSE 2 END) FROM s GROUP BY day",
		"SELECT count(DISTINCT tag), count(tag), sum(shop), avg(shop * 1.5), max(day), bool_and(shop < 4), sum(DISTINCT shop), string_agg(DISTINCT tag, ',' ORDER BY tag) FROM s",
		"SELECT date_trunc('month', day), lower(tag), sum(price) FROM s WHERE day > '2024-01-25' AND (tag LIKE 'a%' OR shop IN (1, 2)) GROUP BY 1, 2 HAVING count(*) > 3",
		"SELECT shop, tag, grouping(tag, shop), count(*), avg(price) FROM s GROUP BY CUBE (shop, tag)",
		"SELECT shop, sum(CASE WHEN tag = 'a' AND shop > 1 THEN price ELSE 0 END) FROM s GROUP BY 1",
		"SELECT DISTINCT tag, shop FROM s",
		"SELECT sum(100 / shop) FILTER (WHERE shop <> 0), count(DISTINCT 100 / shop) FILTER (WHERE shop <> 0) FROM s",
		"SELECT k, sum(p) FROM (SELECT shop + 1 AS k, price AS p, day FROM s WHERE tag <> 'b') x WHERE day < '2024-02-10' GROUP BY 1",
		"SELECT id, (SELECT count(*) FROM s WHERE shop = id), (SELECT avg(price) FROM s WHERE shop < id) FROM shops",
		"SELECT sum(price) FROM s WHERE shop IN (SELECT id FROM shops WHERE size > 1) AND EXISTS (SELECT FROM shops WHERE id > shop)",
		"SELECT name, sum(price), count(*), sum(size), avg(size), max(size) FROM s JOIN shops ON id = shop WHERE tag = 'a' GROUP BY 1",
		"SELECT upper(label), sum(price) FROM s JOIN (SELECT id, name AS label FROM shops) x ON id = shop WHERE upper(label) = 'X' GROUP BY 1",
		"SELECT name, count(name), sum(price) FROM s LEFT JOIN shops ON id = shop AND tag = 'a' GROUP BY 1",
		"WITH w AS (SELECT shop, sum(price) AS t FROM s GROUP BY 1) SELECT shop, rank() OVER (ORDER BY t) FROM w WHERE t < (SELECT max(t) FROM w)",
	},
	refused: []string{
		"MISSING_KEY SELECT sum(price) FROM s WHERE price > 10",
		"MISSING_KEY SELECT n, count(*) FROM s GROUP BY 1",
		"MISSING_KEY SELECT count(DISTINCT n) FROM s",
		"MISSING_KEY SELECT sum(price) FROM s WHERE EXISTS (SELECT FROM shops WHERE id = n)",
		"MISSING_KEY SELECT name, sum(price) FROM s JOIN shops ON id = n GROUP BY 1",
		"MISSING_AGGREGATE SELECT max(price) FROM s",
		"MISSING_AGGREGATE SELECT sum(price * (1 + off)) FROM s",
		"MISSING_AGGREGATE SELECT sum(price::numeric(15,1)) FROM s",
		"MISSING_AGGREGATE SELECT sum(price) FILTER (WHERE off > 0.06) FROM s",
		"MISSING_AGGREGATE SELECT round(stddev(shop), 3) FROM s",
		"MISSING_AGGREGATE SELECT sum(price * size) FROM s JOIN shops ON id = shop",
		"NO_GROUPING SELECT shop FROM s",
		"NO_GROUPING SELECT count(*) FROM (SELECT shop FROM s LIMIT 100) x",
		"NO_GROUPING SELECT count(*) FROM s WHERE random() < 2",
		"NO_GROUPING SELECT name, count(*) FROM shops LEFT JOIN s ON id = shop GROUP BY 1",
	},
}, {
	view: "SELECT f, span, count(*) FROM s GROUP BY f, span",
	served: []string{
		"SELECT f::text, span::text, count(*) FROM s GROUP BY 1, 2",
		"SELECT count(*), count(f), count(DISTINCT f), count(DISTINCT span) FROM s WHERE f > 1 OR f = 0",
	},
	refused: []string{"MISSING_AGGREGATE SELECT sum(f) FROM s"},
}, {
	view: `SELECT shop, CASE WHEN n > 4 THEN off ELSE 0 END AS k, sum(CASE WHEN big > 5 AND n = 1 THEN price ELSE 0 END) AS a, sum(coalesce(price, 0)) AS b,
		sum(price * 0.5) FILTER (WHERE n = 2) AS c FROM s GROUP BY 1, 2`,
	served: []string{"SELECT * FROM v", "SELECT shop, sum(a), sum(b)::text FROM v GROUP BY 1", "SELECT sum(coalesce(price, 0)) FROM s WHERE shop = 4"},
}, {
	view:   "SELECT sum(price), max(n) FROM s",
	served: []string{"SELECT * FROM v", "SELECT avg(price), max(n), count(*) FROM s"},
}, {
	view: "SELECT upper(tag) AS label, price * 2 AS twice, sum(n) FROM s WHERE off > 0.02 AND n IS NOT NULL GROUP BY label, 2 HAVING count(*) > 1 ORDER BY 1",
	served: []string{
		"SELECT * FROM v",
		"SELECT length(upper(tag)), sum(price * 2 * 3), sum(n) FROM s WHERE n IS NOT NULL AND price * 2 > 20 AND off > 0.02 GROUP BY 1",
	},
	refused: []string{
		"PREDICATE_NOT_IMPLIED SELECT sum(n) FROM s WHERE off > 0.01 AND n IS NOT NULL",
		"MISSING_KEY SELECT sum(n) FROM s WHERE off > 0.03 AND n IS NOT NULL",
		"MISSING_KEY SELECT tag, sum(n) FROM s WHERE off > 0.02 AND n IS NOT NULL GROUP BY 1",
	},
}, {
	view: "SELECT date_trunc('day', at) AS at, date_trunc('month', day)::date AS month, sum(n) FROM s GROUP BY 1, 2",
	served: []string{
		"SELECT * FROM v",
		"SELECT date_trunc('week', at), date_trunc('month', at), at::date, extract(dow FROM at), sum(n) FROM s GROUP BY 1, 2, 3, 4",
		"SELECT sum(n) FROM s WHERE at >= '2024-03-15' AND '2024-03-20' > at",
		"SELECT extract(year FROM day), date_trunc('quarter', day), sum(n) FROM s WHERE day BETWEEN '2024-02-01' AND '2024-02-29' GROUP BY 1, 2",
		"SELECT sum(n) FROM s WHERE day < date '2024-01-01' + interval '1 month'",
	},
	refused: []string{
		"MISSING_KEY SELECT sum(n) FROM s WHERE at <= '2024-03-15'",
		"MISSING_KEY SELECT sum(n) FROM s WHERE at >= '2024-03-15 00:00+00'",
		"MISSING_KEY SELECT sum(n) FROM s WHERE day <= '2024-02-01'",
		"MISSING_KEY SELECT sum(n) FROM s GROUP BY date_trunc('week', day)",
		"MISSING_KEY SELECT sum(n) FROM s GROUP BY extract(hour FROM at)",
	},
}}

// rowsIn returns a query's rows, sorted, in a mode of dowser.indexes.
func rowsIn(l *harness.Lake, mode, sql string) []string {
	l.Exec("SET dowser.indexes = " + mode)
	rows, err := l.Query(sql)
	if err != nil {
		l.Check(fmt.Errorf("%s: %w", sql, err))
	}
	slices.Sort(rows)
	return rows
}

func TestViewsGiveTheTablesAnswers(t *testing.T) {
	for i, c := range viewCases {
		t.Run(fmt.Sprint(i), func(t *testing.T) {
			t.Parallel()
			l := harness.NewLake(t)
			l.Write("shops/0.parquet", "SELECT * FROM (VALUES (0, 'x', 1), (1, 'x', 2), (1, 'y', 3), (4, 'z', NULL), (9, 'w', 5)) t(id, name, size)")
			l.Write("s/0.parquet", salesRows(0, 1500))
			l.Write("s/1.parquet", salesRows(1500, 3000))
			l.Exec("SET TimeZone = 'America/New_York'", "CREATE MATERIALIZED VIEW v AS "+c.view, "CALL dowser.verify_index('v')", "CREATE INDEX ON shops (upper(name)) INCLUDE (id)")
			check := func(phrase string) {
				for _, sql := range c.served {
					want, got := rowsIn(l, "off", sql), rowsIn(l, "force", sql)
					if plan := l.Plan(sql); !strings.Contains(plan, "Materialized View Scan using v") || !strings.Contains(plan, phrase) {
						t.Errorf("%s\n%s", sql, l.Plan("(VERBOSE) "+sql))
					} else if !slices.Equal(got, want) {
						t.Errorf("%s\n got %.600q\nwant %.600q", sql, got, want)
					}
				}
			}
			check("[ViewRule]")
			for _, refusal := range c.refused {
				reason, sql, _ := strings.Cut(refusal, " ")
				if plan := l.Plan("(VERBOSE) " + sql); !strings.Contains(plan, reason) || strings.Contains(plan, "ViewRule") {
					t.Errorf("%s\nwant %s in\n%s", sql, reason, plan)
				}
			}
			l.Remove("s/0.parquet")
			l.Write("s/2.parquet", salesRows(3000, 3400))
			check("Hybrid Scan")
		})
	}
}

func TestAFilterGuardsItsAggregate(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/0.parquet", "SELECT unnest([0, 2, 5, 5]) AS k")
	l.Expect(`SELECT sum(10 / k) FILTER (WHERE k <> 0), array_agg(DISTINCT 10 / k ORDER BY 10 / k) FILTER (WHERE k <> 0),
		string_agg(k::text, ',' ORDER BY 10 / k) FILTER (WHERE k > 0), percentile_disc(1) WITHIN GROUP (ORDER BY 10 / k) FILTER (WHERE k > 0) FROM t`,
		rows("9|{2,5}|5,5,2|5"))
	l.Expect("SELECT sum(10 / k) FILTER (WHERE k <> 0) OVER (ORDER BY k) FROM t ORDER BY k", rows("NULL", "5", "9", "9"))
}

func TestAViewFollowsRenamedColumns(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	d.Exec("CREATE MATERIALIZED VIEW mv AS SELECT sum(v) AS total, k % 2 AS odd FROM t WHERE extra > -4 GROUP BY odd")
	d.Columns[0].Name, d.Columns[1].Name, d.Columns[3].Name = "code", "worth", "more"
	d.delete("a", 1)
	for _, upkeep := range []string{"SELECT", "REFRESH MATERIALIZED VIEW mv", "REINDEX INDEX mv"} {
		d.Exec(upkeep)
		d.Expect("SELECT * FROM mv ORDER BY odd", rows("20|0", "30|1"), "using mv")
	}
	d.Columns[2].Name = "v"
	d.Commit()
	d.Expect("SELECT sum(worth) FROM t WHERE more > -4", rows("50"), "using mv")
	if _, err := d.Query("TABLE mv"); err == nil || !strings.Contains(err.Error(), `"v" of relation "t" is now called "worth"`) {
		t.Errorf("a view whose column has lost its name to another gave %v", err)
	}
}

func TestAPurgeLeavesNoErasedRowInAViewsTotals(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	d.add("c", 200, 300)
	d.Commit()
	d.Exec("CREATE MATERIALIZED VIEW mv AS SELECT count(*), max(s || '-secret') FROM t")
	d.Expect("TABLE mv", rows("300|s99-secret"), "Files: 1 of 1")
	d.delete("a", 99)
	for i, upkeep := range []string{"SELECT", "CALL dowser.refresh_index('mv', 'quick')", "CALL dowser.purge_index('mv')", "REFRESH MATERIALIZED VIEW mv"} {
		d.Exec(upkeep, "CALL dowser.verify_index('mv')")
		d.Expect("TABLE mv", rows("299|s98-secret"), "using mv")
		if left := d.traces("s99-secret"); (left == nil) != (i >= 2) {
			t.Errorf("after %s, the erased value is in %q", upkeep, left)
		}
	}
}
