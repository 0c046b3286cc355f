package metastore

import (
	"context"
	"slices"
	"strings"

	"github.com/dowser/dowser/catalog"
	"github.com/dowser/dowser/lake"
)

// ownFolders returns the place of each of some partitions, or nothing for one whose files must stay: it lies outside the
// table's Folder, it is named for other values, or another of the table's partitions lies in it or around it.
func (t *table) ownFolders(ctx context.Context, parts []catalog.Partition) ([]lake.Place, error) {
	places := make([]lake.Place, len(parts))
	// at and under give, by place, the indexes of the parts that lie there, and there or deeper.
	at, under := map[lake.Place][]int{}, map[lake.Place][]int{}
	folder := t.folderOf(t.record)
	for i, p := range parts {
		if place := t.partitionFolder(t.record, p.Location); place != "" && suitsValues(string(place[len(folder):]), p.Values) {
			places[i], at[place] = place, append(at[place], i)
			for outer := range place.Outwards {
				under[outer] = append(under[outer], i)
			}
		}
	}
	if len(at) == 0 {
		return places, nil
	}
	home := t.home(nil)
	for other, err := range t.partitions(ctx, nil) {
		if err != nil {
			return nil, err
		}
		spare := func(indexes []int) {
			for _, i := range indexes {
				if !slices.Equal(parts[i].Values, other.Values) {
					places[i] = ""
				}
			}
		}
		// Most lie at their default location, and need no look at the disk.
		name, atHome := strings.CutPrefix(other.Location, home)
		place := folder + lake.Place("/"+name)
		if !atHome || name != t.nameOf(other.Values) {
			place = t.Lake.PlaceOf(other.Location)
		}
		spare(under[place])
		for outer := range place.Outwards {
			spare(at[outer])
		}
	}
	return places, nil
}

// suitsValues reports whether a path is not named for another partition, or for several.
func suitsValues(path string, values []string) bool {
	_, named := catalog.SplitPartitionName(path)
	return len(named) == 0 || slices.Equal(named, values)
}
