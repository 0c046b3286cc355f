package hudi

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"

	"github.com/parquet-go/parquet-go"

	"github.com/dowser/dowser/lake/format"
)

// historyName gives the earliest and latest times in a file of the archived timeline.
var historyName = regexp.MustCompile(`^(\d+)_(\d+)_\d+\.parquet$`)

// refusePendingLogs fails if a log file holds changes that the base files of a version lack.
//
// A compaction folds in the logs that were committed before it was requested. Table version 6
// shows which those are by naming each log after its slice, and table version 8 by the time at which its commit completed.
func (t *table) refusePendingLogs(ctx context.Context, folder format.Folder, count int, bases map[fileGroup]storedFile) error {
	ended, pending := replaced(t.commits[:count]), map[string]bool{}
	for _, c := range t.commits[:count] {
		for file := range c.written() {
			since := file.instant
			if t.settings.timesCompletion {
				since = c.completed
			}
			if file.log && !ended[file.group] && since >= bases[file.group].instant {
				pending[file.path] = true
			}
		}
	}
	// doubtful logs were begun before their group's base file, and may have been committed after it.
	var doubtful []storedFile
	for _, file := range t.stored {
		switch {
		case !file.log || ended[file.group] || !t.mayBeArchived(file):
		case file.instant >= bases[file.group].instant:
			pending[file.path] = true
		case t.settings.timesCompletion:
			doubtful = append(doubtful, file)
		}
	}
	if len(pending) == 0 && len(doubtful) > 0 {
		completed, err := t.archivedCompletions(ctx, folder, doubtful)
		if err != nil {
			return err
		}
		for _, file := range doubtful {
			if when, known := completed[file.instant]; !known || when >= bases[file.group].instant {
				pending[file.path] = true
			}
		}
	}
	if len(pending) == 0 {
		return nil
	}
	return unsupported("the Hudi table has pending log files, which are not supported: %q (%d in all)", slices.Min(slices.Collect(maps.Keys(pending))), len(pending)).
		WithHint("Compact the table, or declare it with the option view 'read_optimized' to read it without the changes in its logs.")
}

// mayBeArchived reports whether an archived commit may have written a log file.
func (t *table) mayBeArchived(log storedFile) bool {
	if t.settings.timesCompletion {
		return t.archived(log.instant)
	}
	return log.instant < t.start
}

// archivedCompletions returns when archived instants completed, for at least the logs' own if the archive has them.
func (t *table) archivedCompletions(ctx context.Context, folder format.Folder, logs []storedFile) (map[string]string, error) {
	type archivedInstant struct {
		Requested string `parquet:"instantTime,optional"`
		Completed string `parquet:"completionTime,optional"`
	}
	entries, err := folder.List(ctx, t.settings.historyFolder)
	if err != nil {
		return nil, fmt.Errorf("listing the archived Hudi timeline: %w", err)
	}
	completed := map[string]string{}
	for _, entry := range entries {
		m := historyName.FindStringSubmatch(path.Base(entry.Path))
		if m == nil || !slices.ContainsFunc(logs, func(log storedFile) bool { return m[1] <= log.instant && log.instant <= m[2] }) {
			continue
		}
		data, err := folder.ReadFile(ctx, entry.Path)
		if err != nil {
			return nil, fmt.Errorf("reading timeline file %q: %w", entry.Path, err)
		}
		instants, err := parquet.Read[archivedInstant](bytes.NewReader(data), int64(len(data)))
		if err != nil {
			return nil, damaged("timeline file %q is damaged: %v", entry.Path, err)
		}
		for _, i := range instants {
			if i.Completed != "" {
				completed[i.Requested] = i.Completed
			}
		}
	}
	return completed, nil
}
