package lake

import (
	"context"
	"errors"
	"io/fs"
	"sync"
	"time"

	"github.com/dowser/dowser/lake/footer"
)

// Changing an object's class writes it again, so it gets a new time and perhaps a new ETag, and an archived
// one cannot be read at all. Two ledgers make up for that. One says which objects are only moved
// copies, so that they keep their identities and their ages. The other has the files' footers.

// records are the ledgers of the table at one address.
type records struct {
	address string
	roots   *roots
	moves   *ledger[move]
	footers *ledger[keptFooter]
	// confirmed has the open moves that were found to have landed, as a landing.
	confirmed sync.Map
}

// move says that an object holds the bytes that its key had under an earlier ETag.
type move struct {
	Size int64 `json:"size"`
	// Origin is the first ETag, and ETag the last that is known.
	Origin  string    `json:"origin"`
	ETag    string    `json:"etag"`
	Written time.Time `json:"written"`
	// Token is set from before a copy is made until its ETag is recorded. The copy carries it.
	Token string    `json:"token,omitempty"`
	Held  time.Time `json:"held,omitzero"`
}

type landing struct{ token, etag string }

// keptFooter is what a file said of itself while it could be read.
type keptFooter struct {
	Size int64 `json:"size"`
	// Stamp is the file's first ETag, or the stamp that its table's log gives it.
	Stamp string `json:"stamp"`
	// Footer is a condensed Parquet footer, or the textNote of a text file.
	Footer []byte `json:"footer"`
}

func (r *roots) recordsOf(address string) *records {
	if known, ok := r.records.Load(address); ok {
		return known.(*records)
	}
	location, _ := pathFrom(r.lake, address)
	made, _ := r.records.LoadOrStore(address, &records{
		address: address, roots: r,
		moves: newLedger[move](r.ledgers, location, "moves"), footers: newLedger[keptFooter](r.ledgers, location, "footers"),
	})
	return made.(*records)
}

// nameOf returns what the ledgers call a file: its path from the table, "." if it is the table, or else its address.
func (r *records) nameOf(address string) string {
	if address == r.address {
		return "."
	}
	name, _ := pathFrom(r.address, address)
	return name
}

// tiered returns the bucket of a file, and its key there.
func (r *records) tiered(address string) (Tiered, string, error) {
	v, err := r.roots.reach(address)
	if err != nil {
		return nil, "", err
	}
	if remote, ok := v.(*remoteVolume); ok {
		bucket, key, err := remote.locate(address)
		if tiered, ok := bucket.(Tiered); ok || err != nil {
			return tiered, key, err
		}
	}
	return nil, "", errNoClasses(address)
}

// history returns the move that led to an object, whose Key is its address. One that never moved is its own origin.
func (r *records) history(ctx context.Context, moves map[string]move, o Object) (move, error) {
	unmoved := move{Size: o.Size, Origin: o.Stamp, ETag: o.Stamp, Written: o.Modified}
	m, recorded := moves[r.nameOf(o.Key)]
	switch {
	case !recorded || m.Size != o.Size:
		return unmoved, nil
	case m.ETag == o.Stamp:
		return m, nil
	}
	if landed, err := r.landed(ctx, m, o); !landed {
		return unmoved, err
	}
	return m, nil
}

// landed reports whether an object is the copy of a move that has not been settled.
func (r *records) landed(ctx context.Context, m move, o Object) (bool, error) {
	if _, confirmed := r.confirmed.Load(landing{m.Token, o.Stamp}); confirmed || m.Token == "" {
		return confirmed, nil
	}
	bucket, key, err := r.tiered(o.Key)
	if err != nil {
		return false, err
	}
	token, now, err := bucket.Token(ctx, key)
	if err != nil || token != m.Token || now.Stamp != o.Stamp {
		return false, err
	}
	r.confirmed.Store(landing{m.Token, o.Stamp}, true)
	return true, nil
}

// recollection is one reading's use of a table's records. Each ledger is loaded once, if it is needed.
type recollection struct {
	*records
	moved func() (ledgerState[move], error)
	kept  func() (ledgerState[keptFooter], error)
}

// recollect must follow the listing, since a move is recorded before it is made.
func (r *records) recollect(ctx context.Context) recollection {
	return recollection{
		records: r,
		moved:   sync.OnceValues(func() (ledgerState[move], error) { return r.moves.load(ctx) }),
		kept:    sync.OnceValues(func() (ledgerState[keptFooter], error) { return r.footers.load(ctx) }),
	}
}

// origin returns the ETag that a listed file had before any move. If that cannot be told, a file
// that can be read passes for a new one. An archived one must not, since its indexes would drop it.
func (r recollection) origin(ctx context.Context, address string, v version) (string, error) {
	state, stale := r.moved()
	m, err := r.history(ctx, state.records, v.object(address))
	if err = errors.Join(stale, err); err != nil && (v.storage.Class >= Archive || errors.Is(err, fs.ErrNotExist)) {
		return "", err
	}
	return m.Origin, nil
}

// keptOf returns the keptFooter.Footer of a file, or nil.
func (r recollection) keptOf(address string, size int64, stamp string) ([]byte, error) {
	state, err := r.kept()
	if k := state.records[r.nameOf(address)]; k.Size == size && k.Stamp == stamp {
		return k.Footer, nil
	}
	return nil, err
}

// footerOf returns that of an archived Parquet file, or nil if none was kept.
func (r recollection) footerOf(address string, size int64, stamp string) (*footer.Footer, error) {
	kept, err := r.keptOf(address, size, stamp)
	if kept == nil {
		return nil, err
	}
	return footer.ReadCondensed(kept, size)
}

func (v version) object(address string) Object {
	return Object{Key: address, Size: v.size, Stamp: v.etag, Modified: time.Unix(0, v.modified).UTC(), Storage: v.storage}
}
