package profile

import (
	"context"
	"errors"
	"slices"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
	"github.com/dowser/dowser/types"
)

// atlas finds the tables and partitions that hold an object. It reads a table only once an object in its folder is asked for.
type atlas struct {
	profiler *Profiler
	state    *catalog.State
	at       map[lake.Place][]lake.TableName
	// registered are the tables whose partitions may lie anywhere.
	registered []lake.TableName
	opened     map[lake.TableName]*mapped
}

// mapped is a table of an atlas. It has no ground if it cannot be read, and an err if that may pass.
type mapped struct {
	subject catalog.Subject
	table   *lake.Snapshot
	ground  *lake.Ground
	err     error
}

// hit is a part of a table that holds an object. The object is exact if it is one of the table's present files.
type hit struct {
	subject catalog.Subject
	part    int64
	exact   bool
}

func (p *Profiler) newAtlas(ctx context.Context) (*atlas, error) {
	state, err := p.cfg.Catalog.State(ctx)
	if err != nil {
		return nil, err
	}
	found, err := p.cfg.Lake.FoundPlaces(ctx)
	if err != nil {
		return nil, err
	}
	a := &atlas{profiler: p, state: state, at: map[lake.Place][]lake.TableName{}, opened: map[lake.TableName]*mapped{}}
	for _, t := range state.Tables(p.cfg.Database) {
		if name := lake.TableName(t.FullName()); len(t.PartitionBy) > 0 {
			a.registered = append(a.registered, name)
			delete(found, name)
		} else if !t.Found {
			found[name] = []lake.Place{p.cfg.Lake.PlaceOf(t.Options["location"])}
		}
	}
	for name, places := range found {
		a.at[places[0]] = append(a.at[places[0]], name)
	}
	return a, nil
}

// find returns the holders of data at the first address that is a present file, or else at the first that lies in a partition, or in any table.
func (a *atlas) find(ctx context.Context, addresses []string) (best []hit, _ error) {
	inPartition := func(h hit) bool { return h.part != wholeTable }
	for _, address := range addresses {
		hits, err := a.holders(ctx, address)
		if err != nil || slices.ContainsFunc(hits, func(h hit) bool { return h.exact }) {
			return hits, err
		}
		if best == nil || slices.ContainsFunc(hits, inPartition) && !slices.ContainsFunc(best, inPartition) {
			best = hits
		}
	}
	return best, nil
}

func (a *atlas) holders(ctx context.Context, address string) (hits []hit, _ error) {
	names := slices.Clone(a.registered)
	for place := range lake.Place(address).Outwards {
		if names = append(names, a.at[place]...); !lake.IsURL(string(place)) {
			break
		}
	}
	for _, name := range names {
		m := a.open(ctx, name)
		if m.err != nil {
			return nil, m.err
		} else if m.ground == nil {
			continue
		}
		// A log is read a while after the request, when its file may have been replaced.
		if purpose, file, held := m.ground.Holds(address); held && purpose != lake.LogData && (purpose != lake.OtherData || file != nil) {
			found := hit{subject: m.subject, exact: purpose == lake.LiveData}
			if file != nil {
				found.part = hash(catalog.PartitionOf(m.table, file))
			}
			hits = append(hits, found)
		}
	}
	return hits, nil
}

func (a *atlas) open(ctx context.Context, name lake.TableName) *mapped {
	if a.opened[name] == nil {
		m := &mapped{}
		if table, err := a.profiler.cfg.Lake.Snapshot(ctx, name); err == nil {
			m.subject, m.table, m.ground = a.profiler.subjectOf(a.state, table), table, table.Ground()
		} else if code := types.CodeOf(err); code == types.IOError || code == types.SerializationFailure || errors.Is(err, context.Canceled) {
			m.err = err
		}
		a.opened[name] = m
	}
	return a.opened[name]
}
