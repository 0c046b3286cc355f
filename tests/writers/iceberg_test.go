//go:build integration

package writers

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

func TestIcebergAnswersAreTheWritersAtEveryVersion(t *testing.T) {
	steps := []struct {
		do   string
		args arguments
		// back picks the version of a rollback: that of so many steps before.
		back int
		// useless says that the stale index need not be used.
		useless bool
		// mend is what the index needs, if a refresh is not enough.
		mend string
	}{
		{do: "append", args: arguments{"first": 200, "count": 30}},
		{do: "delete", args: arguments{"where": "k = 4"}},
		{do: "update", args: arguments{"where": "k = 3", "column": "v", "to": "changed"}},
		{do: "rollback", back: 3},
		{do: "rename", args: arguments{"column": "v", "to": "word"}},
		{do: "rename", args: arguments{"column": "k", "to": "id"}},
		// This gives the table a name mapping, under which the renamed columns are remapped.
		{do: "adopt", args: arguments{"first": 300, "count": 30}, useless: true},
		{do: "partition", args: arguments{"column": "region", "to": "identity"}},
		{do: "append", args: arguments{"first": 400, "count": 40}},
		{do: "delete", args: arguments{"where": "region = 'north'"}},
		{do: "unpartition", args: arguments{"column": "region"}},
		{do: "partition", args: arguments{"column": "day", "to": "identity"}},
		{do: "append", args: arguments{"first": 500, "count": 20}},
		{do: "compact", useless: true},
		{do: "drop", args: arguments{"column": "word"}, mend: remake("(id) INCLUDE (amount, region, day, score)")},
		{do: "add", args: arguments{"column": "word", "to": "string"}},
		{do: "append", args: arguments{"first": 600, "count": 20}},
		{do: "widen", args: arguments{"column": "score", "to": "double"}, useless: true, mend: "REINDEX INDEX t_k"},
		{do: "widen", args: arguments{"column": "amount", "to": "decimal(20,2)"}, useless: true, mend: "REINDEX INDEX t_k"},
		{do: "widen", args: arguments{"column": "id", "to": "long"}, useless: true, mend: "REINDEX INDEX t_k"},
		{do: "append", args: arguments{"first": 5_000_000_000, "count": 2}},
		{do: "rollback", back: 7},
	}
	for _, formatVersion := range []string{"1", "2"} {
		t.Run("format "+formatVersion, func(t *testing.T) {
			it := newIcebergTable(t, formatVersion)
			versions, times := []string{it.scan(nil).Version}, []int64{time.Now().UnixMilli()}
			// retyped says that the index has been rebuilt with other types than the latest snapshot's.
			retyped := false
			for _, step := range steps {
				t.Log(step.do, step.args)
				if step.back > 0 {
					step.args = arguments{"version": versions[len(versions)-step.back]}
				}
				it.do(step.do, step.args)
				now := it.scan(nil)
				it.check("", now, !step.useless)
				if step.mend != "" {
					it.Exec(step.mend)
				}
				it.refresh()
				it.check("", now, true)
				retyped = retyped || step.do == "widen"
				if before := versions[len(versions)-1]; before != now.Version {
					it.checkVersion(before, !retyped)
					retyped = false
				}
				versions, times = append(versions, now.Version), append(times, time.Now().UnixMilli())
			}
			for i, millis := range times {
				if i == 0 || versions[i] != versions[i-1] {
					clause := "TIMESTAMP AS OF '" + time.UnixMilli(millis).UTC().Format("2006-01-02 15:04:05.000Z") + "'"
					it.check(clause, it.scan(arguments{"time": millis}), false)
				}
			}
		})
	}
}

func TestIcebergBranchesTagsAndExpiry(t *testing.T) {
	it := newIcebergTable(t, "2")
	first := it.scan(nil).Version
	it.do("tag", arguments{"version": first, "to": "release"})
	it.do("branch", arguments{"version": first, "to": "audit"})
	it.do("append", arguments{"first": 200, "count": 40, "branch": "audit"})
	it.check("", it.scan(nil), true)
	it.do("append", arguments{"first": 300, "count": 40})
	second, meanwhile := it.scan(nil).Version, time.Now()
	it.do("append", arguments{"first": 400, "count": 40})
	it.do("expire", arguments{"version": second})
	for _, name := range []string{"main", "audit", "release"} {
		it.checkVersion(name, true)
	}
	for _, clause := range []string{"VERSION AS OF " + second, "TIMESTAMP AS OF '" + meanwhile.Format(time.RFC3339Nano) + "'"} {
		if _, err := it.Query("SELECT count(*) FROM t " + clause); err == nil || !strings.Contains(err.Error(), "snapshot") {
			t.Errorf("%s, which has expired: got %v", clause, err)
		}
	}
}

func TestIcebergColumnAddedAgainIsNotTheIndexedOne(t *testing.T) {
	it := newIcebergTable(t, "2")
	before := it.scan(nil).Version
	it.do("drop", arguments{"column": "v"})
	it.do("add", arguments{"column": "v", "to": "string"})
	it.Expect("SELECT count(*), count(v) FROM t WHERE k = 3", []string{"6|0"})
	it.Expect("SELECT count(*), count(v) FROM t VERSION AS OF "+before+" WHERE k = 3", []string{"6|5"}, "using t_k")
	it.do("widen", arguments{"column": "k", "to": "long"})
	it.do("append", arguments{"first": 5_000_000_000, "count": 1})
	it.check("", it.scan(nil), false)
	it.Expect("SELECT k, v FROM t WHERE k = 5000000000", []string{"5000000000|north"})
	it.Exec(remake("(k) INCLUDE (v)"))
	it.Expect("SELECT k, v FROM t WHERE k = 5000000000", []string{"5000000000|north"}, "using t_k")
	it.Expect("SELECT count(*), count(v) FROM t WHERE k = 3", []string{"6|0"}, "using t_k")
}

func TestIcebergPartitionsOfEveryType(t *testing.T) {
	it := newIcebergTable(t, "2")
	it.Exec("SET TIME ZONE 'UTC'")
	for i, kind := range []string{"boolean", "long", "double", "decimal(20,2)", "time", "timestamp", "timestamptz", "binary"} {
		column := fmt.Sprint("c", i)
		it.do("add", arguments{"column": column, "to": kind})
		it.do("partition", arguments{"column": column, "to": "identity"})
		it.do("append", arguments{"first": 202 + 20*i, "count": 3})
	}
	it.do("add", arguments{"column": "id", "to": "uuid"})
	it.do("append", arguments{"first": 402, "count": 3})
	it.check("", it.scan(nil), true)
	it.refresh()
	it.check("", it.scan(nil), true)
}

func TestIcebergNestedFieldsGoByID(t *testing.T) {
	it := newIcebergTable(t, "2")
	it.do("add", arguments{"column": "s", "to": "struct"})
	it.do("add", arguments{"column": "m", "to": "map"})
	it.do("append", arguments{"first": 200, "count": 40})
	it.Exec(remake("(k) INCLUDE (v, amount, region, day, score, s, m)"))
	indexed := it.scan(nil)
	it.check("", indexed, true)
	for _, parent := range []string{"s.", "m.value."} {
		it.do("rename", arguments{"column": parent + "a", "to": "c"})
		it.do("rename", arguments{"column": parent + "b", "to": "a"})
		it.do("rename", arguments{"column": parent + "c", "to": "b"})
		it.check("", it.scan(nil), false)
		it.do("drop", arguments{"column": parent + "a"})
		it.do("add", arguments{"column": parent + "a", "to": "int"})
		it.do("widen", arguments{"column": parent + "b", "to": "long"})
		it.do("append", arguments{"first": 300, "count": 10})
		it.check("", it.scan(nil), false)
	}
	it.refresh()
	it.check("", it.scan(nil), true)
	it.check("VERSION AS OF "+indexed.Version, indexed, true)
}

func TestIcebergRenameToADroppedName(t *testing.T) {
	it := newIcebergTable(t, "2")
	it.do("adopt", arguments{"first": 203, "count": 1})
	it.Exec(remake("(k) INCLUDE (region)"))
	it.do("drop", arguments{"column": "v"})
	it.do("rename", arguments{"column": "region", "to": "v"})
	// The adopted file has no field IDs, and the name mapping now gives the column both of its names.
	const sql = "SELECT v FROM t WHERE k = 3 AND score = 209.5"
	it.Expect(sql, []string{"a very long name, first"})
	it.refresh()
	it.Expect(sql, []string{"a very long name, first"}, "using t_k")
}

// In both cases the name mapping makes an adopted file give an indexed column other values than the index read.
func TestIcebergNameMappingChangesValues(t *testing.T) {
	it := newIcebergTable(t, "2")
	it.do("adopt", arguments{"first": 203, "count": 1})
	adopted := it.scan(nil).Version
	it.do("add", arguments{"column": "w", "to": "string"})
	it.Exec(remake("(k) INCLUDE (v, w, amount, region, day, score)"))
	it.do("drop", arguments{"column": "v"})
	it.do("rename", arguments{"column": "w", "to": "v"})
	it.check("", it.scan(nil), false)
	it.Expect("SELECT count(v) FROM t WHERE k = 3", []string{"1"})
	it.Expect("SELECT count(v) FROM t VERSION AS OF "+adopted+" WHERE k = 3", []string{"5"})
}

func TestIcebergVersionsKeepTheirOwnRows(t *testing.T) {
	it := newIcebergTable(t, "2")
	old := it.scan(nil)
	it.do("append", arguments{"first": 203, "count": 1})
	it.refresh()
	indexed := it.scan(nil)
	join := "SELECT count(*), count(DISTINCT a.amount), count(DISTINCT b.amount) FROM t VERSION AS OF %s a JOIN t b USING (k) WHERE k = 3"
	it.Expect(fmt.Sprintf(join, old.Version), []string{"42|6|7"}, "using t_k")
	it.do("rollback", arguments{"version": old.Version})
	it.Expect("SELECT count(amount) FROM t WHERE k = 3", []string{"6"}, "using t_k")
	it.Expect(fmt.Sprintf(join, indexed.Version), []string{"42|7|6"}, "using t_k")
}

func TestIcebergCatalogDecidesWhatIsCommitted(t *testing.T) {
	it := newIcebergTable(t, "2")
	var committed atomic.Pointer[json.RawMessage]
	commit := func() icebergScan {
		committed.Store(new(ask[json.RawMessage](it.script, "metadata", nil)))
		return it.scan(nil)
	}
	catalog := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.Header.Get("Authorization") + " " + r.URL.Path {
		case "Bearer secret /v1/config":
			fmt.Fprint(w, `{"defaults": {}, "overrides": {}}`)
		case "Bearer secret /v1/namespaces/db/tables/t":
			fmt.Fprintf(w, `{"metadata": %s}`, *committed.Load())
		default:
			w.WriteHeader(http.StatusForbidden)
		}
	}))
	defer catalog.Close()
	first := commit()
	declare := "CREATE FOREIGN TABLE t () SERVER lake OPTIONS (catalog '" + catalog.URL + "', table 'db.t')"
	if _, err := it.Query(declare); err == nil || !strings.Contains(err.Error(), "not one that this server may call") {
		t.Fatalf("a catalog that the operator has not named: got %v", err)
	}
	t.Setenv("DOWSER_ICEBERG_URI", catalog.URL)
	t.Setenv("DOWSER_ICEBERG_TOKEN", "secret")
	it.Exec("DROP INDEX t_region", declare, remake("(k)"))
	it.do("update", arguments{"where": "k = 3 AND score > 100", "column": "v", "to": "changed"})
	it.check("", first, true)
	it.do("append", arguments{"first": 200, "count": 40})
	second := commit()
	it.check("", second, true)
	it.Exec("CALL dowser.refresh_index('t_k')")
	it.check("", second, true)
	it.checkVersion(first.Version, true)
}

func TestIcebergWhileTheWriterRuns(t *testing.T) {
	it := newIcebergTable(t, "2")
	it.do("partition", arguments{"column": "day", "to": "identity"})
	scans := []icebergScan{it.scan(nil)}

	// An answer must be that of a version from the last one finished before it to the one after the last finished by its end.
	type answer struct {
		rows     []string
		filter   int
		from, to int64
	}
	var answers []answer
	var finished atomic.Int64
	var indexed int
	stop, failure := make(chan struct{}), make(chan error, 1)
	it.Exec("SET dowser.indexes = force")
	query := func(n int) (err error) {
		a := answer{filter: n % len(icebergFilters), from: finished.Load()}
		sql := "SELECT * FROM t WHERE " + strings.ReplaceAll(icebergFilters[a.filter], "{0}", "k")
		if a.rows, err = it.Query(sql); err != nil {
			return err
		}
		a.to = finished.Load() + 1
		answers = append(answers, a)
		if n%37 == 0 {
			_, err = it.Query("CALL dowser.refresh_index('t_k')")
		} else if plan, _ := it.Query("EXPLAIN " + sql); strings.Contains(strings.Join(plan, "\n"), "using t_k") {
			indexed++
		}
		return err
	}
	go func() {
		defer close(failure)
		for n := 0; ; n++ {
			select {
			case <-stop:
				return
			default:
			}
			if err := query(n); err != nil {
				failure <- err
				return
			}
		}
	}()
	func() {
		defer func() { close(stop); it.Check(<-failure) }()
		change := func(method string, args arguments) {
			it.do(method, args)
			finished.Add(1)
			scans = append(scans, it.scan(nil))
		}
		for round := range 3 {
			change("append", arguments{"first": 200 + 40*round, "count": 40})
			change("update", arguments{"where": "k = 3", "column": "v", "to": strconv.Itoa(round)})
			change("delete", arguments{"where": "k = 7"})
			change("rollback", arguments{"version": scans[len(scans)-2].Version})
			change("compact", nil)
		}
	}()
	for _, a := range answers {
		slices.Sort(a.rows)
		possible := scans[a.from:min(int(a.to)+1, len(scans))]
		if !slices.ContainsFunc(possible, func(s icebergScan) bool { return slices.Equal(s.Answers[a.filter], a.rows) }) {
			t.Fatalf("%s gave the rows of none of the versions %d to %d: %q", icebergFilters[a.filter], a.from, a.to, a.rows)
		}
	}
	if t.Logf("%d answers, %d by the index", len(answers), indexed); indexed == 0 {
		t.Error("no query used the index")
	}
}
