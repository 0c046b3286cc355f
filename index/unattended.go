package index

import (
	"context"
	"time"
)

// Reclaim is Vacuum for work that nobody asked for. It refuses an index that is
// not ACTIVE, so that it cannot remove one that was dropped a moment ago.
func (r *Repository) Reclaim(ctx context.Context, id, user string, retention time.Duration) (v Vacuumed, err error) {
	err = r.attempt(ctx, id, actionVacuum, user, func(h *head) (err error) {
		if _, err := h.permit(actionRefresh); err != nil {
			return err
		}
		v, err = r.vacuumActive(ctx, h, user, retention)
		return err
	})
	return v, err
}

// Condemned reports whether an index is out of use because it failed verification, which a person should look into.
func (r *Repository) Condemned(ctx context.Context, id string) bool {
	return r.head(ctx, id).entry.Condemned != nil
}
