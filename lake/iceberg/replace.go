package iceberg

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// replacement is a replace snapshot on its way to being committed. It is made again for each
// parent that it is tried on, from the manifests that were written for the ones before.
//
// Its new files take the sequence number of the snapshot that their rows were read from. So the equality
// deletes that were applied do not reach them, and those that any writer commits later do.
type replacement struct {
	*editor
	id       int64
	rewrites []format.Rewrite
	// known are the versions that have been read, the latest first.
	known []*state
	// tuples has the partition of each input, as iceberg-go gives it.
	tuples map[string]map[int]any
	// added are the manifests of the outputs. amended has those that take the place of others, by what they were made from.
	added   []ice.ManifestFile
	amended map[string]ice.ManifestFile
	// written are the paths of all the manifests and lists, and last is the snapshot that was made last.
	written []string
	last    *newSnapshot
}

// Replace implements format.Editor.
func (e *editor) Replace(ctx context.Context, rewrites []format.Rewrite) error {
	r := &replacement{
		editor: e, id: 1 + rand.Int64N(math.MaxInt64), rewrites: rewrites, known: []*state{e.start},
		tuples: map[string]map[int]any{}, amended: map[string]ice.ManifestFile{},
	}
	return r.settle(ctx, e.commit(ctx, r.prepare))
}

// settle asks the table what became of the commit, and deletes the files that are then certain to be of no use.
func (r *replacement) settle(ctx context.Context, failure error) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tidyingTime)
	defer cancel()
	now, err := r.keeper.load(ctx)
	switch {
	case err == nil && now.snapshotsByID[r.id] != nil:
		if used := r.newReach(); used.add(ctx, now.metadata, []snapshot{*now.snapshotsByID[r.id]}, listsOnly) == nil {
			r.discard(ctx, slices.DeleteFunc(r.written, used.has)...)
		}
		return nil
	case errors.Is(failure, format.ErrYielded):
		r.discard(ctx, r.written...)
	case err == nil && failure != nil && !errors.Is(failure, errUnknown):
		for _, rewrite := range r.rewrites {
			if rewrite.Output != nil {
				r.written = append(r.written, rewrite.Output.Path)
			}
		}
		r.discard(ctx, r.written...)
	}
	return failure
}

func (r *replacement) prepare(ctx context.Context, b *base) (*update, error) {
	if b.snapshotsByID[r.id] != nil { // An attempt that seemed lost has won.
		return nil, nil
	}
	if err := checkRewritable(b.metadata); err != nil {
		return nil, err
	}
	parent := b.current()
	if parent == nil {
		return nil, yielded("the table was emptied")
	}
	s := &newSnapshot{ID: r.id, Parent: parent.ID, Time: b.nextTime(), Schema: *b.CurrentSchema}
	if b.FormatVersion > 1 {
		s.Sequence = b.LastSequence + 1
	}
	before, err := r.read(ctx, b.metadata)
	if err == nil {
		err = r.validate(b, before)
	}
	if err != nil {
		return nil, err
	}
	if r.last != nil && r.last.Parent == s.Parent && r.last.Sequence == s.Sequence {
		s.ManifestList, s.Summary = r.last.ManifestList, r.last.Summary
		return &update{add: s}, nil
	}
	removed := r.removals(before)
	err = types.Guard(func() (err error) {
		s.ManifestList, err = r.writeList(ctx, b.metadata, s, before, removed)
		return err
	})
	if err != nil {
		return nil, err
	}
	after, err := r.readBack(ctx, b.metadata, s, before, removed)
	if err != nil {
		return nil, err
	}
	s.Summary, r.last = summarize(r.id, after, removed), s
	return &update{add: s}, nil
}

// read is present, for a version that is likely to be much like the last ones.
func (r *replacement) read(ctx context.Context, m *metadata) (*state, error) {
	s, err := r.present(ctx, m, r.known...)
	if err == nil {
		r.known = append([]*state{s}, r.known[:min(len(r.known), keptPast)]...)
	}
	return s, err
}

// validate yields unless each input is still in the table, with just the rows that it had.
func (r *replacement) validate(b *base, now *state) error {
	if now.key.lineage != r.start.key.lineage || b.FormatVersion != r.first.FormatVersion {
		return yielded("the table's name mapping or format version has changed")
	}
	for _, rewrite := range r.rewrites {
		for _, input := range rewrite.Inputs {
			switch d := now.files[input.Path]; {
			case d == nil || d.fileID != r.start.files[input.Path].fileID:
				return yielded("a file that was being merged has left the table")
			case !sameRows(d.file.Deleted, input.Deleted):
				return yielded("the deleted rows of a file that was being merged have changed")
			}
		}
	}
	return nil
}

func sameRows(a, b *roaring64.Bitmap) bool { return a == b || a != nil && b != nil && a.Equals(b) }

// removals returns the inputs, and the delete files that reach no data file once they are replaced.
func (r *replacement) removals(s *state) map[fileID]*entry {
	removed := map[fileID]*entry{}
	// oldest has the least sequence number of the data files in each scope. Every file is within the empty one.
	oldest := map[string]int64{}
	stays := func(scope string, sequence int64) {
		for _, scope := range []string{"", scope} {
			if least, seen := oldest[scope]; !seen || sequence < least {
				oldest[scope] = sequence
			}
		}
	}
	for _, rewrite := range r.rewrites {
		for _, input := range rewrite.Inputs {
			d := s.files[input.Path]
			removed[d.fileID] = d.entry
			stays(d.scope, r.first.current().Sequence)
		}
	}
	live := func(path string) bool { return s.files[path] != nil && removed[s.files[path].fileID] == nil }
	for path, d := range s.files {
		if live(path) {
			stays(d.scope, d.sequence)
		}
	}
	for e := range s.entries {
		reaches := e.content == ice.EntryContentData || live(e.target)
		if least, seen := oldest[e.scope]; e.content == ice.EntryContentEqDeletes {
			reaches = seen && least < e.sequence
		}
		for path := range s.positions[e.fileID] {
			reaches = reaches || live(path)
		}
		if !reaches {
			removed[e.fileID] = e
		}
	}
	return removed
}

// entries yields the version's data and delete files.
func (s *state) entries(yield func(*entry) bool) {
	for _, m := range s.manifests {
		for _, e := range m.entries {
			if !yield(e) {
				return
			}
		}
	}
}

// readBack reads the new snapshot from storage, as a query would, and checks that it differs from its parent only as intended.
func (r *replacement) readBack(ctx context.Context, m *metadata, s *newSnapshot, before *state, removed map[fileID]*entry) (*state, error) {
	draft := *m
	draft.CurrentSnapshot, draft.snapshotsByID = &s.ID, map[int64]*snapshot{s.ID: {ID: s.ID, ManifestList: s.ManifestList}}
	after, err := r.read(ctx, &draft)
	if err != nil {
		return nil, err
	}
	type facts struct {
		fileID
		partition string
		rows      int64
	}
	balance := map[facts]int{}
	for e := range before.entries {
		if removed[e.fileID] == nil {
			balance[facts{e.fileID, e.partition(), e.rows}]++
		}
	}
	for _, rewrite := range r.rewrites {
		if out := rewrite.Output; out != nil {
			id := fileID{path: out.Path, size: out.Size, sequence: r.first.current().Sequence, added: r.id}
			balance[facts{id, rewrite.Inputs[0].Kin, out.Rows}]++
		}
	}
	for e := range after.entries {
		balance[facts{e.fileID, e.partition(), e.rows}]--
	}
	for path, d := range after.files {
		var deleted *roaring64.Bitmap
		if old := before.files[path]; old != nil {
			deleted = old.file.Deleted
		}
		if !sameRows(d.file.Deleted, deleted) {
			return nil, unsupported("cannot compact the Iceberg table: its deletes would remove other rows than they do now")
		}
	}
	for _, n := range balance {
		if n != 0 {
			return nil, unsupported("cannot compact the Iceberg table: its manifests do not read back as they were meant")
		}
	}
	return after, nil
}
