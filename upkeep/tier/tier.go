// Package tier moves whole partitions to colder storage classes, and restores them.
//
// It only chooses files. lake.Snapshot.Move makes the copies, and keeps what lets indexes outlast them.
// A job has no state of its own: one that is run again finds each file in the class that it has reached.
package tier

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/period"
)

// Tier moves the partitions that meet all of a rule's conditions into a class.
var Tier = action.Action{
	Name: "tier", ByPartition: true, Check: check, Run: run,
	Options: []string{classOption, filterOption, partitionAge, period.KeyOption, fileAge, idleFor, maxReads, readsWithin},
}

const versionedNotice = "the bucket keeps versions: each move leaves the old object in its old class, where it is paid for until the bucket's lifecycle expires it"

func check(ctx context.Context, target action.Target) error {
	r, err := readRule(target)
	if err != nil {
		return err
	}
	partitions, err := partitionsOf(ctx, target.Table)
	if err != nil {
		return err
	}
	if _, err := r.choose(ctx, target, partitions, time.Now()); err != nil {
		return err
	}
	switch {
	case !r.dependsOnAccess():
	case target.Profiler.SeesOtherEngines():
		target.Notice("access is known for reads through Dowser and for those in the S3 access logs; time before recording began never counts as idle")
	default:
		target.Notice("access is known only for reads through Dowser, unless S3 access logs are configured; time before recording began never counts as idle")
	}
	if !lake.IsURL(target.Table.Root) {
		target.Notice("the table lies on a local disk, which has no storage classes: the rule only reports")
	}
	if len(partitions) > 0 {
		warnOfVersions(ctx, target, partitions[0].files[0])
	}
	return nil
}

func warnOfVersions(ctx context.Context, target action.Target, f lake.StoredFile) {
	if !f.OnBucket() {
		return
	}
	if versioned, err := target.Table.Versioned(ctx, f); err != nil {
		target.Notice(fmt.Sprintf("cannot tell whether %s (%s)", versionedNotice, err))
	} else if versioned {
		target.Notice(versionedNotice)
	}
}

func run(ctx context.Context, req action.Request) (steps []action.Step, _ error) {
	r, err := readRule(req.Target)
	if err != nil {
		return nil, err
	}
	partitions, err := partitionsOf(ctx, req.Table)
	if err != nil {
		return nil, err
	}
	if err := settle(ctx, req, partitions); err != nil {
		return nil, err
	}
	now := time.Now()
	chosen, err := r.choose(ctx, req.Target, partitions, now)
	if err != nil {
		return nil, err
	}
	chosen = slices.DeleteFunc(chosen, func(p partition) bool { return !req.Covers(p.name) })
	warned := false
	for i, p := range chosen {
		files, remarks := r.movable(p, now)
		if steps = append(steps, remarks...); len(files) == 0 {
			continue
		}
		if !warned {
			warnOfVersions(ctx, req.Target, files[0])
			warned = true
		}
		req.Progress(fmt.Sprintf("partition %d of %d", i+1, len(chosen)))
		moved, err := p.move(ctx, req, files, r.class)
		if steps = append(steps, moved...); err != nil {
			return steps, err
		}
	}
	return steps, nil
}

// movable returns the files of a chosen partition that are to be moved, and tells of those that should be and cannot.
func (r rule) movable(p partition, now time.Time) (files []lake.StoredFile, remarks []action.Step) {
	files = slices.DeleteFunc(slices.Clone(p.files), func(f lake.StoredFile) bool { return f.Storage.Class >= r.class })
	leave := func(what, why string, test func(lake.StoredFile) bool) {
		var left []lake.StoredFile
		if left, files = split(files, test); left != nil {
			remarks = append(remarks, p.remark(what, left, why))
		}
	}
	held := p.latest(func(f lake.StoredFile) time.Time { return f.Held })
	leave("report", "would move to "+r.class.String()+", but a local disk has no storage classes", func(f lake.StoredFile) bool { return !f.OnBucket() })
	leave("leave", "restored, and kept until "+held.Format(time.DateTime)+" UTC", func(lake.StoredFile) bool { return held.After(now) })
	leave("leave", "outside the table's folder, where another table may have them", func(f lake.StoredFile) bool { return f.Borrowed })
	leave("leave", "archived, and cannot be copied until restored", func(f lake.StoredFile) bool { return f.Storage.Archived() })
	return files, remarks
}

func requireArchivable(table *lake.Snapshot) error {
	if !table.DeletesByValue {
		return nil
	}
	return types.Errorf(types.FeatureNotSupported, `table "%s" has equality deletes, and its files must be read to tell which rows it has`, table.Table.Name).
		WithHint("Compact the deletes away first, or use the class infrequent.")
}
