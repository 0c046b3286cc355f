package transfer

import (
	"context"
	"maps"
	"slices"

	hive "github.com/beltran/gohive/hive_metastore"
)

// tableCopy copies a table's partitions and statistics.
type tableCopy struct {
	*copier
	object
	table *hive.Table
	// present is false in a dry run if the target lacks the table.
	present bool
}

func (c *tableCopy) run(ctx context.Context) error {
	before := [...]map[kind]int{created: maps.Clone(c.counts[created]), updated: maps.Clone(c.counts[updated])}
	defer func() {
		for what, counts := range before {
			for _, k := range []kind{partitionKind, statisticsKind} {
				if n := c.counts[what][k] - counts[k]; n > 0 {
					c.line("%s: %s of %s", c.verb(outcome(what)), k.counted(n), c.path())
				}
			}
		}
	}()
	if err := c.check(c.object, withConsequence(c.statistics(ctx, wholeTable), "its statistics are not copied")); err != nil {
		return err
	}
	return inBatches(ctx, c.from, c.table, func(names []string) error { return c.batch(ctx, names) })
}

func (c *tableCopy) batch(ctx context.Context, names []string) error {
	failed := map[string]bool{}
	refused := func(name string, err error) error {
		failed[name] = true
		return c.check(c.withPartition(name), err)
	}
	// counted keeps a partition that was written before its batch was refused from being counted again.
	counted := map[string]bool{}
	if err := isolate(names, func(some []string) error { return c.partitions(ctx, some, counted) }, refused); err != nil {
		return err
	}
	names = slices.DeleteFunc(names, func(name string) bool { return failed[name] })
	return isolate(names, func(some []string) error {
		return withConsequence(c.statistics(ctx, some), "its statistics are not copied")
	}, refused)
}

func (c *tableCopy) partitions(ctx context.Context, names []string, counted map[string]bool) error {
	wanted, err := partitionsByName(ctx, c.from, c.object, names)
	if err != nil {
		return err
	}
	var present map[string]*hive.Partition
	if c.present {
		if present, err = partitionsByName(ctx, c.to, c.object, names); err != nil {
			return err
		}
	}
	var groups [outcomes]struct {
		names      []string
		partitions []*hive.Partition
	}
	for _, name := range names {
		if counted[name] {
			continue
		}
		what, err := c.fate(wanted[name], present[name])
		if err != nil {
			return err
		}
		p, group := wanted[name], &groups[what]
		p.CatName, p.Privileges, p.WriteId = nil, nil, hive.Partition_WriteId_DEFAULT
		group.names, group.partitions = append(group.names, name), append(group.partitions, p)
	}
	for what, group := range groups {
		if err := c.write(ctx, outcome(what), group.partitions); err != nil {
			return err
		}
		c.counts[what][partitionKind] += len(group.names)
		for _, name := range group.names {
			counted[name] = true
		}
	}
	return nil
}

func (c *tableCopy) fate(want, have *hive.Partition) (outcome, error) {
	switch {
	case want == nil:
		return 0, conflict("the source lists it, but has no partition with these values")
	case have == nil:
		return created, nil
	case len(partitionChanges(want, have)) == 0:
		return unchanged, nil
	}
	if why := changedLater(have.Parameters, want.Parameters); why != "" && !c.Replace {
		return 0, why + "; --replace overwrites it"
	}
	return updated, nil
}

func (c *tableCopy) write(ctx context.Context, what outcome, partitions []*hive.Partition) (err error) {
	switch {
	case c.DryRun || len(partitions) == 0:
	case what == created:
		_, err = c.to.AddPartitions(ctx, partitions)
	case what == updated:
		err = c.to.AlterPartitionsWithEnvironmentContext(ctx, c.object.database, c.name, partitions, asGiven)
	}
	return err
}

// statistics copies those of some partitions, or of the wholeTable.
func (c *tableCopy) statistics(ctx context.Context, names []string) error {
	wanted, err := readStatistics(ctx, c.from, c.table, names)
	if err != nil || len(wanted) == 0 {
		return err
	}
	var present statistics
	if c.present {
		if present, err = readStatistics(ctx, c.to, c.table, names); err != nil {
			return err
		}
	}
	var counts [outcomes]int
	var writes []*hive.ColumnStatistics
	for _, name := range names {
		write := &hive.ColumnStatistics{StatsDesc: &hive.ColumnStatisticsDesc{IsTblLevel: name == "", DbName: c.object.database, TableName: c.name}}
		for _, column := range slices.Sorted(maps.Keys(wanted[name])) {
			what, want := created, wanted[name][column]
			if have := present[name][column]; have != nil {
				if what = updated; len(statisticsFacts(want).changes(statisticsFacts(have))) == 0 {
					what = unchanged
				}
			}
			if counts[what]++; what != unchanged {
				write.StatsObj = append(write.StatsObj, want)
			}
		}
		if name != "" {
			write.StatsDesc.PartName = &name
		}
		if len(write.StatsObj) > 0 {
			write.Engine, writes = new(statisticsEngine), append(writes, write)
		}
	}
	if err := c.writeStatistics(ctx, writes); err != nil {
		return err
	}
	for what, n := range counts {
		c.counts[what][statisticsKind] += n
	}
	return nil
}

func (c *tableCopy) writeStatistics(ctx context.Context, writes []*hive.ColumnStatistics) (err error) {
	done := true
	switch {
	case c.DryRun || len(writes) == 0:
	case writes[0].StatsDesc.IsTblLevel:
		done, err = c.to.UpdateTableColumnStatistics(ctx, writes[0])
	default:
		done, err = c.to.SetAggrStatsFor(ctx, &hive.SetPartitionsStatsRequest{ColStats: writes, WriteId: -1, Engine: statisticsEngine})
	}
	if err == nil && !done {
		return conflict("the target did not store them")
	}
	return err
}
