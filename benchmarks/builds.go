package main

import (
	"fmt"
	"path/filepath"

	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/tpc"
)

const buildMemory = 2 << 30

// buildAndRefresh times full builds of the lookup's index, and then incremental refreshes of the last.
func buildAndRefresh(r *rig) ([]outcome, error) {
	if r.prepare {
		return nil, errPrepared // Nothing of it is kept.
	}
	l, err := r.copyLineitem(filepath.Join(r.scratch, "lake"))
	if err != nil {
		return nil, err
	}
	dowser, err := r.serve(l, filepath.Join(l.dir, "_indexes"), "--memory", "2GB")
	if err != nil {
		return nil, err
	}
	bare, err := r.duckDB(l, buildMemory)
	if err != nil {
		return nil, err
	}
	if err := r.ready(); err != nil {
		return nil, err
	}
	sorted := fmt.Sprintf("COPY (SELECT %s FROM lineitem ORDER BY l_partkey) TO %s", lookupColumns, emit.String(filepath.Join(r.scratch, "sorted.parquet")))
	builds, err := interleave(r.runs, func(run int) (float64, error) {
		if run == 0 {
			return r.change(dowser, bare, "CREATE INDEX "+partIndex)
		}
		return r.change(dowser, bare, "REINDEX INDEX by_part")
	}, func(int) (float64, error) {
		return timed(func() error { return bare.Exec(r.ctx, sorted) })
	})
	if err != nil {
		return nil, err
	}
	refreshes, err := interleave(r.runs, func(run int) (float64, error) {
		path := filepath.Join(l.dir, "lineitem", fmt.Sprintf("new-%d.parquet", run))
		if err := bare.Exec(r.ctx, "COPY (FROM lineitem LIMIT (SELECT count(*) // 100 FROM lineitem)) TO "+emit.String(path)); err != nil {
			return 0, err
		}
		return r.change(dowser, bare, "CALL dowser.refresh_index('by_part', mode => 'incremental')")
	})
	if err != nil {
		return nil, err
	}
	full := timing{Warm: median(builds[0])}
	return []outcome{{Dowser: full, Peer: timing{Warm: median(builds[1])}}, {Dowser: timing{Warm: median(refreshes[0])}, Peer: full}}, nil
}

// change times a command on the index. It fails unless the index has then seen every file, and gives DuckDB's totals.
func (r *rig) change(dowser *server, bare tpc.Bare, command string) (float64, error) {
	_, seconds, err := r.ask(dowser, command)
	if err != nil {
		return 0, err
	}
	if err := r.expect(dowser, "SELECT name FROM dowser.indexes WHERE appended_files > 0", tpc.Answer{}); err != nil {
		return 0, err
	}
	const totals = "SELECT count(*), max(l_orderkey), sum(l_quantity) FROM lineitem WHERE l_partkey > 0"
	want, err := bare.Ask(r.ctx, totals)
	if err != nil {
		return 0, err
	}
	if err := dowser.run(r.ctx, "SET dowser.indexes = force"); err != nil {
		return 0, err
	}
	return seconds, r.expect(dowser, totals, want)
}
