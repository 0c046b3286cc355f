package lake

import (
	"cmp"
	"context"
	"path"

	"github.com/dowser/dowser/types"
)

// Place is the address of a folder or a file, with no link in it. Two spellings of a location have the same one.
type Place string

// Within reports whether p is outer or lies below it.
func (p Place) Within(outer Place) bool { return within(string(p), string(outer)) }

// Outwards yields p, and then each folder that holds it.
func (p Place) Outwards(yield func(Place) bool) {
	for yield(p) {
		parent := Place(parentOf(string(p)))
		if len(parent) >= len(p) {
			return
		}
		p = parent
	}
}

// PlaceOf returns where a location leads. The metadata file of an Iceberg table stands for the table's folder.
func (l *Lake) PlaceOf(location string) Place {
	return Place(realAddress(tableAddress(addressOf(l.top, location))))
}

func tableAddress(address string) string {
	if !isIcebergMetadata(path.Base(address)) {
		return address
	}
	if address = parentOf(address); path.Base(address) == "metadata" {
		return parentOf(address)
	}
	return address
}

// RefusePrivate returns an error if a location leads into the folder of the state or of the indexes.
func (l *Lake) RefusePrivate(location string) error {
	target, r := string(l.PlaceOf(location)), l.roots
	if private := innermost(target, r.private...); private > 0 && private > max(innermost(target, r.allowed...), innermost(target, realAddress(r.lake))) {
		return types.Errorf(types.InsufficientPrivilege, "%q lies in the server's state or index folder", location)
	}
	return nil
}

// FoundPlaces returns where the tables lie that the lake's folders define, those too whose name a declaration has taken.
func (l *Lake) FoundPlaces(ctx context.Context) (map[TableName][]Place, error) {
	present, err := cmp.Or(l.home, l).survey(ctx)
	if err != nil {
		return nil, err
	}
	places := make(map[TableName][]Place, len(present.tables))
	for name, t := range present.tables {
		places[name] = []Place{Place(realAddress(t.source.abs))}
		if t.rival != nil {
			places[name] = append(places[name], Place(realAddress(t.rival.abs)))
		}
	}
	return places, nil
}

// Outlying returns the files that do not lie where the table's location says: a link, a log or a partition leads to them.
func (s *Snapshot) Outlying() []Place {
	home := addressOf(s.lake.top, s.Location)
	if inner, below := pathFrom(s.lake.top, home); below {
		home = join(realAddress(s.lake.top), inner)
	}
	var places []Place
	for _, f := range s.Files {
		if address := realAddress(addressOf(s.Root, f.storedPath())); !within(address, home) {
			places = append(places, Place(address))
		}
	}
	return places
}
