package index

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// A bucket cannot be watched, and reading every log would cost each statement three requests
// an index. So whoever appends a stable entry there then leaves a mark: an empty object,
//
//	news/<id>/<entry's number>-<random>
//
// and removes the marks of earlier entries. One listing of the marks tells which logs to read again.
//
// Marks are only hints, and no change rests on them. If a writer dies before leaving one, others
// use the version before, which gives the same answers, until they next read all the logs.
const newsFolder = "news"

// news is what a repository on a bucket knows of the marks.
type news struct {
	bulletins lake.Recent[*bulletin]

	mu sync.Mutex
	// doubted are the IDs of logs to read again whatever their marks, and changed is when the last was added.
	doubted map[string]bool
	changed time.Time
}

// bulletin is the marks at one time, and heads that are at least as new. It never changes.
type bulletin struct {
	// marks holds, by ID, the keys of its marks, oldest first.
	marks map[string][]string
	heads map[string]*head
	*activeSet
}

// ActiveSince is Active for a caller who needs, of other processes, only the commits made before a time.
func (r *Repository) ActiveSince(ctx context.Context, since time.Time) ([]*Snapshot, []*types.Error, error) {
	if r.news == nil {
		return r.Active(ctx)
	}
	b, err := r.bulletin(ctx, since)
	if ctx.Err() != nil {
		return nil, nil, ctx.Err()
	}
	if err != nil {
		return nil, []*types.Error{types.AsError(err)}, nil
	}
	return b.usable, b.warnings, nil
}

// ListSince is List for background work. On a bucket it may miss what other processes
// have committed after a time, and any operation that is under way.
func (r *Repository) ListSince(ctx context.Context, since time.Time) ([]Status, error) {
	if r.news == nil {
		return r.List(ctx)
	}
	b, err := r.bulletin(ctx, since)
	if err != nil {
		return nil, err
	}
	return statuses(sortHeads(slices.Collect(maps.Values(b.heads)))), nil
}

func (r *Repository) bulletin(ctx context.Context, since time.Time) (*bulletin, error) {
	n := r.news
	n.mu.Lock()
	if n.changed.After(since) {
		since = n.changed
	}
	n.mu.Unlock()
	return n.bulletins.Since(ctx, since, func() (*bulletin, error) {
		n.mu.Lock()
		doubted := n.doubted
		n.doubted = nil
		n.mu.Unlock()
		b, err := r.readBulletin(ctx, n.bulletins.Last(), doubted)
		if err != nil || ctx.Err() != nil {
			n.doubt(slices.Collect(maps.Keys(doubted))...)
		}
		return b, err
	})
}

// readBulletin reads the logs that have changed since the last one. The first reads them all.
func (r *Repository) readBulletin(ctx context.Context, last *bulletin, doubted map[string]bool) (*bulletin, error) {
	marks, err := r.store.List(ctx, newsFolder)
	if err != nil {
		return nil, listError(err)
	}
	b := &bulletin{marks: map[string][]string{}}
	for _, mark := range marks {
		if id := path.Base(path.Dir(mark.Key)); isID(id) {
			b.marks[id] = append(b.marks[id], mark.Key)
		}
	}
	ids := slices.AppendSeq(slices.Collect(maps.Keys(doubted)), maps.Keys(b.marks))
	trusted := map[string]*head{}
	if last == nil {
		all, err := r.ids(ctx)
		if err != nil {
			return nil, err
		}
		ids = append(ids, all...)
	} else {
		for id, h := range last.heads {
			if ids = append(ids, id); slices.Equal(b.marks[id], last.marks[id]) && !doubted[id] && types.CodeOf(h.problem) != types.IOError {
				trusted[id] = h
			}
		}
	}
	slices.Sort(ids)
	if ids = slices.Compact(ids); last != nil && len(ids) == len(trusted) {
		return last, nil
	}
	heads := r.readHeads(ctx, ids, trusted)
	b.heads, b.activeSet = map[string]*head{}, newActiveSet(heads)
	for _, h := range heads {
		if h.entry.Number > 0 || h.problem != nil || b.marks[h.id] != nil {
			b.heads[h.id] = h
		}
	}
	return b, nil
}

func (n *news) doubt(ids ...string) {
	n.mu.Lock()
	defer n.mu.Unlock()
	for _, id := range ids {
		if n.doubted == nil {
			n.doubted = map[string]bool{}
		}
		n.doubted[id], n.changed = true, time.Now()
	}
}

// compare doubts each log of which the last bulletin tells otherwise than heads, which are those of all indexes.
func (n *news) compare(heads []*head) {
	last := n.bulletins.Last()
	if last == nil {
		return
	}
	told := maps.Clone(last.heads)
	for _, h := range heads {
		if old := told[h.id]; old != h && (old != nil && old.snapshot != h.snapshot || h.entry.Number > 0 && h.entry.Lease == nil) {
			n.doubt(h.id)
		}
		delete(told, h.id)
	}
	for id, gone := range told {
		if gone.entry.Number > 0 {
			n.doubt(id)
		}
	}
}

// announce tells of a stable entry that has been appended, or may have been. On a disk it does nothing.
func (n *news) announce(ctx context.Context, store lake.Store, id string, number int64) {
	if n == nil {
		return
	}
	defer n.doubt(id)
	folder := newsFolder + "/" + id
	own := fmt.Sprintf("%s/%010d", folder, number)
	if putOnce(ctx, store, own+"-"+rand.Text(), nil) != nil {
		return
	}
	marks, _ := store.List(ctx, folder) // Or else the next entry's writer will.
	for _, mark := range marks {
		if mark.Key < own {
			_ = store.Delete(ctx, mark.Key)
		}
	}
}

// sweepMarks removes those of the indexes that have gone, and the old marks and the probes that dead servers have left.
func (r *Repository) sweepMarks(ctx context.Context) error {
	if r.news == nil {
		return nil
	}
	b, err := r.bulletin(ctx, time.Now())
	if err != nil {
		return err
	}
	for id, marks := range b.marks {
		if h := b.heads[id]; h.entry.Number == 0 && h.problem == nil {
			if err := r.store.DeleteFolder(ctx, newsFolder+"/"+id); err != nil {
				return removeError(newsFolder, err)
			}
			continue
		}
		for _, mark := range marks {
			if mark < markStem(marks[len(marks)-1]) {
				if err := r.store.Delete(ctx, mark); err != nil {
					return removeError(mark, err)
				}
			}
		}
	}
	return r.sweepProbes(ctx)
}

// markStem returns a mark's key up to its entry's number.
func markStem(key string) string {
	number, _, _ := strings.Cut(path.Base(key), "-")
	return path.Dir(key) + "/" + number
}

func (r *Repository) sweepProbes(ctx context.Context) error {
	bucket, ok := r.store.(lake.Bucket)
	if !ok {
		return nil
	}
	found, err := bucket.Scan(ctx, "", lake.Reach{OnePage: true}) // A dot sorts before any ID.
	if err != nil {
		return listError(err)
	}
	for _, o := range found.Objects {
		if strings.HasPrefix(o.Key, lake.ProbePrefix) {
			if err := bucket.Delete(ctx, o.Key); err != nil {
				return removeError(o.Key, err)
			}
		}
	}
	return nil
}
