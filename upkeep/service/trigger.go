package service

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/upkeep/period"
)

const (
	// keptPeriods is how many of a table's latest time partitions are watched for late data.
	keptPeriods = 2000
	// stillOpen stands for the rows of the newest period, which has not been dealt with.
	stillOpen = -1
)

// verdict is what a trigger makes of a table.
type verdict struct {
	// reason is empty unless the rule is due. Then awaited says what it waits for.
	reason, awaited string
	// partitions, unless nil, are all that is due.
	partitions []string
	// next is the baseline once the rule has run.
	next catalog.Baseline
}

// weigh compares a table with the baseline of one of its rules.
func weigh(rule *catalog.Rule, table *lake.Snapshot, since catalog.Baseline, now time.Time) (verdict, error) {
	v := verdict{next: catalog.Baseline{At: now, Mark: table.Tally.Mark, Witnesses: witnessesOf(table)}}
	switch trigger := rule.Trigger; {
	case trigger.Commits > 0:
		commits := max(table.Tally.Since(since.Mark)-since.Own, 0)
		switch {
		case table.Tally.Mark < since.Mark:
			v.reason = "the table has gone back to an earlier version"
		case commits >= trigger.Commits:
			v.reason = fmt.Sprintf("commits since the last run: %d", commits)
		default:
			v.awaited = fmt.Sprintf("commits: %d of %d", commits, trigger.Commits)
		}
	case trigger.Interval > 0 && !now.Before(since.At.Add(trigger.Interval)):
		v.reason = "its interval has passed"
	case trigger.NewPartition:
		err := v.weighPeriods(rowsByPartition(table), rule.Options[period.KeyOption], since)
		return v, err
	}
	return v, nil
}

func rowsByPartition(table *lake.Snapshot) map[string]int64 {
	rows := map[string]int64{}
	for _, f := range table.Files {
		rows[catalog.PartitionOf(table, f)] += f.Live()
	}
	return rows
}

// weighPeriods is due when a period appears. It then takes each period but the newest whose rows are not as many as
// when it was last dealt with: the previous one, and any that late data has reached. A compaction leaves the count alone.
func (v *verdict) weighPeriods(partitions map[string]int64, key string, since catalog.Baseline) error {
	names := slices.Sorted(maps.Keys(partitions))
	periods, err := period.Of(names, key)
	if err != nil {
		return err
	}
	rows := map[int64]int64{}
	for name, p := range periods {
		if start := p.Start.Unix(); since.Floor == nil || start >= *since.Floor {
			rows[start] += partitions[name]
		}
	}
	v.awaited, v.next.Floor, v.next.Periods = "a new time partition", since.Floor, maps.Clone(rows)
	starts := slices.Sorted(maps.Keys(rows))
	if len(starts) == 0 {
		return nil
	}
	newest := starts[len(starts)-1]
	v.next.Periods[newest] = stillOpen
	for i := 0; i < len(starts)-keptPeriods; i++ {
		delete(v.next.Periods, starts[i])
		v.next.Floor = &starts[i+1]
	}
	var appeared string
	for _, name := range names {
		p, dated := periods[name]
		start := p.Start.Unix()
		count, watched := rows[start]
		if !dated || !watched {
			continue
		}
		before, known := since.Periods[start]
		if !known && (appeared == "" || p.Start.After(periods[appeared].Start)) {
			appeared = name
		}
		if start != newest && (!known || before != count) {
			v.partitions = append(v.partitions, name)
		}
	}
	if appeared != "" && v.partitions != nil {
		v.reason, v.awaited = "new partition "+appeared, ""
	}
	return nil
}
