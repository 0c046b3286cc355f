package lake

import (
	"maps"
	"path"
	"slices"
	"strings"
)

// fewNeighbors is how many folders in one are worth a listing each. More are listed with their parent.
const fewNeighbors = 8

// placement is a table's partitions, and the few folders whose listings hold them all. It never changes.
type placement struct {
	registry   *Registry
	partitions []placedPartition
	folders    []*declared
	// remote is set if one of the folders lies on a bucket.
	remote bool
}

type placedPartition struct {
	values  []string
	address string
	// folder is a place in placement.folders.
	folder int
}

func newPlacement(d *declared, registry *Registry, partitions []Partition, old *placement) *placement {
	p := &placement{registry: registry, partitions: make([]placedPartition, len(partitions))}
	addresses := make([]string, len(partitions))
	for i, partition := range partitions {
		addresses[i] = addressOf(d.lake.top, partition.Location)
	}
	kept, places := old.byAddress(), map[string]int{}
	add := func(address string) int {
		if _, known := places[address]; !known {
			if kept[address] == nil {
				kept[address] = d.lake.follow(address)
			}
			places[address], p.folders, p.remote = len(p.folders), append(p.folders, kept[address]), p.remote || IsURL(address)
		}
		return places[address]
	}
	if registry.WarnOfStrays {
		add(d.address)
	}
	for i, holder := range d.holders(addresses) {
		p.partitions[i] = placedPartition{values: partitions[i].Values, address: addresses[i], folder: add(holder)}
	}
	return p
}

// holders returns, for each address, the folder to list for it: the table's, or one that it shares with others.
func (d *declared) holders(addresses []string) []string {
	allowed := map[string]bool{}
	shows := func(folder, address string) bool {
		if _, known := allowed[folder]; !known {
			allowed[folder] = d.lake.roots.check(folder) == nil
		}
		inner, below := pathFrom(folder, address)
		return allowed[folder] && (folder == address || below && !slices.ContainsFunc(strings.Split(inner, "/"), hidden))
	}
	holders, neighbors := make([]string, len(addresses)), map[string]map[string]bool{}
	for i, address := range addresses {
		if holders[i] = d.address; shows(d.address, address) {
			continue
		}
		for holders[i] = address; strings.Contains(path.Base(holders[i]), "=") && shows(parentOf(holders[i]), address); {
			holders[i] = parentOf(holders[i])
		}
		parent := parentOf(holders[i])
		if neighbors[parent] == nil {
			neighbors[parent] = map[string]bool{}
		}
		neighbors[parent][holders[i]] = true
	}
	for i, holder := range holders {
		if parent := parentOf(holder); len(neighbors[parent]) > fewNeighbors && neighbors[parent][holder] && shows(parent, addresses[i]) {
			holders[i] = parent
		}
	}
	return holders
}

// byAddress returns the folders of a placement that may be nil.
func (p *placement) byAddress() map[string]*declared {
	folders := map[string]*declared{}
	if p != nil {
		for _, f := range p.folders {
			folders[f.address] = f
		}
	}
	return folders
}

// closeAllBut stops following the folders that next lacks. Either may be nil.
func (p *placement) closeAllBut(next *placement) {
	kept := next.byAddress()
	for f := range maps.Values(p.byAddress()) {
		if kept[f.address] == nil {
			f.close()
		}
	}
}
