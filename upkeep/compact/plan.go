package compact

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dowser/dowser/lake/format"
	"github.com/dowser/dowser/types"
)

// wornShare is the part of its rows that a file must have lost to be rewritten for that alone: one in so many.
const wornShare = 10

// limits say which files are worth merging.
type limits struct {
	targetSize, minFiles int64
}

// piece is a file that may be worth merging.
type piece struct {
	format.Candidate
	partition string
	// rows includes the deleted ones.
	rows int64
	// shape is known once the footer has been read, unless that gave a fault.
	shape shape
	fault error
}

func (p *piece) deleted() int64 {
	if p.Deleted == nil {
		return 0
	}
	return int64(p.Deleted.GetCardinality())
}

func (p *piece) worn() bool { return p.deleted() > 0 && p.deleted()*wornShare >= p.rows }

// liveBytes estimates what the file would take without its deleted rows.
func (p *piece) liveBytes() int64 {
	return p.Size - int64(float64(p.Size)*float64(p.deleted())/float64(max(1, p.rows)))
}

// group is the files that become one.
type group struct {
	partition string
	files     []format.Candidate
	shape     shape
	// rows are those that are left, and dropped those that were deleted.
	rows, dropped, bytes int64
}

// plan groups the small and the worn among some pieces. It also returns those that it must leave alone.
func (l limits) plan(ctx context.Context, folder format.Folder, pieces []*piece) (groups []group, faulty []*piece, err error) {
	pieces = slices.DeleteFunc(slices.Clone(pieces), func(p *piece) bool { return p.Size >= l.targetSize/2 && !p.worn() })
	var likely []*piece
	for _, kin := range sortOut(pieces) {
		if l.worthwhile(kin) {
			likely = append(likely, kin...)
		}
	}
	if err := readShapes(ctx, folder, likely); err != nil {
		return nil, nil, err
	}
	var sound []*piece
	for _, p := range likely {
		if p.fault != nil {
			faulty = append(faulty, p)
		} else {
			sound = append(sound, p)
		}
	}
	for _, alike := range sortOut(sound) {
		if l.worthwhile(alike) {
			groups = append(groups, l.pack(alike)...)
		}
	}
	slices.SortStableFunc(groups, func(a, b group) int { return cmp.Compare(a.partition, b.partition) })
	return groups, faulty, nil
}

func (l limits) worthwhile(pieces []*piece) bool {
	return int64(len(pieces)) >= l.minFiles || slices.ContainsFunc(pieces, (*piece).worn)
}

// sortOut parts pieces into those that may share a file, as far as is known, and keeps their order.
func sortOut(pieces []*piece) (sets [][]*piece) {
	type key struct {
		partition, kin string
		shape          shape
	}
	places := map[key]int{}
	for _, p := range pieces {
		k := key{p.partition, p.Kin, p.shape}
		if _, seen := places[k]; !seen {
			places[k], sets = len(sets), append(sets, nil)
		}
		sets[places[k]] = append(sets[places[k]], p)
	}
	return sets
}

// pack fills groups in order, so that rows which arrived together stay together.
func (l limits) pack(pieces []*piece) (groups []group) {
	for len(pieces) > 0 {
		n, size := 1, pieces[0].liveBytes()
		for ; n < len(pieces) && size+pieces[n].liveBytes() <= l.targetSize; n++ {
			size += pieces[n].liveBytes()
		}
		if n > 1 || pieces[0].worn() {
			g := group{partition: pieces[0].partition, shape: pieces[0].shape}
			for _, p := range pieces[:n] {
				g.files = append(g.files, p.Candidate)
				g.rows, g.dropped, g.bytes = g.rows+p.rows-p.deleted(), g.dropped+p.deleted(), g.bytes+p.Size
			}
			groups = append(groups, g)
		}
		pieces = pieces[n:]
	}
	return groups
}

// readShapes reads the footers. A file that is damaged, strange or archived gets a fault, and spoils no other.
func readShapes(ctx context.Context, folder format.Folder, pieces []*piece) error {
	readers, running := errgroup.WithContext(ctx)
	readers.SetLimit(parallelOpens)
	for i := 0; i < len(pieces) && running.Err() == nil; i++ {
		readers.Go(func() error {
			p := pieces[i]
			switch err := types.Guard(func() error { return p.readShape(running, folder) }); types.CodeOf(err) {
			case types.Success:
			case types.DataCorrupted, types.FeatureNotSupported, types.ObjectNotInPrerequisiteState:
				p.fault = err
			default:
				return inFile(p.Path, err)
			}
			return nil
		})
	}
	return cmp.Or(readers.Wait(), ctx.Err())
}

func (p *piece) readShape(ctx context.Context, folder format.Folder) error {
	s, err := openSource(ctx, folder, p.Path, p.Size, false)
	if err != nil {
		return err
	}
	defer s.close()
	var rows int64
	for _, g := range s.RowGroups() {
		rows += g.NumRows()
	}
	if rows != p.rows {
		return damaged("it has %d rows, but the table's log says %d", rows, p.rows)
	}
	p.shape, err = s.shape()
	return err
}
