package iceberg

import (
	"context"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"

	ice "github.com/apache/iceberg-go"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// The kinds of file, as a job reports them.
const (
	dataFiles       = "data files"
	deleteFiles     = "delete files"
	statisticsFiles = "statistics files"
	manifestFiles   = "manifests"
	listFiles       = "manifest lists"
)

// deletionOrder has each kind before the one that names it, so that an expiry which was cut short can be taken up again.
var deletionOrder = []string{dataFiles, deleteFiles, statisticsFiles, manifestFiles, listFiles, format.Abandoned}

// thoroughness says how a snapshot's files are looked for.
type thoroughness int

const (
	// listsOnly leaves out data and delete files.
	listsOnly thoroughness = iota
	// everything fails unless all of them are found.
	everything
	// whatIsLeft passes over missing lists and manifests.
	whatIsLeft
)

// reach is the files that some snapshots need.
type reach struct {
	*editor
	mu sync.Mutex
	// kinds is by path.
	kinds map[string]string
	// outside has the last names of those that seem to lie outside the folder. A link or a mount may yet lead into it.
	outside map[string]bool
}

func (e *editor) newReach() *reach {
	return &reach{editor: e, kinds: map[string]string{}, outside: map[string]bool{}}
}

func (r *reach) has(name string) bool { return r.kinds[name] != "" || r.outside[path.Base(name)] }

// note adds a file, and reports whether it is new.
func (r *reach) note(m *metadata, recorded, kind string) bool {
	name := path.Clean(m.roots(r.door).resolve(recorded))
	r.mu.Lock()
	defer r.mu.Unlock()
	if !fs.ValidPath(name) || strings.Contains(name, ":/") {
		r.outside[path.Base(name)] = true
	}
	isNew := r.kinds[name] == ""
	r.kinds[name] = kind
	return isNew
}

// add reads those of the snapshots' lists and manifests that it has not seen.
func (r *reach) add(ctx context.Context, m *metadata, snapshots []snapshot, how thoroughness) error {
	excuse := func(err error) error {
		if how == whatIsLeft && types.CodeOf(err) == types.UndefinedFile {
			return nil
		}
		return err
	}
	type unread struct {
		reader *builder
		file   ice.ManifestFile
	}
	var manifests []unread
	err := each(ctx, snapshots, func(ctx context.Context, s snapshot) error {
		if s.ManifestList != "" && !r.note(m, s.ManifestList, listFiles) {
			return nil
		}
		reader := r.manifestReader(m, &s)
		listed, err := reader.readList(ctx)
		listed = slices.DeleteFunc(listed, func(file ice.ManifestFile) bool { return !r.note(m, file.FilePath(), manifestFiles) })
		r.mu.Lock()
		defer r.mu.Unlock()
		for _, file := range listed {
			manifests = append(manifests, unread{reader, file})
		}
		return excuse(err)
	})
	if err != nil || how == listsOnly {
		return err
	}
	return each(ctx, manifests, func(ctx context.Context, u unread) error {
		return excuse(u.reader.scanManifest(ctx, u.file, func(listed ice.ManifestEntry) error {
			kind := deleteFiles
			if listed.DataFile().ContentType() == ice.EntryContentData {
				kind = dataFiles
			}
			r.note(m, listed.DataFile().FilePath(), kind)
			return nil
		}))
	})
}

// addHistory adds all that some snapshots need, and their statistics.
func (r *reach) addHistory(ctx context.Context, m *metadata, h history, how thoroughness) error {
	for _, file := range h.Statistics {
		r.note(m, file.Path, statisticsFiles)
	}
	return r.add(ctx, m, h.Snapshots, how)
}
