package main

import (
	"context"
	"fmt"
	"path/filepath"
	"time"

	"github.com/dowser/dowser/exec/emit"
)

// measureRefresh returns the median times of a full build, and of an
// incremental refresh after the table has gained a hundredth of its rows.
func measureRefresh(ctx context.Context, source string) (full, incremental float64, err error) {
	var fulls, incrementals [runs]float64
	err = onStage(ctx, source, func(s stage) error {
		if _, err := s.dowser.Ask(ctx, "SET dowser.indexes = force"); err != nil {
			return err
		}
		build := "CREATE INDEX ix " + partIndex + manual
		for run := range runs {
			if fulls[run], err = s.time(ctx, build); err != nil {
				return err
			}
			build = "REINDEX INDEX ix"
			if err := s.bare.Exec(ctx, fmt.Sprintf("COPY (FROM lineitem LIMIT (SELECT count(*) // 100 FROM lineitem)) TO %s",
				emit.String(filepath.Join(s.lake, "lineitem", fmt.Sprintf("new-%d.parquet", run))))); err != nil {
				return err
			}
			if incrementals[run], err = s.time(ctx, "CALL dowser.refresh_index('ix', mode => 'incremental')"); err != nil {
				return err
			}
			if err := s.checkRefreshed(ctx); err != nil {
				return err
			}
		}
		return nil
	})
	return median(fulls[:]), median(incrementals[:]), err
}

func (s stage) time(ctx context.Context, sql string) (seconds float64, err error) {
	start := time.Now()
	_, err = s.dowser.Ask(ctx, sql)
	return time.Since(start).Seconds(), err
}

// checkRefreshed fails unless the index has seen every file, and gives DuckDB's totals.
func (s stage) checkRefreshed(ctx context.Context) error {
	stale, err := s.dowser.Ask(ctx, "SELECT name FROM dowser.indexes WHERE appended_files > 0")
	if err != nil {
		return err
	}
	if len(stale.Rows) > 0 {
		return fmt.Errorf("index %s is still stale", stale.Rows[0][0])
	}
	const totals = "SELECT count(*), max(l_orderkey), sum(l_quantity) FROM lineitem WHERE l_partkey > 0"
	want, err := s.bare.Ask(ctx, totals)
	if err != nil {
		return err
	}
	got, err := s.dowser.Ask(ctx, totals)
	if err != nil {
		return err
	}
	return got.Differs(want)
}
