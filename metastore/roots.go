package metastore

import (
	"context"
	"path"
	"strings"
	"sync"

	"github.com/dowser/dowser/catalog"
)

// partitionRoots remembers where each table's partitions lie, which takes a listing to learn.
type partitionRoots struct {
	mu    sync.Mutex
	known map[int64]rootsAt
}

type rootsAt struct {
	revision int64
	roots    []string
}

// of returns the locations of a table's partitions, each less the key=value folders at its end.
func (r *partitionRoots) of(ctx context.Context, s *scope, state *catalog.State, t *catalog.Table) ([]string, error) {
	if state.PartitionCount(t) == 0 {
		return nil, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if known, ok := r.known[t.ID]; ok && known.revision == state.PartitionsRevision(t) {
		return known.roots, nil
	}
	fresh, seen := rootsAt{revision: state.PartitionsRevision(t)}, map[string]bool{"": true}
	for p, err := range s.Catalog.Partitions(ctx, t, nil) {
		if err != nil {
			return nil, err
		}
		root := strings.TrimRight(p.Location, "/")
		for strings.Contains(path.Base(root), "=") && strings.Contains(root, "/") {
			root = root[:strings.LastIndexByte(root, '/')]
		}
		if !seen[root] {
			seen[root], fresh.roots = true, append(fresh.roots, root)
		}
	}
	for id := range r.known {
		if state.ByID(id) == nil {
			delete(r.known, id)
		}
	}
	r.known[t.ID] = fresh
	return fresh.roots, nil
}
