package delta

import (
	"context"
	"path"

	"github.com/dowser/dowser/lake/format"
)

const sidecarFolder = logFolder + "/_sidecars"

// entry finds a sidecar in the table's own log, wherever that was when it was written.
func (s *sidecar) entry(location string) (format.Entry, error) {
	name, err := resolvePath(s.Path, location)
	return format.Entry{Path: path.Join(sidecarFolder, path.Base(name)), Size: s.Size}, err
}

// readCheckpoint returns the state that a checkpoint of any kind holds.
func (r *reader) readCheckpoint(ctx context.Context, c checkpoint) (*state, error) {
	s := emptyState()
	s.version, s.sources = c.version, c.parts
	var sidecars []format.Entry
	marked := false
	visit := func(a action) error {
		if a.Checkpoint != nil {
			if marked = true; a.Checkpoint.Version != c.version {
				return damaged("it holds version %d", a.Checkpoint.Version)
			}
		}
		if a.Sidecar != nil {
			entry, err := a.Sidecar.entry(r.folder.Location())
			if err != nil {
				return err
			}
			sidecars = append(sidecars, entry)
		}
		a.Remove = nil // A checkpoint's removals are only tombstones for VACUUM.
		return s.take(a, r.folder.Location())
	}
	if err := r.eachAction(ctx, c.parts, visit); err != nil {
		return nil, err
	}
	switch {
	case s.protocol == nil || s.metadata == nil:
		return nil, damaged("checkpoint %q has no protocol or no metaData action", c.parts[0].Path)
	case c.unique && !marked:
		return nil, damaged("checkpoint %q has no checkpointMetadata action", c.parts[0].Path)
	}
	return s, r.eachAction(ctx, sidecars, visit)
}
