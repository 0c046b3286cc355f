package iceberg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"

	"github.com/dowser/dowser/lake/format"
)

// batchKeys is how many deleted keys are held in memory at once, unless one file has more.
var batchKeys int64 = 4 << 20

// matches is what equality deletes remove from a data file.
type matches struct {
	// matched is nil if they remove nothing.
	matched *roaring64.Bitmap
	// causes are delete files that between them remove all of matched. While they stay, it holds.
	causes []fileID
}

// equalityDelete is an equality delete file, with the bounds of its keys.
type equalityDelete struct {
	*entry
	group  *keyGroup
	bounds []format.Bounds
	// wanted says that some data file must be tested against it.
	wanted bool
}

// keyGroup gathers the delete files that compare the same fields in the same partition.
type keyGroup struct {
	fields []keyField
	// all are its files, and fresh those that the base version lacks.
	all, fresh []*equalityDelete
}

// matchJob is a data file and the delete files that it has yet to be tested against.
type matchJob struct {
	*dataFile
	pending []*equalityDelete
}

// applyEqualities finds the rows that equality deletes remove. A data file that the base version
// has is tested only against new delete files, unless one that removed some of its rows has gone.
func (b *builder) applyEqualities(ctx context.Context, entries []*entry, data []*dataFile) error {
	deletes, groups, err := b.groupEqualities(entries)
	if err != nil || len(deletes) == 0 {
		return err
	}
	b.version.DeletesByValue = true
	var jobs []matchJob
	for _, d := range data {
		settled := d.before != nil && !slices.ContainsFunc(d.before.causes, func(id fileID) bool { return !b.equalities[id] })
		if settled {
			d.matches = d.before.matches
		}
		job := matchJob{dataFile: d}
		for _, scope := range slices.Compact([]string{"", d.scope}) {
			for _, group := range groups[scope] {
				job.pending = append(job.pending, group.reaching(d.entry, settled)...)
			}
		}
		for _, del := range job.pending {
			del.wanted = true
		}
		if job.pending != nil {
			jobs = append(jobs, job)
		}
	}
	deletes = slices.DeleteFunc(deletes, func(del *equalityDelete) bool { return !del.wanted })
	for len(deletes) > 0 {
		n, keys := 1, deletes[0].rows
		for ; n < len(deletes) && keys+deletes[n].rows <= batchKeys; n++ {
			keys += deletes[n].rows
		}
		if err := b.matchBatch(ctx, deletes[:n], jobs); err != nil {
			return err
		}
		deletes = deletes[n:]
	}
	return nil
}

// groupEqualities returns the delete files, and their groups by scope.
func (b *builder) groupEqualities(entries []*entry) ([]*equalityDelete, map[string][]*keyGroup, error) {
	var deletes []*equalityDelete
	groups := map[string][]*keyGroup{}
	named := map[[2]string]*keyGroup{}
	fields := map[int]keyField{}
	for _, e := range entries {
		name := [2]string{e.scope, fmt.Sprint(e.keys)}
		group := named[name]
		if group == nil {
			group = new(keyGroup)
			for _, id := range e.keys {
				if fields[id] == nil {
					var err error
					if fields[id], err = b.maker.keyField(id); err != nil {
						return nil, nil, err
					}
				}
				group.fields = append(group.fields, fields[id])
			}
			named[name], groups[e.scope] = group, append(groups[e.scope], group)
		}
		del := &equalityDelete{entry: e, group: group, bounds: group.bounds(e)}
		deletes, group.all = append(deletes, del), append(group.all, del)
		if !b.base.equalities[e.fileID] {
			group.fresh = append(group.fresh, del)
		}
		b.equalities[e.fileID] = true
	}
	return deletes, groups, nil
}

// bounds describes a file's keys. Writers differ in how they count the NULLs of a nested field, so it promises nothing of those.
func (g *keyGroup) bounds(e *entry) []format.Bounds {
	bounds := make([]format.Bounds, len(g.fields))
	for i, key := range g.fields {
		if _, constant := e.identities[key.leaf().id()]; len(key) == 1 && !constant {
			bounds[i] = e.bounds(key.leaf())
		}
	}
	return bounds
}

// reaching returns the delete files that are newer than a data file and may hold one of its keys.
func (g *keyGroup) reaching(data *entry, onlyFresh bool) (reaching []*equalityDelete) {
	deletes := g.all
	if onlyFresh {
		deletes = g.fresh
	}
	if len(deletes) == 0 {
		return nil
	}
	bounds := g.bounds(data)
	for _, del := range deletes {
		if data.sequence < del.sequence && slices.EqualFunc(bounds, del.bounds, mayMeet) {
			reaching = append(reaching, del)
		}
	}
	return reaching
}

// deletedKeys maps each key to the newest file that deletes it, which applies wherever an older one does.
type deletedKeys map[string]*entry

// matchBatch tests data files against some of the delete files, reading each once for every group.
func (b *builder) matchBatch(ctx context.Context, batch []*equalityDelete, jobs []matchJob) error {
	read := make(map[*equalityDelete]*[]string, len(batch))
	for _, del := range batch {
		read[del] = new([]string)
	}
	err := each(ctx, batch, func(ctx context.Context, del *equalityDelete) error {
		keys := read[del]
		return b.scanKeys(ctx, del.entry, del.group.fields, func(key []byte) { *keys = append(*keys, string(key)) })
	})
	if err != nil {
		return err
	}
	byGroup := map[*keyGroup]deletedKeys{}
	for del, keys := range read {
		if byGroup[del.group] == nil {
			byGroup[del.group] = deletedKeys{}
		}
		newest := byGroup[del.group]
		for _, key := range *keys {
			if other := newest[key]; other == nil || other.sequence < del.sequence {
				newest[key] = del.entry
			}
		}
		*keys = nil
	}
	return each(ctx, jobs, func(ctx context.Context, job matchJob) error {
		var done *keyGroup
		for _, del := range job.pending {
			if read[del] != nil && del.group != done {
				done = del.group
				if err := b.match(ctx, job.dataFile, done.fields, byGroup[done]); err != nil {
					return err
				}
			}
		}
		return nil
	})
}

// match adds the rows of a data file that have deleted keys to its matches, which it may share with the base version.
func (b *builder) match(ctx context.Context, d *dataFile, fields []keyField, deleted deletedKeys) error {
	found, causes := roaring64.New(), map[*entry]bool{}
	var row uint64
	err := b.scanKeys(ctx, d.entry, fields, func(key []byte) {
		if del := deleted[string(key)]; del != nil && d.sequence < del.sequence && (d.matched == nil || !d.matched.Contains(row)) {
			found.Add(row)
			causes[del] = true
		}
		row++
	})
	if errors.Is(err, format.ErrArchived) {
		d.unresolved = true
		return nil
	}
	if err != nil || found.IsEmpty() {
		return err
	}
	if d.matched != nil {
		found.Or(d.matched)
	}
	d.matched, d.causes = found, slices.Clip(d.causes)
	for del := range causes {
		d.causes = append(d.causes, del.fileID)
	}
	return nil
}
