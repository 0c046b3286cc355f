package rewrite

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/types"
)

// writeUsers makes the users from one id up to another. Every seventh has no email, and every fifth no address.
func writeUsers(l *harness.Lake, file string, from, to int) {
	l.Write("users/"+file+".parquet", fmt.Sprintf(`SELECT i::INT id, CASE WHEN i %% 7 > 0 THEN ['U', 'u'][i %% 2 + 1] || (i %% 20) || '@X' END email,
		CASE WHEN i %% 5 > 0 THEN {'city': 'c' || (i %% 4), 'zip': i} END address, ['open', 'done', 'late', NULL][i %% 4 + 1] status,
		nullif(i %% 10, 9)::INT n, (i / 4)::DECIMAL(12,2) price, i %% 3 = 0 active, TIMESTAMPTZ '2024-03-01 00:00+00' + to_hours(i) seen
		FROM range(%d, %d) r(i)`, from, to))
}

// freshAndStale runs a test on indexes of users as they are built, and again once files have come and gone.
func freshAndStale(t *testing.T, indexes []string, test func(l *harness.Lake)) {
	l := harness.NewLake(t)
	writeUsers(l, "a", 0, 40)
	writeUsers(l, "b", 40, 60)
	l.Write("few/a.parquet", "FROM (VALUES (1, 'u3@x'), (2, 'U4@X'), (3, 'nobody'), (4, NULL)) t(k, v)")
	for _, ddl := range indexes {
		head, where, partial := strings.Cut(ddl, " WHERE ")
		if head += " WITH (refresh = 'manual')"; !strings.Contains(head, "USING") {
			head = strings.TrimSuffix(head, ")") + ", buckets = 4)"
		}
		if partial {
			head += " WHERE " + where
		}
		l.Exec("CREATE INDEX " + head)
	}
	test(l)
	l.Remove("users/b.parquet")
	writeUsers(l, "c", 60, 90)
	test(l)
}

// expectSource checks that a query has rows, which are those that it has without indexes, and what its forced plan says.
func expectSource(t *testing.T, l *harness.Lake, sql string, phrases ...string) {
	t.Helper()
	l.Exec("SET dowser.indexes = off")
	want, err := l.Query(sql)
	l.Exec("SET dowser.indexes = force")
	got, forcedErr := l.Query(sql)
	if err != nil || forcedErr != nil || len(want) == 0 || !slices.Equal(got, want) {
		t.Errorf("%s\ngot %q, %v; without indexes %q, %v", sql, got, forcedErr, want, err)
	}
	if plan := l.Plan(sql); slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(plan, phrase) }) {
		t.Errorf("%s\nplan lacks one of %q:\n%s", sql, phrases, plan)
	}
}

const fromSource = "Seq Scan on users"

func TestExpressionKeysServeEveryRule(t *testing.T) {
	indexes := []string{"by_email ON users (lower(email)) INCLUDE (id)", "by_city ON users (((address).city)) INCLUDE (((address).zip))"}
	freshAndStale(t, indexes, func(l *harness.Lake) {
		l.Exec("CREATE OR REPLACE VIEW people AS SELECT id AS key, email AS mail, status FROM users")
		for sql, phrases := range map[string][]string{
			"SELECT id FROM users WHERE lower(email) = 'u3@x' ORDER BY 1":                                         {"Lookup", "by_email", "Buckets: 1 of 4"},
			"SELECT id, lower(email) FROM users WHERE lower(email) = lower('U3@X') ORDER BY 1":                    {"Lookup"},
			"SELECT count(*) FROM users WHERE lower(email) IS NULL":                                               {"Lookup"},
			"SELECT key FROM people WHERE lower(mail) IN ('u3@x', 'u4@x') ORDER BY 1":                             {"Lookup"},
			"SELECT (address).zip FROM users WHERE (address).city = 'c1' ORDER BY 1":                              {"Lookup", "by_city"},
			"SELECT avg(id) FROM users WHERE lower(email) = 'u3@x'":                                               {"Index Scan using by_email", "Buckets: 1 of 4"},
			"SELECT lower(email), sum(id) FROM users WHERE lower(email) LIKE 'u1%' GROUP BY 1 ORDER BY 1":         {"Index Scan using by_email"},
			"SELECT DISTINCT upper(lower(mail)) FROM people WHERE lower(mail) > 'u5' ORDER BY 1":                  {"Index Scan using by_email"},
			"SELECT key, rank() OVER (ORDER BY lower(mail)) FROM people WHERE lower(mail) < 'u11' ORDER BY 1":     {"Index Scan using by_email"},
			"SELECT e || key FROM (SELECT lower(mail) e, key FROM people) p WHERE e = 'u3@x' ORDER BY 1":          {"Index Scan using by_email"},
			"SELECT sum((address).zip + 1) FROM users u WHERE (u.address).city <> 'c1'":                           {"Index Scan using by_city"},
			"SELECT * FROM users WHERE lower(email) = 'u3@x' ORDER BY id":                                         {"Index Fetch using by_email"},
			"SELECT address FROM users WHERE (address).city = 'c2' ORDER BY id":                                   {"Index Fetch using by_city"},
			"SELECT email FROM users WHERE lower(email) = 'u3@x' GROUP BY email ORDER BY 1":                       {"Index Fetch using by_email"},
			"SELECT lower(email) FROM users ORDER BY 1 LIMIT 3":                                                   {"[OrderIndexRule]"},
			"SELECT min(lower(mail)) FROM people":                                                                 {"[OrderIndexRule]"},
			"SELECT k, id FROM few JOIN users ON lower(email) = v ORDER BY 1, 2":                                  {"using by_email"},
			"SELECT k, id FROM few JOIN users ON lower(email) = v WHERE k < 3 ORDER BY 1, 2":                      {"Index Probe using by_email"},
			"SELECT k, status FROM few JOIN people ON lower(mail) = lower(v) WHERE k < 3 ORDER BY 1, 2":           {"Index Fetch using by_email", "Probe Keys: lower(few.v)"},
			"SELECT k, key, lower(mail) FROM few LEFT JOIN people ON lower(mail) = lower(v) ORDER BY 1, 2":        {"using by_email"},
			"SELECT k, id FROM few FULL JOIN users ON lower(email) = v WHERE id IS NULL OR id < 5 ORDER BY 1, 2":  {"[JoinIndexRule]"},
			"SELECT k FROM few WHERE EXISTS (SELECT FROM users WHERE lower(email) = lower(v)) ORDER BY 1":         {"using by_email"},
			"SELECT id FROM users WHERE lower(email) IN (SELECT v FROM few) ORDER BY 1":                           {"using by_email"},
			"SELECT a.id, b.id FROM users a JOIN users b ON lower(a.email) = lower(b.email) ORDER BY 1, 2":        {"using by_email"},
			"SELECT id FROM users WHERE lower(email) = 'u3@x' UNION SELECT k FROM few ORDER BY 1":                 {"using by_email"},
			"SELECT (SELECT k FROM few WHERE v = lower(email)) FROM users WHERE lower(email) = 'u3@x' ORDER BY 1": {"Index Scan using by_email"},
			// Near misses.
			"SELECT id FROM users WHERE upper(email) = 'U3@X' ORDER BY 1":                                                     {fromSource},
			"SELECT id FROM users WHERE lower(status) = 'open' ORDER BY 1":                                                    {fromSource},
			"SELECT id FROM users WHERE email = 'u3@X' ORDER BY 1":                                                            {fromSource},
			"SELECT id FROM users WHERE lower(email) = 'u3@x' OR id = 8 ORDER BY 1":                                           {fromSource},
			"SELECT id FROM users WHERE (address).zip = 8":                                                                    {fromSource},
			"SELECT id FROM (SELECT * FROM users ORDER BY id LIMIT 10) u WHERE lower(email) = 'u3@x'":                         {fromSource},
			"SELECT n FROM (SELECT email, count(*) n FROM users GROUP BY ROLLUP (1)) u WHERE lower(email) IS NULL ORDER BY 1": {fromSource},
		} {
			expectSource(t, l, sql, phrases...)
		}
	})
}

func TestExpressionsAboveAnOuterJoinSeeItsNulls(t *testing.T) {
	freshAndStale(t, []string{"ix ON users (coalesce(n, -1)) INCLUDE (id)"}, func(l *harness.Lake) {
		expectSource(t, l, "SELECT id FROM users WHERE coalesce(n, -1) = -1 ORDER BY 1", "Lookup")
		expectSource(t, l, "SELECT k, id FROM few LEFT JOIN users ON coalesce(n, -1) = k - 2 ORDER BY 1, 2", "using ix")
		l.Expect("SELECT k FROM few LEFT JOIN users ON id = 300 - 99 * k AND k = 3 WHERE coalesce(n, -1) = -1 ORDER BY 1", rows("1", "2", "4"), fromSource)
		l.Expect("SELECT DISTINCT coalesce(n, -1) FROM few LEFT JOIN users ON coalesce(n, -1) = 5 * k ORDER BY 1", rows("-1", "5"))
		l.Expect("SELECT coalesce(m, -1) FROM users LEFT JOIN LATERAL (SELECT n AS m) s ON id > 0 WHERE coalesce(n, -1) = 0 AND id < 11 ORDER BY 1", rows("-1", "0"))
	})
}

func TestStoredExpressionFailsOnlyWhereTheQueryWould(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(6, 3), (8, 2), (9, 3)"))
	l.Exec("CREATE INDEX ix ON t ((k / v)) INCLUDE (v) WITH (refresh = 'manual')")
	l.Write("t/b.parquet", kv("(1, 0), (4, 2)"))
	l.Expect("SELECT v FROM t WHERE CASE WHEN v <> 0 THEN k / v END = 2 ORDER BY 1", rows("2", "3"))
	l.Expect("SELECT v FROM t WHERE v <> 0 AND k / v = 2 ORDER BY 1", rows("2", "3"), "Hybrid Scan")
	for _, mode := range harness.Modes {
		l.Exec("SET dowser.indexes = " + mode)
		if got, err := l.Query("SELECT v FROM t WHERE k / v = 2"); err == nil || !strings.Contains(err.Error(), string(types.DivisionByZero)) {
			t.Errorf("with indexes %s: got %q, %v", mode, got, err)
		}
	}
}

func TestStoredNumbersKeepTheirValues(t *testing.T) {
	freshAndStale(t, []string{"ix ON users ((price * n)) INCLUDE (id, (price * id::bigint))", "rounded ON users ((price::numeric(8, 1))) INCLUDE (id)"}, func(l *harness.Lake) {
		expectSource(t, l, "SELECT id, price * n, price * id::bigint FROM users WHERE price * n = 2.25", "Lookup")
		expectSource(t, l, "SELECT id, price * n * price * n, price * id::bigint + 1 FROM users WHERE price * n BETWEEN 2.251 AND 30 ORDER BY 1", "Index Fetch using ix")
		expectSource(t, l, "SELECT id, (price * n) * (price * n), price * id::bigint + 1 FROM users WHERE price * n BETWEEN 2.251 AND 30 ORDER BY 1", "Index Scan using ix")
		expectSource(t, l, "SELECT avg(price * n), sum(price * n) FROM users WHERE price * n IN (4, 2.25, 0.001)", "Index Scan using ix")
		expectSource(t, l, "SELECT id FROM users WHERE price::numeric(8, 1) = 0.3", "using rounded")
		expectSource(t, l, "SELECT id FROM users WHERE price::numeric(8, 0) = 1 ORDER BY 1", fromSource)
		expectSource(t, l, "SELECT id FROM users WHERE price::numeric(7, 1) = 0.3", fromSource)
	})

	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 0e0), (2, '-0'::DOUBLE), (3, 'NaN'::DOUBLE), (4, 2e0)"))
	l.Exec("CREATE INDEX ix ON t ((-v)) INCLUDE (k) WITH (buckets = 4)")
	l.Expect("SELECT k, -v FROM t WHERE -v = 0 ORDER BY k", rows("1|-0", "2|0"), "using ix")
	l.Expect("SELECT k + 0 FROM t WHERE -v > 5", rows("3"), "using ix")
}

func TestStoredExpressionsFollowParametersAndZones(t *testing.T) {
	l := harness.NewLake(t)
	writeUsers(l, "a", 0, 48)
	l.Exec("CREATE INDEX head ON users (substr(email, 1, 2)) INCLUDE (id)", "CREATE INDEX day ON users (((seen AT TIME ZONE 'Asia/Tokyo')::date))", "SET dowser.indexes = force")
	const query = "SELECT count(*) FROM users WHERE substr(email, 1, $1) = $2"
	for _, c := range []struct {
		length           int
		head, want, scan string
	}{{2, "u3", "3", "using head"}, {1, "u", "21", fromSource}, {2, "U4", "3", "using head"}} {
		got, err := l.Query(query, c.length, c.head)
		if plan := l.Plan(query, c.length, c.head); err != nil || !slices.Equal(got, rows(c.want)) || !strings.Contains(plan, c.scan) {
			t.Errorf("%v: got %q, %v\n%s", c, got, err, plan)
		}
	}
	l.Exec("SET TimeZone = 'America/Lima'")
	l.Expect("SELECT count(*) FROM users WHERE (seen AT TIME ZONE 'Asia/Tokyo')::date = '2024-03-01'", rows("15"), "using day")
	l.Expect("SELECT count(*) FROM users WHERE seen::date = '2024-03-01'", rows("24"), fromSource)
}

func TestStoredExpressionOfAWidenedColumnIsNotUsed(t *testing.T) {
	l := harness.NewLake(t)
	l.Write("t/a.parquet", kv("(1, 'a')"))
	l.Exec("CREATE INDEX ix ON t ((k + 1)) INCLUDE (v) WITH (refresh = 'manual')", "CREATE INDEX part ON t (v) WITH (refresh = 'manual') WHERE k > 0")
	l.Write("t/b.parquet", kv("(5000000000, 'wide')"))
	const query = "SELECT v FROM t WHERE k + 1 = 2 AND k > 0"
	l.Expect(query, rows("a"), "Seq Scan")
	if plan := l.Plan("VERBOSE " + query); strings.Count(plan, "the type of k has changed") != 2 {
		t.Error(plan)
	}
	l.Exec(refreshIndex)
	l.Expect("SELECT v FROM t WHERE k + 1 = 5000000001", rows("wide"), "using ix")
}

func TestStoredExpressionsFollowDeletesAndRenames(t *testing.T) {
	d := newDeltaLake(t, harness.NewLake(t))
	d.Exec("CREATE INDEX ix ON t ((v / 10)) INCLUDE (upper(s)) WITH (buckets = 2, refresh = 'manual') WHERE k % 2 = 1")
	d.Columns[0].Name, d.Columns[1].Name = "v", "k"
	d.add("c", 200, 210)
	d.delete("a", 1, 2)
	d.delete("c", 3)
	d.Expect("SELECT upper(s) FROM t WHERE k / 10 IN (1, 3, 4, 201, 202, 203) AND v % 2 = 1 ORDER BY 1", rows("S201", "S3"), "Lookup")
	d.Expect("SELECT count(*) FROM t WHERE v % 2 = 1", rows("103"), "Index Scan using ix")
	d.Expect("SELECT min(k / 10), max(k / 10) FROM t WHERE v % 2 = 1", rows("3|209"), "[OrderIndexRule]")
	d.Expect("SELECT extra FROM t WHERE k / 10 < 4 AND v % 2 = 1", rows("-3"), "Index Fetch")
	d.Expect("SELECT s FROM t WHERE v / 10 = 0 AND k % 2 = 0 AND v = 4", rows("s4"), "Seq Scan")
}
