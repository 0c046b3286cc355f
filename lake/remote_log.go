package lake

import (
	"context"
	"errors"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// On a bucket, the entry of a table with a log holds only what shows that there has been a commit.
// The format's reader lists whatever else it needs, and only then.

const (
	icebergLog = "metadata"
	// hudiTimeline holds the commits from Hudi 1.0 on. Before, they lay directly in hudiLog.
	hudiTimeline = hudiLog + "/timeline"
)

// logFolders are where each format's commits appear, in the order of formats.
var logFolders = [][]string{{deltaLog}, {hudiLog, hudiTimeline}, {icebergLog}}

// deltaCommit matches the name of a commit, whose digits sort as its number does.
var deltaCommit = regexp.MustCompile(`^\d{20}\.json$`)

// lookAtLog returns the entry of a folder that a log governs, or nil. It tries only the format of old, if that is not nil.
func (l *remoteLister) lookAtLog(ctx context.Context, at string, old *entry) (*entry, error) {
	var folders []string
	for _, ofFormat := range logFolders {
		if old == nil || old.child(ofFormat[0]) != nil {
			folders = append(folders, ofFormat...)
		}
	}
	found := make([]Scanned, len(folders))
	var listers errgroup.Group
	for i, name := range folders {
		var reach Reach
		if log := childOf(old, name); name == deltaLog && log != nil && len(log.children) > 0 && deltaCommit.MatchString(log.children[0].name()) {
			reach.After = strings.TrimSuffix(log.children[0].name(), ".json") // A long log costs no more than a short one.
		}
		listers.Go(func() (err error) {
			if found[i], err = l.bucket.Scan(ctx, path.Join(at, name), reach); old == nil && errors.Is(err, fs.ErrPermission) {
				return nil // The listing of the folder itself will tell.
			}
			return err
		})
	}
	if err := listers.Wait(); err != nil {
		return nil, err
	}
	var objects []Object
	for _, f := range found {
		objects = append(objects, f.Objects...)
	}
	if objects = commitsOf(at, objects); objects == nil {
		return nil, nil
	}
	return l.build(ctx, l.folderAt(at), objects, nil, old), ctx.Err()
}

// commitsOf picks, from objects below a folder, those that change with each commit to its log. With no log it returns nil.
func commitsOf(at string, objects []Object) []Object {
	for _, folders := range logFolders {
		var log []Object
		for _, name := range folders {
			prefix := path.Join(at, name) + "/"
			for _, o := range objects {
				if file, below := strings.CutPrefix(o.Key, prefix); below && !strings.Contains(file, "/") {
					log = append(log, o)
				}
			}
		}
		named := func(test func(string) bool) []Object {
			return slices.DeleteFunc(slices.Clone(log), func(o Object) bool { return !test(path.Base(o.Key)) })
		}
		switch folders[0] {
		case deltaLog:
			if commits := named(deltaCommit.MatchString); len(commits) > 0 {
				return commits[len(commits)-1:]
			}
		case icebergLog:
			if len(named(isIcebergMetadata)) == 0 {
				continue
			}
		}
		if log != nil {
			return log
		}
	}
	return nil
}
