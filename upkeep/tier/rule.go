package tier

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
	"github.com/dowser/dowser/upkeep/action"
	"github.com/dowser/dowser/upkeep/period"
	"github.com/dowser/dowser/upkeep/profile"
)

// The options of a rule.
const (
	classOption  = "class"
	filterOption = "filter"
	partitionAge = "partition_age"
	fileAge      = "file_age"
	idleFor      = "idle_for"
	maxReads     = "max_reads"
	readsWithin  = "reads_within"
)

const (
	day           = 24 * time.Hour
	defaultWindow = 30 * day
	// unset stands for a condition that a rule does not have.
	unset = -1
)

// rule is a class, and the conditions on which a partition goes there.
type rule struct {
	class                          lake.Class
	filter, timeKey                string
	partitionAge, fileAge, idleFor time.Duration
	// maxReads may have been made within the window.
	maxReads int64
	window   time.Duration
}

func readRule(target action.Target) (r rule, _ error) {
	o := target.Options
	for _, class := range []lake.Class{lake.Infrequent, lake.Archive, lake.Cold} {
		if strings.EqualFold(o[classOption], class.String()) {
			r.class = class
		}
	}
	if r.class == lake.Standard {
		return r, o.Invalid(classOption, "infrequent, archive or cold")
	}
	r.filter, r.timeKey = o[filterOption], o[period.KeyOption]
	var errs [5]error
	r.partitionAge, errs[0] = o.Duration(partitionAge, unset)
	r.fileAge, errs[1] = o.Duration(fileAge, unset)
	r.idleFor, errs[2] = o.Duration(idleFor, unset)
	r.maxReads, errs[3] = o.Count(maxReads, unset)
	r.window, errs[4] = o.Duration(readsWithin, defaultWindow)
	switch err := errors.Join(errs[:]...); {
	case err != nil:
		return r, err
	case r.window == 0 || r.window > profile.KeptDays*day:
		return r, o.Invalid(readsWithin, fmt.Sprintf("an interval of up to %d days", profile.KeptDays))
	case o[readsWithin] != "" && r.maxReads == unset:
		return r, types.Errorf(types.InvalidParameterValue, `argument "%s" needs "%s"`, readsWithin, maxReads)
	case r.filter == "" && r.partitionAge == unset && r.fileAge == unset && !r.dependsOnAccess():
		return r, types.Errorf(types.InvalidParameterValue, "a tier rule needs a condition").
			WithHint("Give filter, partition_age, file_age, idle_for or max_reads. For the whole table, give filter => 'true'.")
	case r.class >= lake.Archive:
		return r, requireArchivable(target.Table)
	}
	return r, nil
}

func (r rule) dependsOnAccess() bool { return r.idleFor != unset || r.maxReads != unset }

// choose returns the partitions that meet every condition.
func (r rule) choose(ctx context.Context, target action.Target, all []partition, now time.Time) (chosen []partition, err error) {
	if chosen = slices.Clone(all); r.filter != "" {
		if chosen, err = filtered(ctx, target, chosen, r.filter, now); err != nil {
			return nil, err
		}
	}
	keep := func(test func(partition) bool) {
		chosen = slices.DeleteFunc(chosen, func(p partition) bool { return !test(p) })
	}
	written := func(p partition) time.Time { return p.latest(func(f lake.StoredFile) time.Time { return f.Written }) }
	if r.partitionAge != unset {
		names := make([]string, len(all))
		for i, p := range all {
			names[i] = p.name
		}
		periods, err := period.Of(names, r.timeKey)
		if err != nil {
			return nil, err
		}
		keep(func(p partition) bool {
			span, dated := periods[p.name]
			return dated && now.Sub(span.End) >= r.partitionAge
		})
	}
	if r.fileAge != unset {
		keep(func(p partition) bool { return now.Sub(written(p)) >= r.fileAge })
	}
	if !r.dependsOnAccess() {
		return chosen, nil
	}
	reads, err := target.Profiler.Reads(ctx, target.Table)
	if err != nil {
		return nil, err
	}
	keep(func(p partition) bool {
		// Nothing is known of the time before recording began, and files were not idle before they were written.
		watched, use := min(now.Sub(reads.Since), now.Sub(written(p))), reads.Of(p.name, now.Add(-r.window))
		return (r.idleFor == unset || min(watched, now.Sub(use.LastFile)) >= r.idleFor) &&
			(r.maxReads == unset || watched >= r.window && use.FileReads <= r.maxReads)
	})
	return chosen, nil
}
