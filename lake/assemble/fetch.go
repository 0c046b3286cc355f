package assemble

import (
	"context"
	"fmt"
	"io"
	"os"

	"github.com/dowser/dowser/types"
)

const (
	// maxGap is the most that is read between two chunks to save a request.
	maxGap = 64 << 10
	// maxRequest bounds a request, and so the pieces that a long chunk is cut into.
	maxRequest = 8 << 20
	// Each request counts for at least minWeight of windowBytes, which so bounds their number too.
	windowBytes = 128 << 20
	minWeight   = 2 << 20
)

// request is some pieces that are read together: one from the cache, or several that lie close in the object.
type request struct {
	pieces []extent
	cached bool

	// data, which starts with the first piece, and err are set when done is closed.
	done chan struct{}
	data []byte
	err  error
}

func (r *request) extent() extent { return extent{r.pieces[0].start, r.pieces[len(r.pieces)-1].end} }

func (r *request) weight() int64 { return max(r.extent().size(), minWeight) }

func (r *request) bytesOf(piece extent) []byte {
	return r.data[piece.start-r.pieces[0].start:][:piece.size():piece.size()]
}

func pieceKey(o Object, piece extent) string {
	return fmt.Sprintf("chunk\x00%s\x00%d-%d", o.Key, piece.start, piece.end)
}

func (a *Assembler) plan(o Object, chunks []extent) (requests []*request) {
	var open *request
	for _, c := range chunks {
		for start := c.start; start < c.end; start += maxRequest {
			piece := extent{start, min(start+maxRequest, c.end)}
			cached := a.cache.Has(pieceKey(o, piece))
			if open != nil && !cached && open.reaches(piece) {
				open.pieces = append(open.pieces, piece)
				continue
			}
			open = &request{pieces: []extent{piece}, cached: cached, done: make(chan struct{})}
			if requests = append(requests, open); cached {
				open = nil
			}
		}
	}
	return requests
}

func (r *request) reaches(piece extent) bool {
	all := r.extent()
	return all.end <= piece.start && piece.start-all.end <= maxGap && piece.end-all.start <= maxRequest
}

func (a *Assembler) load(ctx context.Context, o Object, r *request, keep bool) error {
	if r.cached && a.loadCached(ctx, o, r) {
		return nil
	}
	r.data = make([]byte, r.extent().size())
	if err := o.Read(ctx, r.data, r.extent().start); err != nil || !keep {
		return err
	}
	for _, piece := range r.pieces {
		write := func(w io.Writer) error { _, err := w.Write(r.bytesOf(piece)); return err }
		if f, err := a.cache.Get(ctx, pieceKey(o, piece), write); err == nil { // The copy can do without.
			f.Release()
		}
	}
	return nil
}

func (a *Assembler) loadCached(ctx context.Context, o Object, r *request) bool {
	f := a.cache.Find(ctx, pieceKey(o, r.pieces[0]))
	if f == nil {
		return false
	}
	defer f.Release()
	var err error
	r.data, err = os.ReadFile(f.Path)
	return err == nil && int64(len(r.data)) == r.extent().size()
}

// stream yields the pieces of some chunks in order, while later ones are on their way.
type stream struct {
	assembler *Assembler
	// begun has the requests in order, each holding its share of the window.
	begun   chan *request
	stop    context.CancelFunc
	stopped func() error
	// current is the request of which so many pieces are taken.
	current *request
	taken   int
}

// fetch takes room in the window in the order in which it is freed, so streams cannot block each other for good.
func (a *Assembler) fetch(ctx context.Context, o Object, chunks []extent, keep bool) *stream {
	ctx, stop := context.WithCancel(ctx)
	requests := a.plan(o, chunks)
	s := &stream{assembler: a, begun: make(chan *request, len(requests)), stop: stop, stopped: ctx.Err}
	go func() {
		defer close(s.begun)
		for _, r := range requests {
			if a.window.Acquire(ctx, r.weight()) != nil {
				return
			}
			go func() {
				defer close(r.done)
				r.err = types.Guard(func() error { return a.load(ctx, o, r, keep) })
			}()
			s.begun <- r
		}
	}()
	return s
}

// next returns a piece, of which there must be one left.
func (s *stream) next() ([]byte, error) {
	if s.current == nil || s.taken == len(s.current.pieces) {
		s.finishCurrent()
		if s.current, s.taken = <-s.begun, 0; s.current == nil {
			return nil, s.stopped()
		}
	}
	if <-s.current.done; s.current.err != nil {
		return nil, s.current.err
	}
	s.taken++
	return s.current.bytesOf(s.current.pieces[s.taken-1]), nil
}

func (s *stream) finishCurrent() {
	if r := s.current; r != nil {
		<-r.done
		r.data, s.current = nil, nil
		s.assembler.window.Release(r.weight())
	}
}

// close returns once no request is running.
func (s *stream) close() {
	s.stop()
	s.finishCurrent()
	for s.current = range s.begun {
		s.finishCurrent()
	}
}
