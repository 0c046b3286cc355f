package iceberg

import (
	"context"
	"math"
	"slices"
	"strconv"
	"time"

	"github.com/RoaringBitmap/roaring/v2/roaring64"
	ice "github.com/apache/iceberg-go"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// state is a version, with what was worked out to make it. Nothing in it changes once it is built.
type state struct {
	key       versionKey
	version   *format.Version
	manifests []*manifest
	// files has the data files by path.
	files map[string]*dataFile
	// positions has the position deletes and deletion vectors that were read, and equalities all equality deletes.
	positions  map[fileID]rowsByPath
	equalities map[fileID]bool
}

// dataFile is a data file in one version.
type dataFile struct {
	*entry
	// before is the same file in the base version, while this one is built.
	before *dataFile
	// positions are the bitmaps of the position deletes that apply.
	positions []*roaring64.Bitmap
	matches
	// unresolved is set if it is archived, and could not be tested against an equality delete.
	unresolved bool
	file       *format.File
}

// builder makes the state of a chosen version.
type builder struct {
	choice
	*state
	folder format.Folder
	roots  roots
	maker  *fieldMaker
	// kin are the kept versions of the same lineage, and base is the one that this version is compared with.
	kin  []*state
	base *state
}

func build(ctx context.Context, folder format.Folder, chosen choice, kept []*state) (*state, error) {
	key := chosen.key()
	b := &builder{choice: chosen, folder: folder, roots: chosen.meta.roots(folder), base: &state{}}
	b.state = &state{
		key: key, version: &format.Version{Incarnation: chosen.meta.UUID, Tally: chosen.tally()},
		files: map[string]*dataFile{}, positions: map[fileID]rowsByPath{}, equalities: map[fileID]bool{},
	}
	b.kin = slices.DeleteFunc(slices.Clone(kept), func(s *state) bool { return s.key.lineage != key.lineage })
	if len(b.kin) > 0 {
		b.base = b.kin[0]
	}
	if err := types.Guard(func() error { return b.run(ctx) }); err != nil {
		return nil, err
	}
	return b.state, nil
}

func (b *builder) run(ctx context.Context) (err error) {
	if b.maker, err = newFieldMaker(b.meta); err != nil {
		return err
	}
	columns, err := b.maker.columns(b.schema)
	if err != nil {
		return err
	}
	if b.manifests, err = b.readManifests(ctx); err != nil {
		return err
	}
	byContent := map[ice.ManifestEntryContent][]*entry{}
	for _, m := range b.manifests {
		for _, e := range m.entries {
			byContent[e.content] = append(byContent[e.content], e)
			if e.content != ice.EntryContentData {
				b.version.DeleteFiles = append(b.version.DeleteFiles, e.path)
			}
		}
	}
	data, err := b.addFiles(byContent[ice.EntryContentData])
	if err != nil {
		return err
	}
	if err := b.applyPositions(ctx, byContent[ice.EntryContentPosDeletes]); err != nil {
		return err
	}
	if err := b.applyEqualities(ctx, byContent[ice.EntryContentEqDeletes], data); err != nil {
		return err
	}
	return b.publish(columns, data)
}

func (b *builder) addFiles(entries []*entry) ([]*dataFile, error) {
	data := make([]*dataFile, len(entries))
	for i, e := range entries {
		if b.files[e.path] != nil {
			return nil, damaged("Iceberg snapshot %d lists the data file %q twice", b.snapshot.ID, e.path)
		}
		data[i] = &dataFile{entry: e}
		if before := b.base.files[e.path]; before != nil && before.fileID == e.fileID {
			data[i].before = before
		}
		b.files[e.path] = data[i]
	}
	return data, nil
}

// publish fills in the version.
func (b *builder) publish(columns []*field, data []*dataFile) (err error) {
	if b.snapshot != nil {
		b.version.Name, b.version.Committed = strconv.FormatInt(b.snapshot.ID, 10), time.UnixMilli(b.snapshot.Time).UTC()
	}
	for _, column := range columns {
		b.version.Columns = append(b.version.Columns, column.Field)
	}
	sameColumns := b.base.key.columns == b.state.key.columns
	for _, d := range data {
		deleted := d.deleted()
		switch {
		case d.before == nil || !sameColumns:
			if d.file, err = describe(d.entry, columns); err != nil {
				return err
			}
			d.file.Deleted = deleted
		case d.before.file.Deleted == deleted:
			d.file = d.before.file
		default:
			changed := *d.before.file
			changed.Deleted, d.file = deleted, &changed
		}
		if d.before = nil; d.unresolved {
			d.file = new(*d.file)
			d.file.Unresolved = true
		}
		b.version.Files = append(b.version.Files, d.file)
	}
	return nil
}

// deleted returns all of the file's deleted rows, in the same bitmap as before if they are the same.
func (d *dataFile) deleted() *roaring64.Bitmap {
	if d.before != nil && d.matched == d.before.matched && slices.Equal(d.positions, d.before.positions) {
		return d.before.file.Deleted
	}
	if d.matched == nil && d.positions == nil {
		return nil
	}
	all := roaring64.New()
	for _, rows := range append(slices.Clip(d.positions), d.matched) {
		if rows != nil {
			all.Or(rows)
		}
	}
	if d.before != nil && d.before.file.Deleted != nil && all.Equals(d.before.file.Deleted) {
		return d.before.file.Deleted
	}
	all.RunOptimize()
	return all
}

func describe(e *entry, columns []*field) (*format.File, error) {
	file := &format.File{Path: e.path, Size: e.size, Stamp: strconv.FormatInt(e.added, 10), Rows: e.rows, Derived: e.derived}
	file.Bounds = make([]format.Bounds, len(columns))
	for i, column := range columns {
		v, constant, err := e.constant(column)
		if err != nil {
			return nil, err
		}
		if !constant {
			file.Bounds[i] = e.bounds(column)
			continue
		}
		if file.Constants == nil {
			file.Constants = map[int]types.Value{}
		}
		v = column.toSQL(v)
		file.Constants[i] = v
		file.Bounds[i] = format.Bounds{Min: v, Max: v, NoNulls: !v.IsNull(), OnlyNulls: v.IsNull()}
		if v.Kind().IsFloat() && math.IsNaN(v.Float()) {
			file.Bounds[i] = format.Bounds{NoNulls: true}
		}
	}
	return file, nil
}
