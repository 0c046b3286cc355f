package tier

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/upkeep/action"
)

// batchFiles is how many files are worked on between two checks that the job may go on.
const batchFiles = 256

// partition has at least one file. A table without partitions is one with no name.
type partition struct {
	name  string
	files []lake.StoredFile
}

// partitionsOf returns a table's, sorted by name.
func partitionsOf(ctx context.Context, table *lake.Snapshot) (partitions []partition, _ error) {
	stored, err := table.Stored(ctx)
	byName := map[string][]lake.StoredFile{}
	for _, f := range stored {
		name := catalog.PartitionOf(table, f.File)
		byName[name] = append(byName[name], f)
	}
	for _, name := range slices.Sorted(maps.Keys(byName)) {
		partitions = append(partitions, partition{name, byName[name]})
	}
	return partitions, err
}

func (p partition) latest(timeOf func(lake.StoredFile) time.Time) (latest time.Time) {
	for _, f := range p.files {
		if t := timeOf(f); t.After(latest) {
			latest = t
		}
	}
	return latest
}

func split(files []lake.StoredFile, test func(lake.StoredFile) bool) (passing, others []lake.StoredFile) {
	for _, f := range files {
		if test(f) {
			passing = append(passing, f)
		} else {
			others = append(others, f)
		}
	}
	return passing, others
}

func (p partition) step(what string, files []lake.StoredFile, detail string) action.Step {
	step := action.Step{Partition: p.name, What: what, Files: int64(len(files)), Detail: detail}
	for _, f := range files {
		step.Bytes += f.Size
	}
	return step
}

func (p partition) remark(what string, files []lake.StoredFile, detail string) action.Step {
	step := p.step(what, files, detail)
	step.Remark = true
	return step
}

// inBatches changes some files for as long as the job has its turn. In a dry run it does nothing.
func inBatches(ctx context.Context, req action.Request, files []lake.StoredFile, change func([]lake.StoredFile) error) error {
	if req.DryRun {
		return nil
	}
	for batch := range slices.Chunk(files, batchFiles) {
		if err := req.Held(ctx); err != nil {
			return err
		}
		if err := change(batch); err != nil {
			return err
		}
	}
	return nil
}

// move puts some of the partition's files into a class.
func (p partition) move(ctx context.Context, req action.Request, files []lake.StoredFile, to lake.Class) (steps []action.Step, _ error) {
	var moved []lake.StoredFile
	if req.DryRun {
		moved = files
	}
	err := inBatches(ctx, req, files, func(batch []lake.StoredFile) error {
		done, err := req.Table.Move(ctx, batch, to)
		moved = append(moved, done...)
		return err
	})
	if moved != nil {
		steps = append(steps, p.step("move", moved, "to "+to.String()))
	}
	if err == nil && len(moved) < len(files) {
		done := map[*lake.File]bool{}
		for _, f := range moved {
			done[f.File] = true
		}
		_, left := split(files, func(f lake.StoredFile) bool { return done[f.File] })
		steps = append(steps, p.remark("leave", left, "written or removed meanwhile"))
	}
	return steps, err
}

// settle records the moves that a killed job made.
func settle(ctx context.Context, req action.Request, partitions []partition) error {
	if req.DryRun {
		return nil
	}
	var files []lake.StoredFile
	for _, p := range partitions {
		files = append(files, p.files...)
	}
	return req.Table.Settle(ctx, files)
}
