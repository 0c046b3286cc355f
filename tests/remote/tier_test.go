//go:build integration

package remote

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/service/s3"
	s3types "github.com/aws/aws-sdk-go-v2/service/s3/types"

	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/tests/harness"
	"github.com/dowser/dowser/tests/s3test"
)

const (
	firstDay     = "day=2020-01-01"
	archiveFirst = "CALL dowser.create_rule('old', 'orders', 'tier', class => 'archive', filter => $$day < '2020-01-02'$$)"
	drift        = "SELECT appended_files, deleted_files FROM dowser.indexes"
)

// coveredQueries are answered by an index on customer that includes total, but the first.
var coveredQueries = []string{
	"SELECT count(*) FROM orders", "SELECT sum(total) FROM orders", "SELECT total FROM orders WHERE customer = 7919",
	"SELECT customer, total FROM orders ORDER BY total DESC, customer LIMIT 5",
	"SELECT count(*) FROM orders a JOIN orders b USING (customer) WHERE a.total > 10",
}

func TestPartitionIsArchivedAndRestored(t *testing.T) {
	f, classes := newTieredFixture(t)
	f.writeDays("orders")
	r := f.serve(server.Config{})
	r.Exec("CREATE INDEX by_customer ON orders (customer) INCLUDE (total)", archiveFirst)
	r.does("CALL dowser.run_rule('old', dry_run => true)", firstDay+" move 2")
	f.hasClass(classes, "orders/", s3test.Standard)
	r.does("CALL dowser.run_rule('old')", firstDay+" move 2")
	r.does("CALL dowser.run_rule('old')")
	f.hasClass(classes, "orders/"+firstDay, s3test.Glacier)
	f.hasClass(classes, "orders/day=2020-01-02", s3test.Standard)
	r.gives("SELECT storage_class FROM dowser.profile WHERE partition = '"+firstDay+"'", "archive")

	const everything = "SELECT max(note) FROM orders"
	var call string
	for _, r := range []remote{r, f.serve(server.Config{})} {
		for _, sql := range coveredQueries {
			r.same(sql)
		}
		r.same("SELECT max(note) FROM orders WHERE day > '2020-01-01'")
		r.same("SELECT max(note) FROM orders WHERE id >= 200")
		r.same("SELECT note FROM orders WHERE customer = 175700")
		r.gives("SELECT count(*) FROM (SELECT note FROM orders LIMIT 3) some_rows", "3")
		r.gives(drift, "0|0")
		r.refused("SELECT note FROM orders WHERE customer = 7919", firstDay)
		call = r.refused(everything, `partition day=2020-01-01 of table "orders" is archived`)
	}
	if want := "CALL dowser.restore_partition('public.orders', 'day=2020-01-01');"; call != want {
		t.Errorf("the hint says %s, want %s", call, want)
	}

	f.write("orders/day=2020-01-03/part-9.parquet", orders(900, 1000), 2048)
	r.Exec("CALL dowser.refresh_index('by_customer')", "CALL dowser.optimize_index('by_customer', mode => 'full')",
		"CALL dowser.purge_index('by_customer')", "CALL dowser.verify_index('by_customer')")
	r.refused("REINDEX INDEX by_customer", firstDay)
	r.same("SELECT sum(total) FROM orders")
	if plan := r.Plan("SELECT sum(total) FROM orders"); !strings.Contains(plan, "ArchiveRule") {
		t.Errorf("the index does not stand in for the archive:\n%s", plan)
	}

	r.does("CALL dowser.restore_partition('orders', '"+firstDay+"', dry_run => true)", firstDay+" restore 2", firstDay+" wait 2")
	r.does(call, firstDay+" restore 2", firstDay+" wait 2")
	r.refused(everything, "a restore is in progress")
	classes.Advance(time.Hour)
	r.does(call, firstDay+" wait 2")
	classes.Advance(4 * time.Hour)
	r.same(everything)
	r.does(call, firstDay+" move 2")
	r.does(call, firstDay+" done 2")
	r.does("CALL dowser.run_rule('old')", firstDay+" leave 2")
	f.hasClass(classes, "orders/", s3test.Standard)
	r = f.serve(server.Config{})
	r.gives(drift, "0|0")
	r.same(everything)
	r.Exec("CALL dowser.verify_index('by_customer')")
}

func TestRestoreEndsInTheBackgroundAfterARestart(t *testing.T) {
	f, classes := newTieredFixture(t)
	f.writeDays("orders")
	r := f.serve(server.Config{Settle: 50 * time.Millisecond})
	r.Exec("CREATE INDEX ON orders (customer) INCLUDE (total)", "CREATE MATERIALIZED VIEW statuses AS SELECT status, count(*) FROM orders GROUP BY 1",
		"CALL dowser.create_rule('old', 'orders', 'tier', class => 'cold', filter => $$day < '2020-01-03'$$, every => '1 second')")
	f.await("the rule", func() bool {
		return slices.Equal(classes.Of("data/orders/day=2020-01-02"), []string{s3test.DeepArchive})
	})
	f.write("orders/day=2020-01-03/part-9.parquet", orders(900, 1000), 2048)
	f.await("the refresh", func() bool { got, _ := r.Query(drift); return slices.Equal(got, []string{"0|0", "0|0"}) })
	r.same("SELECT sum(total) FROM orders")
	r.same("SELECT status, count(*) FROM orders GROUP BY 1 ORDER BY 1")
	r.fails("CALL dowser.restore_partition('orders', '"+firstDay+"', speed => 'expedited')", "22023", "no expedited restore")
	r.Exec(r.refused("SELECT max(note) FROM orders", "partitions day=2020-01-01, day=2020-01-02 of"))
	r.Check(r.Server.Close())

	classes.Advance(12 * time.Hour)
	r = f.serve(server.Config{Settle: 50 * time.Millisecond, State: r.state})
	f.await("the restore", func() bool {
		got, _ := r.Query("SELECT name FROM dowser.rules")
		return slices.Equal(got, []string{"old"})
	})
	r.does("CALL dowser.run_rule('old')", firstDay+" leave 2", "day=2020-01-02 leave 2")
	f.hasClass(classes, "orders/", s3test.Standard)
	r.gives(drift, "0|0", "0|0")
}

func TestTemporaryCopyExpires(t *testing.T) {
	f, classes := newTieredFixture(t)
	f.writeDays("orders")
	r := f.serve(server.Config{})
	r.Exec(archiveFirst, "CALL dowser.run_rule('old')", "CALL dowser.restore_partition('orders', '"+firstDay+"', 'expedited', temporary => true, keep => '2 days')")
	classes.Advance(5 * time.Minute)
	r.same("SELECT max(note) FROM orders")
	f.hasClass(classes, "orders/"+firstDay, s3test.Glacier)
	classes.Advance(72 * time.Hour)
	r.refused("SELECT max(note) FROM orders", `"orders" is archived`)
}

func TestBucketsOwnLifecycle(t *testing.T) {
	f, classes := newTieredFixture(t)
	for _, table := range []string{"orders", "bare", "frozen"} {
		f.writeDays(table)
	}
	f.serve(server.Config{}).Exec("CREATE INDEX ON orders (customer) INCLUDE (total)")
	for _, prefix := range []string{"orders/", "bare/" + firstDay, "frozen/"} {
		classes.Transition("data/"+prefix, s3test.Glacier)
	}
	r := f.serve(server.Config{})
	for _, sql := range coveredQueries {
		r.same(sql)
	}
	// Nothing is known of these files but their partition, so nothing else may rule them out.
	r.same("SELECT count(*), max(note) FROM bare WHERE day > '2020-01-01'")
	for _, sql := range []string{"SELECT count(*) FROM bare", "SELECT id FROM bare WHERE id = 500", "SELECT min(id) FROM bare", "SELECT 1 FROM bare WHERE id IS NULL"} {
		r.refused(sql, firstDay)
	}
	r.Exec("CREATE INDEX late ON bare (id)", "CALL dowser.refresh_index('late')", "CALL dowser.verify_index('late')")
	r.refused("SELECT id FROM bare WHERE id = 5", firstDay)
	calls := []string{r.refused("SELECT note FROM frozen", `of table "frozen" are archived`), r.refused("SELECT count(*) FROM bare", firstDay)}
	r.Exec(calls...)
	classes.Advance(5 * time.Hour)
	r.Exec(calls...)
	f.hasClass(classes, "frozen/", s3test.Standard)
	r.same("SELECT count(*), max(note) FROM frozen")
	r.Exec("CALL dowser.refresh_index('late')")
	r.gives(drift, "0|0", "0|0")
	r.same("SELECT id FROM bare WHERE id = 5")
}

// A job dies after its copies have landed, and before it has recorded them.
func TestInterruptedJobResumesAndNoRewritePassesForAMove(t *testing.T) {
	f, classes := newTieredFixture(t)
	write := func(day, value int) int64 {
		return f.write(fmt.Sprintf("orders/day=2020-01-0%d/part-0.parquet", day), fmt.Sprintf("SELECT %d::BIGINT AS id", value), 2048)
	}
	size := write(1, 1)
	write(2, 2)
	write(3, 3)
	r := f.serve(server.Config{})
	r.Exec("CREATE INDEX ON orders (id)", "CALL dowser.create_rule('old', 'orders', 'tier', class => 'archive', filter => 'true')")
	var copies atomic.Int32
	f.bucket.Proxy.Intercept(func(w http.ResponseWriter, req *http.Request, store http.Handler) {
		if copies.Load() == 2 {
			http.Error(w, "<Error><Code>AccessDenied</Code></Error>", http.StatusForbidden)
			return
		}
		if store.ServeHTTP(w, req); req.Header.Get("X-Amz-Copy-Source") != "" {
			copies.Add(1)
		}
	})
	if _, err := r.Query("CALL dowser.run_rule('old')"); err == nil {
		t.Fatal("the job was not interrupted")
	}
	f.bucket.Proxy.Intercept(nil)
	f.hasClass(classes, "orders/day=2020-01-02", s3test.Glacier)
	second := f.serve(server.Config{})
	second.gives(drift, "0|0")
	second.same("SELECT sum(id) FROM orders")
	r.does("CALL dowser.run_rule('old')", "day=2020-01-03 move 1")

	if write(1, 7) != size {
		t.Fatal("the sizes differ")
	}
	second.same("SELECT sum(id) FROM orders")
	r.does("CALL dowser.run_rule('old')", firstDay+" move 1")
	second.refused("SELECT sum(id) FROM orders", "partition "+firstDay+" of")
}

func TestConditionsOfARule(t *testing.T) {
	f, _ := newTieredFixture(t)
	f.writeDays("orders")
	f.write("orders/day=2999-01-01/part-0.parquet", orders(900, 1000), 2048)
	r := f.serve(server.Config{})
	create := func(name, options string) string {
		return fmt.Sprintf("CALL dowser.create_rule('%s', 'orders', 'tier', %s)", name, options)
	}
	rules := 0
	chooses := func(options string, days ...string) {
		t.Helper()
		rules++
		r.Exec(create(fmt.Sprint("r", rules), "class => 'cold', "+options))
		for i := range days {
			days[i] = "day=2020-01-0" + days[i] + " move 2"
		}
		r.does(fmt.Sprintf("CALL dowser.run_rule('r%d', dry_run => true)", rules), days...)
	}
	chooses("partition_age => '1 year'", "1", "2", "3")
	chooses("filter => 'day < current_date AND extract(day FROM day) <> 2'", "1", "3")
	chooses("file_age => '1 hour'")
	chooses("idle_for => '1 hour'")
	chooses("max_reads => 5")
	time.Sleep(4 * time.Second)
	r.Exec(create("ia", "class => 'infrequent', partition_age => '1 day'"), "CALL dowser.run_rule('ia')")
	r.same("SELECT max(note) FROM orders WHERE day = '2020-01-02'")
	chooses("partition_age => '1 day', idle_for => '3 seconds'", "1", "3")
	chooses("partition_age => '1 day', max_reads => 0, reads_within => '3 seconds'", "1", "3")
	chooses("partition_age => '1 day', file_age => '3 seconds'", "1", "2", "3")

	for options, phrase := range map[string]string{
		"class => 'standard', filter => 'true'": `argument "class"`, "class => 'cold'": "needs a condition", "class => 'cold', file_age => '30'": `argument "file_age"`,
		"class => 'cold', max_reads => 1, reads_within => '1 year'": `argument "reads_within"`,
	} {
		r.fails(create("bad", options), "22023", phrase)
	}
	r.fails(create("bad", "class => 'cold', filter => 'id = 1'"), "42703", "in the filter")
	r.fails(create("bad", "class => 'cold', filter => 'true LIMIT 1'"), "42601", "in the filter")
	r.fails(create("bad", "class => 'cold', filter => 'EXISTS (SELECT FROM orders)'"), "0A000", "in the filter")
	r.fails("CALL dowser.restore_partition('orders', 'day=1999-01-01')", "42704", "has no partition")
	r.fails("CALL dowser.restore_partition('orders')", "22023", "name the partition")

	_, err := f.bucket.Client.PutBucketVersioning(t.Context(), &s3.PutBucketVersioningInput{
		Bucket: new(s3test.BucketName), VersioningConfiguration: &s3types.VersioningConfiguration{Status: s3types.BucketVersioningStatusEnabled},
	})
	r.Check(err)
	if told := r.notices(create("told", "class => 'cold', idle_for => '1 day'")); !strings.Contains(told, "only for reads through Dowser") || !strings.Contains(told, "the bucket keeps versions") || strings.Contains(told, "cannot tell") {
		t.Errorf("the notices are %q", told)
	}

	local := remote{Lake: f.local, fixture: f}
	local.Exec(archiveFirst)
	local.does("CALL dowser.run_rule('old')", firstDay+" report 2")
}

func TestArchivedPartitionsAreNamedWithinGrants(t *testing.T) {
	f, classes := newTieredFixture(t)
	site := harness.NewPrefix(t, f.bucket)
	admin := remote{Lake: harness.NewLakeAt(t, site, server.Config{Settle: time.Hour, Password: harness.Password}), fixture: f}
	admin.Write("orders/"+firstDay+"/a.parquet", orders(0, 10))
	admin.Write("orders/day=2020-01-02/a.parquet", orders(10, 20))
	admin.AddUsers("whole", "partial", "viewer")
	admin.Exec("CREATE VIEW notes AS SELECT note FROM orders", "GRANT SELECT ON orders TO whole", "GRANT SELECT (note) ON orders TO partial",
		"GRANT SELECT ON notes TO viewer", archiveFirst, "CALL dowser.run_rule('old')")
	as := func(role string) remote { return remote{Lake: admin.As(role), fixture: f} }
	as("whole").fails(as("whole").refused("SELECT note FROM orders", firstDay), "42501", "")
	for role, sql := range map[string]string{"partial": "SELECT note FROM orders", "viewer": "SELECT * FROM notes"} {
		if call := as(role).refused(sql, "the statement needs data that is archived"); call != "" {
			t.Errorf("%s is told %s", role, call)
		}
	}
	admin.refused("SELECT note FROM orders", `"orders" is archived`)
	if got := classes.Of(""); len(got) != 2 {
		t.Errorf("the bucket has the classes %s", got)
	}
}
