package index

import "context"

// StoredBytes lists all that an index takes in its store, with its log and the files that await a vacuum.
func (r *Repository) StoredBytes(ctx context.Context, id string) (bytes int64, _ error) {
	objects, err := r.store.List(ctx, id)
	for _, object := range objects {
		bytes += object.Size
	}
	return bytes, err
}
