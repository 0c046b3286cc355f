package lifecycle

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/server"
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/service"
)

func TestCommitsTriggerOnceAmongServers(t *testing.T) {
	r := newRuled(t, eager)
	r.want("CALL dowser.create_rule('r', 'd', 'probe', every_commits => 3)")
	r.commit(2, 1)
	r.ran()
	r.Check(r.Server.Close())
	r.client = r.beside()
	r.want("SELECT waits_for FROM dowser.rules", "commits: 2 of 3")
	other := r.beside()
	for round := 1; round <= 3; round++ {
		r.commit(1, 1)
		r.ran(make([]string, round)...)
		r.commit(2, 1)
	}
	other.await("SELECT count(*), min(reason) FROM dowser.jobs", "3|commits since the last run: 3")
	other.want("SELECT DISTINCT door, changed_by FROM dowser.history WHERE kind = 'job'", "rule|dowser")

	r.want("CALL dowser.pause_rule('r')")
	r.commit(1, 1)
	r.ran("", "", "")
	other.want("CALL dowser.resume_rule('r')")
	r.ran("", "", "", "")
}

func TestOwnCommitsAreNotCounted(t *testing.T) {
	r := newRuled(t, eager)
	r.want("CALL dowser.create_rule('merge', 'd', 'compact', every_commits => 4); CALL dowser.create_rule('r', 'd', 'probe', every_commits => 5)")
	r.commit(4, 10)
	r.await("SELECT after->>'commits', after->>'files' FROM dowser.history WHERE kind = 'job'", "1|5")
	r.want("SELECT waits_for FROM dowser.rules", "commits: 0 of 4", "commits: 4 of 5")
	r.ran()
}

func TestNewPartitionTriggers(t *testing.T) {
	r := newRuled(t, eager)
	add := func(path string) { r.put("e/"+path+".parquet", "SELECT 1 AS k") }
	add("year=2025/month=9/day=29/region=eu/a")
	add("year=2025/month=9/day=30/region=eu/a")
	r.want("CALL dowser.create_rule('r', 'e', 'probe', on_new_partition => true)")
	add("year=2025/month=9/day=30/region=us/a")
	r.ran()
	add("year=2025/month=10/day=1/region=eu/a")
	previous := "year=2025/month=9/day=30/region=eu year=2025/month=9/day=30/region=us"
	r.ran(previous)
	add("year=2025/month=9/day=29/region=eu/late")
	r.ran(previous)
	add("year=2025/month=10/day=2/region=eu/a")
	r.ran(previous, "year=2025/month=10/day=1/region=eu year=2025/month=9/day=29/region=eu")

	r.put("a/dt=01-02-2026/a.parquet", "SELECT 1 AS k")
	r.fails("CALL dowser.create_rule('s', 'a', 'probe', on_new_partition => true)", "22007", "ambiguous")
	r.put("b/sent=2026-01-31/paid=2026-02-03/a.parquet", "SELECT 1 AS k")
	r.fails("CALL dowser.create_rule('s', 'b', 'probe', on_new_partition => true)", "42702", "both hold dates")
	r.want("CALL dowser.create_rule('s', 'b', 'probe', on_new_partition => true, time_key => 'paid')")
}

func TestIntervalsAndFailures(t *testing.T) {
	r := newRuled(t, eager)
	r.broken.Store(true)
	r.want("CALL dowser.create_rule('daily', 'd', 'probe', every => '1 day'); CALL dowser.create_rule('r', 'd', 'probe', every => '0.01 seconds')")
	r.await("SELECT last_state, last_error, failures >= 3 FROM dowser.rules WHERE name = 'r'", "failed|the disk is on fire|t")
	r.want(`SELECT bool_and(gap >= interval '0.02 seconds' * 2 ^ (n - 1)) FROM
		(SELECT started - lag(ended) OVER (ORDER BY id) AS gap, row_number() OVER (ORDER BY id) AS n FROM dowser.jobs) j`, "t")
	r.want("SELECT count(*) FROM dowser.history WHERE kind = 'job'", "0")
	r.broken.Store(false)
	r.await("SELECT last_state, last_error, failures FROM dowser.rules WHERE name = 'r'", "done||0")
	r.want("SELECT last_run, next_run - created BETWEEN '23 hours' AND '25 hours' FROM dowser.rules WHERE name = 'daily'", "|t")
}

func TestUnfinishedWorkGoesOnAfterARestart(t *testing.T) {
	r := newRuled(t, eager)
	r.unfinished.Store(true)
	_, err := r.Server.Editor(catalog.Actor{Role: "test", Trusted: true}).RunOnce(t.Context(), catalog.Name{Schema: "public", Name: "d"}, service.Order{Action: errand})
	r.Check(err)
	r.Check(r.Server.Close())
	r.client = r.beside()
	r.want("SELECT action, state FROM dowser.rules", "errand|active")
	r.fails("CALL dowser.create_rule('s', 'd', 'errand')", "22023", "errand")
	r.unfinished.Store(false)
	r.await("SELECT count(*) FROM dowser.rules", "0")
}

func TestIndexesFollowACompaction(t *testing.T) {
	// The table never settles within the test, and the files merged are a tiny share of it.
	r := newRuled(t, server.Config{Settle: time.Hour})
	r.commit(1, 100_000)
	r.commit(2, 10)
	r.want("CREATE INDEX ix ON d (k) INCLUDE (v); CALL dowser.create_rule('merge', 'd', 'compact', target_size => '64kB')")
	const query = "SELECT v FROM d WHERE k = 7 ORDER BY v"
	rows := []string{"0", "1", "2", "3"}
	r.Expect(query, rows, "using ix")
	if steps := r.ask("CALL dowser.run_rule('merge')"); !slices.ContainsFunc(steps, func(step string) bool { return strings.Contains(step, "|3|") }) {
		t.Fatalf("steps %q do not merge three files", steps)
	}
	r.Expect(query, rows, "using ix")
	r.await("SELECT appended_files, deleted_files, state FROM dowser.indexes", "0|0|ACTIVE")
	r.await("SELECT action, state FROM dowser.jobs", "create|done", "compact|done", "refresh|done")
	if r.Expect(query, rows, "using ix"); strings.Contains(r.Plan(query), "Hybrid") {
		t.Errorf("the plan still reads the table:\n%s", r.Plan(query))
	}
}

func TestTriggersGiveWayToHeavyQueries(t *testing.T) {
	r := newRuled(t, byHand)
	e := r.Server.Editor(catalog.Actor{})
	patrol := service.New(service.Config{
		Tools:  action.Tools{Database: e.Database, Lake: e.Lake, Catalog: e.Catalog},
		Settle: eager.Settle, Lease: time.Minute, Busy: func() bool { return true }, Rewritten: func(lake.TableName) {},
	})
	patrol.Patrol()
	defer patrol.Close()
	r.want("CALL dowser.create_rule('r', 'd', 'probe', every_commits => 1)")
	r.commit(1, 1)
	r.ran("")
	// Queries that never end hold a rule back for 30 settling periods.
	r.want(`SELECT j.started - r.created >= interval '0.6 seconds' FROM dowser.jobs j, dowser.rules r`, "t")
}
