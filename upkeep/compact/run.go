package compact

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
)

const (
	usualTarget, leastTarget, greatestTarget = 128 << 20, 1 << 10, 4 << 30
	// A job commits what it has once that took commitEvery or replaces commitFiles, so that a conflict or a kill wastes little.
	commitEvery, commitFiles = time.Minute, 10_000
)

// Compact merges a table's small files.
var Compact = action.Action{
	Name: "compact", Options: []string{"target_size", "min_files"}, ByPartition: true,
	Check: func(ctx context.Context, t action.Target) error {
		if _, err := limitsOf(t.Options); err != nil {
			return err
		}
		editor, err := check(ctx, t)
		if err == nil {
			_, err = editor.Candidates(ctx)
		}
		return err
	},
	Run: compact,
}

func limitsOf(o action.Options) (l limits, err error) {
	if l.targetSize, err = o.Size("target_size", usualTarget); err != nil {
		return l, err
	}
	if l.targetSize < leastTarget || l.targetSize > greatestTarget {
		return l, o.Invalid("target_size", "a size from 1kB to 4GB")
	}
	if l.minFiles, err = o.Count("min_files", 2); err != nil || l.minFiles < 2 {
		return l, o.Invalid("min_files", "a whole number, 2 or more")
	}
	return l, nil
}

// compaction is one run of Compact.
type compaction struct {
	action.Request
	door   *lake.Door
	editor format.Editor
	steps  []action.Step
	// merged are the groups that await a commit, since begun. Each has one of rewrites.
	merged   []group
	rewrites []format.Rewrite
	begun    time.Time
	// setback fails the job, but only once the other groups are done. The service then tries again.
	setback error
}

func compact(ctx context.Context, req action.Request) ([]action.Step, error) {
	l, err := limitsOf(req.Options)
	if err != nil {
		return nil, err
	}
	c := &compaction{Request: req}
	if c.door, err = doorOf(req.Table); err != nil {
		return nil, err
	}
	if c.editor, err = open(ctx, c.door, req.Target); err != nil {
		return nil, err
	}
	pieces, err := c.pieces(ctx)
	if err != nil {
		return nil, err
	}
	req.Progress("reading footers")
	groups, faulty, err := l.plan(ctx, c.door, pieces)
	if err != nil {
		return nil, err
	}
	for _, p := range faulty {
		c.steps = append(c.steps, action.Step{
			Partition: p.partition, What: "skip", Files: 1, Bytes: p.Size, Detail: fmt.Sprintf("%s: %v", p.Path, p.fault), Remark: true,
		})
	}
	if req.DryRun {
		for _, g := range groups {
			c.steps = append(c.steps, g.step(nil))
		}
		return c.steps, nil
	}
	err = c.run(ctx, groups)
	return c.steps, errors.Join(err, c.discard(ctx))
}

// pieces returns the files that the request covers. One that lies elsewhere may be another table's too, and is left as it is.
func (c *compaction) pieces(ctx context.Context) ([]*piece, error) {
	candidates, err := c.editor.Candidates(ctx)
	if err != nil {
		return nil, err
	}
	stored, err := c.Table.Stored(ctx)
	if err != nil {
		return nil, err
	}
	known := make(map[string]*lake.File, len(stored))
	for _, f := range stored {
		if f.Storage.Class == lake.Standard && !f.Unread { // A merge would undo a file's tiering.
			known[f.Path] = f.File
		}
	}
	var pieces []*piece
	for _, candidate := range candidates {
		f := known[candidate.Path]
		if f == nil || !c.door.Holds(f.Path) {
			continue
		}
		if partition := catalog.PartitionOf(c.Table, f); c.Covers(partition) {
			pieces = append(pieces, &piece{Candidate: candidate, partition: partition, rows: f.Rows})
		}
	}
	return pieces, nil
}

// run merges and commits. A damaged file or a conflict is a setback.
func (c *compaction) run(ctx context.Context, groups []group) error {
	for i, g := range groups {
		if err := c.Pause(ctx); err != nil {
			return err
		}
		c.Progress(fmt.Sprintf("writing file %d of %d", i+1, len(groups)))
		if c.merged == nil {
			c.begun = time.Now()
		}
		var written *format.Written
		err := types.Guard(func() (err error) {
			written, err = merge(ctx, c.door, g)
			return err
		})
		if types.CodeOf(err) == types.DataCorrupted && ctx.Err() == nil {
			c.setback = cmp.Or(c.setback, err)
			continue
		} else if err != nil {
			return err
		}
		c.merged, c.rewrites = append(c.merged, g), append(c.rewrites, format.Rewrite{Inputs: g.files, Output: written})
		if files, _ := c.waiting(); files >= commitFiles || time.Since(c.begun) >= commitEvery {
			if err := c.commit(ctx); err != nil {
				return err
			}
		}
	}
	err := c.commit(ctx)
	return cmp.Or(err, c.setback)
}

func yielded(cause error) error {
	return types.Errorf(types.SerializationFailure, "the job %w", cause).WithHint("Run it again.")
}

// waiting sums up the files that the next commit replaces.
func (c *compaction) waiting() (files, bytes int64) {
	for _, g := range c.merged {
		files, bytes = files+int64(len(g.files)), bytes+g.bytes
	}
	return files, bytes
}

func (c *compaction) commit(ctx context.Context) error {
	if c.merged == nil {
		return nil
	}
	c.Progress("committing")
	if err := c.Held(ctx); err != nil {
		return err
	}
	if time.Since(c.begun) > ownGrace/2 {
		return types.Errorf(types.QueryCanceled, "the merged files have waited so long that they may be cleared as abandoned")
	}
	err := c.editor.Replace(ctx, c.rewrites)
	if errors.Is(err, format.ErrYielded) {
		files, bytes := c.waiting()
		c.steps = append(c.steps, action.Step{What: "yield", Files: files, Bytes: bytes, Detail: err.Error(), Remark: true})
		c.setback = cmp.Or(c.setback, yielded(err))
		return c.discard(ctx)
	}
	if err == nil {
		for i, g := range c.merged {
			c.steps = append(c.steps, g.step(c.rewrites[i].Output))
		}
		c.steps[len(c.steps)-1].Commits = 1
	}
	c.merged, c.rewrites = nil, nil // A commit that failed may have landed all the same, so its files stay.
	return err
}

// discard removes the merged files that no commit has.
func (c *compaction) discard(ctx context.Context) (err error) {
	for _, r := range c.rewrites {
		if r.Output != nil {
			err = cmp.Or(err, c.door.Delete(context.WithoutCancel(ctx), r.Output.Path))
		}
	}
	c.merged, c.rewrites = nil, nil
	return err
}

func (g group) step(written *format.Written) action.Step {
	detail := fmt.Sprintf("%d rows into one file", g.rows)
	if g.rows == 0 {
		detail = "no rows are left"
	} else if written != nil {
		detail += fmt.Sprintf(" of %d bytes", written.Size)
	}
	if g.dropped > 0 {
		detail += fmt.Sprintf(", without %d deleted rows", g.dropped)
	}
	return action.Step{Partition: g.partition, What: "merge", Files: int64(len(g.files)), Bytes: g.bytes, Detail: detail}
}
