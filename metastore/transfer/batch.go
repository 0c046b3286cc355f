package transfer

import (
	"context"
	"fmt"

	hive "github.com/beltran/gohive/hive_metastore"

	"github.com/dowser/dowser/catalog"
)

const (
	// A batch has at most maxBatch partitions, and fewer of a wide table, since each one repeats the columns.
	maxBatch, minBatch = 500, 10
	columnsInBatch     = 50_000
)

// inBatches passes the names of a table's partitions to work, some at a time.
func inBatches(ctx context.Context, from Source, t *hive.Table, work func(names []string) error) error {
	if len(t.PartitionKeys) == 0 {
		return nil
	}
	size := min(max(columnsInBatch/(1+len(columnNames(t))), minBatch), maxBatch)
	var names []string
	for name, err := range from.PartitionNames(ctx, t.DbName, t.TableName) {
		if err != nil {
			return err
		}
		if names = append(names, name); len(names) == size {
			if err := work(names); err != nil {
				return err
			}
			names = nil
		}
	}
	if len(names) == 0 {
		return nil
	}
	return work(names)
}

// isolate does work on all names. If that is refused it tries each half, so that only the names at fault reach refused.
func isolate(names []string, work func([]string) error, refused func(name string, err error) error) error {
	if len(names) == 0 {
		return nil
	}
	err := work(names)
	if _, ok := refusal(err); !ok {
		return err
	}
	if len(names) == 1 {
		return refused(names[0], err)
	}
	if err := isolate(names[:len(names)/2], work, refused); err != nil {
		return err
	}
	return isolate(names[len(names)/2:], work, refused)
}

// partitionsByName reads partitions. Those that do not exist are left out.
func partitionsByName(ctx context.Context, from Source, table object, names []string) (map[string]*hive.Partition, error) {
	partitions, err := from.GetPartitionsByNames(ctx, table.database, table.name, names)
	if err != nil {
		return nil, err
	}
	// The answer has no names, and an order of its own.
	byValues := make(map[string]*hive.Partition, len(partitions))
	for _, p := range partitions {
		byValues[fmt.Sprintf("%q", p.Values)] = p
	}
	found := make(map[string]*hive.Partition, len(partitions))
	for _, name := range names {
		_, values := catalog.SplitPartitionName(name)
		if p := byValues[fmt.Sprintf("%q", values)]; p != nil {
			found[name] = p
		}
	}
	return found, nil
}

func columnNames(t *hive.Table) (names []string) {
	if t.Sd != nil {
		for _, c := range t.Sd.Cols {
			names = append(names, c.Name)
		}
	}
	return names
}

// statistics are those of some partitions by name, or of a table under "", and then by column.
type statistics map[string]map[string]*hive.ColumnStatisticsObj

// wholeTable stands for a table among the names of partitions.
var wholeTable = []string{""}

func readStatistics(ctx context.Context, from Source, t *hive.Table, names []string) (statistics, error) {
	columns, lists := columnNames(t), map[string][]*hive.ColumnStatisticsObj{}
	switch {
	case len(columns) == 0:
	case names[0] == "":
		result, err := from.GetTableStatisticsReq(ctx, &hive.TableStatsRequest{
			DbName: t.DbName, TblName: t.TableName, ColNames: columns, Engine: statisticsEngine, ID: -1,
		})
		if err != nil {
			return nil, err
		}
		lists[""] = result.TableStats
	default:
		result, err := from.GetPartitionsStatisticsReq(ctx, &hive.PartitionsStatsRequest{
			DbName: t.DbName, TblName: t.TableName, ColNames: columns, PartNames: names, Engine: statisticsEngine,
		})
		if err != nil {
			return nil, err
		}
		lists = result.PartStats
	}
	found := statistics{}
	for name, list := range lists {
		for _, s := range list {
			if found[name] == nil {
				found[name] = map[string]*hive.ColumnStatisticsObj{}
			}
			found[name][s.ColName] = s
		}
	}
	return found, nil
}
