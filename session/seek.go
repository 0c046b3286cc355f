package session

import (
	"context"
	"slices"

	"github.com/dowser/dowser/exec/duckdb"
	"github.com/dowser/dowser/exec/emit"
	"github.com/dowser/dowser/exec/lookup"
	"github.com/dowser/dowser/planner"
	"github.com/dowser/dowser/planner/explain"
	"github.com/dowser/dowser/planner/plan"
	"github.com/dowser/dowser/types"
)

// seeking is the searches of indexes that one plan makes before the engine runs it.
type seeking struct {
	*queryRun
	// keys has the keys of each driver's column that was read, or nil if they could not be had.
	keys map[*plan.Column][]types.Value
}

// seek settles each plan.Seek of the plan, drivers first, and prints the plan that results.
// What is found stays in memory until ctx ends.
func (r *queryRun) seek(ctx context.Context) (err error) {
	if len(r.decision.Seeks) == 0 {
		return nil
	}
	s := seeking{r, map[*plan.Column][]types.Value{}}
	r.sought = map[*plan.Scan]*explain.Sought{}
	for _, c := range r.decision.Seeks {
		r.sought[c.Scan] = &explain.Sought{}
		found := s.find(ctx, c, r.sought[c.Scan])
		if err := ctx.Err(); err != nil {
			return err
		}
		r.sought[c.Scan].Abandoned = found == nil
		r.decision.Settle(c, found)
		// Nothing has checked the other way's index yet, and a later probe may read it.
		if read := c.Otherwise.Access.Index; found == nil && read != nil {
			if err := r.session.services.Indexes.Check(ctx, read.Index, read.Files); err != nil {
				return err
			}
		}
	}
	r.sql, err = emit.Plan(r.decision.Plan)
	return err
}

// find returns nil if the choice's other way must be taken.
func (s seeking) find(ctx context.Context, c *planner.Choice, tally *explain.Sought) *plan.Found {
	read, seek := c.Chosen.Access.Index, c.Chosen.Access.Seek
	req := lookup.Request{Read: read, Seek: seek, MaxRows: s.decision.MaxRows(c)}
	if seek.Probe != nil {
		if req.Keys = s.probe(ctx, seek.Probe); req.Keys == nil {
			return nil
		}
		tally.Keys = len(req.Keys)
	}
	var columns []types.Type
	if lineage := len(seek.Bounds); seek.Fetch {
		req.Places = []int{lineage, lineage + 1}
	} else {
		for i, col := range c.Scan.Cols {
			req.Places = append(req.Places, plan.IndexPlace(read.Index, c.Scan.Table.Columns[c.Scan.Ordinals[i]]))
			columns = append(columns, col.Type)
		}
	}
	batches, ok, damage := s.session.services.Lookup.Fetch(ctx, req)
	if damage != nil && ctx.Err() == nil {
		s.warn(types.AsError(damage))
		s.session.services.Jobs.Suspect(read.Index.ID)
	}
	if !ok {
		return nil
	}
	for _, batch := range batches {
		tally.Rows += batch.Len()
	}
	if !seek.Fetch {
		return &plan.Found{Table: duckdb.Lend(ctx, columns, batches)}
	}
	if stretches, ok := s.decision.Stretches(c, bySource(batches)); ok {
		return &plan.Found{Stretches: stretches}
	}
	return nil
}

// bySource sorts lineages into the rows of each source.
func bySource(lineages []types.Batch) map[int32][]int64 {
	rows := map[int32][]int64{}
	for _, batch := range lineages {
		for i := range batch.Len() {
			source := int32(batch.Value(i, 0).Int())
			rows[source] = append(rows[source], batch.Value(i, 1).Int())
		}
	}
	for _, numbers := range rows {
		slices.Sort(numbers)
	}
	return rows
}

// probe returns a probe's keys, or nil if they are too many or it fails. A failure is left for the query
// itself to meet, or not: its conditions may never see the row that this one divided by zero on.
//
// It reads the very files that the query will, so checkFiles covers both.
func (s seeking) probe(ctx context.Context, probe *plan.Probe) []types.Value {
	keys, known := s.keys[probe.Key]
	if known {
		return keys
	}
	s.keys[probe.Key] = nil
	sql, err := emit.Probe(s.decision.Plan, probe, planner.MaxProbeKeys+1)
	if err != nil {
		return nil
	}
	rows, err := s.session.services.Engine.Query(ctx, duckdb.Query{SQL: sql, Types: []types.Type{probe.Key.Type}})
	if err != nil {
		return nil
	}
	defer rows.Close()
	keys = []types.Value{}
	for text := 0; len(keys) <= planner.MaxProbeKeys && text <= maxProbeText; {
		batch, err := rows.Next()
		if err != nil {
			break
		}
		if batch == nil {
			s.keys[probe.Key] = keys
			break
		}
		for i := range batch.Len() {
			key := batch.Value(i, 0).Clone()
			keys, text = append(keys, key), text+len(key.Str())
		}
	}
	return s.keys[probe.Key]
}

// maxProbeText bounds the bytes of a probe's keys.
const maxProbeText = 16 << 20
