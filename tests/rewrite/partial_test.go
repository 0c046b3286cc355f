package rewrite

import (
	"slices"
	"strings"
	"testing"

	"github.com/dowser/dowser/tests/harness"
)

func TestPartialIndexServesEveryRule(t *testing.T) {
	freshAndStale(t, []string{"ix ON users (id) INCLUDE (n) WHERE status = 'open'"}, func(l *harness.Lake) {
		l.Exec("CREATE OR REPLACE VIEW work AS SELECT id, n, status AS state FROM users")
		for sql, phrases := range map[string][]string{
			"SELECT n FROM users WHERE id = 8 AND status = 'open'":                                                         {"Lookup", "using ix"},
			"SELECT count(*), min(n) FROM work WHERE id > 8 AND state IN ('open')":                                         {"Lookup"},
			"SELECT id FROM users WHERE id > 8 AND status = 'open' ORDER BY id DESC LIMIT 2":                               {"Lookup"},
			"SELECT avg(n) FROM work WHERE id IN (8, 9, 64) AND state = 'open'":                                            {"Index Scan using ix"},
			"SELECT count(*) FROM users WHERE status = 'open'":                                                             {"Index Scan using ix"},
			"SELECT n FROM users WHERE status = 'open' AND id = 4 OR status = 'open' AND n = 2 ORDER BY 1":                 {"Index Scan using ix"},
			"SELECT id, status FROM users WHERE status = 'open' ORDER BY 1":                                                {"Index Fetch using ix"},
			"SELECT email FROM users WHERE status = 'open' AND id < 20 ORDER BY id":                                        {"Index Fetch using ix"},
			"SELECT id, n FROM users WHERE status = 'open' ORDER BY id DESC LIMIT 3":                                       {"using ix", "Last: "},
			"SELECT min(id), max(id) FROM work WHERE state = 'open'":                                                       {"using ix", "First: "},
			"SELECT id FROM users WHERE status = 'open' AND n = 6 ORDER BY id LIMIT 1":                                     {"[FilterIndexRule]"},
			"SELECT k, n FROM few JOIN users ON id = k WHERE k > 3 AND status = 'open'":                                    {"Index Probe using ix"},
			"SELECT k, n, state = 'open' FROM few LEFT JOIN work ON id = k AND state = 'open' ORDER BY 1":                  {"using ix"},
			"SELECT k FROM few WHERE NOT EXISTS (SELECT FROM users WHERE id = k AND status = 'open') ORDER BY 1":           {"using ix"},
			"SELECT a.id FROM users a JOIN users b ON a.n = b.id WHERE a.status = 'open' AND b.status = 'open' ORDER BY 1": {"using ix"},
			// Near misses.
			"SELECT n FROM users WHERE id = 9":                                                         {fromSource},
			"SELECT n FROM users WHERE id = 9 AND status = 'done'":                                     {fromSource},
			"SELECT n FROM users WHERE id = 9 AND status IN ('open', 'done')":                          {fromSource},
			"SELECT n FROM users WHERE id = 9 OR status = 'open' ORDER BY 1":                           {fromSource},
			"SELECT id FROM users ORDER BY id LIMIT 2":                                                 {fromSource},
			"SELECT max(id) FROM users":                                                                {fromSource},
			"SELECT count(*) FILTER (WHERE status = 'open'), count(*) FROM users WHERE id < 9":         {fromSource},
			"SELECT id FROM users LEFT JOIN few ON k = id AND status = 'open' WHERE id < 9 ORDER BY 1": {fromSource},
			"SELECT id FROM (SELECT * FROM users ORDER BY id LIMIT 3) u WHERE status = 'open'":         {fromSource},
		} {
			expectSource(t, l, sql, phrases...)
		}
	})
}

func TestConditionsThatImplyAnIndexes(t *testing.T) {
	l := harness.NewLake(t)
	writeUsers(l, "a", 0, 60)
	for where, queries := range map[string]struct{ imply, miss []string }{
		"n > 5":                      {[]string{"n > 5", "n > 6.5", "6 <= n", "n IN (6, 8)", "n = 6 OR n > 7", "NOT n <= 5"}, []string{"n >= 5", "n > 4", "n IN (5, 8)", "n > 5 OR n IS NULL", "id > 5"}},
		"status IN ('open', 'late')": {[]string{"status = 'late'", "status = ANY ('{open,late}')"}, []string{"status >= 'late'", "status <> 'done'"}},
		"n NOT IN (1, 2)":            {[]string{"n = 3", "n NOT IN (1, 2, 3)"}, []string{"n <> 1", "n NOT IN (1, id)", "n IS DISTINCT FROM 1 AND n IS DISTINCT FROM 2"}},
		"email IS NOT NULL":          {[]string{"email > ''", "lower(email) = 'u3@x'", "email > status", "email LIKE '%3%'"}, []string{"coalesce(email, '') < 'a'", "email IS DISTINCT FROM 'a'", "concat(email, 'a') = 'a'"}},
		"email IS NULL":              {[]string{"email IS NULL"}, []string{"email IS NULL OR n = 1", "lower(email) IS NULL"}},
		"active":                     {[]string{"active", "active = true", "active IS TRUE", "active <> false"}, []string{"NOT active", "active IS NOT FALSE"}},
		"n > 2 AND NOT active":       {[]string{"n = 4 AND active = false"}, []string{"n = 4", "n = 4 OR NOT active"}},
		"n = 1 OR status = 'open'":   {[]string{"n = 1", "status = 'open' OR n = 1", "(n = 1 OR status = 'open') AND id > 3"}, []string{"n = 1 OR status = 'done'", "n < 2"}},
		"n < id":                     {[]string{"n < id", "n < id AND active"}, []string{"n <= id", "NOT n < id", "n < id OR active"}},
		"email LIKE 'u1%X'":          {[]string{"email LIKE 'u1%X'"}, []string{"email LIKE 'u1%'", "email ILIKE 'u1%X'", "email >= 'u1' AND email < 'u2'"}},
		"id % 4 > 1":                 {[]string{"id % 4 = 3"}, []string{"id % 5 = 3", "id % 4 > 0", "id = 3"}},
		"(n = 1 OR active) IS NULL":  {[]string{"(n = 1 OR active) IS NULL"}, []string{"n IS NULL"}},
		"seen >= date '2024-03-02'::timestamp AT TIME ZONE 'UTC'": {[]string{"seen > '2024-03-02 10:00+00'"}, []string{"seen > '2024-03-02 00:00+09'"}},
	} {
		l.Exec("CREATE INDEX ix ON users (id) WITH (buckets = 1) WHERE " + where)
		for _, cond := range queries.imply {
			expectSource(t, l, "SELECT id FROM users WHERE id >= 0 AND ("+cond+") ORDER BY 1", "using ix")
		}
		for _, cond := range queries.miss {
			expectSource(t, l, "SELECT id FROM users WHERE id >= 0 AND ("+cond+") ORDER BY 1", fromSource)
		}
		l.Exec("DROP INDEX ix")
	}
}

func TestPartialIndexIsChosenForEachValue(t *testing.T) {
	indexes := []string{"open ON users (n) INCLUDE (id) WHERE status = 'open'", "done ON users (n) INCLUDE (id) WHERE status = 'done' AND id > 10"}
	freshAndStale(t, indexes, func(l *harness.Lake) {
		const query = "SELECT id FROM users WHERE n = $1 AND status = $2 AND id > $3 AND id < 40 ORDER BY 1"
		l.Exec("SET dowser.indexes = force")
		for _, c := range []struct {
			n, after int
			status   string
			want     []string
			scan     string
		}{
			{2, 0, "open", rows("12", "32"), "using open"},
			{2, 0, "late", rows("2", "22"), fromSource},
			{1, 10, "done", rows("21"), "using done"},
			{1, 0, "done", rows("1", "21"), fromSource},
			{4, 0, "open", rows("4", "24"), "using open"},
		} {
			got, err := l.Query(query, c.n, c.status, c.after)
			plan := l.Plan(query, c.n, c.status, c.after)
			if err != nil || !slices.Equal(got, c.want) || !strings.Contains(plan, c.scan) || strings.Contains(plan, "Lookup") == (c.scan == fromSource) {
				t.Errorf("%v: got %q, %v\n%s", c, got, err, plan)
			}
		}
		// These share a cached plan. The last implies the condition, but is narrower, so it needs status.
		l.Expect("SELECT id FROM users WHERE n = 2 AND status >= 'open' AND status <= 'open' AND id < 40 ORDER BY 1", rows("12", "32"), "Lookup")
		l.Expect("SELECT id FROM users WHERE n = 2 AND status >= 'late' AND status <= 'open' AND id < 40 ORDER BY 1", rows("2", "12", "22", "32"), fromSource)
		l.Expect("SELECT id FROM users WHERE n = 2 AND status >= 'p' AND status <= 'open' AND id < 40 ORDER BY 1", nil)
	})
}

func TestPartialIndexNeedsTheColumnOfANarrowerCondition(t *testing.T) {
	freshAndStale(t, []string{"ix ON users (id) WHERE n > 5", "curve ON users USING zorder (id, lower(email)) WHERE active"}, func(l *harness.Lake) {
		expectSource(t, l, "SELECT id FROM users WHERE id < 70 AND n > 5 ORDER BY 1", "Lookup")
		expectSource(t, l, "SELECT id FROM users WHERE id < 70 AND n > 7 ORDER BY 1", "Index Fetch using ix")
		expectSource(t, l, "SELECT id FROM users WHERE n > 7 ORDER BY id LIMIT 2", "Index Fetch using ix")
		expectSource(t, l, "SELECT id FROM users WHERE lower(email) = 'u3@x' AND active ORDER BY 1", "[ZOrderRule]")
		expectSource(t, l, "SELECT count(*) FROM users WHERE active", "[ZOrderRule]")
		expectSource(t, l, "SELECT id FROM users WHERE lower(email) = 'u3@x' ORDER BY 1", fromSource)
	})
}

func TestExpressionsAndConditionsAreShown(t *testing.T) {
	l := harness.NewLake(t)
	writeUsers(l, "a", 0, 20)
	l.Exec("CREATE INDEX ix ON users (lower(email), (id + n), n) WITH (buckets = 2) WHERE status = 'open' AND id > 1")
	const definition = "(lower(email), (id + n), n)"
	for sql, want := range map[string]string{
		"pg_get_indexdef(indexrelid, 0, true)":                                           "CREATE INDEX ix ON users USING btree " + definition + " WITH (buckets='2') WHERE status = 'open' AND id > 1",
		"pg_get_indexdef(indexrelid, 1, true), pg_get_indexdef(indexrelid, 2, true)":     "lower(email)|(id + n)",
		"indkey, pg_get_expr(indexprs, indrelid), pg_get_expr(indexprs, indrelid, true)": "0 0 5|lower(email), (id + n)|lower(email), id + n",
		"pg_get_expr(indpred, indrelid), pg_get_expr(indpred, indrelid, true)":           "(status = 'open' AND id > 1)|status = 'open' AND id > 1",
	} {
		l.Expect("SELECT "+sql+" FROM pg_index", rows(want))
	}
	const query = "SELECT price FROM users WHERE lower(email) = 'u4@x' AND id > 2"
	l.Expect(query+" AND status = 'open'", rows("1.00"), "Index Keys: lower(email), (id + n), n", "Index Predicate: status = 'open' AND id > 1")
	wantReason(t, l, query, "[PREDICATE_NOT_IMPLIED]  it has only the rows with status = 'open' AND id > 1", "Remedy: add status = 'open' AND id > 1 to")

	// The remedy keeps all that the index was.
	l.Exec("SET dowser.indexes = on")
	_, remedy, _ := strings.Cut(l.Plan("VERBOSE "+query+" AND status = 'open'"), "Remedy: ")
	remedy, _, _ = strings.Cut(remedy, "\n")
	l.Exec(strings.Split(remedy, "; ")...)
	l.Expect("SELECT indexdef FROM pg_indexes",
		rows("CREATE INDEX ix ON public.users USING btree "+definition+" INCLUDE (id, price) WITH (buckets='2') WHERE (status = 'open' AND id > 1)"))
	l.Expect(query+" AND status = 'open'", rows("1.00"), "Lookup")
}

func TestOnlyWhatNeedsNoZoneIsStored(t *testing.T) {
	l := harness.NewLake(t)
	writeUsers(l, "a", 0, 2)
	for key, stored := range map[string]bool{
		"date_trunc('day', seen, 'Asia/Tokyo')": true, "extract(epoch FROM seen)": true, "to_timestamp(id)": true, "seen - seen": true,
		"(n IS NULL) = (active IS TRUE)": true, "(NOT active) IS NULL": true, "(n = 1) IN (active, id > 1)": true, "(active AND n > 1)::int": true,
		"seen AT LOCAL": false, "date_trunc('day', seen)": false, "extract(hour FROM seen)": false, "seen + interval '1 day'": false, "age(seen, seen)": false,
	} {
		_, err := l.Query("CREATE INDEX ix ON users ((" + key + "))")
		if stored != (err == nil) || !stored && !strings.Contains(err.Error(), "must be immutable") {
			t.Errorf("%s: %v", key, err)
		}
		l.Exec("DROP INDEX IF EXISTS ix")
	}
}
