//go:build integration

package writers

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestDeltaHistory(t *testing.T) {
	for name, onS3 := range map[string]bool{"flat on disk": false, "partitioned on S3": true} {
		t.Run(name, func(t *testing.T) {
			d := newDeltaTable(t, onS3)
			d.start(arguments{"partitioned": onS3})
			d.change("append", arguments{"first": 400, "count": 100}, true)
			d.change("update", arguments{"where": "id < 100 AND k = 7", "to": arguments{"v": "'updated'", "k": "8", "price": "price * 1.125"}}, true)
			d.change("delete", arguments{"where": "id >= 200 AND id < 300 AND k >= 7 AND k < 10"}, true)
			d.write("checkpoint", nil)
			d.change("merge", arguments{"first": 450, "count": 100}, true)
			d.compareJoin(1)
			d.change("compact", nil, false)
			d.change("append", arguments{"first": 600, "count": 50, "extra": true}, true)
			d.write("compact_log", arguments{"first": 5, "last": 7})
			d.change("restore", arguments{"version": 2}, false)
			d.compareJoin(5)
			d.change("z_order", nil, false)
			d.change("overwrite", arguments{"first": 0, "count": 100, "key": "int64"}, false)
			d.write("checkpoint", nil) // Without it, deltalake takes the old schema from the log compaction file.
			d.change("append", arguments{"first": 100, "count": 100, "key": "int64"}, true)
			d.comparePast()

			if !onS3 {
				commit, err := os.Stat(filepath.Join(d.dir, "_delta_log", fmt.Sprintf("%020d.json", 4)))
				d.lake.Check(err)
				d.compare(fmt.Sprintf("t TIMESTAMP AS OF '%s'", commit.ModTime().UTC().Format(time.RFC3339Nano)), 4, true)
			}

			d.change("vacuum", nil, true)
			if !onS3 { // There the cache still has the files.
				d.expectError("SELECT * FROM t VERSION AS OF 1", "58P01")
			}
			d.change("clean_log", nil, true)
			d.expectError("SELECT * FROM t VERSION AS OF 1", "72000")
			d.change("append", arguments{"first": 200, "count": 10, "key": "int64"}, true)
		})
	}
}

func TestDeltaRestorePastTheIndex(t *testing.T) {
	d := newDeltaTable(t, false)
	d.start(arguments{})
	d.change("restore", arguments{"version": 0}, true)
	d.change("restore", arguments{"version": 1}, true)
	d.comparePast()
}

func TestDeltaDeletionVectors(t *testing.T) {
	onDiskAndS3(t, func(d *deltaTable) {
		d.write("create", arguments{"first": 0, "count": 400, "partitioned": true, "settings": arguments{"delta.enableDeletionVectors": "true"}})
		d.write("hide", arguments{"ids": []int{7, 8, 27, 399}})
		d.lake.Exec("CREATE INDEX by_k ON t (k) INCLUDE (id, v, price)")
		d.compare("t", 1, true)
		d.compare("t VERSION AS OF 0", 0, false)

		d.write("hide", arguments{"ids": []int{47, 48, 19}, "inline": true})
		if plan := d.lake.Plan("SELECT v FROM t WHERE k = 7"); !strings.Contains(plan, "using by_k") || strings.Contains(plan, "appended") {
			d.t.Errorf("a deleted row costs the index a file:\n%s", plan)
		}
		d.change("checkpoint", nil, true)
		d.change("hide", arguments{"ids": []int{67, 68}}, true)
		d.change("restore", arguments{"version": 1}, true)
		d.change("update", arguments{"where": "id = 87", "to": arguments{"v": "'updated'"}}, true)
		d.change("restore", arguments{"version": 0}, false)
		d.compareJoin(3)
		d.comparePast()
	})
}

func TestDeltaRenames(t *testing.T) {
	onDiskAndS3(t, func(d *deltaTable) {
		d.start(arguments{})
		d.change("remap", arguments{"rename": arguments{"k": "code"}}, true)
		d.change("remap", arguments{"rename": arguments{"id": "v", "v": "id"}}, true)
		d.comparePast()

		// The index holds the values of a dropped column, which must not pass for those of the new one.
		d.write("remap", arguments{"renew": "id"})
		d.compare("t", d.version(), false)
	})
}

func TestDeltaTableMadeAnew(t *testing.T) {
	d := newDeltaTable(t, false)
	d.start(arguments{})
	d.compare("t VERSION AS OF 0", 0, false)
	clear(d.truths)
	d.write("create", arguments{"first": 1000, "count": 100})
	d.change("append", arguments{"first": 2000, "count": 100}, false)
	d.compare("t VERSION AS OF 0", 0, false)
}

// TestDeltaStatistics has no oracle, since deltalake itself trusts these statistics.
func TestDeltaStatistics(t *testing.T) {
	onDiskAndS3(t, func(d *deltaTable) {
		d.write("create_awkward", nil)
		for range 2 {
			for condition, id := range map[string]string{
				"f > 2":                                   "2",
				"whole > 99999999999999999999":            "2",
				"whole < -99999999999999999999":           "1",
				"fine = 12345678901234567890.123456789":   "2",
				"near = 123456789012345677":               "1",
				"near = 123456789012345687":               "2",
				"s = '" + strings.Repeat("b", 100) + "z'": "2",
				`"at" = '2020-01-01 00:00:00.123457+00'`:  "2",
				"wall = '1960-01-01 00:00:00.123456'":     "1",
				"value IS NULL":                           "1",
			} {
				d.expect("SELECT id FROM t WHERE "+condition, []string{id}, false)
			}
			d.write("clean_log", nil)
		}
	})
}

// TestDeltaUpdatesInWiderTypes has deltalake store a bigint, a double and a longer decimal in narrower columns.
func TestDeltaUpdatesInWiderTypes(t *testing.T) {
	onDiskAndS3(t, func(d *deltaTable) {
		d.write("create_narrow", nil)
		d.lake.Exec("CREATE INDEX by_k ON t (k) INCLUDE (f, price)")
		d.write("update", arguments{"where": "k > 0", "to": arguments{"k": "k + 1", "f": "0.7", "price": "price * 1.004"}})
		want := d.query(map[string]int{"t": 1}, "SELECT k, price FROM t")[0]
		for _, indexed := range []bool{false, true} {
			d.expect("SELECT k, price FROM t WHERE k > 0 AND f = real '0.7'", want, indexed)
			d.expect("SELECT k, price FROM t WHERE price = 1.00", want[:1], false)
			d.expect("SELECT k, price FROM t WHERE price >= 2.01", want[1:], false)
			d.lake.Exec("CALL dowser.refresh_index('by_k')")
		}
	})
}

// TestDeltaWhileWriting requires each answer to be that of a version that was the present one during the query.
func TestDeltaWhileWriting(t *testing.T) {
	d := newDeltaTable(t, false)
	d.start(arguments{"partitioned": true})
	type sighting struct {
		query, earliest, latest int
		rows                    []string
	}
	var sightings []sighting
	queries, indexed := d.truth(1).queries("t"), 0
	committed := func() int {
		commits, err := filepath.Glob(filepath.Join(d.dir, "_delta_log", "0*[0-9].json"))
		d.lake.Check(err)
		return len(commits) - 1
	}
	d.do("churn", arguments{"rounds": 3})
	for round := 0; ask[bool](d.script, "churning", nil); round++ {
		for i, sql := range queries {
			earliest, rows := committed(), d.rows(sql)
			sightings = append(sightings, sighting{i, earliest, committed(), rows})
		}
		if round%2 == 1 {
			d.lake.Exec("CALL dowser.refresh_index('by_k')")
		}
		if strings.Contains(d.lake.Plan(queries[0]), "using by_k") {
			indexed++
		}
	}
	seen := map[int]bool{}
	for _, s := range sightings {
		version := s.earliest
		for version <= s.latest && !slices.Equal(s.rows, d.truth(version).answers[s.query]) {
			version++
		}
		if seen[version] = true; version > s.latest {
			t.Fatalf("%s\ngave %q, which is not the answer of versions %d to %d", queries[s.query], s.rows, s.earliest, s.latest)
		}
	}
	t.Logf("%d answers from %d versions; the index was planned %d times", len(sightings), len(seen), indexed)
	if len(seen) < 2 || indexed == 0 {
		t.Error("the writer and the indexed queries did not overlap")
	}
	d.change("checkpoint", nil, false)
}
