package iceberg

import "testing"

func TestTallyCountsCommits(t *testing.T) {
	for version := 1; version <= 2; version++ {
		m := &metadata{FormatVersion: version}
		marks := []int64{0}
		for n := int64(1); n <= 4; n++ {
			m.Snapshots = append(m.Snapshots, snapshot{Sequence: n * int64(version-1), Time: 1000 * n * n})
			marks = append(marks, choice{meta: m, snapshot: &m.Snapshots[n-1]}.tally().Mark)
		}
		m.Snapshots = m.Snapshots[1:] // The first expires.
		present := choice{meta: m, snapshot: &m.Snapshots[2]}.tally()
		for n := 1; n <= 4; n++ {
			if got := present.Since(marks[n]); got != int64(4-n) {
				t.Errorf("format %d: %d commits since number %d of 4", version, got, n)
			}
		}
	}
}
